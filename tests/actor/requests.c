/* A request's one completion: cancelled, deferred, handed on or late, and on plain threads. */
#include "fixtures.h"

NOH_ACTOR(Clerk);
NOH_STATE(Clerk, (noh_reply(noh_str), kept));
NOH_INIT(Clerk) {}
NOH_DO(Clerk, stop) { noh_quit(); }
NOH_DO(Clerk, hold, (Gate, gate)) {
  NOH_BEGIN(f);
  NOH_AWAIT_HOLDING(Gate_wait(gate, 0));
  NOH_END;
}
NOH_ASK(Clerk, noh_str, echo, (noh_str, text)) {
  note("echo");
  return text;
}
NOH_ASK(Clerk, noh_str, echo_later, (Gate, gate), (noh_str, text)) {
  NOH_BEGIN(f);
  NOH_AWAIT(Gate_wait(gate, 0));
  note("finished");
  NOH_END;
  return text;
}

TEST(a_request_cancelled_before_it_begins_is_dropped) {
  Gate gate = Gate_new();
  Clerk clerk = Clerk_new();
  noh_str text = noh_str_new("text");
  Clerk_hold(clerk, gate);
  noh_future(noh_str) asked = Clerk_echo(clerk, text);
  assert_true(NOH_CANCEL(asked));
  assert_false(NOH_CANCEL(asked));
  assert_int_equal(NOH_STATUS(asked), NOH_CANCELLED);
  open_gate(gate, 0, 0);
  assert_events("");
  assert_int_equal(holders(text), 1);
  assert_int_equal(noh_get_stats().dropped, 1);
}

TEST(a_request_that_has_begun_goes_on_and_its_late_answer_is_destroyed) {
  Gate gate = Gate_new();
  noh_str text = noh_str_new("text");
  for (int times_out = 0; times_out < 2; times_out++) {
    noh_future(noh_str) asked = Clerk_echo_later(Clerk_new(), gate, text);
    noh_wait_until_idle();
    if (times_out)
      NOH_WAIT(NOH_WITHIN(NOH_MS(1), asked));
    else
      NOH_CANCEL(asked);
    open_gate(gate, 0, 0);
    assert_events("finished");
    assert_int_equal(NOH_WAIT(asked), times_out ? NOH_TIMED_OUT : NOH_CANCELLED);
    assert_int_equal(holders(text), 1);
  }
}

TEST(a_complete_future_keeps_its_outcome) {
  noh_future(int) asked = Gate_echo(Gate_new(), 3);
  assert_answer(asked, 3);
  assert_false(NOH_CANCEL(asked));
  assert_answer(NOH_WITHIN(0, asked), 3);
  assert_string_equal(NOH_REASON(asked), "");
}

TEST(a_new_limit_replaces_the_one_before) {
  Gate gate = Gate_new();
  assert_int_equal(NOH_WAIT(NOH_WITHIN(0, NOH_WITHIN(AGES, Gate_wait(gate, 0)))), NOH_TIMED_OUT);
  assert_int_equal(NOH_WAIT(NOH_WITHIN(NOH_MS(1), NOH_AFTER(AGES))), NOH_TIMED_OUT);
  assert_int_equal(NOH_WAIT(NOH_WITHIN(AGES, NOH_AFTER(NOH_MS(1)))), NOH_OK);
  noh_future(void) sleep = NOH_WITHIN(NOH_SECONDS(60), NOH_AFTER(AGES));
  assert_int_equal(NOH_WAIT(NOH_WITHIN(0, sleep)), NOH_TIMED_OUT);
}

NOH_ASK(Clerk, noh_status, lift_a_limit, (Gate, gate)) {
  NOH_BEGIN(f, (noh_future(int), asked), (noh_status, status));
  NOH_SET(f->asked, NOH_WITHIN(0, Gate_wait(gate, 0)));
  noh__os_sleep(NOH_MS(2)); /* another worker may fire it meanwhile */
  NOH_WITHIN(NOH_FOREVER, f->asked);
  NOH_SLEEP(NOH_MS(1));
  Gate_answer(gate, 0, 1);
  NOH_TRY_AWAIT(f->status, f->asked);
  NOH_END;
  return f->status;
}

TEST(a_limit_can_be_lifted_until_its_owner_has_seen_it_pass) {
  assert_answer(Clerk_lift_a_limit(Clerk_new(), Gate_new()), NOH_OK);
}

NOH_DO(Clerk, ask_and_leave, (Clerk, other), (Gate, gate), (noh_str, text)) {
  Clerk_echo_later(other, gate, text);
}

TEST(dropping_a_future_does_not_cancel_its_request) {
  Gate gate = Gate_new();
  noh_str text = noh_str_new("text");
  NOH_SCOPE { Clerk_ask_and_leave(Clerk_new(), Clerk_new(), gate, text); }
  noh_wait_until_idle();
  assert_int_equal(noh_get_stats().finalized, 1); /* the asker */
  open_gate(gate, 0, 0);
  assert_events("finished");
  assert_int_equal(holders(text), 1);
}

