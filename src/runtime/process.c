/* Threads that exit, forks, and the unloading of the library. */
#include "runtime/runtime.h"

#include "actor/limit.h"
#include "base/hooks.h"
#include "mem/pool.h"
#include "runtime/inspection.h"
#include "sim/sim.h"

static struct {
  struct lock lock; /* guards the rest */
  struct link running;
  uint64_t made;
} runtimes = {.running = {&runtimes.running, &runtimes.running}};

static THREAD_LOCAL bool enrolled;

static void leave_thread(void) {
  if (!noh__thread.step) { /* else it exits inside an actor, which nothing can put right */
    noh__borrows_end(&(struct borrow_mark){0});
    noh__polled_leave_thread();
    noh__sim_leave_thread();
    noh__host_close();
  }
  noh__borrows_trim();
  noh__pool_close();
  enrolled = false;
}

/* With a runtime still running this is an `exit`, which waits for nothing and finalizes nothing. */
static bool unload(void) {
  noh__inspection_at_exit();
  lock_take(&runtimes.lock);
  bool running = !list_empty(&runtimes.running);
  lock_give(&runtimes.lock);
  if (running || noh__forks > 0)
    return false;
  leave_thread();
  return true;
}

/* Other threads may have held any lock, so the child leaves its parent's memory alone. */
static void after_fork(void) {
  noh__forks++;
  runtimes.lock = (struct lock){0};
  list_init(&runtimes.running);
  noh__pool_abandon();
  noh__default_after_fork();
  noh__jam_after_fork();
  noh__inspection_after_fork();
  noh__polled_after_fork();
  noh__simulated_after_fork();
  noh__thread.direct = NULL;
  noh__thread.host = NULL; /* its answers will never come, and one may be half linked */
}

void noh__thread_enrol(void) {
  if (enrolled)
    return;
  enrolled = true;
  noh__os_at_thread_exit(leave_thread);
  noh__os_at_unload(unload);
  noh__os_at_fork_child(after_fork);
}

uint64_t noh__process_next_serial(void) {
  noh__thread_enrol();
  lock_take(&runtimes.lock);
  uint64_t serial = runtimes.made++;
  lock_give(&runtimes.lock);
  return serial;
}

void noh__process_add_runtime(noh_runtime *runtime) {
  lock_take(&runtimes.lock);
  list_append(&runtimes.running, &runtime->running);
  lock_give(&runtimes.lock);
}

void noh__process_remove_runtime(noh_runtime *runtime) {
  lock_take(&runtimes.lock);
  list_remove(&runtime->running);
  lock_give(&runtimes.lock);
}

static noh_runtime *runtime_at(struct link *link) {
  return CONTAINER_OF(link, noh_runtime, running);
}

bool noh__process_has_other(const noh_runtime *runtime) {
  lock_take(&runtimes.lock);
  bool other = !list_empty(&runtimes.running) && (runtime_at(runtimes.running.next) != runtime ||
                                                  runtime_at(runtimes.running.prev) != runtime);
  lock_give(&runtimes.lock);
  return other;
}

/* A send from one runtime to another is begun there before its sender's activation ends, so the
 * argument of sched/quiet.c holds for the sums. */
bool noh__process_is_quiet(unsigned *workers) {
  struct link *head = &runtimes.running;
  uint64_t ended = 0;
  uint64_t begun = 0;
  *workers = 0;
  lock_take(&runtimes.lock);
  for (struct link *link = head->next; link != head; link = link->next)
    ended += noh__sched_ended(&runtime_at(link)->sched);
  for (struct link *link = head->next; link != head; link = link->next) {
    struct sched *sched = &runtime_at(link)->sched;
    lock_take(&sched->lock); /* an outside thread wakes an actor, and counts that, under it */
    begun += noh__sched_begun(sched);
    *workers += runtime_at(link)->started + runtime_at(link)->own_threads;
    *workers += runtime_at(link)->inspector != NULL;
    lock_give(&sched->lock);
  }
  lock_give(&runtimes.lock);
  return begun == ended;
}
