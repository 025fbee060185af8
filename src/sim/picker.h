/* Which of the agents that are ready goes next.
 *
 * One kind of seed picks uniformly, which tries many shallow orders. The other kind follows
 * probabilistic concurrency testing (PCT): the agent of highest priority always runs, and at a few
 * points the running one drops below all others. That finds orders in which one agent lags far
 * behind. A run's length is not known, so it is cut into epochs, each with new priorities; so no
 * agent waits for ever. */
#ifndef NOH_SIM_PICKER_H
#define NOH_SIM_PICKER_H

#include "base/isaac.h"

#include <stdbool.h>

enum { MOST_DROPS = 3 };

/* The head of an agent. */
struct candidate {
  uint64_t name; /* the same in every run, and each time that an actor wakes */
  uint64_t priority;
};

struct picker {
  struct candidate **ready; /* with priorities, a heap */
  size_t count;
  size_t capacity;

  bool uniform;
  uint64_t salt;
  size_t left; /* picks in this epoch */
  unsigned drops;
  size_t drop_at[MOST_DROPS]; /* values of `left` */
  unsigned dropped_count;
  uint64_t dropped[MOST_DROPS]; /* names, each below those before it */
};

/* Chooses the kind of search. The picker is zeroed, or in use. */
void noh__picker_seed(struct picker *picker, struct isaac *random);
void noh__picker_destroy(struct picker *picker);

void noh__picker_put(struct picker *picker, struct candidate *candidate);

/* One is ready. */
struct candidate *noh__picker_take(struct picker *picker, struct isaac *random);

#endif
