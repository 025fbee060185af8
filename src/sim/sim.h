/* What src/runtime asks of the simulator. */
#ifndef NOH_SIM_SIM_H
#define NOH_SIM_SIM_H

#include "actor/step.h"

/* What NOH_SEED and NOH_FAULTS say. */
struct sim_settings {
  bool seeded;
  uint64_t seed;
  unsigned faults;
};

/* Gives the calling thread, which has none, a simulator. One `for_process` lasts as long as the
 * thread, and any other until its last runtime has stopped. */
void noh__sim_begin(uint64_t seed, unsigned faults, bool for_process);
bool noh__sim_is_for_process(void);

/* Puts a runtime that has no thread in the calling thread's simulator. */
void noh__sim_add(noh_runtime *runtime);

/* For such a runtime that has stopped, and for one that is being freed, on any thread. */
void noh__sim_remove(noh_runtime *runtime);
void noh__sim_forget(noh_runtime *runtime);

/* Does one thing in the calling thread's simulator. If nothing is ready, lets time pass until a
 * timer is due, at most until `deadline`. */
void noh__sim_advance(uint64_t deadline);

/* Whether the last of those found that nothing can ever happen, though I/O may be pending. */
bool noh__sim_is_stuck(void);

/* For a thread that exits. */
void noh__sim_leave_thread(void);

#endif
