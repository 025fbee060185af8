/* The test support itself: a harness that cannot fail would pass everything. */
#include "support/support.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int echo(const char *argument) {
  printf("%s", argument);
  fprintf(stderr, "%s %s", getenv("ADDED"), getenv("REMOVED") ? "kept" : "removed");
  return 5;
}

static void child_gets_its_options_and_gives_its_output(void **state) {
  (void)state;
  set_variable("ADDED", "old");
  set_variable("REMOVED", "old");
  child_options options = {.argument = "a:b c", .environment = {"ADDED=new", "REMOVED"}};
  child_result child = run_child(echo, &options);
  assert_exited(child, 5);
  assert_string_equal(child.out, "a:b c");
  assert_string_equal(child.err, "new removed");
}

static int abort_with(const char *message) {
  fputs(message, stderr);
  abort();
}

static void child_reports_its_signal(void **state) {
  (void)state;
  child_result child = run_child(abort_with, &(child_options){.argument = "last words"});
  assert_panicked(child, "words");
  assert_int_equal(child.status, -1);
  assert_false(child.timed_out);
}

static int fail_checks(const char *argument) {
  CHECK(*argument == 'x');
  CHECK_EQUAL(strlen(argument), 3);
  return 0;
}

static void failed_check_fails_the_child(void **state) {
  (void)state;
  child_result child = run_child(fail_checks, NULL);
  assert_exited(child, 1);
  assert_contains(child.err, "*argument == 'x'");
  assert_contains(child.err, "strlen(argument) is 0, not 3");
}

static void misjudge(void **state) {
  const char *how = *state;
  child_result exited = {.status = 1, .out = "", .err = "words"};
  child_result aborted = {.status = -1, .signal = SIGABRT, .out = "", .err = "words"};
  if (strcmp(how, "check") == 0)
    CHECK(false);
  else if (strcmp(how, "contains") == 0)
    assert_contains("words", "sword");
  else if (strcmp(how, "status") == 0)
    assert_exited(exited, 0);
  else if (strcmp(how, "no panic") == 0)
    assert_panicked(exited, "words");
  else if (strcmp(how, "other panic") == 0)
    assert_panicked(aborted, "sword");
}

static int run_misjudging_test(const char *how) {
  const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(misjudge, (void *)how)};
  return RUN_TESTS(tests);
}

static void each_assertion_can_fail_a_program(void **state) {
  (void)state;
  const char *ways[] = {"none", "check", "contains", "status", "no panic", "other panic"};
  for (size_t i = 0; i < COUNT_OF(ways); i++) {
    child_options options = {.argument = ways[i], .environment = {"NOH_TEST_FILTER"}};
    assert_exited(run_child(run_misjudging_test, &options), i > 0);
  }
}

static int print_settings(const char *argument) {
  (void)argument;
  test_random random = random_stream(1);
  printf("%zu %" PRIu64, scaled(1, 2), random_next(&random));
  return 0;
}

static void seed_and_scale_come_from_the_environment(void **state) {
  (void)state;
  test_random random = random_stream(1), other = random_stream(2);
  uint64_t number = random_next(&random);
  assert_int_not_equal(number, random_next(&other));
  char expected[32];
  snprintf(expected, sizeof expected, "2 %" PRIu64, number);
  child_options full = {.environment = {"NOH_TEST_SCALE=full"}};
  assert_string_equal(run_child(print_settings, &full).out, expected);

  assert_exited(run_child(print_settings, &(child_options){.environment = {"NOH_TEST_SEED=x"}}), 2);
  assert_exited(run_child(print_settings, &(child_options){.environment = {"NOH_TEST_SCALE=x"}}),
                2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(child_gets_its_options_and_gives_its_output),
      cmocka_unit_test(child_reports_its_signal),
      cmocka_unit_test(failed_check_fails_the_child),
      cmocka_unit_test(each_assertion_can_fail_a_program),
      cmocka_unit_test(seed_and_scale_come_from_the_environment),
  };
  return RUN_TESTS(tests);
}
