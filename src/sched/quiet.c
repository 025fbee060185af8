/* Quiescence: no runnable is queued or running, and nothing holds the scheduler.
 *
 * Each activation is counted as begun, by whoever causes it, before anyone can run it, and as ended
 * after its last turn. A reader sums the ended, and then the begun. Having seen an activation end,
 * it sees that one begin and all that it began; so if the sums agree, no activation was open
 * between the two readings, and only an outside thread can open another. */
#include "sched/internal.h"

void noh__sched_hold(struct sched *sched, struct worker *worker) {
  if (worker) {
    counter_add(&worker->begun, 1);
    return;
  }
  lock_take(&sched->lock);
  counter_add(&sched->outside_begun, 1);
  lock_give(&sched->lock);
}

void noh__sched_unhold(struct sched *sched, struct worker *worker) {
  if (worker) {
    worker_end_activations(worker, 1);
    return;
  }
  lock_take(&sched->lock);
  /* [quiet] release: as in worker_end_activations. */
  atomic_fetch_add_explicit(&sched->outside_ended, 1, memory_order_release);
  noh__sched_unlock_maybe_quiet(sched);
}

uint64_t noh__sched_ended(const struct sched *sched) {
  /* [quiet] acquire, both: pairs with the counting of an end, and keeps the second reading after
   * the first. */
  uint64_t ended = atomic_load_explicit(&sched->outside_ended, memory_order_acquire);
  for (unsigned i = 0; i < sched->count; i++)
    ended += atomic_load_explicit(&sched->workers[i].ended, memory_order_acquire);
  return ended;
}

uint64_t noh__sched_begun(const struct sched *sched) {
  uint64_t begun = counter_read(&sched->outside_begun);
  for (unsigned i = 0; i < sched->count; i++)
    begun += counter_read(&sched->workers[i].begun);
  return begun;
}

void noh__sched_count_wait(struct sched *sched, struct worker *worker, enum wait_kind kind,
                           int change) {
  if (worker) {
    /* [waits] release: whoever sees the change sees that the activation which made it has begun. */
    atomic_store_explicit(&worker->waits[kind],
                          counter_read(&worker->waits[kind]) + (uint64_t)change,
                          memory_order_release);
    return;
  }
  lock_take(&sched->lock);
  counter_add(&sched->outside_waits[kind], (uint64_t)change);
  noh__sched_unlock_maybe_quiet(sched);
}

uint64_t noh__sched_waits(const struct sched *sched, enum wait_kind kind) {
  /* [waits] acquire, both: pairs with noh__sched_count_wait. */
  uint64_t waits = atomic_load_explicit(&sched->outside_waits[kind], memory_order_acquire);
  for (unsigned i = 0; i < sched->count; i++)
    waits += atomic_load_explicit(&sched->workers[i].waits[kind], memory_order_acquire);
  return waits;
}

static bool is_quiet(const struct sched *sched, bool patient) {
  uint64_t ended = noh__sched_ended(sched);
  return !(patient && noh__sched_waits(sched, WAIT_FOREGROUND) != 0) &&
         ended == noh__sched_begun(sched);
}

static void signal_and_unlock(struct sched *sched, bool wanted) {
  bool signal = wanted && sched->quiet_waiters > 0;
  if (signal) /* Relaxed: read under the lock, and by the kernel. */
    atomic_fetch_add_explicit(&sched->quiet_signal, 1, memory_order_relaxed);
  lock_give(&sched->lock);
  if (signal)
    noh__os_wake(&sched->quiet_signal);
}

/* A server goes idle between any two requests, and must not wake its main thread each time. */
void noh__sched_unlock_maybe_quiet(struct sched *sched) {
  signal_and_unlock(sched, sched->busy == 0 && sched->quiet_waiters > 0 &&
                               is_quiet(sched, sched->patient_waiters == sched->quiet_waiters));
}

/* ThreadSanitizer puts off a signal's handler until the thread next calls it, which one in an
 * endless futex wait never does. */
static uint64_t next_waking(uint64_t deadline) {
  return THREAD_SANITIZER ? earlier(deadline, noh__os_now() + MICROSECONDS(1000000)) : deadline;
}

/* Returns with the lock taken, which keeps outside threads from ending the quiet. Whoever ends the
 * last activation takes the lock afterwards, so the signal cannot be missed. */
static void lock_when_quiet(struct sched *sched, bool patient, uint64_t deadline) {
  lock_take(&sched->lock);
  sched->quiet_waiters++;
  sched->patient_waiters += patient;
  while (sched_phase(sched) == SCHED_RUNNING && !is_quiet(sched, patient) &&
         (deadline == OS_NEVER || noh__os_now() < deadline)) {
    uint32_t signal = atomic_load_explicit(&sched->quiet_signal, memory_order_relaxed); /* locked */
    lock_give(&sched->lock);
    noh__os_wait(&sched->quiet_signal, signal, next_waking(deadline));
    lock_take(&sched->lock);
  }
  sched->quiet_waiters--;
  sched->patient_waiters -= patient;
}

bool noh__sched_is_running(struct sched *sched) {
  lock_take(&sched->lock);
  bool running = sched_phase(sched) == SCHED_RUNNING;
  lock_give(&sched->lock);
  return running;
}

void noh__sched_wait_quiet(struct sched *sched, bool patient, uint64_t deadline) {
  lock_when_quiet(sched, patient, deadline);
  lock_give(&sched->lock);
}

void noh__sched_close(struct sched *sched) {
  lock_when_quiet(sched, false, OS_NEVER);
  atomic_store_explicit(&sched->phase, SCHED_CLOSING, memory_order_relaxed); /* under the lock */
  noh__sched_wake_all(sched);
  signal_and_unlock(sched, true);
}
