/* A worker's own queues.
 *
 * The slot runs first, since its runnable was just sent to and is in the cache. Each tick sends the
 * slot's runnable to the back, so a chain of sends cannot starve the queue.
 *
 * Runnables that have never run wait apart and run newest first, which walks a tree of spawns in
 * depth and keeps few of them alive. The two queues take turns, and now and then the oldest of the
 * fresh ones runs, so neither can starve.
 *
 * The lock is the worker's own. Only a thief, which is rare, or a worker handing work back ever
 * contends for it, so it costs what a lock-free queue's exchange would. */
#include "sched/internal.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TICK_TURNS = 64 };

#define TICK_TIME MICROSECONDS(50)
#define AGE_TIME MICROSECONDS(200)

bool noh__sched_init(struct sched *sched, unsigned count, void (*trim)(struct worker *)) {
  struct worker *workers = aligned_new(_Alignof(struct worker), count * sizeof *workers);
  if (!workers)
    return false;
  memset(workers, 0, count * sizeof *workers);
  unsigned cpus = noh__os_cpu_count();
  *sched = (struct sched){
      .workers = workers,
      .count = count,
      .cpus = cpus,
      .max_spinners = cpus == 1 ? 0 : ((count < cpus ? count : cpus) + 1) / 2,
      .trim = trim,
  };
  list_init(&sched->sleepers);
  list_init(&sched->tasks.detached);
  list_init(&sched->tasks.attended);
  uint64_t now = noh__os_now();
  for (unsigned i = 0; i < count; i++) {
    workers[i].sched = sched;
    workers[i].index = i;
    workers[i].alone = count == 1;
    workers[i].tick_turns = 1;
    list_init(&workers[i].asleep);
    noh__wheel_init(&workers[i].wheel, now);
  }
  return true;
}

void noh__sched_destroy(struct sched *sched) {
  for (unsigned i = 0; i < sched->count; i++) {
    noh__deque_trim(&sched->workers[i].queue);
    noh__deque_trim(&sched->workers[i].fresh);
    noh__wheel_destroy(&sched->workers[i].wheel);
  }
  noh__deque_trim(&sched->inject);
  noh__tasks_destroy(&sched->tasks);
  aligned_delete(sched->workers);
}

static NEVER_INLINE void queue_slowly(struct worker *worker, void *runnable, bool fresh) {
  lock_take(&worker->lock);
  deque_push(fresh ? &worker->fresh : &worker->queue, runnable);
  worker_unlock(worker);
  /* Relaxed: a doze that is missed here ends by itself. */
  if (UNLIKELY(worker->unwatched ||
               atomic_load_explicit(&worker->sched->dozing, memory_order_relaxed)))
    noh__worker_summon(worker);
}

void noh__worker_queue(struct worker *worker, void *runnable, bool fresh) {
  struct deque *deque = fresh ? &worker->fresh : &worker->queue;
  if (!worker->alone || UNLIKELY(deque->count == deque->capacity)) {
    queue_slowly(worker, runnable, fresh);
    return;
  }
  deque_push(deque, runnable);
  worker_set_waiting(worker, worker_waiting(worker) + 1);
}

void noh__worker_requeue(struct worker *worker, void *runnable) {
  void *demoted = worker_take_next(worker); /* else the next tick would put it last */
  if (demoted)
    noh__worker_queue(worker, demoted, false);
  noh__worker_queue(worker, runnable, false);
}

static void *take_queued(struct worker *worker) {
  if (worker_waiting(worker) == 0)
    return NULL;
  void *runnable = NULL;
  if (!worker->alone)
    lock_take(&worker->lock);
  worker->had_fresh = worker->fresh.count > 0;
  worker->fresh_was_last =
      worker->fresh.count > 0 && (worker->queue.count == 0 || !worker->fresh_was_last);
  if (worker->fresh_was_last) {
    runnable = worker->fresh_oldest_next ? deque_take_oldest(&worker->fresh)
                                         : deque_take_newest(&worker->fresh);
    worker->fresh_oldest_next = false;
  } else if (worker->queue.count > 0) {
    runnable = deque_take_oldest(&worker->queue);
  }
  worker_unlock(worker);
  return runnable;
}

