/* Starting and stopping runtimes, and their place in the process. */
#ifndef NOH_RUNTIME_RUNTIME_H
#define NOH_RUNTIME_RUNTIME_H

#include "actor/step.h"

/* options.c. Each returns false, with the cause in `error`, for a value out of range. */

enum { ERROR_SIZE = 256 };

bool noh__options_check(const noh_options *options, char error[ERROR_SIZE]);

/* Checks too, and fills in the defaults. */
bool noh__options_resolve(noh_options *options, bool simulated, char error[ERROR_SIZE]);

struct sim_settings;
bool noh__options_read_simulation(struct sim_settings *settings, char error[ERROR_SIZE]);

/* default.c */

/* The calling thread's current runtime, pinned; NULL if that is the default one and it is not
 * running. */
noh_runtime *noh__current_runtime(void);

void noh__default_after_fork(void);

/* polled.c */

/* Makes the caller the host. Returns false when out of memory. */
bool noh__polled_init(noh_runtime *runtime);
void noh__polled_free(noh_runtime *runtime);

/* Panics, naming `what`, unless the caller is the host, or can follow one that has exited. */
void noh__polled_claim(noh_runtime *runtime, const char *what);

/* For the host: runs it until it is idle, and closes its scheduler. */
void noh__polled_close(noh_runtime *runtime);

/* For a thread that would block. Returns false if it can run no polled runtime. Else it runs its
 * own for a moment, or sleeps until they have work, an answer comes, or `deadline`. */
bool noh__drive(uint64_t deadline);

/* The same, for at most `pause`, in place of waiting until `sched` is quiet. */
bool noh__drive_beside(struct sched *sched, uint64_t pause);

void noh__polled_leave_thread(void);
void noh__polled_after_fork(void);

/* simulated.c */

bool noh__is_to_be_simulated(const noh_options *options);

/* For a new runtime. One that NOH_SEED cannot take over is named in a message. */
void noh__simulate_or_name(noh_runtime *runtime, bool simulated);

/* Panics, naming `what`, if another thread simulates the runtime. */
void noh__require_simulators_thread(const noh_runtime *runtime, const char *what);

void noh__simulated_after_fork(void);

/* process.c */

uint64_t noh__process_next_serial(void);

/* For a runtime whose workers have started, and one that has stopped. */
void noh__process_add_runtime(noh_runtime *runtime);
void noh__process_remove_runtime(noh_runtime *runtime);

/* Whether any running runtime is not `runtime`, which may be NULL. */
bool noh__process_has_other(const noh_runtime *runtime);

/* Whether all running runtimes are quiet at once. *workers counts their threads, and their actors'.
 */
bool noh__process_is_quiet(unsigned *workers);

/* runtime.c: these keep a runtime's memory, and let it go. */
void noh__runtime_pin(noh_runtime *runtime);
void noh__runtime_unpin(noh_runtime *runtime);

static inline void note_thread_deadlock(noh_runtime *runtime) {
  /* Relaxed: read by the thread that stops the runtime, which comes after every other. */
  atomic_store_explicit(&runtime->thread_deadlocked, true, memory_order_relaxed);
}

/* wait.c */

/* Waits until the runtime is quiet, and no other runtime can answer it any more. */
void noh__runtime_wait_idle(noh_runtime *runtime);

/* Panics, naming `what`, inside an actor. */
void noh__require_plain_thread(const char *what);

#endif
