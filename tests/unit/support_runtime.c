/* The runtime fixture of the test support. */
#include "support/support.h"

#include <noh/plain.h>

#include <string.h>

static void fail_now(void *state, const void *args) {
  (void)state, (void)args;
  noh_fail("on purpose");
}

static void fail_check(void *state, const void *args) {
  (void)state, (void)args;
  CHECK(false);
}

static const noh_actor_type subject = {.state = {.name = "Subject"}};
static const noh_behaviour failing = {.run = fail_now, .args = {.name = "fail"}};
static const noh_behaviour checking = {.run = fail_check, .args = {.name = "check"}};

static void spawn_and_send(const noh_behaviour *behaviour) {
  noh_actor *actor = noh_spawn(&subject, NULL, NULL);
  noh_send(actor, noh_message_new(behaviour));
}

static void log_is_captured_until_a_restart(void **state) {
  (void)state;
  spawn_and_send(&failing);
  expect_runtime_status(NOH_FAILED);
  assert_int_equal(stop_runtime().failures, 1);
  assert_contains(runtime_log(), "on purpose");

  restart_runtime((noh_options){.workers = 3});
  assert_string_equal(runtime_log(), "");
  assert_int_equal(noh_get_stats().workers, 3);
  assert_int_equal(noh_runtime_get_stats(test_runtime()).spawned, 0);
}

static const char *mistake;

static void make_mistake(void **state) {
  (void)state;
  if (strcmp(mistake, "failure") == 0)
    spawn_and_send(&failing);
  else if (strcmp(mistake, "check") == 0)
    spawn_and_send(&checking);
  else if (strcmp(mistake, "expectation") == 0)
    expect_runtime_status(NOH_DEADLOCK);
}

static int run_mistaken_test(const char *argument) {
  mistake = argument;
  const struct CMUnitTest tests[] = {RUNTIME_TEST(make_mistake)};
  return RUN_TESTS(tests);
}

static void teardown_fails_a_test_that_went_wrong(void **state) {
  (void)state;
  const char *mistakes[] = {"none", "failure", "check", "expectation"};
  for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
    child_options options = {.argument = mistakes[i], .environment = {"NOH_TEST_FILTER"}};
    assert_exited(run_child(run_mistaken_test, &options), i > 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(log_is_captured_until_a_restart),
      cmocka_unit_test(teardown_fails_a_test_that_went_wrong),
  };
  return RUN_TESTS(tests);
}