/* A background timer holds nothing. Without the hold here, its message would clear an idle mark
 * before the activation was counted, and a later sender could find the scheduler quiet. */
void noh__worker_fire_timers(struct worker *worker, struct worker *owner, uint64_t now) {
  if (wheel_due(&owner->wheel) > now)
    return;
  noh__sched_hold(worker->sched, worker);
  worker_end_activations(worker, 1 + noh__wheel_advance(&owner->wheel, now));
}

void noh__sched_arm(struct sched *sched, struct worker *worker, struct timer *timer,
                    uint64_t deadline) {
  if (!timer->background)
    noh__sched_hold(sched, worker);
  noh__wheel_arm(worker ? &worker->wheel : &sched->workers[0].wheel, timer, deadline);
  if (!worker)
    noh__worker_poke(&sched->workers[0]);
  else if (worker->unwatched)
    noh__worker_summon(worker);
}

/* The chores that need the clock. Reading it costs as much as a turn can, so ticks come every
 * MAX_TICK_TURNS turns while turns are short, and after each turn once a tick has found them long.
 * Returns a runnable that it has rescued from another worker, or NULL. */
static void *tick(struct worker *worker) {
  uint64_t now = sched_now(worker->sched);
  uint64_t elapsed = now - worker->ticked;
  if (elapsed > 4 * TICK_TIME)
    worker->tick_turns = 1;
  else if (elapsed < TICK_TIME && worker->tick_turns < MAX_TICK_TURNS)
    worker->tick_turns *= 2;
  worker->until_tick = worker->tick_turns;
  worker->ticked = now;
  bool aged = now - worker->aged > AGE_TIME;
  if (aged) {
    worker->aged = now;
    worker->fresh_oldest_next = true;
  }

  noh__worker_fire_timers(worker, worker, now);
  if (UNLIKELY(sched_poller(worker->sched)))
    noh__worker_poll(worker, now);
  if (worker->trial.donor && now >= worker->trial.review)
    noh__worker_review(worker, now, false);
  return aged || worker->rescuing ? noh__worker_patrol(worker, now) : NULL;
}

/* Runs the task that the worker has taken, and others for as long as no actor waits. */
static NEVER_INLINE void run_tasks(struct worker *worker) {
  do {
    noh__worker_run_task(worker);
    noh__worker_fire_timers(worker, worker, worker->task_ended);
    if (UNLIKELY(sched_poller(worker->sched)))
      noh__worker_poll(worker, worker->task_ended);
    if (sched_injected(worker->sched) > 0)
      noh__worker_take_injected(worker);
  } while (!worker_has_work(worker) && noh__worker_find_task(worker));
}

void *noh__worker_next_slowly(struct worker *worker) {
  if (UNLIKELY(sched_injected(worker->sched) > 0) && noh__worker_take_injected(worker))
    worker->until_tick = 0;
  if (UNLIKELY(worker->until_tick <= 0)) {
    if (sched_is_paused(worker->sched))
      noh__worker_pause(worker);
    void *rescued = tick(worker);
    void *demoted = worker_waiting(worker) > 0 ? worker_take_next(worker) : NULL;
    if (demoted)
      noh__worker_queue(worker, demoted, false);
    if (rescued) {
      worker->until_tick++; /* its own work has the next turn */
      return rescued;
    }
    if (UNLIKELY(sched_loose(worker->sched) > 0) && noh__worker_take_up_loose(worker))
      run_tasks(worker);
  }
  for (;;) {
    void *runnable = worker_take_next(worker);
    if (!runnable)
      runnable = take_queued(worker);
    if (runnable || !noh__worker_idle(worker))
      return runnable;
    if (worker->task.job)
      run_tasks(worker);
  }
}
