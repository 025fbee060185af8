/* A call's life: its arguments, its answer, its withdrawal, and the end of either side. */
#include "outcomes.h"

NOH_ACTOR(Desk);
NOH_STATE(Desk, (noh_reply(int), later));
NOH_INIT(Desk) {}
NOH_PORT(Desk, int, ask, (noh_str, text));
NOH_PORT(Desk, void, ring);
NOH_PORT(Desk, noh_str, swap, (char, mark), (noh_str, text), (long double, wide), (char, last));
NOH_ASK_ADDRESS(Question, int, (noh_str, text));

NOH_DO(Gate, take_over, (noh_reply(int), reply)) { NOH_SET(self->waiting[0], reply); }

enum way { ANSWER, IGNORE, KEEP, HAND_ON, DROP, AWAIT_FIRST, FAIL };

NOH_ASK(Desk, int, accept, (int, way), (Gate, gate)) {
  NOH_BEGIN(f);
  NOH_ALT(0, (Desk_ask), (Desk_ring));
  if (way == FAIL)
    noh_fail("the desk broke");
  if (way == AWAIT_FIRST)
    NOH_AWAIT(Gate_wait(gate, 0));
  if (NOH_GOT(Desk_ask) && (way == ANSWER || way == AWAIT_FIRST))
    NOH_ANSWER(Desk_ask, (int)noh_str_size(NOH_ARG(Desk_ask, text)));
  if (way == KEEP)
    NOH_SET(self->later, NOH_DEFER_CALL(Desk_ask));
  if (way == HAND_ON)
    Gate_take_over(gate, NOH_DEFER_CALL(Desk_ask));
  if (way == DROP)
    NOH_DEFER_CALL(Desk_ask);
  return NOH_ARM();
  NOH_END;
}
NOH_DO(Desk, reply, (int, value)) { CHECK(NOH_REPLY(self->later, value)); }
NOH_DO(Desk, stop) { noh_quit(); }
NOH_DO(Desk, fail) { noh_fail("the desk broke"); }
NOH_DO(Desk, close) {
  NOH_PORT_CLOSE(NOH_FIXED_PORT(Desk_ask), noh_str_data(noh_str_new("gone to lunch")));
  NOH_PORT_CLOSE(NOH_FIXED_PORT(Desk_ask), "closed twice");
}
NOH_ASK(Desk, size_t, waiting) { return NOH_PORT_WAITING(NOH_FIXED_PORT(Desk_ask)); }

static noh_future(int) accept_now(Desk desk, enum way way) {
  return Desk_accept(desk, (int)way, (Gate){0});
}

static noh_future(int) ask(Desk desk) { return Desk_ask(desk, noh_str_new("four")); }

TEST(a_reply_can_be_made_later_or_handed_on) {
  Desk desk = Desk_new();
  Gate gate = Gate_new();
  noh_future(int) kept = ask(desk);
  accept_now(desk, KEEP);
  assert_pending(kept);
  noh_future(int) handed_on = ask(desk);
  Desk_accept(desk, HAND_ON, gate);
  assert_pending(handed_on);
  Desk_reply(desk, 7);
  Desk_stop(desk);
  assert_answer(kept, 7);
  open_gate(gate, 0, 8);
  assert_answer(handed_on, 8);
}

NOH_PAR_EACH(reply_in_pass, i, (noh_reply(int), reply)) { NOH_REPLY(reply, 7); }
NOH_DO(Desk, reply_in_loop) { reply_in_pass(0, 2, self->later); }

TEST(a_deferred_call_can_be_answered_in_a_loop_that_gathers_its_sends) {
  Desk desk = Desk_new();
  noh_future(int) call = ask(desk);
  assert_answer(accept_now(desk, KEEP), 0);
  Desk_reply_in_loop(desk);
  assert_answer(call, 7);
}

NOH_DO(Desk, ignore_all) {
  NOH_BEGIN(f);
  for (;;)
    NOH_ALT(NOH_FOREVER, (Desk_ask), (Desk_ring));
  NOH_END;
}

