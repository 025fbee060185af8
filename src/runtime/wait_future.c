/* How a plain thread waits for a future, and finds that it would wait for ever. */
#include "runtime/runtime.h"

#include "actor/outside.h"
#include "inspect/inspect.h"
#include "runtime/service.h"
#include "sim/sim.h"

#include <stdlib.h>

/* A blocked thread looks for a deadlock after this long, and then ever more rarely. */
#define FIRST_LOOK_NS ((uint64_t)100 * 1000 * 1000)

static bool waits_outside(const struct sched *sched) {
  uint64_t ended = noh__sched_ended(sched);
  return noh__sched_waits(sched, WAIT_FOREGROUND) != 0 ||
         noh__sched_waits(sched, WAIT_BACKGROUND) != 0 || ended != noh__sched_begun(sched);
}

/* Only the current runtime's I/O and background timers are looked into. If another may have any,
 * its threads or noh__background_timers_used say so. */
static bool is_alone(noh_runtime *runtime, unsigned threads) {
  unsigned workers;
  if (!noh__process_is_quiet(&workers) || (runtime && waits_outside(&runtime->sched)))
    return false;
  /* Relaxed: set in an activation that has been seen to end, or by a thread that has gone. */
  if (noh__process_has_other(runtime) &&
      atomic_load_explicit(&noh__background_timers_used, memory_order_relaxed))
    return false;
  return threads == 1 + workers + (runtime ? noh__services_threads(runtime) : 0) &&
         noh__os_thread_count() == threads && noh__process_is_quiet(&workers);
}

/* Whether nothing in the process but this thread could ever do anything. The threads are counted
 * first: one that has exited by then has already sent all that it will. */
static bool nothing_can_happen(const struct step *step) {
  if (wheel_due(noh__host_wheel(step->actor)) != OS_NEVER || host_waits_outside(step->actor))
    return false;
  unsigned threads = noh__os_thread_count();
  noh_runtime *runtime = noh__current_runtime();
  bool alone = is_alone(runtime && !runtime_inherited(runtime) ? runtime : NULL, threads);
  if (runtime)
    noh__runtime_unpin(runtime);
  return alone && mailbox_is_idle(&step->actor->mailbox);
}

static void report_deadlock(const noh_future *future) {
  noh_runtime *runtime = noh__current_runtime();
  if (!runtime || runtime_inherited(runtime)) {
    noh__log(&(noh_options){0}, "deadlock: the last plain thread waits for a future");
  } else {
    struct census census = noh__census_take(runtime);
    noh__report_thread_wait(runtime, &census, future);
    noh__report_waits(runtime, &census);
    free(census.actors);
    note_thread_deadlock(runtime);
  }
  if (runtime)
    noh__runtime_unpin(runtime);
}

noh_status noh_wait(noh_future *future) {
  noh__require_plain_thread("NOH_WAIT");
  struct step *step = future_step(future);
  if (future->status != NOH_PENDING)
    return (noh_status)future->status;
  uint64_t patience = FIRST_LOOK_NS;
  uint64_t next_look = thread_now() + patience;
  while (future->status == NOH_PENDING) {
    if (!noh__drive(next_look))
      noh__host_sleep(next_look);
    noh__host_poll();
    if (future->status != NOH_PENDING || thread_now() < next_look)
      continue;
    if (noh__sim_is_stuck() || nothing_can_happen(step)) {
      report_deadlock(future);
      if (!noh__future_abort(step, future, NOH_DEADLOCK))
        noh__future_complete(step, future, NOH_DEADLOCK);
    }
    patience *= patience < (uint64_t)NOH_SECONDS(3600) ? 2 : 1;
    next_look = thread_now() + patience;
  }
  return (noh_status)future->status;
}
