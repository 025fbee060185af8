/* Waiting until a runtime is idle, while other threads send to it, wait too, or stop it. */
#include "fixtures.h"

#include "sched/scheduler.h"

enum { THREADS = 4 };

/* A sender that cleared an idle mark first and queued the actor afterwards would pause here, with
 * the runtime looking quiet. */
bool __real_noh__sched_inject(struct sched *sched, void *runnable);
bool __wrap_noh__sched_inject(struct sched *sched, void *runnable);
bool __wrap_noh__sched_inject(struct sched *sched, void *runnable) {
  noh__os_sleep(NOH_US(50));
  return __real_noh__sched_inject(sched, runnable);
}

/* Not atomic: waiting until idle must order the behaviour's write before the thread's read. */
static size_t latest[THREADS];

NOH_ACTOR(Scribe);
NOH_STATE(Scribe);
NOH_INIT(Scribe) {}
NOH_DO(Scribe, write, (size_t, thread), (size_t, serial)) { latest[thread] = serial; }
NOH_DO(Scribe, write_later) {
  NOH_BEGIN(f);
  NOH_SLEEP(NOH_MS(1));
  latest[0] = 1;
  NOH_END;
}

static Scribe scribe;

static void *send_and_wait(void *index) {
  size_t thread = (size_t)index;
  noh_runtime_use(test_runtime());
  for (size_t serial = 1; serial <= scaled(500, 500000); serial++) {
    Scribe_write(scribe, thread, serial);
    noh_wait_until_idle();
    CHECK_EQUAL(latest[thread], serial);
  }
  return NULL;
}

TEST(a_threads_own_message_has_run_though_others_send_to_the_same_actor) {
  NOH_SET(scribe, Scribe_new());
  run_threads(THREADS, send_and_wait);
  NOH_SET(scribe, (Scribe){0});
}

static void *wait_or_stop(void *index) {
  noh_runtime_use(test_runtime());
  if ((size_t)index % 2)
    CHECK_EQUAL(noh_runtime_stop(test_runtime()), NOH_OK);
  else
    noh_wait_until_idle();
  CHECK_EQUAL(latest[0], 1);
  return NULL;
}

TEST(threads_that_wait_beside_threads_that_stop_all_return) {
  for (size_t round = scaled(20, 5000); round > 0; round--) {
    restart_runtime((noh_options){0});
    latest[0] = 0;
    NOH_SCOPE { Scribe_write_later(Scribe_new()); }
    run_threads(THREADS, wait_or_stop);
    assert_int_equal(noh_get_stats().finalized, 1);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(a_threads_own_message_has_run_though_others_send_to_the_same_actor),
      RUNTIME_TEST(threads_that_wait_beside_threads_that_stop_all_return),
  };
  return RUN_TESTS(tests);
}
