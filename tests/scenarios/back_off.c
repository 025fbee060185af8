/* back-off: a child that cannot start for a while recovers after a few ever longer waits, and one
 * that never can escalates once. A slow machine only lengthens the waits, which fails no check. */
#include "fixtures/scenario.h"

#include <string.h>

enum { MOST_RESTARTS = 6 };

static noh_duration starts[MOST_RESTARTS + 1];
static size_t start_count;

NOH_ACTOR(Link);
NOH_STATE(Link);
NOH_INIT(Link, (noh_duration, outage)) {
  starts[start_count++] = noh_now();
  if (starts[start_count - 1] - starts[0] < outage)
    noh_fail("no carrier");
}
NOH_ASK(Link, void, ping) {}

NOH_ACTOR(Keeper);
NOH_STATE(Keeper);
NOH_INIT(Keeper) { start_count = 0; }
NOH_ASK(Keeper, Link, connect, (noh_duration, outage), (noh_duration, back_off),
        (noh_duration, longest)) {
  noh_supervision rules = {.policy = NOH_RESTART_ONE,
                           .restart_limit = MOST_RESTARTS,
                           .back_off = back_off,
                           .longest_back_off = longest,
                           .reset_after = NOH_FOREVER};
  return NOH_SPAWN(Link, &(noh_spawn_options){.owner = self, .supervision = &rules}, outage);
}

static noh_status ping_after(noh_future(Link) link) {
  assert_int_equal(NOH_WAIT(link), NOH_OK);
  return NOH_WAIT(Link_ping(NOH_VALUE(link)));
}

static void assert_waits_doubled(noh_duration first, noh_duration longest) {
  for (size_t i = 1; i < start_count; i++, first *= 2)
    assert_true(starts[i] - starts[i - 1] >= (first < longest ? first : longest));
}

static void a_passing_failure_is_outwaited(void **state) {
  (void)state;
  noh_duration first = (noh_duration)scaled(2, 10) * NOH_MS(1);
  assert_int_equal(ping_after(Keeper_connect(Keeper_new(), 30 * first, first, 0)), NOH_OK);
  assert_waits_doubled(first, NOH_FOREVER);
  noh_stats stats = stop_runtime();
  assert_in_range(stats.restarts, 1, MOST_RESTARTS);
  assert_int_equal(stats.failures, 0);
}

static void assert_one_escalation(noh_duration first, noh_duration longest) {
  expect_runtime_status(NOH_FAILED);
  assert_int_equal(ping_after(Keeper_connect(Keeper_new(), NOH_FOREVER, first, longest)),
                   NOH_FAILED);
  noh_stats stats = stop_runtime();
  assert_waits_doubled(first, longest);
  assert_int_equal(stats.restarts, MOST_RESTARTS);
  assert_int_equal(stats.failures, 1);
  const char *line = strstr(runtime_log(), "failure in Keeper");
  assert_contains(line ? line : "", "init: no carrier\n");
  assert_string_equal(line ? strchr(line, '\n') : "", "\n");
}

static void a_lasting_failure_escalates_once(void **state) {
  (void)state;
  assert_one_escalation(NOH_US(500), NOH_MS(2));
}

/* Or else this would outlast the test's time limit. */
static void no_wait_is_longer_than_the_longest(void **state) {
  (void)state;
  assert_one_escalation(NOH_SECONDS(3600), NOH_US(500));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      EACH_WORKERS_TEST(a_passing_failure_is_outwaited),
      EACH_WORKERS_TEST(a_lasting_failure_escalates_once),
      EACH_WORKERS_TEST(no_wait_is_longer_than_the_longest),
  };
  return RUN_TESTS(tests);
}
