/* The server's side of fixed ports: which call an alt accepts, and when. */
#include "desk.h"

TEST(a_call_waits_for_an_alt_and_an_alt_for_a_call) {
  Desk desk = Desk_new(BARE);
  noh_future(int) call = Desk_a(desk, 4);
  assert_pending(call);
  assert_answer(Desk_once(desk, NOH_FOREVER), 0);
  assert_answer(call, 8);

  noh_future(int) alt = Desk_once(desk, NOH_FOREVER);
  assert_pending(alt);
  assert_answer(Desk_b(desk, 4), 12);
  assert_answer(alt, 1);
  assert_int_equal(stats_when_idle().calls, 2);
  assert_int_equal(stats_when_idle().messages, 2);
}

NOH_ASK(Desk, void, open_by_request) { self->shut = false; }

TEST(a_guard_is_read_again_after_each_kind_of_step) {
  Desk desk = Desk_new(SERVING);
  Gate gate = Gate_new();
  for (int way = 0; way < 3; way++) {
    noh_wait_until_idle();
    Desk_shut(desk, true); /* the alt has parked with its guard true */
    noh_future(int) call = Desk_a(desk, way);
    if (way == 2)
      Desk_open_after(desk, gate);
    assert_answer(Desk_b(desk, 1), 3);
    assert_pending(call);
    if (way == 0)
      Desk_shut(desk, false);
    else if (way == 1)
      Desk_open_by_request(desk);
    else
      open_gate(gate, 0, 0);
    assert_answer(call, 2 * way);
  }
}

NOH_DO(Desk, earn) {
  NOH_BEGIN(f);
  NOH_ALT(NOH_FOREVER, (Desk_b));
  self->credit += NOH_ARG(Desk_b, value);
  answer();
  NOH_END;
}

TEST(one_alt_opens_and_closes_the_guards_of_others) {
  Desk desk = Desk_new(BARE);
  for (int i = 0; i < 5; i++) {
    Desk_spend(desk);
    Desk_a(desk, i);
  }
  Desk_earn(desk);
  Desk_earn(desk);
  assert_int_equal(stats_when_idle().calls, 0);
  Desk_b(desk, 2);
  assert_int_equal(stats_when_idle().calls, 1 + 2);
  Desk_b(desk, 9);
  assert_int_equal(stats_when_idle().calls, 2 + 5);
}

TEST(each_of_several_parked_alts_takes_one_call) {
  Desk desk = Desk_new(BARE);
  noh_group(int) alts = NOH_GROUP_NEW(int);
  for (int i = 0; i < 3; i++)
    NOH_GROUP_ADD(alts, Desk_once(desk, NOH_FOREVER));
  for (int i = 0; i < 3; i++) {
    assert_answer(Desk_b(desk, i), 3 * i);
    assert_answer(NOH_GROUP_NEXT(alts), 1);
  }
  assert_pending(Desk_b(desk, 0));
}

TEST(a_timeout_gives_no_arm_and_not_before_its_time) {
  Desk desk = Desk_new(BARE);
  Desk_shut(desk, true);
  noh_future(int) guarded = Desk_a(desk, 1);
  noh_duration began = noh_now();
  noh_future(int) alt = Desk_once(desk, NOH_MS(10));
  while (NOH_WAIT(NOH_WITHIN(NOH_MS(1), NOH_ANY(alt))) != NOH_OK)
    Desk_shut(desk, true); /* reading the guards again must not put the timeout off */
  assert_true(noh_now() - began >= NOH_MS(10));
  assert_answer(alt, NOH_NO_ARM);
  assert_pending(guarded);
}

NOH_ASK(Desk, int, count_timeouts) {
  NOH_BEGIN(f);
  NOH_ALT((self->counted++, NOH_FOREVER), (Desk_a, !self->shut));
  answer();
  return self->counted;
  NOH_END;
}

TEST(the_timeout_is_evaluated_once) {
  Desk desk = Desk_new(BARE);
  Desk_shut(desk, true);
  noh_future(int) alt = Desk_count_timeouts(desk);
  assert_pending(Desk_a(desk, 1));
  Desk_shut(desk, false);
  assert_answer(alt, 1);
}

#define SEVEN(...) \
  __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__

NOH_ASK(Desk, int, take_last_of_most) {
  NOH_BEGIN(f);
  NOH_ALT(0, SEVEN(SEVEN((Desk_a, false)), (Desk_a, false)), SEVEN((Desk_b, false)), (Desk_b));
  return answer();
  NOH_END;
}

