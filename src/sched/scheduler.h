/* The scheduler: it hands runnables to workers, and knows nothing of what they are.
 *
 * worker.c   a worker's own queues, and the order in which it runs them
 * balance.c  whether work is worth moving to another worker, and back
 * park.c     sleeping and waking, and the inject queue
 * poll.c     events from outside, such as I/O
 * pause.c    stopping the workers for a moment
 * quiet.c    finding that nothing is left to do
 * hosted.h   a worker that is a guest on the program's thread
 * wheel.h    timers
 * task.h     the parts of parallel loops */
#ifndef NOH_SCHED_SCHEDULER_H
#define NOH_SCHED_SCHEDULER_H

#include "base/check.h"
#include "base/list.h"
#include "base/lock.h"
#include "os/os.h"
#include "sched/deque.h"
#include "sched/seam.h"
#include "sched/task.h"
#include "sched/wheel.h"

#include <noh/detail/outside.h>

/* What waits for the world outside, and is no hold. Waiting for idle waits for the first kind. */
enum wait_kind { WAIT_FOREGROUND, WAIT_BACKGROUND, WAIT_KINDS };

/* What idle workers have learnt of a busy one. */
struct gauge {
  struct lock lock;
  uint64_t turn; /* the turn that it was last seen in, and since when */
  uint64_t turn_since;
  uint64_t ops; /* its progress at `sampled` */
  uint64_t sampled;
  uint64_t rate;       /* operations a millisecond while it worked alone; 0 if unknown */
  uint64_t next_trial; /* no cheap work is taken from it before this time */
  uint64_t patience;   /* the wait after the next failed trial */
};

/* Work that was taken from `donor`, and goes back if the two are no faster than the donor was. */
struct trial {
  struct worker *donor; /* NULL if there is no trial */
  uint64_t began;
  uint64_t solo_rate;
  uint64_t sampled;
  uint64_t review;
  uint64_t own_ops;
  uint64_t donor_ops;
  uint64_t donor_turns;
};

struct worker {
  /* Written by the worker. Others read them, and may empty `next`. */
  _Alignas(CACHE_LINE) _Atomic(void *) next; /* runs next, and wakes nobody when filled */
  _Atomic uint64_t begun;                    /* activations; see quiet.c */
  _Atomic uint64_t ended;
  _Atomic uint64_t turns;
  _Atomic uint64_t sent;     /* messages; with the next, the measure of progress */
  _Atomic uint64_t messages; /* behaviours begun */

  /* The worker's alone. */
  struct sched *sched;
  int until_tick; /* turns left */
  bool unwatched; /* no idle worker is looking; see park.c */
  bool had_fresh; /* when it last chose between its queues */
  bool fresh_was_last;
  bool fresh_oldest_next;
  bool untrimmed;
  bool alone; /* it is the only worker, so its queues need no lock */
  int tick_turns;
  unsigned index;
  uint64_t ticked;
  uint64_t aged;
  unsigned patrolled; /* the last worker that it looked at */
  bool rescuing;      /* and that one was stuck */

  /* Under `lock`. */
  struct lock lock;
  _Atomic size_t waiting; /* the two counts together, for reading without the lock */
  struct deque queue;     /* first in, first out */
  struct deque fresh;     /* runnables that have never run; newest first */

  struct trial trial; /* the worker's alone */
  _Atomic uint64_t steals;
  _Atomic uint64_t parks;
  _Atomic uint64_t waits[WAIT_KINDS]; /* begun here less ended here, so only their sum has sense */
  uint64_t fed_until;                 /* the worker's alone; 0 unless it is fed, see poll.c */
  uint64_t served_at; /* and the count of turns at which E2 there lets it look again */

  /* The worker's alone; see help.c. */
  struct task_stack *stack; /* NULL until it needs one */
  struct task task;         /* taken, and not yet begun; or its job is NULL */
  uint64_t task_began;
  uint64_t task_ended;
  uint64_t next_look;

  _Alignas(CACHE_LINE) struct wheel wheel;
  _Alignas(CACHE_LINE) struct gauge gauge;

  struct link asleep;     /* in sched->sleepers, under sched->lock */
  _Atomic uint32_t woken; /* its futex; written under sched->lock */
};

enum sched_phase {
  SCHED_RUNNING,
  SCHED_CLOSING, /* the workers are told to leave; the closing thread takes what is injected */
  SCHED_STOPPED
};

struct pause {
  _Atomic uint32_t number; /* a futex; odd during a pause */
  unsigned workers;        /* that have paused */
  struct deque kept;       /* what they have handed over */
};

struct sched {
  /* Constant. */
  struct worker *workers;
  unsigned count;
  _Atomic unsigned cpus; /* atomic for the sake of tests, which raise it */
  unsigned max_spinners;
  struct seam *seam;
  struct hosted *hosted;               /* NULL if its workers have threads; see hosted.h */
  void (*trim)(struct worker *worker); /* called on a worker that has been idle for a while */