enum errand { ANSWER, DROP, KEEP, FAIL };

NOH_DO(Clerk, take_over, (noh_reply(noh_str), reply), (int, hops), (enum errand, errand)) {
  if (hops > 0)
    Clerk_take_over(Clerk_new(), reply, hops - 1, errand);
  else if (errand == ANSWER)
    CHECK(NOH_REPLY(reply, noh_str_new("handed on")) && !NOH_REPLY(reply, noh_str_new("twice")));
  else if (errand == KEEP)
    NOH_SET(self->kept, reply);
  else if (errand == FAIL)
    noh_fail("the last holder");
}
NOH_ASK(Clerk, noh_str, hand_on, (Clerk, to), (int, hops), (enum errand, errand)) {
  Clerk_take_over(to, NOH_DEFER(), hops, errand);
  return noh_str_new("ignored");
}

TEST(a_reply_can_be_handed_from_actor_to_actor) {
  noh_str answer;
  assert_int_equal(NOH_WAIT(answer, Clerk_hand_on(Clerk_new(), Clerk_new(), 5, ANSWER)), NOH_OK);
  assert_string_equal(noh_str_data(answer), "handed on");
  assert_int_equal(NOH_WAIT(answer, Clerk_hand_on(Clerk_new(), Clerk_new(), 5, DROP)),
                   NOH_UNANSWERED);
  assert_string_equal(noh_str_data(answer), "handed on");
}

/* The one worker makes sure that the first holder has let go before the second ends. */
TEST(an_unanswered_reply_gives_the_reason_that_its_last_holder_ended) {
  restart_runtime((noh_options){.workers = 1});
  Clerk keeper = Clerk_new();
  noh_future(noh_str) kept = Clerk_hand_on(Clerk_new(), keeper, 0, KEEP);
  noh_wait_until_idle();
  Clerk_stop(keeper);
  assert_int_equal(NOH_WAIT(kept), NOH_STOPPED);
  assert_int_equal(NOH_WAIT(Clerk_hand_on(Clerk_new(), keeper, 0, ANSWER)), NOH_STOPPED);
  noh_future(noh_str) failed = Clerk_hand_on(Clerk_new(), Clerk_new(), 1, FAIL);
  assert_int_equal(NOH_WAIT(failed), NOH_FAILED);
  assert_string_equal(NOH_REASON(failed), "the last holder");
  expect_runtime_status(NOH_FAILED);
}

NOH_ASK(Clerk, void, answer_then_go_on, (Gate, gate), (noh_str, text)) {
  NOH_BEGIN(f);
  NOH_YIELD();
  NOH_REPLY(NOH_DEFER());
  NOH_AWAIT(Gate_wait(gate, 0));
  note("%s", noh_str_data(text));
  NOH_END;
}

TEST(parameters_outlast_an_early_answer) {
  Gate gate = Gate_new();
  NOH_SCOPE {
    CHECK_EQUAL(NOH_WAIT(Clerk_answer_then_go_on(Clerk_new(), gate, noh_str_new("kept"))), NOH_OK);
  }
  noh_str_new("junk"); /* would take the freed string's place */
  open_gate(gate, 0, 0);
  assert_events("kept");
}

static noh_reply(noh_str) contested;
static atomic_int winners;

NOH_ASK(Clerk, noh_str, publish) {
  NOH_SET(contested, NOH_DEFER());
  return (noh_str){0};
}

static void *try_to_answer(void *index) {
  if (NOH_REPLY(contested, noh_str_format("%zu", (size_t)index))) {
    atomic_fetch_add(&winners, 1);
    note("%zu", (size_t)index);
  }
  return NULL;
}

TEST(one_of_the_threads_that_race_to_answer_wins) {
  for (int round = 1; round <= 20; round++) {
    noh_future(noh_str) asked = Clerk_publish(Clerk_new());
    noh_wait_until_idle();
    run_threads(3, try_to_answer);
    NOH_SET(contested, NULL);
    assert_int_equal(NOH_WAIT(asked), NOH_OK);
    assert_events(noh_str_data(NOH_VALUE(asked)));
    assert_int_equal(atomic_load(&winners), round);
  }
}

static Gate shared_gate;
static noh_str shared_text;

static void *ask_many_times(void *index) {
  for (int i = 0; i < (int)scaled(300, 100000); i++)
    NOH_SCOPE {
      int sent = i * 16 + (int)(size_t)index;
      int got = -1;
      CHECK_EQUAL(NOH_WAIT(got, NOH_WITHIN(AGES, Gate_echo(shared_gate, sent))), NOH_OK);
      CHECK_EQUAL(got, sent);
    }
  return NULL;
}

