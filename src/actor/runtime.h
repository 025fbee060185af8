/* What a runtime holds for its actors. Starting and stopping one is the job of src/runtime. */
#ifndef NOH_ACTOR_RUNTIME_H
#define NOH_ACTOR_RUNTIME_H

#include "actor/actor.h"
#include "base/isaac.h"
#include "mem/cache.h"
#include "sched/scheduler.h"

enum tally {
  TALLY_MESSAGES, /* these two off the workers, which count their own */
  TALLY_TURNS,
  TALLY_SPAWNED,
  TALLY_FINALIZED,
  TALLY_DROPPED,
  TALLY_FAILURES,
  TALLY_CALLS,
  TALLY_REFUSED,
  TALLY_OVERSHOOTS,
  TALLY_RESTARTS,
  TALLIES
};

/* A worker's share of the runtime. */
struct station {
  _Alignas(CACHE_LINE) _Atomic uint64_t tallies[TALLIES];
  noh_runtime *runtime;
  struct worker *worker;
  uint64_t families;       /* the last that it named; see struct record */
  struct isaac *generator; /* made on first use */
  os_thread *thread;
  struct cache actors;
};

/* See runtime/service.c. */
struct services {
  struct lock lock; /* guards the rest */
  noh_service_ *first;
  unsigned threads;
  bool stopped;
};

/* What keeps ended actors from being freed during a dump; see inspect/still.h. */
struct keeper {
  _Atomic bool keeping;
  struct lock lock; /* guards `kept`, and the clearing of the flag */
  struct deque kept;
  struct lock looking; /* one dump at a time */
};

struct noh_runtime {
  struct sched sched;

  /* Constant once it has started. */
  _Alignas(CACHE_LINE) noh_options options; /* with the defaults filled in */
  struct station *stations;                 /* one for each of sched.workers */
  unsigned started;                         /* workers that have a thread */
  unsigned forks;
  struct observer *observer;   /* NULL if it needs none; see span.h */
  struct inspector *inspector; /* likewise; see runtime/inspection.c */
  uint64_t serial;
  uint64_t simulated_as; /* its name in its simulator, which unlike `serial` repeats */

  struct keeper keeper; /* written only during a dump */

  _Alignas(CACHE_LINE) struct heap *outside_actors; /* those spawned by other threads */
  _Atomic uint64_t outside_tallies[TALLIES];

  /* Its open or occupied actor heaps. It is freed with the last, so it outlives every handle. */
  _Atomic unsigned heaps;

  _Atomic size_t abroad; /* its actors' pending futures that wait on other runtimes */

  struct services services;
  struct link running; /* see process.c */

  /* Under sched.lock; see own_thread.h. */
  unsigned own_threads;       /* that have an actor */
  os_thread *last_own_thread; /* to have ended */

  _Atomic bool thread_deadlocked; /* a plain thread's wait ended in NOH_DEADLOCK */

  _Atomic bool stopping;    /* a thread has taken that on */
  _Atomic uint32_t verdict; /* a noh_status, and a futex: NOH_PENDING until it has stopped */
};

/* Whether the runtime's workers were lost in a fork. */
static inline bool runtime_inherited(const noh_runtime *runtime) {
  return runtime->forks != noh__forks;
}

/* Panics if so. */
void noh__runtime_check_fork(const noh_runtime *runtime);

/* Logs one line, with control characters escaped. */
void noh__log(const noh_options *options, const char *format, ...) NOH_PRINTF_(2, 3);

#endif
