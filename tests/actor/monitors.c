/* Monitors hear of each end and restart once, and own nothing. */
#include "family.h"

static atomic_int notices;

NOH_ACTOR(Ear);
NOH_STATE(Ear);
NOH_INIT(Ear) {}
NOH_DO(Ear, hear, (uint64_t, tag), (noh_cause, cause), (noh_str, reason)) {
  char name[32];
  snprintf(name, sizeof name, "#%d", (int)tag);
  note_end(name, cause, noh_str_data(reason));
}
NOH_DO(Ear, count, (uint64_t, tag), (noh_cause, cause), (noh_str, reason)) { notices++; }

static noh_watcher new_watcher(void) { return NOH_ADDRESS_OF(noh_watcher, Ear, hear, Ear_new()); }

TEST(each_monitor_is_told_once_after_the_finalizer) {
  Kin kin = ROOT("a");
  noh_watcher watcher = new_watcher();
  NOH_MONITOR(kin, watcher, 1);
  NOH_MONITOR(kin, watcher, 2);
  assert_events("");
  NOH_KILL(kin);
  assert_events("a:killed #1:killed #2:killed");
  NOH_MONITOR(kin, watcher, 3);
  assert_events("#3:killed");
}

TEST(watching_a_failure_is_not_owning_it) {
  expect_runtime_status(NOH_FAILED);
  Kin root = ROOT("root"), child = BEGET(root, "child", PLAIN);
  make_fail(root, "x");
  assert_events("child:owner[x] root:failed[x]");
  NOH_MONITOR(root, new_watcher(), 1);
  NOH_MONITOR(child, new_watcher(), 2);
  assert_sorted_events("#1:failed[x] #2:owner[x]");
  assert_int_equal(noh_get_stats().failures, 1);
}

TEST(a_monitor_keeps_its_watcher_but_not_its_actor) {
  NOH_MONITOR(ROOT("a"), new_watcher(), 1);
  noh_step_end();
  assert_events("a:unused #1:unused");
  assert_int_equal(noh_get_stats().finalized, 2);
}

TEST(a_monitor_passes_a_hold) {
  Kin kin = ROOT("a");
  Kin_hold(kin, Gate_new(), 0);
  Kin_say(kin, 1);
  NOH_MONITOR(kin, new_watcher(), 1);
  noh_wait_until_idle();
  NOH_KILL(kin);
  assert_events("a:killed #1:killed");
}

TEST(restarts_are_told_and_the_monitor_stays) {
  Kin child = BEGET(ROOT("root"), "a", .policy = NOH_RESTART_ONE);
  NOH_MONITOR(child, new_watcher(), 1);
  make_fail(child, "x");
  assert_sorted_events("#1:restart[x] +a a:failed[x]");
  make_fail(child, "y");
  assert_sorted_events("#1:restart[y] +a a:failed[y]");
  Kin_quit(child);
  assert_events("a:quit #1:quit");
}

TEST(unmonitor_takes_back_one_that_matches) {
  Kin kin = ROOT("a");
  noh_watcher watcher = new_watcher();
  NOH_UNMONITOR(kin, watcher, 1);
  NOH_MONITOR(kin, watcher, 1);
  NOH_MONITOR(kin, watcher, 2);
  NOH_MONITOR(kin, watcher, 1);
  NOH_UNMONITOR(kin, watcher, 1);
  NOH_UNMONITOR(kin, watcher, 3);
  NOH_UNMONITOR(kin, new_watcher(), 2);
  Kin_quit(kin);
  assert_events("a:quit #1:quit #2:quit");
  NOH_UNMONITOR(kin, watcher, 1);
  assert_events("");
}

TEST(weak_monitors_lapse_and_the_others_stay) {
  Kin kin = ROOT("a");
  notices = 0;
  for (int i = 0; i < 300; i++) {
    NOH_SCOPE {
      Ear ear = Ear_new();
      NOH_MONITOR(kin,
                  i % 10 ? NOH_WEAK_ADDRESS_OF(noh_watcher, Ear, count, ear)
                         : NOH_ADDRESS_OF(noh_watcher, Ear, count, ear),
                  0);
    }
  }
  assert_int_equal(stats_when_idle().finalized, 270);
  Kin_quit(kin);
  assert_events("a:quit");
  assert_int_equal(notices, 30);
}

TEST(a_watcher_may_outlive_the_runtime_of_its_actor) {
  noh_watcher watcher = new_watcher();
  noh_runtime *other;
  assert_int_equal(noh_runtime_create(NULL, &other), NOH_OK);
  noh_runtime_use(other);
  Kin there = ROOT("a"), here = {0};
  noh_runtime_use(test_runtime());
  NOH_LET(here, ROOT("b"));
  NOH_MONITOR(there, watcher, 1);
  NOH_MONITOR(here,
              NOH_ADDRESS_OF(noh_watcher, Ear, hear,
                             NOH_SPAWN(Ear, &(noh_spawn_options){.runtime = other})),
              2);
  assert_int_equal(noh_runtime_destroy(other), NOH_OK);
  assert_events("a:shutdown #1:shutdown");
  Kin_quit(here);
  assert_events("b:quit");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      FRESH_TEST(each_monitor_is_told_once_after_the_finalizer),
      FRESH_TEST(watching_a_failure_is_not_owning_it),
      FRESH_TEST(a_monitor_keeps_its_watcher_but_not_its_actor),
      FRESH_TEST(a_monitor_passes_a_hold),
      FRESH_TEST(restarts_are_told_and_the_monitor_stays),
      FRESH_TEST(unmonitor_takes_back_one_that_matches),
      FRESH_TEST(weak_monitors_lapse_and_the_others_stay),
      FRESH_TEST(a_watcher_may_outlive_the_runtime_of_its_actor),
  };
  return RUN_TESTS(tests);
}
