/* Pausing the workers, for a thread that wants to look at what they run.
 *
 * A worker pauses at its next tick or search, and hands over the runnables that it has. One that is
 * stuck in a turn does neither, and may go on at any time. So nothing rests on the pause being
 * whole: the pauser may touch only the runnables that it has been given. */
#include "sched/internal.h"

/* Under sched->lock. */
static void hand_over(struct worker *worker, bool queues_too) {
  struct deque *kept = &worker->sched->pause.kept;
  void *next = worker_take_next(worker);
  if (next)
    deque_push(kept, next);
  if (!queues_too)
    return;
  lock_take(&worker->lock);
  deque_move_oldest(kept, &worker->queue, worker->queue.count);
  deque_move_oldest(kept, &worker->fresh, worker->fresh.count);
  worker_unlock(worker);
}

/* Relaxed: it changes under the lock, which whoever sees that takes next. */
static uint32_t pause_number(const struct sched *sched) {
  return atomic_load_explicit(&sched->pause.number, memory_order_relaxed);
}

static void advance_number(struct sched *sched) {
  atomic_store_explicit(&sched->pause.number, pause_number(sched) + 1, memory_order_relaxed);
}

void noh__worker_pause(struct worker *worker) {
  struct sched *sched = worker->sched;
  lock_take(&sched->lock);
  uint32_t number = pause_number(sched);
  if (sched_is_paused(sched)) {
    hand_over(worker, true);
    sched->pause.workers++;
  }
  lock_give(&sched->lock);
  while (number % 2 == 1 && pause_number(sched) == number)
    noh__os_wait(&sched->pause.number, number, OS_NEVER);
}

static void await_workers(struct sched *sched, const struct worker *caller, uint64_t deadline) {
  for (unsigned round = 0;; noh__back_off(&round)) {
    lock_take(&sched->lock);
    unsigned awake = sched->busy + sched->lookouts - (sched->napper != NULL);
    bool whole = sched->pause.workers + (caller != NULL) >= awake;
    lock_give(&sched->lock);
    if (whole || noh__os_now() >= deadline)
      return;
  }
}

void noh__sched_pause(struct sched *sched, const struct worker *caller, uint64_t deadline) {
  lock_take(&sched->lock);
  advance_number(sched);
  lock_give(&sched->lock);
  await_workers(sched, caller, deadline);
}

struct deque noh__sched_take_runnables(struct sched *sched, const struct worker *caller,
                                       uint64_t deadline) {
  await_workers(sched, caller, deadline);
  lock_take(&sched->lock);
  for (struct worker *worker = sched->workers; worker < sched->workers + sched->count; worker++)
    hand_over(worker, !worker->alone || worker == caller || (sched->hosted && sched->busy == 0));
  struct deque taken = sched->pause.kept;
  sched->pause.kept = (struct deque){0};
  deque_move_oldest(&taken, &sched->inject, sched->inject.count);
  publish_injected(sched);
  lock_give(&sched->lock);
  return taken;
}

static void inject_all(struct sched *sched, struct deque *runnables) {
  deque_move_oldest(&sched->inject, runnables, runnables->count);
  noh__deque_trim(runnables);
}

void noh__sched_resume(struct sched *sched, struct deque *taken) {
  lock_take(&sched->lock);
  inject_all(sched, taken);
  inject_all(sched, &sched->pause.kept);
  publish_injected(sched);
  sched->pause.workers = 0;
  advance_number(sched);
  if (sched->inject.count == 0) {
    lock_give(&sched->lock);
  } else {
    if (sched->hosted) /* its visitor rests only if a pause has taken its work */
      noh__sched_wake_all(sched);
    noh__sched_unlock_and_rouse(sched);
  }
  noh__os_wake(&sched->pause.number);
}
