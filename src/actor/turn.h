/* What the ownership tree needs of a turn. */
#ifndef NOH_ACTOR_TURN_H
#define NOH_ACTOR_TURN_H

#include "actor/port.h"

/* employment.c: whether each parked behaviour is in an alt with no timeout, or awaits helpers. */
bool noh__waits_only_for_calls(const noh_actor *actor);

/* Whether nothing but a new message could give the actor work. The look at each record is saved for
 * when the mailbox is empty. Not for a frozen actor, whose failed behaviours await nothing. */
static inline bool is_unemployed(noh_actor *actor) {
  if (!actor_alive(actor))
    return actor->away == 0;
  const struct ports *ports = ports_of(actor);
  if (!actor->records)
    return true;
  return ports && alts_are_parked(ports) && !(actor->flags & ACTOR_BACKLOG) &&
         (actor->away == actor_extra(actor)->background_alarms ||
          (mailbox_empty(&actor->mailbox) && noh__waits_only_for_calls(actor)));
}

/* noh__turn_advance, for a runner that has whatever latches the actor needs. */
enum progress noh__turn_advance_latched(struct step *step, bool batch_is_used);

#endif
