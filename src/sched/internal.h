/* What the scheduler's files ask of each other, and the simulator, which stands in for a worker. */
#ifndef NOH_SCHED_INTERNAL_H
#define NOH_SCHED_INTERNAL_H

#include "sched/scheduler.h"

#define MICROSECONDS(count) ((uint64_t)(count)*1000)

static inline uint64_t earlier(uint64_t a, uint64_t b) { return a < b ? a : b; }

static inline bool worker_has_work(const struct worker *worker) {
  return worker_has_next(worker) || worker_waiting(worker) > 0;
}

static inline uint64_t worker_ops(const struct worker *worker) {
  return counter_read(&worker->sent) + counter_read(&worker->messages);
}

static inline noh_poller_ *sched_poller(const struct sched *sched) {
  /* [poller] acquire: pairs with noh__sched_set_poller. */
  return atomic_load_explicit(&sched->poller, memory_order_acquire);
}

/* Relaxed: exact under the lock, and elsewhere a hint. */
static inline struct worker *sched_polling(const struct sched *sched) {
  return atomic_load_explicit(&sched->polling, memory_order_relaxed);
}

/* Under sched->lock. */
static inline void publish_injected(struct sched *sched) {
  /* Relaxed: see sched_injected. */
  atomic_store_explicit(&sched->injected, sched->inject.count, memory_order_relaxed);
}

/* Relaxed: a hint, which noh__worker_pause tests again under the lock. */
static inline bool sched_is_paused(const struct sched *sched) {
  return UNLIKELY(atomic_load_explicit(&sched->pause.number, memory_order_relaxed) % 2 == 1);
}

/* Ends a section under the worker's lock that changed its queues. */
static inline void worker_unlock(struct worker *worker) {
  worker_set_waiting(worker, worker->queue.count + worker->fresh.count);
  lock_give(&worker->lock);
}

/* worker.c: fires the due timers of `owner`, which may be another worker. */
void noh__worker_fire_timers(struct worker *worker, struct worker *owner, uint64_t now);

/* balance.c */

enum sight {
  SAW_NOTHING,
  SAW_QUEUES, /* work waits somewhere, but is not worth moving now */
  TOOK_WORK
};

enum sight noh__worker_look(struct worker *worker, uint64_t now);

/* For a busy worker: looks at one other. If that is stuck in a turn, fires its timers, and may
 * return one of its runnables, to be run now. */
void *noh__worker_patrol(struct worker *worker, uint64_t now);

/* Judges the worker's trial. `dry` says that it has run out of work. */
void noh__worker_review(struct worker *worker, uint64_t now, bool dry);

/* task.c */

struct task_stack *noh__worker_stack(struct worker *worker);

/* help.c */

/* Each fills worker->task if it can: the first for a worker with no actor to run, and the second
 * for a busy one, at a tick. */
bool noh__worker_find_task(struct worker *worker);
bool noh__worker_take_up_loose(struct worker *worker);

void noh__worker_run_task(struct worker *worker);

/* poll.c */

/* For the resting worker that is sched->polling. Returns what noh__worker_get_up gave, and sets
 * *now to when the wait ended. */
bool noh__worker_wait_for_events(struct worker *worker, uint64_t deadline, uint64_t *now);

/* For a busy worker, at a tick. */
void noh__worker_poll(struct worker *worker, uint64_t now);

/* pause.c: returns when the pause is over, with no runnable left. */
void noh__worker_pause(struct worker *worker);

/* park.c */

/* Under sched->lock: makes a napper or sleeper an awake lookout. Returns false if it is neither. */
bool noh__worker_get_up(struct worker *worker);

/* Ends a section under sched->lock by making sure that a lookout is awake, if anyone is idle. */
void noh__sched_unlock_and_rouse(struct sched *sched);

/* Waits until the worker may have work. Returns false if it should leave instead. */
bool noh__worker_idle(struct worker *worker);

/* Gives back the memory that the worker has no use for. */
void noh__worker_trim(struct worker *worker);

/* Tries to move the worker's share of the inject queue to its own. */
bool noh__worker_take_injected(struct worker *worker);

/* Another thread gave `worker` work or a timer: sees that somebody notices. */
void noh__worker_poke(struct worker *worker);

/* Under sched->lock: wakes all who sleep. */
void noh__sched_wake_all(struct sched *sched);

/* quiet.c: ends a section under sched->lock after which the scheduler may be quiet. */
void noh__sched_unlock_maybe_quiet(struct sched *sched);

#endif
