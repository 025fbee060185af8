/* How a plain thread waits. */
#include "runtime/runtime.h"

#include "actor/outside.h"
#include "inspect/dump.h"
#include "inspect/inspect.h"
#include "runtime/service.h"
#include "sim/sim.h"

#include <noh/scope.h>
#include <stdlib.h>

/* A blocked thread looks for a deadlock after this long, and then ever more rarely. */
#define FIRST_LOOK_NS ((uint64_t)100 * 1000 * 1000)

/* While a runtime waits on others, nothing tells of their going quiet, so it looks this often. */
#define FIRST_PAUSE_NS ((uint64_t)50 * 1000)
#define LONGEST_PAUSE_NS ((uint64_t)10 * 1000 * 1000)

void noh__require_plain_thread(const char *what) {
  noh__refuse_in_pass(what);
  if (noh__thread.step)
    noh_panic("%s is for plain threads: an actor must not block its worker or end its step", what);
}

void noh_step_end(void) {
  noh__require_plain_thread("noh_step_end");
  if (noh__borrows.depth > 0)
    noh_panic(
        "noh_step_end was called inside a NOH_SCOPE or a NOH_OPEN, whose borrows it would end");
  noh__borrows_end(&(struct borrow_mark){0});
  noh__host_poll();
}

/* If `patient`, I/O that does not hold the program open counts too. *abroad becomes whether it
 * waits for another runtime. */
static bool is_idle(noh_runtime *runtime, bool patient, bool *abroad) {
  struct sched *sched = &runtime->sched;
  uint64_t ended = noh__sched_ended(sched);
  bool waits = patient && noh__sched_waits(sched, WAIT_FOREGROUND) != 0;
  /* [abroad] acquire: pairs with the decrement, so the activation that made it is seen begun. */
  *abroad = atomic_load_explicit(&runtime->abroad, memory_order_acquire) > 0;
  unsigned workers;
  return sched_phase(sched) != SCHED_RUNNING ||
         (!waits && (*abroad ? noh__process_is_quiet(&workers) : ended == noh__sched_begun(sched)));
}

static void note_thread_deadlock(noh_runtime *runtime) {
  /* Relaxed: read by the thread that stops the runtime, which comes after every other. */
  atomic_store_explicit(&runtime->thread_deadlocked, true, memory_order_relaxed);
}

/* An actor may depend on those, as on the opening of a socket that the thread has handed to it. */
static bool thread_has_operations(void) {
  return noh__thread.host && !noh__thread.step && !noh__thread.pass &&
         host_waits_outside(noh__host_step_as_is()->actor);
}

static bool simulate_until_idle(noh_runtime *runtime, bool patient, uint64_t deadline) {
  for (bool abroad; !is_idle(runtime, patient, &abroad);) {
    if (sched_now(&runtime->sched) >= deadline)
      return false;
    if (!abroad || !noh__drive(deadline)) /* it may wait for a polled runtime */
      noh__sim_advance(deadline);
    if (thread_has_operations())
      noh__host_poll();
    if (patient && noh__sim_is_stuck()) {
      noh__log(&runtime->options, "deadlock: noh_wait_until_idle waits for a simulated socket, to "
                                  "which nothing more can come");
      note_thread_deadlock(runtime);
      break;
    }
  }
  return true;
}

/* Returns false if the deadline comes first. */
static bool wait_idle(noh_runtime *runtime, bool patient, uint64_t deadline) {
  struct sched *sched = &runtime->sched;
  if (sched->seam)
    return simulate_until_idle(runtime, patient, deadline);
  bool abroad;
  for (uint64_t pause = FIRST_PAUSE_NS;; pause = pause < LONGEST_PAUSE_NS ? 2 * pause : pause) {
    bool drove = noh__drive_beside(sched, pause);
    if (!drove && thread_has_operations()) { /* it cannot sleep on these and on the runtime */
      noh__host_sleep(thread_now() + pause);
      noh__host_poll();
      noh__sched_wait_quiet(sched, patient, 0);
    } else if (!drove) {
      noh__sched_wait_quiet(sched, patient, deadline);
    }
    if (is_idle(runtime, patient, &abroad))
      return true;
    if (deadline != OS_NEVER && sched_now(sched) >= deadline)
      return false;
    if (abroad && !drove)
      noh__os_sleep(pause);
  }
}

void noh__runtime_wait_idle(noh_runtime *runtime) { wait_idle(runtime, false, OS_NEVER); }

/* Logs why not. */
static bool goes_idle_within(noh_runtime *runtime, noh_duration limit) {
  noh__require_simulators_thread(runtime, "a stop");
  noh__host_poll();
  uint64_t now = sched_now(&runtime->sched);
  uint64_t deadline = limit == NOH_FOREVER ? OS_NEVER : now + (uint64_t)(limit > 0 ? limit : 0);
  if (wait_idle(runtime, false, deadline))
    return true;
  noh__report_lingerers(runtime);
  return false;
}

noh_status noh_runtime_stop_within(noh_runtime *runtime, noh_duration limit) {
  if (!runtime)
    noh_panic("noh_runtime_stop_within was given NULL: use noh_shutdown_within");
  noh__require_plain_thread("noh_runtime_stop_within");
  noh__runtime_check_fork(runtime);
  bool running = sched_phase(&runtime->sched) == SCHED_RUNNING;
  if (running && runtime->options.polled)
    noh__polled_claim(runtime, "noh_runtime_stop_within");
  return !running || goes_idle_within(runtime, limit) ? noh_runtime_stop(runtime) : NOH_TIMED_OUT;
}

noh_status noh_shutdown_within(noh_duration limit) {
  noh__require_plain_thread("noh_shutdown_within");
  noh_step_end();
  noh_runtime *chosen = noh_runtime_use(NULL);
  noh_runtime *runtime = noh__current_runtime();
  noh_runtime_use(chosen);
  bool idle = !runtime || runtime_inherited(runtime) || goes_idle_within(runtime, limit);
  if (runtime)
    noh__runtime_unpin(runtime);
  return idle ? noh_shutdown() : NOH_TIMED_OUT;
}

void noh_wait_until_idle(void) {
  noh__require_plain_thread("noh_wait_until_idle");
  noh_runtime *runtime = noh__current_runtime();
  if (!runtime)
    return;
  noh__runtime_check_fork(runtime);
  noh__require_simulators_thread(runtime, "noh_wait_until_idle");
  noh__host_poll();
  wait_idle(runtime, true, OS_NEVER);
  noh__runtime_unpin(runtime);
}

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
