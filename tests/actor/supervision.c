/* What an owner does about a child's failure, and what a restart keeps. */
#include "family.h"

#define ONE .policy = NOH_RESTART_ONE
#define ALL .policy = NOH_RESTART_ALL

TEST(a_failure_escalates_to_the_root_and_is_logged_once) {
  expect_runtime_status(NOH_FAILED);
  Kin root = ROOT("root"), leaf = BEGET(BEGET(root, "mid", PLAIN), "leaf", PLAIN);
  BEGET(root, "other", PLAIN);
  noh_future(int) owed = Kin_owe(root);
  noh_wait_until_idle();
  assert_reason(make_fail(leaf, "x"), NOH_FAILED, "x");
  assert_events("leaf:failed[x] mid:failed[x] other:owner[x] root:failed[x]");
  assert_reason(owed, NOH_FAILED, "x");
  assert_answer(NOH_KILL(root), NOH_CAUSE_FAILED);
  assert_int_equal(noh_get_stats().failures, 1);
  assert_contains(runtime_log(), "\"root\", escalated from Kin #");
  assert_contains(runtime_log(), "\"leaf\", behaviour fail: x\n");
  assert_string_equal(strchr(runtime_log(), '\n'), "\n");
}

TEST(a_tolerated_failure_is_logged_unless_quiet) {
  Kin root = ROOT("root");
  make_fail(BEGET(root, "a", .policy = NOH_TOLERATE, .quiet = true), "x");
  make_fail(BEGET(root, "b", ONE, .quiet = true), "x");
  assert_sorted_events("+b a:failed[x] b:failed[x]");
  assert_string_equal(runtime_log(), "");
  make_fail(BEGET(root, "c", .policy = NOH_TOLERATE), "y");
  assert_events("c:failed[y]");
  assert_contains(runtime_log(), "going on after a failure in Kin #");
  assert_answer(Kin_add(root, 1), 1);
}

TEST(only_a_failure_leads_to_a_restart) {
  Kin root = ROOT("root");
  Kin_quit(BEGET(root, "a", ONE));
  NOH_KILL(BEGET(root, "b", ONE));
  NOH_STOP(BEGET(root, "c", ALL), AGES);
  BEGET(root, "d", ALL);
  assert_sorted_events("a:quit b:killed c:stopped");
}

NOH_ADDRESS(Voice, (int, n));

TEST(a_restart_keeps_handles_addresses_and_queued_messages) {
  Kin kin = BEGET(ROOT("root"), "a", ONE);
  noh_weak(Kin) weak = NOH_WEAK(kin);
  Voice strong = NOH_ADDRESS_OF(Voice, Kin, say, kin);
  Voice faint = NOH_WEAK_ADDRESS_OF(Voice, Kin, say, kin);
  BEGET(kin, "leaf", ONE);
  block(kin);
  noh_future(int) before = Kin_add(kin, 5);
  make_fail(kin, "x");
  Kin_say(kin, 1);
  noh_future(int) after = Kin_add(kin, 2);
  Voice_send(strong, 2);
  unblock();
  assert_events("leaf:owner[x] a:failed[x] +a 1 2");
  assert_answer(before, 5);
  assert_answer(after, 2);
  assert_true(NOH_SAME(NOH_UPGRADE(weak), kin) && Voice_send(faint, 3));
  assert_events("3");
  noh_stats stats = noh_get_stats();
  assert_true(stats.restarts == 1 && stats.dropped == 0 && stats.failures == 0);
  assert_contains(runtime_log(), "restarting after a failure in Kin #");
}

TEST(a_restart_fails_what_had_begun_and_keeps_calls_that_had_not_arrived) {
  only_for_real();
  Gate gate = Gate_new();
  Kin kin = BEGET(ROOT("root"), "a", ONE);
  noh_future(int) begun[] = {Kin_park(kin, gate, 0), Kin_owe(kin), Kin_twice(kin, 1)};
  block(kin);
  make_fail(kin, "x");
  noh_future(int) first = Kin_twice(kin, 2), withdrawn = Kin_twice(kin, 3);
  Kin_serve(kin);
  noh_future(int) second = Kin_twice(kin, 4);
  assert_true(NOH_CANCEL(withdrawn));
  unblock();
  for (size_t i = 0; i < COUNT_OF(begun); i++)
    assert_reason(begun[i], NOH_FAILED, "x");
  assert_answer(first, 4);
  assert_answer(second, 8);
  open_gate(gate, 0, 7);
  assert_events("a:failed[x] +a");
}

/* The children's ends take a while, and meanwhile the actor must not file the call in a port that
 * it is about to close. */
