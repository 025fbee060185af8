/* How a plain thread waits. */
#include "runtime/runtime.h"

#include "inspect/inspect.h"

#include <noh/scope.h>
#include <stdlib.h>

/* A blocked thread looks for a deadlock after this long, and then ever more rarely. */
#define FIRST_LOOK_NS ((uint64_t)100 * 1000 * 1000)

void noh__require_plain_thread(const char *what) {
  if (noh__thread.step)
    noh_panic("%s is for plain threads: an actor must not block its worker or end its step", what);
}

void noh_step_end(void) {
  noh__require_plain_thread("noh_step_end");
  if (noh__borrows.depth > 0)
    noh_panic("noh_step_end was called inside a NOH_SCOPE, whose borrows it would end");
  noh__borrows_end(&(struct borrow_mark){0});
  noh__host_poll();
}

void noh_wait_until_idle(void) {
  noh__require_plain_thread("noh_wait_until_idle");
  noh_runtime *runtime = noh__current_runtime();
  if (!runtime)
    return;
  noh__runtime_check_fork(runtime);
  noh__host_poll();
  if (sched_phase(&runtime->sched) == SCHED_RUNNING)
    noh__sched_wait_quiet(&runtime->sched);
}

/* Whether nothing in the process but this thread could ever do anything. The threads are counted
 * first: one that has exited by then has already sent all that it will. */
static bool nothing_can_happen(const struct step *step) {
  if (wheel_due(noh__host_wheel(step->actor)) != OS_NEVER)
    return false;
  unsigned threads = noh__os_thread_count();
  if (threads == 1)
    return true;
  noh_runtime *runtime = noh__current_runtime();
  return runtime && sched_phase(&runtime->sched) == SCHED_RUNNING &&
         threads == 1 + runtime->started && noh__sched_is_quiet(&runtime->sched) &&
         noh__os_thread_count() == threads && noh__sched_is_quiet(&runtime->sched);
}

static void report_deadlock(const noh_future *future) {
  noh_runtime *runtime = noh__current_runtime();
  if (!runtime || runtime_inherited(runtime)) {
    noh__log(&(noh_options){0}, "deadlock: the only thread waits for a future");
    return;
  }
  struct census census = noh__census_take(runtime);
  noh__report_thread_wait(runtime, &census, future);
  noh__report_waits(runtime, &census);
  free(census.actors);
  /* Relaxed: read by the thread that stops the runtime, which comes after every other. */
  atomic_store_explicit(&runtime->thread_deadlocked, true, memory_order_relaxed);
}

noh_status noh_wait(noh_future *future) {
  noh__require_plain_thread("NOH_WAIT");
  struct step *step = future_step(future);
  if (future->status != NOH_PENDING)
    return (noh_status)future->status;
  uint64_t patience = FIRST_LOOK_NS;
  uint64_t next_look = noh__os_now() + patience;
  while (future->status == NOH_PENDING) {
    noh__host_sleep(next_look);
    noh__host_poll();
    if (future->status != NOH_PENDING || noh__os_now() < next_look)
      continue;
    bool stuck = nothing_can_happen(step);
    noh__host_poll(); /* an answer may have come just before the quiet */
    if (stuck && future->status == NOH_PENDING && nothing_can_happen(step)) {
      report_deadlock(future);
      noh__future_complete(step, future, NOH_DEADLOCK);
    }
    patience *= 2;
    next_look = noh__os_now() + patience;
  }
  return (noh_status)future->status;
}
