/* Which runtimes are simulated, and how a thread waits for one.
 *
 * With NOH_SEED set, the first thread to make a runtime or read the clock gets the process's
 * simulator, and every runtime that it makes is simulated. */
#include "runtime/runtime.h"

#include "base/hooks.h"
#include "sim/sim.h"

#include <stdio.h>
#include <stdlib.h>

enum { UNREAD, UNSEEDED, TAKEN };

static _Atomic int environment;

struct seam *noh__thread_seam(void) {
  /* Relaxed, all three: the word only picks the one thread that reads the variables for good. */
  if (noh__thread.seam || atomic_load_explicit(&environment, memory_order_relaxed) != UNREAD)
    return noh__thread.seam;
  struct sim_settings settings;
  char error[ERROR_SIZE];
  if (!noh__options_read_simulation(&settings, error)) {
    noh__log(&(noh_options){0}, "%s", error); /* as for a bad NOH_WORKERS */
    (void)fflush(NULL);
    _Exit(EXIT_FAILURE);
  }
  int before = atomic_exchange_explicit(&environment, settings.seeded ? TAKEN : UNSEEDED,
                                        memory_order_relaxed);
  if (settings.seeded && before == UNREAD)
    noh__sim_begin(settings.seed, settings.faults, true);
  return noh__thread.seam;
}

static bool process_is_seeded(void) {
  return atomic_load_explicit(&environment, memory_order_relaxed) == TAKEN; /* see above */
}

bool noh__is_to_be_simulated(const noh_options *options) {
  bool hosts = noh__thread_seam() && noh__sim_is_for_process();
  bool nested = noh__thread.station && noh__thread.station->runtime->sched.seam;
  return options->simulated || (!options->polled && (hosts || nested));
}

void noh__simulate_or_name(noh_runtime *runtime, bool simulated) {
  if (simulated) {
    if (!noh__thread.seam)
      noh__sim_begin(runtime->options.seed, 0, false);
    noh__sim_add(runtime);
  } else if (process_is_seeded()) {
    noh__sim_name(runtime, OUTSIDER_RUNTIME,
                  runtime->options.polled
                      ? "a polled runtime follows its host's loop, and is not simulated"
                      : "a runtime that a second thread has made is not simulated");
  }
}

void noh__require_simulators_thread(const noh_runtime *runtime, const char *what) {
  if (runtime->sched.seam && runtime->sched.seam != noh__thread.seam &&
      sched_phase(&runtime->sched) == SCHED_RUNNING)
    noh_panic("%s was called on another thread than the one that runs this simulation", what);
}

void noh__simulated_after_fork(void) {
  noh__thread.seam = NULL;
  atomic_store_explicit(&environment, UNREAD, memory_order_relaxed); /* it has one thread */
}
