/* A simulator from its making to its freeing, and what it cannot take in. */
#include "sim/sim.h"
#include "sim/simulator.h"

#include "base/hooks.h"

#include <stdlib.h>

/* Not 0, so that a program may subtract from noh_now(). */
#define FIRST_INSTANT ((uint64_t)NOH_SECONDS(1000000))

void noh__sim_begin(uint64_t seed, unsigned faults, bool for_process) {
  noh__thread_enrol();
  struct simulator *simulator = noh__calloc(sizeof *simulator);
  atomic_init(&simulator->seam.now, FIRST_INSTANT);
  atomic_init(&simulator->count, 1);
  noh__wheel_init(&simulator->seam.wheel, FIRST_INSTANT);
  simulator->for_process = for_process;
  simulator->faults = faults;
  simulator->current = &simulator->thread;
  noh__chance_seed(simulator, seed);
  noh__thread.seam = &simulator->seam;
  noh__thread.generator = NULL;
}

bool noh__sim_is_for_process(void) { return simulator_here()->for_process; }

static void release(struct simulator *simulator) {
  /* Release and acquire: the one who frees comes after every other's use. */
  if (atomic_fetch_sub_explicit(&simulator->count, 1, memory_order_acq_rel) > 1)
    return;
  noh__picker_destroy(&simulator->picker);
  noh__wheel_destroy(&simulator->seam.wheel);
  noh__deque_trim(&simulator->runtimes);
  noh__deque_trim(&simulator->events);
  free(simulator);
}

void noh__sim_add(noh_runtime *runtime) {
  struct simulator *simulator = simulator_here();
  noh_options *options = &runtime->options;
  if (options->simulated && simulator->runtimes.count == 0) { /* a new run begins */
    noh__chance_seed(simulator, options->seed);
    atomic_store_explicit(&simulator->named, 0, memory_order_relaxed); /* see simulator_is_open */
    simulator->has_refused = false;
  }
  /* Relaxed: the thread's own count keeps it, and the increment publishes nothing. */
  atomic_fetch_add_explicit(&simulator->count, 1, memory_order_relaxed);
  deque_push(&simulator->runtimes, runtime);
  runtime->sched.seam = &simulator->seam;
  runtime->simulated_as = ++simulator->names;
  noh__wheel_init(&runtime->sched.workers->wheel, seam_now(&simulator->seam));
  if (options->simulated || options->seed == 0) /* for its alts; 0 would be unpredictable */
    options->seed = (uint64_t)isaac_next(&simulator->random) << 1 | 1;
}

void noh__sim_leave_thread(void) {
  struct simulator *simulator = simulator_here();
  if (!simulator)
    return;
  noh__sim_run_out(simulator);
  noh__thread.seam = NULL;
  release(simulator);
}

void noh__sim_remove(noh_runtime *runtime) {
  struct simulator *simulator = simulator_here();
  for (size_t left = simulator->runtimes.count; left > 0; left--) {
    noh_runtime *other = deque_take_oldest(&simulator->runtimes);
    if (other != runtime)
      deque_push(&simulator->runtimes, other);
  }
  noh__cache_trim(&runtime->stations->actors);
  if (simulator->runtimes.count == 0 && !simulator->for_process)
    noh__sim_leave_thread();
}

void noh__sim_forget(noh_runtime *runtime) {
  release((struct simulator *)(void *)runtime->sched.seam);
}

void noh__sim_name(noh_runtime *runtime, unsigned kind, const char *what) {
  struct seam *seam = runtime->sched.seam ? runtime->sched.seam : noh__thread.seam;
  struct simulator *simulator = (void *)seam;
  /* Relaxed: it only picks the one who reports. */
  if (!seam ||
      !(atomic_fetch_or_explicit(&simulator->named, 1U << kind, memory_order_relaxed) >> kind & 1))
    noh__log(&runtime->options, "this simulated run cannot be replayed: %s", what);
}
