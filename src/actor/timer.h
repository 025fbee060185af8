/* What a dump shows of a noh_timer. */
#ifndef NOH_ACTOR_TIMER_H
#define NOH_ACTOR_TIMER_H

#include "actor/runtime.h"

struct ticker_view {
  const noh_actor *actor;
  const char *behaviour;
  uint64_t period; /* 0 if it expires once */
  const void *started_at;
  bool background;
};

/* For an armed timer, under its wheel's lock. Returns false if it is of another kind. */
bool noh__ticker_view(struct timer *timer, struct ticker_view *view);

#endif