TEST(a_call_left_unanswered_says_so_unless_its_answer_is_void) {
  Desk desk = Desk_new();
  noh_future(int) ignored = ask(desk);
  accept_now(desk, IGNORE);
  assert_status(ignored, NOH_UNANSWERED);
  noh_future(int) dropped = ask(desk);
  accept_now(desk, DROP);
  assert_status(dropped, NOH_UNANSWERED);
  noh_future(void) rung = Desk_ring(desk);
  accept_now(desk, IGNORE);
  assert_status(rung, NOH_OK);

  Desk_ignore_all(desk);
  noh_str text = noh_str_new("text");
  assert_status(Desk_ask(desk, text), NOH_UNANSWERED);
  assert_status(Desk_ring(desk), NOH_OK);
  assert_int_equal(holders_when_idle(text), 1);
}

NOH_DO(Desk, swap_slowly, (Gate, gate)) {
  NOH_BEGIN(f);
  NOH_ALT(NOH_FOREVER, (Desk_ring), (Desk_swap));
  NOH_ANSWER(Desk_swap, noh_str_concat(NOH_ARG(Desk_swap, text), noh_str_new("!")));
  NOH_AWAIT(Gate_wait(gate, 0));
  note("%c %s %.1Lf %c %d", NOH_ARG(Desk_swap, mark), noh_str_data(NOH_ARG(Desk_swap, text)),
       NOH_ARG(Desk_swap, wide), NOH_ARG(Desk_swap, last), (int)NOH_TAG());
  NOH_END;
}

TEST(arguments_outlast_the_answer_and_go_with_the_behaviour) {
  Desk desk = Desk_new();
  Gate gate = Gate_new();
  noh_str text = noh_str_new("text");
  Desk_swap_slowly(desk, gate);
  NOH_SCOPE {
    noh_future(noh_str) call = Desk_swap(desk, '<', text, 2.5L, '>');
    assert_status(call, NOH_OK);
    assert_string_equal(noh_str_data(NOH_VALUE(call)), "text!");
  }
  assert_int_equal(holders_when_idle(text), 2);
  open_gate(gate, 0, 0);
  assert_events("< text 2.5 > 0");
  assert_int_equal(holders(text), 1);
}

TEST(a_time_limit_or_a_cancellation_takes_a_call_out_of_its_port) {
  Desk desk = Desk_new();
  noh_str text = noh_str_new("text");
  noh_future(int) cancelled = Desk_ask(desk, text);
  noh_future(int) stays = Desk_ask(desk, noh_str_new("stays"));
  noh_future(int) timed = Desk_ask(desk, text);
  assert_answer(Desk_waiting(desk), 3);
  assert_true(NOH_CANCEL(cancelled));
  assert_status(cancelled, NOH_CANCELLED);
  assert_status(NOH_WITHIN(NOH_MS(1), timed), NOH_TIMED_OUT);
  assert_answer(Desk_waiting(desk), 1);
  assert_int_equal(holders_when_idle(text), 1);
  assert_answer(accept_now(desk, ANSWER), 0);
  assert_answer(accept_now(desk, ANSWER), NOH_NO_ARM);
  assert_answer(stays, 5);
}

TEST(an_accepted_call_can_no_longer_be_withdrawn) {
  Desk desk = Desk_new();
  Gate gate = Gate_new();
  noh_future(int) call = ask(desk);
  Desk_accept(desk, AWAIT_FIRST, gate);
  assert_pending(call);
  assert_false(NOH_CANCEL(call));
  NOH_WITHIN(0, call);
  assert_status(NOH_AFTER(NOH_MS(3)), NOH_OK);
  open_gate(gate, 0, 0);
  assert_answer(call, 4);
}

NOH_ACTOR(Caller);
NOH_STATE(Caller, (noh_future(int), kept), (noh_group(int), group));
NOH_INIT(Caller) {}
NOH_DO(Caller, call_four_ways, (Desk, desk)) {
  NOH_BEGIN(f);
  NOH_SET(self->kept, ask(desk));
  NOH_SET(self->group, NOH_GROUP_NEW(int));
  NOH_GROUP_ADD(self->group, ask(desk));
  ask(desk);
  NOH_AWAIT(NOH_ALL(ask(desk), ask(desk)));
  NOH_END;
}
NOH_DO(Caller, end, (bool, fails)) {
  if (fails)
    noh_fail("the caller broke");
  noh_quit();
}

