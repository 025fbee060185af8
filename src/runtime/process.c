/* Threads that exit, forks, and the unloading of the library. */
#include "runtime/runtime.h"

#include "base/hooks.h"
#include "mem/pool.h"

/* Relaxed, both: the first only names runtimes, and whoever unloads has stopped them itself. */
static _Atomic uint64_t runtimes_made;
static _Atomic unsigned runtimes_running;

static THREAD_LOCAL bool enrolled;

static void leave_thread(void) {
  if (!noh__thread.step) { /* else it exits inside an actor, which nothing can put right */
    noh__borrows_end(&(struct borrow_mark){0});
    noh__host_close();
  }
  noh__borrows_trim();
  noh__pool_close();
  enrolled = false;
}

/* With a runtime still running this is an `exit`, which waits for nothing and finalizes nothing. */
static bool unload(void) {
  if (atomic_load_explicit(&runtimes_running, memory_order_relaxed) > 0 || noh__forks > 0)
    return false;
  leave_thread();
  return true;
}

/* Other threads may have held any lock, so the child leaves its parent's memory alone. */
static void after_fork(void) {
  noh__forks++;
  noh__pool_abandon();
  noh__default_after_fork();
  noh__thread.direct = NULL;
}

void noh__thread_enrol(void) {
  if (enrolled)
    return;
  enrolled = true;
  noh__os_at_thread_exit(leave_thread);
  noh__os_at_unload(unload);
  noh__os_at_fork_child(after_fork);
}

uint64_t noh__process_add_runtime(void) {
  noh__thread_enrol();
  atomic_fetch_add_explicit(&runtimes_running, 1, memory_order_relaxed);
  return atomic_fetch_add_explicit(&runtimes_made, 1, memory_order_relaxed);
}

void noh__process_remove_runtime(void) {
  atomic_fetch_sub_explicit(&runtimes_running, 1, memory_order_relaxed);
}
