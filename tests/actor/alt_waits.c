/* A waiting alt beside holds and caps, at its actor's start and end, and in deadlock reports. */
#include "desk.h"

NOH_DO(Desk, hold, (Gate, gate)) {
  NOH_BEGIN(f);
  self->shut = false;
  NOH_AWAIT_HOLDING(Gate_wait(gate, 0));
  note("resumed");
  NOH_END;
}

TEST(a_hold_keeps_another_behaviours_alt_waiting) {
  Desk desk = Desk_new(SERVING);
  Gate gate = Gate_new();
  Desk_shut(desk, true);
  noh_future(int) before = Desk_a(desk, 1);
  Desk_hold(desk, gate);
  noh_future(int) during = Desk_b(desk, 1);
  Desk_say(desk, 1);
  noh_future(int) behind = Desk_b(desk, 2);
  noh_future(int) withdrawn = Desk_b(desk, 3);
  assert_int_equal(stats_when_idle().calls, 0);
  assert_true(NOH_CANCEL(withdrawn));
  open_gate(gate, 0, 0);
  assert_status(NOH_ALL(before, during, behind), NOH_OK);
  assert_int_equal(stats_when_idle().calls, 3);
  assert_events("resumed 1");
}

NOH_ASK(Desk, int, time_out_in_a_hold, (Gate, gate)) {
  NOH_BEGIN(f);
  Desk_hold(Desk_self(self), gate);
  NOH_ALT(NOH_MS(1), (Desk_a, false));
  note("timed out");
  return NOH_ARM();
  NOH_END;
}

TEST(a_timeout_waits_for_the_end_of_a_hold) {
  Desk desk = Desk_new(BARE);
  Gate gate = Gate_new();
  Desk_a(desk, 0);
  noh_future(int) alt = Desk_time_out_in_a_hold(desk, gate);
  assert_pending(alt);
  open_gate(gate, 0, 0);
  assert_answer(alt, NOH_NO_ARM);
  assert_events("resumed timed out");
}

NOH_ASK(Desk, int, take_holding, (noh_duration, timeout)) {
  NOH_BEGIN(f, (int, arm));
  NOH_AWAIT_HOLDING(f->arm, Desk_take(self, timeout));
  return f->arm;
  NOH_END;
}

TEST(a_holders_own_helper_can_alt_but_calls_keep_their_place_behind_sends) {
  Desk desk = Desk_new(BARE);
  noh_future(int) alt = Desk_take_holding(desk, NOH_FOREVER);
  assert_answer(Desk_b(desk, 1), 3);
  assert_answer(alt, 1);

  noh_future(int) timed = Desk_take_holding(desk, NOH_MS(2));
  Desk_say(desk, 1);
  noh_future(int) behind = Desk_b(desk, 1);
  assert_answer(timed, NOH_NO_ARM);
  assert_pending(behind);
  assert_events("1");
}

NOH_DO(Desk, serve_b) {
  NOH_BEGIN(f);
  for (;;) {
    NOH_ALT(NOH_FOREVER, (Desk_b));
    answer();
  }
  NOH_END;
}

static Desk capped_desk(size_t cap) {
  return NOH_SPAWN(Desk, &(noh_spawn_options){.parked_limit = cap}, BARE);
}

TEST(a_call_leaves_the_backlog_once_the_alt_before_it_has_begun) {
  Desk desk = capped_desk(1);
  Gate gate = Gate_new();
  Desk_open_after(desk, gate);
  Desk_serve_b(desk);
  noh_future(int) call = Desk_b(desk, 1);
  open_gate(gate, 0, 0);
  assert_answer(call, 3);
}

NOH_DO(Desk, hold_then_spend, (Gate, gate)) {
  NOH_BEGIN(f);
  NOH_AWAIT_HOLDING(Gate_wait(gate, 0));
  NOH_ALT(NOH_FOREVER, (Desk_a));
  answer();
  NOH_END;
}
NOH_DO(Desk, start_both, (Gate, gate)) {
  Desk_serve_b(Desk_self(self));
  Desk_hold_then_spend(Desk_self(self), gate);
}

TEST(an_alt_that_a_hold_has_kept_back_goes_on_at_the_cap) {
  Desk desk = capped_desk(2);
  Gate gate = Gate_new();
  Desk_start_both(desk, gate);
  open_gate(gate, 0, 0);
  assert_answer(Desk_b(desk, 1), 3);
  assert_answer(Desk_a(desk, 1), 2);
}

NOH_DO(Desk, poll_behind_a_send, (Gate, gate)) {
  NOH_BEGIN(f);
  Desk_hold_then_spend(Desk_self(self), gate);
  Desk_say(Desk_self(self), 1);
  NOH_ALT(0, (Desk_b));
  note("polled");
  NOH_END;
}

TEST(so_does_one_behind_a_message_that_the_cap_keeps_out) {
  Gate gate = Gate_new();
  Desk desk = capped_desk(2);
  Desk_poll_behind_a_send(desk, gate);
  open_gate(gate, 0, 0);
  assert_events("polled 1");
}

