/* Runtimes: the workers that run actors.
 *
 * The default runtime starts with its first actor and ends in noh_shutdown, once for the process.
 * Explicit runtimes can be made and destroyed any number of times, side by side.
 *
 * Messages, loops, sleeps and time limits hold the program open. If the default runtime cannot
 * start, the process logs why and exits with status 1. Running out of memory is a panic, and so is
 * the use of a runtime in the child of a fork. */
#ifndef NOH_RUNTIME_H
#define NOH_RUNTIME_H

#include "base.h"

NOH_EXTERN_C_BEGIN_

/* The most workers in a runtime, and what noh_worker_index gives on a thread that is no worker. */
#define NOH_MAX_WORKERS 4096
#define NOH_NO_WORKER (-1)

/* A set of workers, and the actors that they run. */
typedef struct noh_runtime noh_runtime;

/* For noh_configure and noh_runtime_create. Set fields by name. A field left zero takes its
 * default. */
typedef struct noh_options {
  /* At most NOH_MAX_WORKERS. Default: the environment variable NOH_WORKERS, or else as many as
   * the affinity mask and the cgroup quota allow. */
  unsigned workers;
  /* Messages that an actor handles in one turn before it goes to the back. Default: 100. */
  unsigned batch;
  /* Bytes of stack for each worker, and for each actor's own thread. Default: the system's. */
  size_t stack_size;
  /* Takes each report (a failure, a deadlock, a bad option) as one line with no line end, on any
   * thread, also several at once. It must not call noh. Default: standard error. */
  void (*log)(const char *line, void *context);
  void *log_context;
  /* Seeds each worker's generator for the choices of alts. Default: unpredictable. With
   * `simulated` it seeds the whole run, and 0 is a seed like any other. */
  uint64_t seed;
  /* The runtime has no worker thread, and a virtual clock. The plain thread that makes it runs it,
   * inside NOH_WAIT, noh_wait_until_idle and the stop, and has that clock too until then. Runtimes
   * that one thread simulates at once share the first one's seed. Not with `polled`. */
  bool simulated;
  /* The runtime has no worker thread. The plain thread that makes it is its host, and runs it with
   * noh_runtime_poll. Not for the default runtime, nor with `workers`. */
  bool polled;
  /* Tells the host of a polled runtime that the last poll's pause is over early: there is work, or
   * a timer that is due sooner. It is called once before the first poll, if work comes, and at most
   * once for each poll whose pause was not 0. That call may come late, or be under way
   * during the next poll, but not once noh_runtime_stop has returned.
   *
   * It runs on any thread, the host too, inside the noh call that made the work. It must not call
   * noh, or wait for a thread that does: write to a descriptor, or post an event. */
  void (*wake)(void *context);
  void *wake_context;
  /* Logs each step that keeps a worker for longer than this. Default: the environment variable
   * NOH_WATCHDOG, in milliseconds, or else no watchdog. NOH_FOREVER is none in any case. */
  noh_duration watchdog;
  /* Keeps statistics by actor type; see inspect.h. NOH_TYPE_STATS=1 switches it on too. */
  bool type_stats;
  /* Keeps where each actor was spawned, for dumps. NOH_SPAWN_SITES=1 switches it on too. */
  bool spawn_sites;
  /* Writes a dump each time that this signal comes: SIGUSR1, SIGUSR2, SIGQUIT, SIGHUP, SIGINT,
   * SIGTERM or a real-time one. Its handler is noh's until the runtime stops. Default: the name or
   * number in NOH_DUMP_SIGNAL, or else none. */
  int dump_signal;
  /* Where that dump goes, as JSON if the path ends in ".json". It is read when the runtime starts.
   * Default: NOH_DUMP_FILE, or else the log. */
  const char *dump_file;
  uint64_t reserved[5];
} noh_options;

/* How much one poll may do. Set fields by name. A field left zero sets no limit. */
typedef struct noh_budget {
  /* Looked at between messages, and between the pieces of an awaited loop about every 100 us. No
   * step is interrupted. A negative time has run out already. */
  noh_duration time;
  /* A turn is one actor's `batch` of messages, or one such stretch of a loop. */
  uint64_t turns;
  uint64_t reserved[2];
} noh_budget;

/* What a runtime has done so far. */
typedef struct noh_stats {
  unsigned workers;        /* threads that started; 0 in a polled runtime */
  unsigned workers_wanted; /* more than `workers` if the system refused a thread */
  uint64_t messages;       /* behaviours begun; resuming after an await is not one */
  uint64_t turns;          /* times that a worker or its own thread took up an actor */
  uint64_t steals;         /* times that a worker took actors from another */
  uint64_t task_steals;    /* loop pieces that a worker took from another */
  uint64_t parks;          /* times that a worker slept */
  uint64_t spawned;        /* actors made */
  uint64_t finalized;      /* actors that have ended */
  uint64_t dropped;        /* messages never begun: cancelled, or their actor had ended */
  uint64_t failures;       /* failures that nobody owned */
  uint64_t calls;          /* calls on ports that were accepted */
  uint64_t refused;        /* messages that a full mailbox refused */
  uint64_t overshoots;     /* plain sends past a mailbox's limit */
  uint64_t restarts;       /* of supervised actors */
  uint64_t reserved[18];
} noh_stats;