TEST(the_last_of_the_most_arms_is_reached) {
  Desk desk = Desk_new(BARE);
  Desk_a(desk, 1);
  Desk_b(desk, 1);
  assert_answer(Desk_take_last_of_most(desk), NOH_MAX_ARMS - 1);
}

TEST(an_accepted_call_ends_the_timeout) {
  Desk desk = Desk_new(BARE);
  noh_future(int) alt = Desk_once(desk, AGES);
  assert_status(NOH_AFTER(NOH_MS(2)), NOH_OK);
  assert_answer(Desk_a(desk, 1), 2);
  assert_answer(alt, 0);
  noh_wait_until_idle();
}

TEST(a_zero_or_negative_timeout_takes_only_a_call_already_sent) {
  Desk desk = Desk_new(BARE);
  assert_answer(Desk_once(desk, 0), NOH_NO_ARM);
  assert_answer(Desk_once(desk, -5), NOH_NO_ARM);
  Desk_b(desk, 1);
  assert_answer(Desk_once(desk, 0), 1);
}

/* Its own sends are still in the mailbox when the alt begins. */
NOH_ASK(Desk, int, call_self_then_poll, (int, sends)) {
  NOH_BEGIN(f);
  for (int i = 0; i < sends; i++)
    Desk_shut(Desk_self(self), i + 1 < sends);
  Desk_b(Desk_self(self), 1);
  Desk_a(Desk_self(self), 1);
  self->shut = sends > 0;
  NOH_PRIORITY_ALT(0, (Desk_a, !self->shut), (Desk_b));
  return answer();
  NOH_END;
}

TEST(a_call_still_in_the_mailbox_is_a_candidate_after_the_sends_before_it) {
  assert_answer(Desk_call_self_then_poll(Desk_new(BARE), 0), 0);
  assert_answer(Desk_call_self_then_poll(Desk_new(BARE), 1000), 0);
}

NOH_DO(Desk, count) { self->counted++; }
NOH_DO(Desk, check_counts, (int, calls)) {
  NOH_BEGIN(f, (int, i));
  for (; f->i < calls; f->i++) {
    NOH_ALT(NOH_FOREVER, (Desk_a));
    CHECK(self->counted >= NOH_ARG(Desk_a, value));
    answer();
  }
  NOH_END;
}

TEST(a_call_never_overtakes_its_senders_earlier_sends) {
  enum { CALLS = 2000 };
  Desk desk = Desk_new(BARE);
  Desk_check_counts(desk, CALLS);
  for (int i = 1; i <= CALLS; i++) {
    Desk_count(desk);
    Desk_a(desk, i);
  }
  assert_int_equal(stats_when_idle().calls, CALLS);
}

NOH_DO(Desk, call_late, (bool, counts)) {
  if (counts)
    Desk_count(Desk_self(self));
  Desk_a(Desk_self(self), 1);
}

/* The second alt's marker lies ahead of what `call_late` sends. The first alt is there because only
 * a port that has had a call is filed on the quick path. */
NOH_ASK(Desk, int, alt_ahead_of_a_call, (bool, counts), (noh_duration, timeout)) {
  NOH_BEGIN(f);
  Desk_a(Desk_self(self), 0);
  NOH_ALT(NOH_FOREVER, (Desk_a));
  answer();
  Desk_call_late(Desk_self(self), counts);
  NOH_ALT(timeout, (Desk_a));
  CHECK(self->counted == counts);
  return answer();
  NOH_END;
}

TEST(a_call_sent_during_an_alt_does_not_overtake_a_tell) {
  assert_answer(Desk_alt_ahead_of_a_call(Desk_new(BARE), true, NOH_FOREVER), 0);
}

TEST(a_zero_timeout_leaves_a_call_sent_during_the_alt) {
  assert_answer(Desk_alt_ahead_of_a_call(Desk_new(BARE), false, 0), NOH_NO_ARM);
}

NOH_ASK(Desk, int, drain) {
  NOH_BEGIN(f, (int, taken));
  for (;; f->taken++) {
    NOH_ALT(0, (Desk_a, !self->shut && f->taken < 150), (Desk_b));
    if (answer() == NOH_NO_ARM)
      return f->taken;
  }
  NOH_END;
}

