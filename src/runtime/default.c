/* The default runtime, and each thread's current one. */
#include "runtime/runtime.h"

#include "base/hooks.h"

#include <noh/scope.h>
#include <stdio.h>
#include <stdlib.h>

static struct {
  struct lock lock; /* guards all of this, and is held while the runtime starts */
  noh_options options;
  _Atomic(noh_runtime *) runtime; /* NULL before the start and after the end */
  bool ending;
  bool ended;
  noh_status verdict;
  noh_stats totals;
} shared;

static noh_runtime *running_default(void) {
  /* [default] acquire: pairs with the start, and shows the runtime whole. */
  return atomic_load_explicit(&shared.runtime, memory_order_acquire);
}

void noh__default_after_fork(void) { lock_give(&shared.lock); }

void noh_configure(const noh_options *options) {
  char error[ERROR_SIZE];
  if (!options)
    noh_panic("noh_configure was given NULL");
  if (!noh__options_check(options, error))
    noh_panic("noh_configure: %s", error);
  if (options->polled)
    noh_panic("noh_configure: the default runtime cannot be polled: use noh_runtime_create");
  noh__thread_enrol();
  lock_take(&shared.lock);
  if (running_default() || shared.ending)
    noh_panic("noh_configure was called after the default runtime started: call it before the "
              "first actor");
  shared.options = *options;
  lock_give(&shared.lock);
}

noh_runtime *noh__default_runtime(void) {
  noh_runtime *runtime = running_default();
  if (LIKELY(runtime))
    return runtime;
  noh__thread_enrol();
  lock_take(&shared.lock);
  runtime = running_default();
  if (!runtime) {
    if (shared.ending)
      noh_panic("the default runtime has stopped, and is never started again");
    /* The cause is logged, and lies in the machine or its settings: a core dump would not help. */
    if (noh_runtime_create(&shared.options, &runtime) != NOH_OK) {
      (void)fflush(NULL);
      _Exit(EXIT_FAILURE);
    }
    /* [default] release: publishes the runtime to threads that do not take the lock. */
    atomic_store_explicit(&shared.runtime, runtime, memory_order_release);
  }
  lock_give(&shared.lock);
  return runtime;
}

static void finish(noh_runtime *runtime, noh_status verdict) {
  lock_take(&shared.lock);
  shared.ended = true;
  shared.verdict = verdict;
  shared.totals = runtime ? noh_runtime_get_stats(runtime) : (noh_stats){0};
  atomic_store_explicit(&shared.runtime, NULL, memory_order_relaxed); /* under the lock */
  lock_give(&shared.lock);
  if (verdict != NOH_OK)
    noh__os_fail_exit_status();
  (void)noh_runtime_destroy(runtime);
}

static noh_runtime *pin(noh_runtime *runtime) {
  if (runtime)
    noh__runtime_pin(runtime);
  return runtime;
}

noh_status noh_shutdown(void) {
  noh__require_plain_thread("noh_shutdown");
  if (noh__borrows.depth > 0)
    noh_panic(
        "noh_shutdown was called inside a NOH_SCOPE or a NOH_OPEN, whose borrows it would end");
  noh_step_end();
  lock_take(&shared.lock);
  noh_runtime *runtime = pin(running_default());
  bool first = !shared.ending;
  shared.ending = true;
  lock_give(&shared.lock);
  if (runtime && runtime_inherited(runtime))
    return NOH_OK; /* a child that returns from main leaves the actors to its parent */
  noh_status outcome = runtime ? noh_runtime_stop(runtime) : NOH_OK;
  if (first)
    finish(runtime, outcome);
  if (runtime)
    noh__runtime_unpin(runtime);

  for (unsigned round = 0;; noh__back_off(&round)) { /* another thread may be the first */
    lock_take(&shared.lock);
    noh_status verdict = shared.ended ? shared.verdict : NOH_PENDING;
    lock_give(&shared.lock);
    if (verdict != NOH_PENDING)
      return verdict;
  }
}

/* NULL for the default runtime, on a plain thread. */
static noh_runtime *own_runtime(void) {
  return noh__thread.step ? noh__thread.step->actor->runtime : noh__thread.chosen;
}

noh_runtime *noh__current_runtime(void) {
  if (own_runtime())
    return pin(own_runtime());
  lock_take(&shared.lock);
  noh_runtime *runtime = pin(running_default());
  lock_give(&shared.lock);
  return runtime;
}

noh_runtime *noh_runtime_use(noh_runtime *runtime) {
  noh__require_plain_thread("noh_runtime_use");
  noh_runtime *before = noh__thread.chosen;
  noh__thread.chosen = runtime;
  return before;
}

noh_stats noh_get_stats(void) {
  if (own_runtime())
    return noh_runtime_get_stats(own_runtime());
  lock_take(&shared.lock); /* so that a shutdown cannot free the runtime under us */
  noh_stats stats = running_default() ? noh_runtime_get_stats(running_default()) : shared.totals;
  lock_give(&shared.lock);
  return stats;
}

int noh_worker_index(void) {
  return noh__thread.worker ? (int)noh__thread.worker->index : NOH_NO_WORKER;
}

noh_duration noh_now(void) {
  const noh_runtime *runtime = own_runtime();
  return (noh_duration)(runtime ? sched_now(&runtime->sched) : thread_now());
}