  /* Written under `lock`; busy workers read them without it. */
  _Atomic size_t injected; /* inject.count */
  _Atomic bool dozing;     /* the napper is on a long nap, which new work should cut short */
  _Atomic enum sched_phase phase;
  struct pause pause;
  _Atomic(noh_poller_ *) poller;

  struct tasks tasks;

  _Alignas(CACHE_LINE) struct lock lock; /* guards the rest */
  struct deque inject;
  unsigned busy;
  unsigned lookouts;
  struct worker *napper;
  struct link sleepers; /* most recent first */
  unsigned quiet_waiters;
  _Atomic uint32_t quiet_signal;
  _Atomic uint64_t outside_begun; /* as in a worker, for all other threads */
  _Atomic uint64_t outside_ended;
  _Atomic uint64_t outside_waits[WAIT_KINDS];
  unsigned patient_waiters; /* those of the quiet_waiters who also wait for foreground waits */

  /* See poll.c. */
  _Atomic(struct worker *) polling; /* the one that waits in the poller */
  bool stood_in;
  _Atomic uint64_t looked; /* these three are written without the lock too */
  _Atomic uint64_t last_fed;
  _Atomic unsigned interrupts; /* that threads are about to make */
};

/* Returns false when out of memory. It starts no thread: each worker's thread calls
 * noh__worker_first, then worker_next until that gives NULL. */
bool noh__sched_init(struct sched *sched, unsigned count, void (*trim)(struct worker *));
void noh__sched_destroy(struct sched *sched);

/* Queues a runnable from outside the workers. Returns false, and queues nothing, once stopped. */
bool noh__sched_inject(struct sched *sched, void *runnable);

/* The same in two halves, between which nobody can find the scheduler quiet. The first returns
 * false once stopped; else the second must follow within a few instructions. `runnable` may be
 * NULL. */
bool noh__sched_inject_begin(struct sched *sched);
void noh__sched_inject_end(struct sched *sched, void *runnable);

/* Keep the scheduler from being quiet, and let it again. `worker` is the caller, or NULL on any
 * other thread. */
void noh__sched_hold(struct sched *sched, struct worker *worker);
void noh__sched_unhold(struct sched *sched, struct worker *worker);

/* For what a background timer has activated. If it is true, the scheduler stays open until that
 * activation ends. */
bool noh__sched_is_running(struct sched *sched);

/* An armed timer is a hold, until it has fired or is cancelled, unless it is background. */
void noh__sched_arm(struct sched *sched, struct worker *worker, struct timer *timer,
                    uint64_t deadline);

/* Schedulers are quiet if the sum of their ended, read first, equals that of their begun. */
uint64_t noh__sched_ended(const struct sched *sched);
uint64_t noh__sched_begun(const struct sched *sched);

/* `change` is 1 or -1. `worker` is as above. */
void noh__sched_count_wait(struct sched *sched, struct worker *worker, enum wait_kind kind,
                           int change);

/* Exact if the scheduler is quiet before and after. */
uint64_t noh__sched_waits(const struct sched *sched, enum wait_kind kind);

/* Returns when it is quiet, and if `patient` has no foreground wait, or when it is closing; or at
 * the deadline. */
void noh__sched_wait_quiet(struct sched *sched, bool patient, uint64_t deadline);

/* For one thread at a time, which has a hold. `caller` is its worker, or NULL. The first two wait
 * for the other workers to pause, at most until the deadline. The second then takes every runnable
 * that it can reach, and the third queues those again. */
void noh__sched_pause(struct sched *sched, const struct worker *caller, uint64_t deadline);
struct deque noh__sched_take_runnables(struct sched *sched, const struct worker *caller,
                                       uint64_t deadline);
void noh__sched_resume(struct sched *sched, struct deque *taken);

/* As noh_service_feed_, noh_service_set_poller_ and noh_service_stand_in_. */
void noh__sched_feed(struct sched *sched);
void noh__sched_set_poller(struct sched *sched, noh_poller_ *poller);
bool noh__sched_stand_in(struct sched *sched);

/* For a scheduler that has closed: returns when no thread but the stand-in uses its poller. */
void noh__sched_await_interrupts(struct sched *sched);

/* Waits until quiet, then makes worker_next give NULL on every worker. */
void noh__sched_close(struct sched *sched);

/* For the closing thread: the next injected runnable, or NULL, and then the scheduler has
 * stopped. */
void *noh__sched_take_leftover(struct sched *sched);

static inline uint64_t sched_now(const struct sched *sched) {
  return UNLIKELY(sched->seam) ? seam_now(sched->seam) : noh__os_now();
}

/* Relaxed: a thread that may rely on the phase has joined or been told by the one that set it. */
static inline enum sched_phase sched_phase(const struct sched *sched) {
  return atomic_load_explicit(&sched->phase, memory_order_relaxed);
}

