/* What the lower layers see of a simulator: its clock. They call on the rest through base/hooks.h.
 * The scheduler and the mailboxes draw no random numbers.
 *
 * A simulated runtime has no direct path (see struct thread), so a real one pays for the seam only
 * the branch that every send takes anyway. */
#ifndef NOH_SCHED_SEAM_H
#define NOH_SCHED_SEAM_H

#include "sched/wheel.h"

struct seam {
  _Atomic uint64_t now; /* written by the simulator's thread alone */
  struct wheel wheel;   /* for that thread's own sleeps and time limits */
};

static inline uint64_t seam_now(const struct seam *seam) {
  /* Relaxed: it publishes nothing, and a foreign thread's reading is outside the simulation. */
  return atomic_load_explicit(&seam->now, memory_order_relaxed);
}

#endif
