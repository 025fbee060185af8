/* few-threads: a runtime makes do with the threads that the system gives it. */
#include "fixtures/scenario.h"
#include "os/os.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { WANTED = 16, DEPTH = 8, LEAVES = 1 << DEPTH };

static unsigned until_refusal; /* creations, counting the refused one; 0 refuses none */

__typeof__(noh__os_thread_start) __real_noh__os_thread_start, __wrap_noh__os_thread_start;

int __wrap_noh__os_thread_start(os_thread **thread, void (*body)(void *), void *argument,
                                size_t stack_size, const char *name) {
  *thread = NULL;
  if (until_refusal > 0 && --until_refusal == 0)
    return EAGAIN;
  return __real_noh__os_thread_start(thread, body, argument, stack_size, name);
}

static shared_count gathered;

NOH_ACTOR(Branch);
NOH_STATE(Branch);
NOH_INIT(Branch) {}

/* Spawns, answers and timers: none may be left to a worker that has no thread. */
NOH_ASK(Branch, unsigned, count_leaves, (unsigned, depth)) {
  NOH_BEGIN(f, (noh_future(unsigned), left), (noh_future(unsigned), right));
  CHECK((unsigned)noh_worker_index() < noh_get_stats().workers);
  if (depth == 0) {
    NOH_SLEEP(NOH_US(100));
    return 1;
  }
  NOH_SET(f->left, Branch_count_leaves(Branch_new(), depth - 1));
  NOH_SET(f->right, Branch_count_leaves(Branch_new(), depth - 1));
  NOH_AWAIT(NOH_ALL(f->left, f->right));
  return NOH_VALUE(f->left) + NOH_VALUE(f->right);
  NOH_END;
}

NOH_DO(Branch, gather, (unsigned, all)) {
  count_up(&gathered);
  CHECK(count_reaches(&gathered, all));
}

static void assert_runs_on(unsigned workers) {
  until_refusal = workers + 1;
  restart_runtime((noh_options){.workers = WANTED});
  assert_int_equal(noh_get_stats().workers, workers);
  assert_int_equal(noh_get_stats().workers_wanted, WANTED);
  assert_true(thread_count_settles_at(1 + workers));

  unsigned leaves = 0;
  assert_int_equal(NOH_WAIT(leaves, Branch_count_leaves(Branch_new(), DEPTH)), NOH_OK);
  assert_int_equal(leaves, LEAVES);

  count_set(&gathered, 0); /* every thread that it got takes work */
  for (unsigned i = 0; i < workers; i++)
    Branch_gather(Branch_new(), workers);

  noh_stats stats = stop_runtime();
  assert_int_equal(stats.workers, workers);
  assert_int_equal(stats.messages, 2 * LEAVES - 1 + workers);
  assert_true(thread_count_settles_at(1));
}

static void runs_on_three_when_the_fourth_is_refused(void **state) {
  (void)state;
  assert_runs_on(3);
}

static void runs_whichever_later_one_is_refused(void **state) {
  (void)state;
  for (unsigned workers = 1; workers < WANTED; workers++)
    assert_runs_on(workers);
}

enum { LINE_SIZE = 256 };

static void keep_line(const char *line, void *kept) { snprintf(kept, LINE_SIZE, "%s", line); }

static void no_thread_is_an_error_that_leaks_nothing(void **state) {
  (void)state;
  size_t mapped = mapped_bytes();
  char line[LINE_SIZE] = "";
  noh_options options = {.workers = WANTED, .log = keep_line, .log_context = line};
  noh_runtime *runtime;
  until_refusal = 1;
  assert_int_equal(noh_runtime_create(&options, &runtime), NOH_NO_RESOURCES);
  assert_null(runtime);
  assert_contains(line, strerror(EAGAIN));
  assert_int_equal(mapped_bytes(), mapped);
  assert_true(thread_count_settles_at(1));

  assert_int_equal(noh_runtime_create(&options, &runtime), NOH_OK);
  assert_int_equal(noh_runtime_get_stats(runtime).workers, WANTED);
  assert_int_equal(noh_runtime_destroy(runtime), NOH_OK);
}

static int spawn_with_no_thread(const char *argument) {
  (void)argument;
  until_refusal = 1;
  Branch_new();
  return 0;
}

static void default_runtime_with_no_thread_exits_and_says_why(void **state) {
  (void)state;
  child_result child = run_child(spawn_with_no_thread, NULL);
  assert_exited(child, 1);
  assert_contains(child.err, "no worker thread could start");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(runs_on_three_when_the_fourth_is_refused),
      RUNTIME_TEST(runs_whichever_later_one_is_refused),
      cmocka_unit_test(no_thread_is_an_error_that_leaks_nothing),
      cmocka_unit_test(default_runtime_with_no_thread_exits_and_says_why),
  };
  return RUN_TESTS(tests);
}