TEST(a_busy_server_heeds_its_guards) {
  Desk desk = Desk_new(BARE);
  Desk_shut(desk, true);
  for (int i = 0; i < 100; i++) {
    Desk_a(desk, i);
    Desk_b(desk, i);
  }
  assert_answer(Desk_drain(desk), 100);
}

TEST(a_busy_server_skips_withdrawn_calls) {
  Desk desk = Desk_new(BARE);
  noh_future(int) calls[300];
  for (int i = 0; i < 300; i++)
    calls[i] = Desk_a(desk, i);
  noh_wait_until_idle();
  noh_future(int) drained = Desk_drain(desk);
  int cancelled = 0, answered = 0;
  for (int i = 0; i < 300; i += 3)
    cancelled += NOH_CANCEL(calls[i]);
  assert_answer(drained, 150);
  for (int i = 0; i < 300; i++) {
    cancelled -= NOH_STATUS(calls[i]) == NOH_CANCELLED;
    answered += NOH_STATUS(calls[i]) == NOH_OK && NOH_VALUE(calls[i]) == 2 * i;
  }
  assert_int_equal(cancelled, 0);
  assert_int_equal(answered, 150);
}

NOH_DO(Desk, poll_until_shut) {
  NOH_BEGIN(f);
  while (!self->shut)
    NOH_ALT(0, (Desk_a));
  NOH_END;
}
NOH_DO(Gate, shut_desk, (Desk, desk)) { Desk_shut(desk, true); }

TEST(an_alt_that_never_waits_lets_other_actors_run) {
  Desk desk = Desk_new(BARE);
  for (int i = 0; i < 10; i++)
    Desk_poll_until_shut(desk);
  Gate_shut_desk(Gate_new(), desk);
  assert_int_equal(stats_when_idle().messages, 12);
}

NOH_ASK(Desk, uint64_t, draw) {
  NOH_BEGIN(f, (int, i), (uint64_t, drawn));
  for (int i = 0; i < 64; i++) {
    Desk_a(Desk_self(self), i);
    Desk_b(Desk_self(self), i);
  }
  for (; f->i < 64; f->i++) {
    NOH_ALT(0, (Desk_a), (Desk_b));
    f->drawn = f->drawn << 1 | (uint64_t)answer();
  }
  return f->drawn;
  NOH_END;
}

static uint64_t draw_with(uint64_t seed) {
  restart_runtime((noh_options){.workers = 1, .seed = seed});
  uint64_t drawn = 0;
  assert_int_equal(NOH_WAIT(drawn, Desk_draw(Desk_new(BARE))), NOH_OK);
  return drawn;
}

TEST(a_seed_repeats_the_choices_and_without_one_they_differ) {
  uint64_t seed = test_seed() | 1;
  uint64_t drawn = draw_with(seed);
  assert_int_equal(draw_with(seed), drawn);
  assert_int_not_equal(draw_with(seed ^ 2), drawn);
  assert_int_not_equal(draw_with(seed ^ (uint64_t)1 << 63), drawn);
  assert_int_not_equal(draw_with(0), draw_with(0));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      FRESH_TEST(a_call_waits_for_an_alt_and_an_alt_for_a_call),
      FRESH_TEST(a_guard_is_read_again_after_each_kind_of_step),
      FRESH_TEST(one_alt_opens_and_closes_the_guards_of_others),
      FRESH_TEST(each_of_several_parked_alts_takes_one_call),
      FRESH_TEST(a_timeout_gives_no_arm_and_not_before_its_time),
      FRESH_TEST(the_timeout_is_evaluated_once),
      FRESH_TEST(the_last_of_the_most_arms_is_reached),
      FRESH_TEST(an_accepted_call_ends_the_timeout),
      FRESH_TEST(a_zero_or_negative_timeout_takes_only_a_call_already_sent),
      FRESH_TEST(a_call_still_in_the_mailbox_is_a_candidate_after_the_sends_before_it),
      FRESH_TEST(a_call_never_overtakes_its_senders_earlier_sends),
      FRESH_TEST(a_call_sent_during_an_alt_does_not_overtake_a_tell),
      FRESH_TEST(a_zero_timeout_leaves_a_call_sent_during_the_alt),
      FRESH_TEST(a_busy_server_heeds_its_guards),
      FRESH_TEST(a_busy_server_skips_withdrawn_calls),
      FRESH_TEST(an_alt_that_never_waits_lets_other_actors_run),
      FRESH_TEST(a_seed_repeats_the_choices_and_without_one_they_differ),
  };
  return RUN_TESTS(tests);
}