TEST(calls_wait_while_the_children_of_a_failed_actor_end) {
  Kin kin = BEGET(ROOT("root"), "a", ONE);
  BEGET(kin, "leaf", PLAIN);
  block(kin);
  make_fail(kin, "x");
  noh_future(int) call = Kin_twice(kin, 2);
  Kin_serve(kin);
  unblock();
  assert_answer(call, 4);
}

NOH_PORT_TYPE(Line, int);
NOH_ASK(Kin, void, open_line, (Gate, gate), (noh_reply(Line), to)) {
  NOH_BEGIN(f, (noh_port_set(Line), lines));
  NOH_SET(f->lines, NOH_PORT_SET_NEW(Line));
  NOH_REPLY(to, NOH_PORT_OPEN(f->lines, 0));
  NOH_AWAIT(Gate_wait(gate, 0));
  NOH_END;
}
NOH_ASK(Kin, Line, line, (Gate, gate)) {
  Kin_open_line(Kin_self(self), gate, NOH_DEFER());
  return (Line){0};
}

TEST(a_restart_closes_dynamic_ports) {
  Kin kin = BEGET(ROOT("root"), "a", ONE);
  Line line = {0};
  assert_int_equal(NOH_WAIT(line, Kin_line(kin, Gate_new())), NOH_OK);
  noh_future(int) waiting = Line_call(line);
  make_fail(kin, "x");
  assert_events("a:failed[x] +a");
  assert_reason(waiting, NOH_FAILED, "x");
  assert_reason(Line_call(line), NOH_FAILED, "x");
}

TEST(senders_keep_their_place_in_line_across_a_restart) {
  Kin kin = BEGET(ROOT("root"), "a", ONE, .mailbox_limit = 1, .parked_limit = 1);
  block(kin);
  make_fail(kin, "x");
  noh_future(void) first = NOH_SEND_WHEN_ROOM(Kin_say, kin, 1);
  noh_future(void) second = NOH_SEND_WHEN_ROOM(Kin_say, kin, 2);
  unblock();
  assert_status(NOH_ALL(first, second), NOH_OK);
  assert_events("a:failed[x] +a 1 2");
}

/* The second helper is ready to resume when the first fails, and the actor then waits for its
 * child. */
NOH_ASYNC(Kin, void, fail_after, (noh_future(int), cue)) {
  NOH_BEGIN(f);
  NOH_AWAIT(cue);
  note("resumed");
  noh_fail("x");
  NOH_END;
}
NOH_DO(Kin, fail_twice, (Gate, gate)) {
  noh_future(int) cue = Gate_wait(gate, 0);
  Kin_fail_after(self, cue);
  Kin_fail_after(self, cue);
}

TEST(nothing_of_a_failed_owner_resumes) {
  Gate gate = Gate_new();
  Kin kin = BEGET(ROOT("root"), "a", .policy = NOH_TOLERATE);
  BEGET(kin, "leaf", PLAIN);
  Kin_fail_twice(kin, gate);
  open_gate(gate, 0, 0);
  assert_events("resumed leaf:owner[x] a:failed[x]");
}

NOH_PAR_RANGE(crumble, lo, hi) { noh_fail("pass"); }
NOH_DO(Kin, loop) {
  NOH_BEGIN(f);
  NOH_PAR_AWAIT(crumble(0, 8, 1));
  NOH_END;
}

TEST(a_failing_pass_restarts_its_actor) {
  Kin kin = BEGET(ROOT("root"), "a", ONE);
  Kin_loop(kin);
  Kin_say(kin, 1);
  assert_events("a:failed[pass] +a 1");
}

NOH_PAR_RANGE(crumble_late, lo, hi) {
  stay_busy();
  noh_fail("pass");
}
NOH_DO(Kin, loop_long) {
  NOH_BEGIN(f);
  NOH_PAR_AWAIT(crumble_late(0, 1, 1));
  NOH_END;
}

TEST(a_pass_that_fails_as_its_actor_is_killed_still_has_an_owner) {
  only_for_real();
  Kin kin = BEGET(ROOT("root"), "a", PLAIN);
  Kin_loop_long(kin);
  wait_until_busy();
  NOH_KILL(kin);
  unblock();
  assert_events("a:killed");
  assert_contains(runtime_log(), "going on after a failure in an ended actor's loop: pass");
}

TEST(the_failure_after_the_limit_escalates) {
  Kin mid = BEGET(ROOT("root"), "mid", ONE), leaf = BEGET(mid, "a", ONE, .restart_limit = 2);
  make_fail(leaf, "1");
  make_fail(leaf, "2");
  make_fail(leaf, "3");
  noh_future(int) queued = Kin_add(leaf, 1);
  assert_events("a:failed[1] +a a:failed[2] +a a:failed[3] mid:failed[3] +mid");
  assert_reason(queued, NOH_FAILED, "3");
  assert_answer(Kin_add(mid, 1), 1);
}

