/* What the ownership tree needs of a turn. */
#ifndef NOH_ACTOR_TURN_H
#define NOH_ACTOR_TURN_H

#include "actor/port.h"

/* Whether nothing but a new message could give the actor work. */
static inline bool is_unemployed(const noh_actor *actor) {
  if (!actor_alive(actor))
    return actor->away == 0;
  const struct ports *ports = ports_of(actor);
  return !actor->records || (ports && alts_are_parked(ports) && !(actor->flags & ACTOR_BACKLOG) &&
                             actor->away == actor_extra(actor)->background_alarms);
}

/* noh__turn_advance, for a runner that has whatever latches the actor needs. */
enum progress noh__turn_advance_latched(struct step *step, bool batch_is_used);

#endif
