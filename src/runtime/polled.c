/* Runtimes that have no worker thread. The thread that made one is its host, and runs it in
 * noh_runtime_poll and in every call that would block. */
#include "runtime/runtime.h"

#include "actor/send.h"
#include "base/hooks.h"
#include "sched/hosted.h"
#include "sim/sim.h"

#include <stdlib.h>
#include <string.h>

/* A blocked host looks this often whether its wait is over. */
#define DRIVE_NS ((uint64_t)100 * 1000)

struct polled {
  struct hosted hosted;
  noh_runtime *runtime;
  _Atomic(struct thread *) host; /* NULL once that has exited */

  /* The host's. */
  struct polled *next;
  struct borrows borrows; /* the worker's between visits, and the host's during one */
};

/* Those that this thread hosts, oldest first, until they stop. */
static THREAD_LOCAL struct polled *first_hosted;

static struct polled *polled_of(const noh_runtime *runtime) {
  return CONTAINER_OF(runtime->sched.hosted, struct polled, hosted);
}

static bool is_plain_thread(void) { return !noh__thread.step && !noh__thread.pass; }

static void nudge(void *stand_in) { noh__post_bare(stand_in, SYSTEM_NUDGE); }

static struct polled **link_to(const struct polled *polled) {
  struct polled **link = &first_hosted;
  while (*link != polled)
    link = &(*link)->next;
  return link;
}

void noh__polled_claim(noh_runtime *runtime, const char *what) {
  struct polled *polled = polled_of(runtime);
  struct thread *host = NULL;
  /* [polled-host] acquire: pairs with noh__polled_leave_thread. */
  if (atomic_compare_exchange_strong_explicit(&polled->host, &host, &noh__thread,
                                              memory_order_acquire, memory_order_relaxed)) {
    polled->hosted.bells[BELL_WAIT].context = noh__host_step_as_is()->actor;
    polled->next = NULL;
    *link_to(NULL) = polled;
  } else if (host != &noh__thread) {
    noh_panic("%s was called on another thread than the one that made this polled runtime", what);
  }
}

bool noh__polled_init(noh_runtime *runtime) {
  struct polled *polled = calloc(1, sizeof *polled);
  if (!polled)
    return false;
  polled->runtime = runtime;
  polled->hosted.bells[BELL_LOOP].ring = runtime->options.wake;
  polled->hosted.bells[BELL_LOOP].context = runtime->options.wake_context;
  polled->hosted.bells[BELL_WAIT].ring = nudge;
  runtime->sched.hosted = &polled->hosted;
  noh__hosted_hang(&runtime->sched, BELL_LOOP);
  noh__polled_claim(runtime, "noh_runtime_create");
  return true;
}

void noh__polled_free(noh_runtime *runtime) {
  struct polled *polled = polled_of(runtime);
  free(polled->borrows.made.items);
  free(polled->borrows.kept.items);
  free(polled);
}

void noh__polled_leave_thread(void) {
  for (struct polled *polled; (polled = first_hosted);) {
    first_hosted = polled->next;
    noh__hosted_await_silence(&polled->runtime->sched); /* the thread's stand-in is about to go */
    /* [polled-host] release: hands the worker to the next host. */
    atomic_store_explicit(&polled->host, NULL, memory_order_release);
  }
}

void noh__polled_after_fork(void) { first_hosted = NULL; }

static void swap_borrows(struct polled *polled) {
  struct borrows others = polled->borrows;
  polled->borrows = noh__borrows;
  noh__borrows = others;
}

/* Returns whether it ran anything. */
static bool visit(struct polled *polled, uint64_t time, uint64_t turns) {
  struct sched *sched = &polled->runtime->sched;
  noh__hosted_begin_visit(sched, time ? sched_now(sched) + time : OS_NEVER,
                          turns ? turns : UINT64_MAX);
  swap_borrows(polled);
  noh__worker_visit(polled->runtime->stations);
  swap_borrows(polled);
  return noh__hosted_end_visit(sched);
}

static noh_budget checked_budget(const noh_budget *given) {
  static const noh_budget none;
  noh_budget budget = given ? *given : none;
  if (memcmp(budget.reserved, none.reserved, sizeof none.reserved) != 0)
    noh_panic("noh_budget has a reserved field set: zero the struct, or use a later noh");
  if (budget.time < 0)
    budget.time = 1;
  return budget;
}

noh_status noh_runtime_poll(noh_runtime *runtime, const noh_budget *given, noh_duration *pause) {
  if (!runtime || !runtime->options.polled)
    noh_panic("noh_runtime_poll needs a runtime that was made with `.polled = true`");
  noh_duration unwanted;
  pause = pause ? pause : &unwanted;
  noh__runtime_check_fork(runtime);
  noh_budget budget = checked_budget(given);
  struct sched *sched = &runtime->sched;
  *pause = NOH_FOREVER;
  if (sched_phase(sched) != SCHED_RUNNING)
    return NOH_STOPPED;
  if (!is_plain_thread())
    return NOH_BUSY;
  noh__polled_claim(runtime, "noh_runtime_poll");

  noh__hosted_take_down(sched, BELL_LOOP);
  visit(polled_of(runtime), (uint64_t)budget.time, budget.turns);
  uint64_t due = noh__hosted_hang(sched, BELL_LOOP);
  uint64_t trim_due = noh__hosted_trim_due(sched);
  if (due == 0) {
    *pause = 0;
    return NOH_OK;
  }
  due = trim_due < due ? trim_due : due;
  if (due != OS_NEVER) {
    uint64_t now = sched_now(sched);
    /* Not 0, which promises that no call of `wake` is to come. */
    *pause = due <= now ? 1 : due - now < NOH_FOREVER ? (noh_duration)(due - now) : NOH_FOREVER;
  }
  return NOH_OK;
}

static void sleep_until_needed(uint64_t deadline) {
  for (struct polled *polled = first_hosted; polled; polled = polled->next) {
    uint64_t due = noh__hosted_hang(&polled->runtime->sched, BELL_WAIT);
    deadline = due < deadline ? due : deadline;
  }
  if (deadline > 0)
    noh__host_sleep(deadline);
  for (struct polled *polled = first_hosted; polled; polled = polled->next)
    noh__hosted_take_down(&polled->runtime->sched, BELL_WAIT);
}

bool noh__drive(uint64_t deadline) {
  if ((!first_hosted && !noh__thread.seam) || !is_plain_thread())
    return false;
  bool ran = false;
  for (struct polled *polled = first_hosted; polled; polled = polled->next)
    ran |= visit(polled, DRIVE_NS, 0);
  if (noh__thread.seam)
    noh__sim_advance(ran ? 0 : deadline);
  else if (!ran)
    sleep_until_needed(deadline);
  noh__host_poll();
  return true;
}

bool noh__drive_beside(struct sched *sched, uint64_t pause) {
  if (!noh__drive(thread_now() + pause))
    return false;
  lock_take(&sched->lock); /* an outside thread wakes an actor, and counts that, under it */
  lock_give(&sched->lock);
  return true;
}

void noh__polled_close(noh_runtime *runtime) {
  struct polled *polled = polled_of(runtime);
  struct sched *sched = &runtime->sched;
  noh__hosted_take_down(sched, BELL_LOOP);
  do
    noh__runtime_wait_idle(runtime);
  while (!noh__hosted_try_close(sched));
  noh__hosted_await_silence(sched);
  *link_to(polled) = polled->next;
  noh__cache_trim(&runtime->stations->actors);
}
