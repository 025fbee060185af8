/* The simulator: one thread runs the actors of its runtimes, inside the calls that would block it.
 *
 * An agent is something that could run on a core of its own: an awake actor, a loop that no thread
 * waits for, or the simulator's plain thread. A step runs whole, but what it does to others is put
 * off as effects. Each pick of an agent makes one of those happen, or else runs its next step. So
 * the sends of two steps interleave as if the steps had run at once.
 *
 * S1. An agent's effects happen in order, and before its next step.
 * S2. Whatever else of a step another could see, such as a signal or a place in a limited mailbox,
 *     first makes the effects so far happen. So nobody sees a later deed before an earlier one.
 *     So does a look at what others change, such as a load: what it misses comes after those.
 * S3. An agent or an effect holds its runtime, as an activation does.
 * S4. No address, real time or processor count decides anything.
 *
 * life.c      making one, and taking runtimes in
 * effects.c   what a step does to others
 * advance.c   running agents, and the clock
 * chance.c    what else the seed decides
 * library.c   its part in libnoh-io */
#ifndef NOH_SIM_SIMULATOR_H
#define NOH_SIM_SIMULATOR_H

#include "actor/step.h"
#include "sim/picker.h"

struct agent {
  struct candidate candidate;
  struct effect *first;
  struct effect *last;

  noh_runtime *runtime; /* NULL for the plain thread */
  noh_actor *actor;     /* NULL once it is idle, and for a loop */
  struct latch *latch;  /* what its turn holds between steps */
  unsigned left;        /* of its batch */
  struct task task;     /* a loop's; its job is NULL once it has run */
};

struct simulator {
  struct seam seam;
  _Atomic unsigned count; /* its thread, and the runtimes that it has run */
  _Atomic unsigned named; /* kinds of outsider that have been reported */

  /* The rest is its thread's. */
  bool for_process;
  uint64_t seed;
  unsigned faults;
  bool has_refused;      /* an outside address, and said so */
  struct deque runtimes; /* that have not stopped */
  struct deque events;   /* of libnoh-io, that are due; each holds its runtime */
  uint64_t names;        /* given to runtimes and loops */

  struct picker picker;
  struct agent *current; /* whose effects are put off; NULL while they happen */
  struct agent thread;
  bool thread_is_ready; /* it is in the picker */
  bool stuck;
  uint64_t actions;

  /* What kind of run the seed has chosen. */
  bool stalls;
  uint32_t crash_odds;
  uint32_t collection_odds;

  struct isaac random;
};

/* The calling thread's, or NULL. */
static inline struct simulator *simulator_here(void) {
  return (struct simulator *)(void *)noh__thread.seam;
}

/* Whether the runtime is one of the simulator's, and has not begun to close. */
static inline bool simulator_runs(const struct simulator *simulator, const noh_runtime *runtime) {
  return simulator && runtime->sched.seam == &simulator->seam &&
         sched_phase(&runtime->sched) == SCHED_RUNNING;
}

/* Whether something from outside has been let in. Idle time then passes at the real rate. */
static inline bool simulator_is_open(const struct simulator *simulator) {
  /* Relaxed: a hint, and such a run does not repeat anyway. */
  return atomic_load_explicit(&simulator->named, memory_order_relaxed) != 0;
}

/* effects.c */

/* Makes the agent's oldest effect happen. It has one. */
void noh__effect_happen(struct simulator *simulator, struct agent *agent);

/* advance.c */

/* Fires all the plain thread's timers, for a simulator that is ending. */
void noh__sim_run_out(struct simulator *simulator);

/* library.c */

/* Runs the events that are due, and returns whether there were any. One may advance the simulator.
 */
bool noh__events_run(struct simulator *simulator);

/* chance.c */

void noh__chance_seed(struct simulator *simulator, uint64_t seed);

/* How long an action takes. */
uint64_t noh__chance_of_time(struct simulator *simulator);

/* Between two steps of an actor: may fail it. */
void noh__chance_of_crash(struct simulator *simulator, struct step *step);

#endif