TEST(the_default_limit_is_ten_and_a_failed_init_has_no_finalizer) {
  Kin mid = BEGET(ROOT("root"), "mid", .policy = NOH_TOLERATE);
  inits_to_fail = 11;
  Kin_beget(mid, noh_str_new("a"), (Terms){ONE});
  assert_events("+a +a +a +a +a +a +a +a +a +a mid:failed[stillborn]");
}

TEST(a_long_run_begins_a_new_row) {
  only_for_real();
  Kin kin = BEGET(ROOT("root"), "a", ONE, .restart_limit = 1, .reset_after = NOH_MS(1));
  for (int i = 0; i < 3; i++) {
    noh__os_sleep(NOH_MS(2));
    make_fail(kin, "x");
    assert_events("a:failed[x] +a");
  }
}

NOH_ASK(Kin, noh_str, try_to_beget) {
  const char *why;
  noh_supervision restart = {ONE};
  spawning = true;
  NOH_SPAWN(Kin, &(noh_spawn_options){.owner = self, .supervision = &restart, .init_failure = &why},
            noh_str_new("a"));
  return noh_str_new(why);
}

TEST(a_spawner_that_owns_a_failed_init_gets_no_restart) {
  noh_str why = {0};
  Kin root = ROOT("root");
  inits_to_fail = 1;
  assert_int_equal(NOH_WAIT(why, Kin_try_to_beget(root)), NOH_OK);
  CHECK_TEXT(why, "stillborn");
  assert_events("");
  assert_string_equal(runtime_log(), "");
}

TEST(an_actor_can_be_ended_during_its_back_off) {
  Kin root = ROOT("root");
  Kin a = BEGET(root, "a", ONE, .back_off = AGES), b = BEGET(root, "b", ONE, .back_off = AGES);
  Kin c = BEGET(root, "c", ONE, .back_off = AGES);
  assert_status(NOH_ALL(make_fail(a, "x"), make_fail(b, "x"), make_fail(c, "x")), NOH_FAILED);
  noh_future(int) queued = Kin_add(a, 1);
  assert_answer(NOH_KILL(a), NOH_CAUSE_FAILED);
  assert_reason(queued, NOH_FAILED, "x");
  assert_answer(NOH_STOP(b, AGES), NOH_CAUSE_FAILED);
  assert_answer(NOH_STOP(root, AGES), NOH_CAUSE_STOPPED);
  assert_sorted_events("a:failed[x] b:failed[x] c:failed[x] root:stopped");
}

TEST(a_stop_waits_for_the_restart_if_messages_do) {
  Kin kin = BEGET(ROOT("root"), "a", ONE, .back_off = NOH_MS(1));
  block(kin);
  make_fail(kin, "x");
  Kin_say(kin, 1);
  NOH_STOP(kin, AGES);
  unblock();
  assert_events("a:failed[x] +a 1 a:stopped");
}

TEST(an_actor_that_fails_while_it_stops_is_not_restarted) {
  Gate gate = Gate_new();
  Kin kin = BEGET(ROOT("root"), "a", ONE);
  Kin_park(kin, gate, 0);
  noh_future(noh_cause) ended = NOH_STOP(kin, NOH_FOREVER);
  noh_wait_until_idle();
  Gate_forget(gate, 0);
  assert_answer(ended, NOH_CAUSE_FAILED);
  assert_int_equal(stats_when_idle().restarts, 0);
}

TEST(a_group_starts_again_when_all_of_it_is_down) {
  Kin root = ROOT("root"), a = BEGET(root, "a", ALL), b = BEGET(root, "b", ALL);
  Kin apart = BEGET(root, "apart", ONE);
  BEGET(b, "leaf", PLAIN);
  assert_answer(Kin_add(apart, 1), 1);
  noh_future(int) held = Kin_hold(b, Gate_new(), 0), queued = Kin_add(b, 2);
  noh_wait_until_idle();
  make_fail(a, "x");
  noh_wait_until_idle();
  const char *events = take_journal();
  if (strcmp(events, "a:failed[x] leaf:owner[x] b:restart[x] +a +b") != 0)
    assert_string_equal(events, "a:failed[x] leaf:owner[x] b:restart[x] +b +a");
  assert_status(held, NOH_STOPPED);
  assert_answer(queued, 2);
  assert_answer(Kin_add(apart, 1), 2);
}

