/* How a plain thread ends its step, and waits until a runtime is idle. */
#include "runtime/runtime.h"

#include "actor/outside.h"
#include "inspect/dump.h"
#include "sim/sim.h"

#include <noh/scope.h>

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