/* Sets the default runtime's options, which are copied. Panics once it has started, or if an
 * option is out of range. */
NOH_API void noh_configure(const noh_options *options);

/* Ends the calling thread's step, waits until no work holds the program open, stops the
 * default runtime's workers, and finalizes the actors that remain. Join other threads that send
 * first: a send or spawn afterwards is a panic. A second call only repeats the result.
 *
 * Threads: any plain thread, outside any scope.
 * Errors:  NOH_DEADLOCK if a behaviour was still waiting, else NOH_FAILED if a failure had no
 *          owner. Both have been logged, and turn the process's exit status from 0 into 1. */
NOH_API noh_status noh_shutdown(void);

/* As noh_shutdown and noh_runtime_stop, if no work holds the program open after at most `limit`.
 *
 * Threads: any plain thread.
 * Errors:  NOH_TIMED_OUT otherwise. The log then tells which actors are not idle, and why, and the
 *          runtime runs on: end that work and stop it again, or exit. */
NOH_API noh_status noh_shutdown_within(noh_duration limit);
NOH_API noh_status noh_runtime_stop_within(noh_runtime *runtime, noh_duration limit);

/* Makes a runtime and starts its workers. `options` may be NULL.
 *
 * Errors: NOH_INVALID for a bad option or NOH_WORKERS, or for `polled` in an actor or a pass.
 *         NOH_NO_RESOURCES if no worker could start. The cause has been logged, and *runtime is
 *         NULL. */
NOH_API noh_status noh_runtime_create(const noh_options *options, noh_runtime **runtime);

/* Runs a polled runtime here until nothing is ready or the budget is used up, and never sleeps. It
 * begins at least one turn if any is ready. `budget` may be NULL, for no limit.
 *
 * *pause becomes how long the host may wait before it polls again, unless `wake` is called: 0 if
 * more is ready, NOH_FOREVER if no timer is set, and else at most the time until the next one.
 * `pause` may be NULL in a host that polls at its own pace. NOH_WAIT, noh_wait_until_idle and
 * stopping any runtime also run the caller's polled runtimes.
 *
 * Threads:   the host. Once that has exited, the next thread to poll or stop becomes the host.
 * Ownership: the caller's borrows, scopes and futures stay as they are.
 * Errors:    NOH_BUSY inside an actor or a pass, as in a modal loop that a behaviour runs, and
 *            NOH_STOPPED after a stop. Then nothing has run, and *pause is NOH_FOREVER. After
 *            NOH_BUSY, poll again once the outer noh call has returned. Panics on another thread,
 *            or if the runtime is not polled. */
NOH_API noh_status noh_runtime_poll(noh_runtime *runtime, const noh_budget *budget,
                                    noh_duration *pause);

/* As noh_shutdown, but the caller's borrows and the exit status stay as they are. The statistics
 * can still be read. Panics in one of the runtime's own actors. Only its host stops a polled
 * runtime, outside any actor. */
NOH_API noh_status noh_runtime_stop(noh_runtime *runtime);

/* Stops the runtime if need be, and gives it up. Handles to its actors stay safe to compare and
 * to let go. No other thread may have it as its current runtime. NULL does nothing. */
NOH_API noh_status noh_runtime_destroy(noh_runtime *runtime);

/* Makes `runtime` the calling thread's current one, where it spawns, and returns the one before.
 * NULL stands for the default runtime. Panics inside an actor, whose current runtime is its own. */
NOH_API noh_runtime *noh_runtime_use(noh_runtime *runtime);

/* Waits until the current runtime has no work left that holds the program open, and none of its
 * actors waits for I/O. Panics inside an actor. */
NOH_API void noh_wait_until_idle(void);

/* What the current runtime, or a given one, has done so far. Reading stops no worker. All zero
 * before the default runtime starts; the run's totals after a runtime has stopped. */
NOH_API noh_stats noh_get_stats(void);
NOH_API noh_stats noh_runtime_get_stats(noh_runtime *runtime);

/* The calling worker's index in its runtime, from 0, or NOH_NO_WORKER on any other thread. A host
 * is worker 0 while it runs its polled runtime. */
NOH_API int noh_worker_index(void);

/* The monotonic clock that sleeps and timeouts follow, from an arbitrary start. */
NOH_API noh_duration noh_now(void);

NOH_EXTERN_C_END_

#endif