TEST(a_callers_end_withdraws_the_calls_that_it_keeps_but_not_one_that_it_dropped) {
  expect_runtime_status(NOH_FAILED);
  for (int fails = 0; fails < 2; fails++) {
    Desk desk = Desk_new();
    Caller caller = Caller_new();
    Caller_call_four_ways(caller, desk);
    noh_wait_until_idle();
    assert_answer(Desk_waiting(desk), 5);
    Caller_end(caller, fails);
    noh_wait_until_idle();
    assert_answer(Desk_waiting(desk), 1);
    assert_answer(accept_now(desk, ANSWER), 0);
  }
}

TEST(closing_gives_waiting_and_later_callers_the_first_reason) {
  Desk desk = Desk_new();
  noh_future(int) first = ask(desk);
  noh_future(int) second = ask(desk);
  noh_future(void) other = Desk_ring(desk);
  Desk_close(desk);
  assert_reason(first, NOH_CLOSED, "gone to lunch");
  assert_reason(second, NOH_CLOSED, "gone to lunch");
  assert_reason(ask(desk), NOH_CLOSED, "gone to lunch");
  assert_answer(Desk_waiting(desk), 0);
  assert_answer(accept_now(desk, ANSWER), 1);
  assert_status(other, NOH_OK);
}

static void assert_all_hear(void (*end)(Desk), noh_status status, const char *reason) {
  Desk desk = Desk_new();
  Gate gate = Gate_new();
  noh_future(int) deferred = ask(desk);
  assert_answer(accept_now(desk, KEEP), 0);
  noh_future(void) accepted = Desk_ring(desk);
  Desk_accept(desk, AWAIT_FIRST, gate);
  noh_wait_until_idle();
  noh_future(int) waiting = ask(desk);
  end(desk);
  assert_reason(ask(desk), status, reason);
  assert_reason(waiting, status, reason);
  assert_reason(accepted, status, reason);
  assert_reason(deferred, status, reason);
}

TEST(a_servers_end_gives_every_caller_the_reason) {
  expect_runtime_status(NOH_FAILED);
  assert_all_hear(Desk_stop, NOH_STOPPED, "");
  assert_all_hear(Desk_fail, NOH_FAILED, "the desk broke");
  Desk desk = Desk_new();
  noh_future(void) call = Desk_ring(desk);
  accept_now(desk, FAIL);
  assert_reason(call, NOH_FAILED, "the desk broke");
}

NOH_ASK(Caller, bool, ask_and_cancel, (Question, question)) {
  NOH_BEGIN(f, (noh_status, status), (bool, cancelled));
  NOH_SET(self->kept, Question_ask(question, noh_str_new("x")));
  f->cancelled = NOH_CANCEL(self->kept);
  NOH_TRY_AWAIT(f->status, self->kept);
  return f->status == (f->cancelled ? NOH_CANCELLED : NOH_STOPPED);
  NOH_END;
}

TEST(an_address_calls_a_port_also_after_its_actor_has_gone) {
  Question weak = {0};
  NOH_SCOPE {
    Desk desk = Desk_new();
    NOH_LET(weak, NOH_WEAK_ADDRESS_OF(Question, Desk, ask, desk));
    noh_future(int) call = Question_ask(weak, noh_str_new("abc"));
    accept_now(desk, ANSWER);
    assert_answer(call, 3);
    assert_answer(Caller_ask_and_cancel(Caller_new(), weak), true);
  }
  noh_wait_until_idle();
  assert_status(Question_ask(weak, noh_str_new("x")), NOH_STOPPED);
  assert_answer(Caller_ask_and_cancel(Caller_new(), weak), true);
}

static atomic_size_t answered;

NOH_DO(Desk, serve) {
  NOH_BEGIN(f);
  for (;;) {
    NOH_ALT(NOH_FOREVER, (Desk_ask));
    NOH_ANSWER(Desk_ask, 1);
  }
  NOH_END;
}

static Desk shared_desk;

/* The cancellations race with the alt, and perhaps with a close or a stop. */
static void race(test_random *dice, Desk desk, noh_str text) {
  noh_future(int) calls[8];
  for (size_t i = 0; i < COUNT_OF(calls); i++)
    calls[i] = Desk_ask(desk, text);
  uint64_t event = NOH_SAME(desk, shared_desk) ? 3 : random_below(dice, 4);
  if (event < 2)
    (event == 0 ? Desk_stop : Desk_close)(desk);
  for (size_t i = 0; i < COUNT_OF(calls); i++) {
    bool cancelled = NOH_CANCEL(calls[i]);
    noh_status status = NOH_WAIT(calls[i]);
    CHECK_EQUAL(status == NOH_CANCELLED, cancelled);
    CHECK(cancelled || status == NOH_OK || status == (event == 0 ? NOH_STOPPED : NOH_CLOSED));
    answered += status == NOH_OK;
  }
}

