/* What a behaviour keeps for its alts. */
#ifndef NOH_ACTOR_ALT_H
#define NOH_ACTOR_ALT_H

#include "actor/port.h"

struct alt {
  noh_accepted accepted;
  struct request *call; /* accepted, and not yet answered */
  const noh_alt_site *site;
  const noh_alt_site *
      quick_site; /* `site`, if it has only fixed ports with uncounted arguments, and no priority */
  struct ports *ports;
  noh_actor *actor;
  struct record *record;
  struct link parked;
  uint64_t deadline;
  bool choosing; /* it has begun, and has no outcome yet */
  bool asleep;   /* the record watches its sleep */
  size_t size;
  char *args;        /* a copy, since the call may go back while they are still read */
  noh_port *fixed[]; /* for each arm; NULL for a set */
};

static ALWAYS_INLINE struct alt *alt_of(const noh_accepted *accepted) {
  return CONTAINER_OF((void *)(uintptr_t)accepted, struct alt, accepted);
}

/* A simulation must first flush its sends, since the actor may have sent to itself. */
static ALWAYS_INLINE bool needs_marker(noh_actor *actor, const struct ports *ports) {
  return ports->alts_left == 0 || !mailbox_empty(&actor->mailbox) ||
         (actor->flags & (ACTOR_BACKLOG | ACTOR_STOPPING | ACTOR_LOOPING | ACTOR_REGION_USED));
}

/* alt.c: noh_alt, for every case. */
bool noh__alt_slowly(const noh_frame *frame, const noh_alt_site *site, noh_duration timeout,
                     uint64_t open_arms, noh_port_set *const *sets);

/* choice.c: accepts a call, or returns false if no open arm has one. */
bool noh__alt_accept(struct alt *alt, uint64_t open_arms, noh_port_set *const *sets,
                     noh_actor *actor);

#endif