TEST(a_group_survives_failures_at_the_same_time) {
  enum { SIZE = 4, ROUNDS = 100 };
  Kin root = ROOT("root"), group[SIZE] = {{0}};
  for (size_t i = 0; i < SIZE; i++)
    NOH_LET(group[i], BEGET(root, "a", ALL, .restart_limit = ROUNDS, .quiet = true));
  for (int round = 0; round < ROUNDS; round++) {
    for (size_t i = 0; i < SIZE; i++)
      make_fail(group[i], "x");
    noh_wait_until_idle();
    int running = SIZE, failures = 0;
    for (const char *event = take_journal(); *event; event++) {
      running += (*event == '+') - (*event == ':');
      failures += *event == 'f';
    }
    assert_int_equal(running, SIZE);
    assert_int_equal(failures, SIZE);
  }
  for (size_t i = 0; i < SIZE; i++)
    assert_answer(Kin_add(group[i], 1), 1);
}

TEST(a_stopping_member_is_killed_and_does_not_come_back) {
  Kin root = ROOT("root"), a = BEGET(root, "a", ALL), b = BEGET(root, "b", ALL);
  Kin_park(b, Gate_new(), 0);
  noh_future(noh_cause) ended = NOH_STOP(b, NOH_FOREVER);
  assert_pending(ended);
  make_fail(a, "x");
  assert_events("a:failed[x] b:owner[x] +a");
  assert_answer(ended, NOH_CAUSE_OWNER);
}

TEST(a_group_over_its_limit_escalates) {
  Kin mid = BEGET(ROOT("root"), "mid", .policy = NOH_TOLERATE);
  Kin a = BEGET(mid, "a", ALL, .restart_limit = 1);
  BEGET(mid, "b", ALL);
  make_fail(a, "x");
  assert_sorted_events("+a +b a:failed[x] b:restart[x]");
  make_fail(a, "y");
  assert_events("a:failed[y] b:owner[y] mid:failed[y]");
}

NOH_ACTOR(Sore);
NOH_STATE(Sore);
NOH_INIT(Sore) { note("+"); }
NOH_FINAL(Sore) { noh_fail("in the end"); }
NOH_DO(Sore, fail) { noh_fail("x"); }
NOH_DO(Kin, beget_sore) {
  noh_supervision restart = {ONE, .back_off = -1};
  Sore_fail(NOH_SPAWN(Sore, &(noh_spawn_options){.owner = self, .supervision = &restart}));
}

TEST(a_failure_in_a_finalizer_has_no_owner_and_hinders_no_restart) {
  expect_runtime_status(NOH_FAILED);
  Kin_beget_sore(ROOT("root"));
  assert_events("+ +");
  assert_int_equal(noh_get_stats().failures, 2);
  assert_contains(runtime_log(), "finalizer: in the end");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      FRESH_TEST(a_failure_escalates_to_the_root_and_is_logged_once),
      FRESH_TEST(a_tolerated_failure_is_logged_unless_quiet),
      FRESH_TEST(only_a_failure_leads_to_a_restart),
      FRESH_TEST(a_restart_keeps_handles_addresses_and_queued_messages),
      FRESH_TEST(a_restart_fails_what_had_begun_and_keeps_calls_that_had_not_arrived),
      FRESH_TEST(calls_wait_while_the_children_of_a_failed_actor_end),
      FRESH_TEST(a_restart_closes_dynamic_ports),
      FRESH_TEST(senders_keep_their_place_in_line_across_a_restart),
      FRESH_TEST(nothing_of_a_failed_owner_resumes),
      FRESH_TEST(a_failing_pass_restarts_its_actor),
      FRESH_TEST(a_pass_that_fails_as_its_actor_is_killed_still_has_an_owner),
      FRESH_TEST(the_failure_after_the_limit_escalates),
      FRESH_TEST(the_default_limit_is_ten_and_a_failed_init_has_no_finalizer),
      FRESH_TEST(a_long_run_begins_a_new_row),
      FRESH_TEST(a_spawner_that_owns_a_failed_init_gets_no_restart),
      FRESH_TEST(an_actor_can_be_ended_during_its_back_off),
      FRESH_TEST(a_stop_waits_for_the_restart_if_messages_do),
      FRESH_TEST(an_actor_that_fails_while_it_stops_is_not_restarted),
      FRESH_TEST(a_group_starts_again_when_all_of_it_is_down),
      FRESH_TEST(a_group_survives_failures_at_the_same_time),
      FRESH_TEST(a_stopping_member_is_killed_and_does_not_come_back),
      FRESH_TEST(a_group_over_its_limit_escalates),
      FRESH_TEST(a_failure_in_a_finalizer_has_no_owner_and_hinders_no_restart),
  };
  return RUN_TESTS(tests);
}
