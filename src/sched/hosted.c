#include "sched/hosted.h"

#include "sched/internal.h"

/* No idle thread is there to give memory back, so a visit that runs dry does, this rarely. */
enum { TRIM_TURNS = 1024 };
#define TRIM_GAP MICROSECONDS(200000)

static bool has_work(const struct sched *sched) {
  return worker_has_actors(sched->workers) || sched_loose(sched) > 0;
}

void noh__hosted_unlock_and_ring(struct sched *sched) {
  struct hosted *hosted = sched->hosted;
  const struct bell *taken[BELLS];
  unsigned count = 0;
  for (struct bell *bell = hosted->bells; bell < hosted->bells + BELLS; bell++) {
    if (bell->hung && (has_work(sched) || wheel_due(&sched->workers->wheel) < bell->due)) {
      bell->hung = false;
      taken[count++] = bell;
    }
  }
  if (count > 0) /* Relaxed: the lock publishes it. */
    atomic_fetch_add_explicit(&hosted->ringing, 1, memory_order_relaxed);
  lock_give(&sched->lock);
  for (unsigned i = 0; i < count; i++)
    taken[i]->ring(taken[i]->context);
  if (count > 0) /* [ringing] release: the bells and their contexts may go once this is seen. */
    atomic_fetch_sub_explicit(&hosted->ringing, 1, memory_order_release);
}

void noh__hosted_await_silence(struct sched *sched) {
  /* [ringing] acquire: pairs with the decrement. */
  for (unsigned round = 0; atomic_load_explicit(&sched->hosted->ringing, memory_order_acquire) > 0;)
    noh__back_off(&round);
}

uint64_t noh__hosted_hang(struct sched *sched, enum bell_kind kind) {
  struct bell *bell = &sched->hosted->bells[kind];
  uint64_t now = sched_now(sched);
  lock_take(&sched->lock);
  uint64_t due = bell->due = wheel_due(&sched->workers->wheel);
  bool ready = has_work(sched) || due <= now;
  bell->hung = !ready && bell->ring;
  lock_give(&sched->lock);
  return ready ? 0 : due;
}

void noh__hosted_take_down(struct sched *sched, enum bell_kind kind) {
  lock_take(&sched->lock);
  sched->hosted->bells[kind].hung = false;
  lock_give(&sched->lock);
}

void noh__hosted_begin_visit(struct sched *sched, uint64_t deadline, uint64_t turns) {
  struct hosted *hosted = sched->hosted;
  hosted->deadline = deadline;
  hosted->turns_left = turns;
  hosted->untouched = true;
  noh__worker_first(sched->workers);
}

uint64_t noh__hosted_trim_due(const struct sched *sched) {
  const struct hosted *hosted = sched->hosted;
  bool owed = counter_read(&sched->workers->turns) >= hosted->trimmed_turns + TRIM_TURNS;
  return owed ? hosted->trimmed + TRIM_GAP : OS_NEVER;
}

static void trim_if_due(struct worker *worker) {
  struct sched *sched = worker->sched;
  uint64_t due = noh__hosted_trim_due(sched);
  if (due == OS_NEVER || sched_now(sched) < due)
    return;
  sched->hosted->trimmed_turns = counter_read(&worker->turns);
  sched->hosted->trimmed = sched_now(sched);
  noh__worker_trim(worker);
}

/* Nobody steals from this worker, so worker_next never sleeps while it has work of its own. */
void *noh__hosted_next(struct worker *worker) {
  struct sched *sched = worker->sched;
  struct hosted *hosted = sched->hosted;
  for (unsigned round = 0;
       hosted->untouched || (hosted->turns_left > 0 && !hosted_is_late(sched));) {
    if (wheel_due(&worker->wheel) != OS_NEVER)
      noh__worker_fire_timers(worker, worker, sched_now(sched));
    if (sched_injected(sched) > 0)
      noh__worker_take_injected(worker);
    if (worker_has_work(worker) || noh__task_take_loose(sched, NULL, &worker->task)) {
      hosted->untouched = false;
      hosted->turns_left--;
      if (!worker->task.job)
        return worker_next(worker);
      noh__worker_run_task(worker);
    } else if (sched_injected(sched) > 0) {
      noh__back_off(&round); /* a sender has the lock */
    } else {
      trim_if_due(worker);
      break;
    }
  }
  return NULL;
}

bool noh__hosted_end_visit(struct sched *sched) {
  lock_take(&sched->lock);
  sched->busy--;
  noh__sched_unlock_maybe_quiet(sched);
  lock_take(&sched->lock);
  noh__hosted_unlock_and_ring(sched);
  return !sched->hosted->untouched;
}

bool noh__hosted_try_close(struct sched *sched) {
  lock_take(&sched->lock);
  uint64_t ended = noh__sched_ended(sched);
  bool quiet = ended == noh__sched_begun(sched);
  if (quiet)
    atomic_store_explicit(&sched->phase, SCHED_CLOSING, memory_order_relaxed); /* under the lock */
  lock_give(&sched->lock);
  if (quiet)
    noh__sched_close(sched); /* for those who wait */
  return quiet;
}
