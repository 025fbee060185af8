/* Futures that a library completes; <noh/detail/outside.h> has its side. */
#ifndef NOH_ACTOR_OUTSIDE_H
#define NOH_ACTOR_OUTSIDE_H

#include "actor/future.h"

#include <noh/detail/outside.h>

/* The library's operation follows. */
struct outside {
  noh_future future; /* `away` while it is lent */
  const noh_outside_type_ *type;
  struct buffer *reason;
  uint32_t size;
  int16_t error;
  uint8_t flags;
  bool waiting;
  struct message message;
};

_Static_assert(sizeof(struct outside) % NOH_MAX_ALIGN == 0, "the value that follows is aligned");

static inline void *outside_operation(const noh_future *future) {
  return (struct outside *)(uintptr_t)future + 1;
}

extern HIDDEN const noh_behaviour noh__outside_behaviour;

void noh__outside_take_in(struct step *step, struct message *message);

/* For one that has just completed. It may be gone afterwards. */
void noh__outside_detach(struct step *step, struct outside *outside);

/* For a pending one that nothing refers to any more. */
void noh__outside_drop(struct step *step, struct outside *outside);

void noh__outside_free(struct outside *outside);

extern HIDDEN _Atomic bool noh__background_timers_used;

/* Whether a plain thread's stand-in owns any that wait. */
static inline bool host_waits_outside(const noh_actor *stand_in) {
  return *noh__host_outside_waits((noh_actor *)(uintptr_t)stand_in) > 0;
}

#endif