TEST(each_of_many_threads_blocks_for_its_own_answer) {
  only_for_real();
  NOH_SET(shared_gate, Gate_new());
  run_threads(4, ask_many_times);
  NOH_SET(shared_gate, (Gate){0});
  assert_int_equal(stop_runtime().messages, 4 * scaled(300, 100000));
}

static void *ask_and_exit(void *unused) {
  noh_runtime_use(test_runtime());
  NOH_WITHIN(AGES, Clerk_echo_later(Clerk_new(), shared_gate, shared_text));
  Gate_echo(shared_gate, 0);
  return unused;
}

TEST(an_answer_to_a_thread_that_has_exited_is_destroyed) {
  NOH_SET(shared_gate, Gate_new());
  NOH_SCOPE { NOH_SET(shared_text, noh_str_new("text")); }
  run_threads(1, ask_and_exit);
  open_gate(shared_gate, 0, 0);
  assert_events("finished");
  assert_int_equal(holders(shared_text), 1);
  NOH_SET(shared_gate, (Gate){0});
  NOH_SET(shared_text, (noh_str){0});
}

TEST(a_plain_thread_sleeps_on_a_future) {
  noh_duration start = noh_now();
  assert_int_equal(NOH_WAIT(NOH_AFTER(NOH_MS(3))), NOH_OK);
  assert_true(noh_now() - start >= NOH_MS(3));
}

NOH_STRUCT(Bulk, (char, first), (long double, aligned), (uint8_t, bytes, 90000), (noh_str, last));

NOH_ASK(Clerk, Bulk, return_bulk, (char, odd), (Bulk, bulk)) {
  NOH_BEGIN(f, (char, odd), (Bulk, copy));
  CHECK((uintptr_t)&f->copy % _Alignof(Bulk) == 0);
  NOH_SET(f->copy, bulk);
  NOH_YIELD();
  f->copy.first = odd;
  NOH_END;
  return f->copy;
}

TEST(a_request_and_a_frame_too_large_for_a_pool_stay_whole_and_aligned) {
  Bulk bulk = {.aligned = 3, .last = noh_str_new("end")};
  memset(bulk.bytes, 9, sizeof bulk.bytes);
  noh_future(Bulk) asked = Clerk_return_bulk(Clerk_new(), 'x', bulk);
  assert_int_equal(NOH_WAIT(asked), NOH_OK);
  const Bulk *back = &NOH_VALUE(asked);
  assert_int_equal((uintptr_t)back % _Alignof(Bulk), 0);
  assert_true(back->first == 'x' && back->aligned == 3 && noh_str_equal(back->last, bulk.last));
  assert_memory_equal(back->bytes, bulk.bytes, sizeof bulk.bytes);
}

NOH_ASK(Clerk, noh_status, lift_a_sleeps_limit) {
  NOH_BEGIN(f, (noh_status, status), (noh_duration, start));
  f->start = noh_now();
  NOH_TRY_AWAIT(f->status, NOH_WITHIN(AGES, NOH_WITHIN(0, NOH_AFTER(NOH_MS(3)))));
  CHECK(noh_now() - f->start >= NOH_MS(3));
  NOH_END;
  return f->status;
}

TEST(a_sleep_runs_its_course_when_its_limit_is_lifted) {
  assert_answer(Clerk_lift_a_sleeps_limit(Clerk_new()), NOH_OK);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(a_request_cancelled_before_it_begins_is_dropped),
      RUNTIME_TEST(a_request_that_has_begun_goes_on_and_its_late_answer_is_destroyed),
      RUNTIME_TEST(a_complete_future_keeps_its_outcome),
      RUNTIME_TEST(a_new_limit_replaces_the_one_before),
      RUNTIME_TEST(a_limit_can_be_lifted_until_its_owner_has_seen_it_pass),
      RUNTIME_TEST(dropping_a_future_does_not_cancel_its_request),
      RUNTIME_TEST(a_reply_can_be_handed_from_actor_to_actor),
      RUNTIME_TEST(an_unanswered_reply_gives_the_reason_that_its_last_holder_ended),
      RUNTIME_TEST(parameters_outlast_an_early_answer),
      RUNTIME_TEST(one_of_the_threads_that_race_to_answer_wins),
      RUNTIME_TEST(each_of_many_threads_blocks_for_its_own_answer),
      RUNTIME_TEST(an_answer_to_a_thread_that_has_exited_is_destroyed),
      RUNTIME_TEST(a_plain_thread_sleeps_on_a_future),
      RUNTIME_TEST(a_request_and_a_frame_too_large_for_a_pool_stay_whole_and_aligned),
      RUNTIME_TEST(a_sleep_runs_its_course_when_its_limit_is_lifted),
  };
  return RUN_TESTS(tests);
}