/* Relaxed: only tests change it. */
static inline unsigned sched_cpus(const struct sched *sched) {
  return atomic_load_explicit(&sched->cpus, memory_order_relaxed);
}

/* Relaxed, all three: hints, which whoever acts on them tests again under the lock. */
static inline size_t sched_injected(const struct sched *sched) {
  return atomic_load_explicit(&sched->injected, memory_order_relaxed);
}

static inline size_t sched_loose(const struct sched *sched) {
  return atomic_load_explicit(&sched->tasks.loose, memory_order_relaxed);
}

static inline size_t worker_waiting(const struct worker *worker) {
  return atomic_load_explicit(&worker->waiting, memory_order_relaxed);
}

/* The rest is called only by the worker itself. */

void noh__worker_first(struct worker *worker);
void *noh__worker_next_slowly(struct worker *worker);

/* Queues a runnable behind the others, in the activation that it already has. */
void noh__worker_queue(struct worker *worker, void *runnable, bool fresh);

/* As above for one that gives up its turn, which also goes behind the slot's. */
void noh__worker_requeue(struct worker *worker, void *runnable);

/* Makes sure that an idle worker, if there is one, is looking for work. */
void noh__worker_summon(struct worker *worker);

static inline void worker_set_waiting(struct worker *worker, size_t count) {
  atomic_store_explicit(&worker->waiting, count, memory_order_relaxed); /* see worker_waiting */
}

static inline bool worker_has_next(const struct worker *worker) {
  /* Relaxed: only the owner fills the slot, so its "empty" is exact; "full" is tested again. */
  return atomic_load_explicit(&worker->next, memory_order_relaxed) != NULL;
}

static inline bool worker_has_actors(const struct worker *worker) {
  return worker_has_next(worker) || worker_waiting(worker) > 0 || sched_injected(worker->sched) > 0;
}

static inline void *worker_take_next(struct worker *worker) {
  /* [next-slot] acquire: pairs with worker_activate, for the sake of a thief. */
  return worker_has_next(worker)
             ? atomic_exchange_explicit(&worker->next, NULL, memory_order_acquire)
             : NULL;
}

/* Begins an activation. `fresh` says that the runnable has never run. */
static ALWAYS_INLINE void worker_activate(struct worker *worker, void *runnable, bool fresh) {
  counter_add(&worker->begun, 1);
  if (worker_has_next(worker)) {
    noh__worker_queue(worker, runnable, fresh);
    return;
  }
  /* [next-slot] release: publishes the runnable, and the count above, to a thief. */
  atomic_store_explicit(&worker->next, runnable, memory_order_release);
  if (UNLIKELY(worker->unwatched))
    noh__worker_summon(worker);
}

/* The same for one of many that have run before, most of which find the slot taken. */
static ALWAYS_INLINE void worker_activate_one_of_many(struct worker *worker, void *runnable) {
  if (!worker_has_next(worker) || !worker->alone || worker->queue.count == worker->queue.capacity) {
    worker_activate(worker, runnable, false);
    return;
  }
  counter_add(&worker->begun, 1);
  *deque_at(&worker->queue, worker->queue.count++) = runnable;
  worker_set_waiting(worker, worker_waiting(worker) + 1);
}

static inline void worker_end_activations(struct worker *worker, uint64_t count) {
  /* [quiet] release: whoever sees these ended sees all that they began. */
  atomic_store_explicit(&worker->ended, counter_read(&worker->ended) + count, memory_order_release);
}

/* The queue's oldest, or NULL if it is empty or there is a choice to make. */
static ALWAYS_INLINE void *worker_take_oldest(struct worker *worker) {
  if (!worker->alone && !lock_try(&worker->lock))
    return NULL;
  void *runnable = NULL;
  if (worker->queue.count > 0 && worker->fresh.count == 0) {
    runnable = deque_take_oldest(&worker->queue);
    worker_set_waiting(worker, worker->queue.count);
  }
  lock_give(&worker->lock);
  return runnable;
}

/* The runnable for the next turn. It sleeps until there is one; NULL means leave. */
static ALWAYS_INLINE void *worker_next(struct worker *worker) {
  void *runnable = NULL;
  if (LIKELY(--worker->until_tick > 0 && sched_injected(worker->sched) == 0)) {
    runnable = worker_take_next(worker);
    if (!runnable && !worker->had_fresh)
      runnable = worker_take_oldest(worker);
  }
  if (!runnable)
    runnable = noh__worker_next_slowly(worker);
  if (LIKELY(runnable))
    counter_add(&worker->turns, 1);
  return runnable;
}

/* Begins a turn for a runnable that was never queued, if `worker_next` would have given it next. */
static ALWAYS_INLINE bool worker_take_turn(struct worker *worker) {
  if (worker_has_next(worker) || worker->until_tick <= 1 || sched_injected(worker->sched) > 0)
    return false;
  worker->until_tick--;
  counter_add(&worker->turns, 1);
  return true;
}

#endif
