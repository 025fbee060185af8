/* The seam through which a simulator takes a runtime over: its clock, its deliveries, and what
 * runs next. The scheduler and the mailboxes draw no random numbers.
 *
 * A runtime with a seam has no direct path (see struct thread), so a runtime without one pays for
 * it only the branch that every send takes anyway. */
#ifndef NOH_SCHED_SEAM_H
#define NOH_SCHED_SEAM_H

#include <stdbool.h>
#include <stdint.h>

struct seam {
  uint64_t (*now)(struct seam *seam);

  /* Takes a message on its way to a runnable. The seam later passes it to noh__deliver. */
  void (*post)(struct seam *seam, void *runnable, void *message);

  /* Takes a runnable that has work. The seam decides when it runs. */
  void (*ready)(struct seam *seam, void *runnable);

  /* Asked each time that a loop is split: whether its upper half is to run before the lower. */
  bool (*upper_half_first)(struct seam *seam);
};

#endif