static noh_str shared_text;

static void *race_often(void *index) {
  noh_runtime_use(test_runtime());
  test_random dice = random_stream((uintptr_t)index);
  for (size_t i = 0; i < scaled(200, 50000); i++) {
    Desk desk = Desk_new();
    if (i % 3)
      Desk_serve(desk);
    race(&dice, i % 2 ? desk : shared_desk, shared_text);
    noh_step_end();
  }
  return NULL;
}

TEST(a_withdrawal_or_the_server_wins_each_race_and_never_both) {
  answered = 0;
  NOH_SET(shared_desk, Desk_new());
  NOH_SET(shared_text, noh_str_new("text"));
  size_t before = holders(shared_text);
  Desk_serve(shared_desk);
  run_threads(3, race_often);
  assert_int_equal(stats_when_idle().calls, answered);
  assert_int_equal(holders(shared_text), before);
  NOH_SET(shared_desk, (Desk){0});
  NOH_SET(shared_text, (noh_str){0});
}

static void *call_and_exit(void *desk) {
  ask(NOH_FROM_POINTER(Desk, desk));
  return NULL;
}

TEST(the_call_of_a_thread_that_has_exited_is_still_served) {
  Desk desk = Desk_new();
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, call_and_exit, NOH_TO_POINTER(desk)), 0);
  pthread_join(thread, NULL);
  assert_answer(accept_now(desk, ANSWER), 0);
}

NOH_ASK(Caller, int, relay, (Desk, desk), (noh_duration, limit)) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_TRY_AWAIT(f->status, NOH_WITHIN(limit, ask(desk)));
  return (int)f->status;
  NOH_END;
}

static bool has_a_caller(void *desk) {
  size_t waiting = 0;
  return NOH_WAIT(waiting, Desk_waiting(NOH_FROM_POINTER(Desk, desk))) == NOH_OK && waiting == 1;
}

TEST(calls_cross_runtimes_and_hear_of_the_servers_stop) {
  noh_runtime *other;
  assert_int_equal(noh_runtime_create(NULL, &other), NOH_OK);
  Desk desk = NOH_SPAWN(Desk, &(noh_spawn_options){.runtime = other});
  Caller caller = Caller_new();
  assert_answer(Caller_relay(caller, desk, NOH_MS(1)), NOH_TIMED_OUT);
  noh_future(int) served = Caller_relay(caller, desk, NOH_FOREVER);
  assert_true(eventually(has_a_caller, NOH_TO_POINTER(desk)));
  assert_answer(accept_now(desk, ANSWER), 0);
  assert_answer(served, NOH_OK);
  noh_future(int) stranded = Caller_relay(caller, desk, NOH_FOREVER);
  assert_true(eventually(has_a_caller, NOH_TO_POINTER(desk)));
  assert_int_equal(noh_runtime_destroy(other), NOH_OK);
  assert_answer(stranded, NOH_STOPPED);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      FRESH_TEST(a_reply_can_be_made_later_or_handed_on),
      FRESH_TEST(a_deferred_call_can_be_answered_in_a_loop_that_gathers_its_sends),
      FRESH_TEST(a_call_left_unanswered_says_so_unless_its_answer_is_void),
      FRESH_TEST(arguments_outlast_the_answer_and_go_with_the_behaviour),
      FRESH_TEST(a_time_limit_or_a_cancellation_takes_a_call_out_of_its_port),
      FRESH_TEST(an_accepted_call_can_no_longer_be_withdrawn),
      FRESH_TEST(a_callers_end_withdraws_the_calls_that_it_keeps_but_not_one_that_it_dropped),
      FRESH_TEST(closing_gives_waiting_and_later_callers_the_first_reason),
      FRESH_TEST(a_servers_end_gives_every_caller_the_reason),
      FRESH_TEST(an_address_calls_a_port_also_after_its_actor_has_gone),
      FRESH_TEST(a_withdrawal_or_the_server_wins_each_race_and_never_both),
      FRESH_TEST(the_call_of_a_thread_that_has_exited_is_still_served),
      FRESH_TEST(calls_cross_runtimes_and_hear_of_the_servers_stop),
  };
  return RUN_TESTS(tests);
}