TEST(an_init_can_start_a_server_and_still_fail) {
  assert_answer(Desk_a(Desk_new(SERVING), 5), 10);
  const char *failure;
  Desk failed = NOH_SPAWN(Desk, &(noh_spawn_options){.init_failure = &failure}, FAILING);
  assert_reason(Desk_a(failed, 1), NOH_FAILED, "no desk");
}

NOH_DO(Desk, quit_after_one) {
  NOH_BEGIN(f);
  for (;;) {
    NOH_ALT(NOH_FOREVER, (Desk_a));
    answer();
    noh_quit();
  }
  NOH_END;
}

TEST(an_actor_that_has_quit_accepts_no_more) {
  Desk desk = Desk_new(BARE);
  for (int i = 0; i < 5; i++)
    Desk_a(desk, i);
  noh_wait_until_idle();
  Desk_quit_after_one(desk);
  assert_events("final");
  assert_int_equal(noh_get_stats().calls, 1);
}

TEST(an_alt_that_nobody_can_call_ends_its_actor) {
  Desk_new(SERVING);
  noh_step_end();
  assert_events("final");

  noh_future(int) guarded = NULL;
  NOH_SCOPE {
    Desk desk = Desk_new(SERVING);
    Desk_shut(desk, true);
    NOH_LET(guarded, Desk_a(desk, 1));
  }
  assert_status(guarded, NOH_STOPPED);
  assert_events("final");
}

TEST(an_actor_without_handles_first_serves_its_calls_and_its_timeouts) {
  noh_future(int) alt = NULL;
  NOH_SCOPE {
    Desk desk = Desk_new(SERVING);
    for (int i = 0; i < 500; i++)
      Desk_a(desk, i);
    NOH_LET(alt, Desk_once(Desk_new(BARE), NOH_MS(3)));
  }
  assert_answer(alt, NOH_NO_ARM);
  assert_int_equal(stats_when_idle().calls, 500);
  assert_events("final final");
}

TEST(alts_that_wait_for_no_caller_are_no_deadlock) {
  Desk desk = Desk_new(SERVING);
  Desk_spend(desk);
  assert_int_equal(noh_runtime_stop(test_runtime()), NOH_OK);
  assert_string_equal(runtime_log(), "");
}

NOH_DO(Gate, call_a, (Desk, desk)) {
  NOH_BEGIN(f);
  NOH_AWAIT(Desk_a(desk, 1));
  NOH_END;
}

TEST(a_caller_that_no_alt_will_accept_is_reported) {
  Desk desk = NOH_SPAWN(Desk, &(noh_spawn_options){.name = "front"}, SERVING);
  Desk_shut(desk, true);
  Gate_call_a(Gate_new(), desk);
  expect_runtime_status(NOH_DEADLOCK);
  stop_runtime();
  assert_contains(runtime_log(), "in call_a at " __FILE__);
  assert_contains(runtime_log(), "the port a of Desk");
  assert_contains(runtime_log(), "\"front\", where no alt accepts it");
}

TEST(a_message_that_a_waiting_alt_keeps_out_for_ever_is_reported) {
  for (int way = 0; way < 4; way++) {
    restart_runtime((noh_options){0});
    Desk desk = capped_desk(way % 2 ? 1 : 0);
    if (way % 2)
      Desk_spend(desk);
    else
      Desk_take_holding(desk, NOH_FOREVER);
    Desk_say(desk, 1);
    if (way >= 2)
      noh_step_end();
    expect_runtime_status(NOH_DEADLOCK);
    assert_int_equal(noh_runtime_stop(test_runtime()), NOH_DEADLOCK);
    assert_contains(runtime_log(), "while its shut mailbox holds messages");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      FRESH_TEST(a_hold_keeps_another_behaviours_alt_waiting),
      FRESH_TEST(a_timeout_waits_for_the_end_of_a_hold),
      FRESH_TEST(a_holders_own_helper_can_alt_but_calls_keep_their_place_behind_sends),
      FRESH_TEST(a_call_leaves_the_backlog_once_the_alt_before_it_has_begun),
      FRESH_TEST(an_alt_that_a_hold_has_kept_back_goes_on_at_the_cap),
      FRESH_TEST(so_does_one_behind_a_message_that_the_cap_keeps_out),
      FRESH_TEST(an_init_can_start_a_server_and_still_fail),
      FRESH_TEST(an_actor_that_has_quit_accepts_no_more),
      FRESH_TEST(an_alt_that_nobody_can_call_ends_its_actor),
      FRESH_TEST(an_actor_without_handles_first_serves_its_calls_and_its_timeouts),
      FRESH_TEST(alts_that_wait_for_no_caller_are_no_deadlock),
      FRESH_TEST(a_caller_that_no_alt_will_accept_is_reported),
      FRESH_TEST(a_message_that_a_waiting_alt_keeps_out_for_ever_is_reported),
  };
  return RUN_TESTS(tests);
}
