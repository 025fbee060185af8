/* Waiting for several futures: all, any and groups. */
#include "fixtures.h"

TEST(all_waits_for_every_member_and_shows_the_first_bad_one) {
  Gate gate = Gate_new();
  Gate broken = Gate_new();
  noh_future(int) members[] = {Gate_wait(gate, 0), Gate_wait(broken, 0), Gate_wait(gate, 1)};
  noh_future(void) all = NOH_ALL_OF(members, COUNT_OF(members));
  Gate_forget(gate, 1);
  noh_wait_until_idle();
  Gate_fail(broken);
  noh_wait_until_idle();
  assert_int_equal(NOH_STATUS(all), NOH_PENDING);
  open_gate(gate, 0, 4);
  assert_int_equal(NOH_WAIT(all), NOH_FAILED);
  assert_string_equal(NOH_REASON(all), "the gate broke");
  assert_int_equal(NOH_WAIT(NOH_ALL(members[0], members[0], NOH_AFTER(0))), NOH_OK);
  assert_int_equal(NOH_WAIT(NOH_ALL(members[2], all)), NOH_UNANSWERED);
  assert_int_equal(NOH_WAIT(NOH_ALL_OF(members, 0)), NOH_OK);
  expect_runtime_status(NOH_FAILED);
}

TEST(any_gives_the_index_of_the_first_and_leaves_the_others) {
  Gate gate = Gate_new();
  noh_future(int) members[] = {Gate_wait(gate, 0), Gate_wait(gate, 1), Gate_wait(gate, 2)};
  noh_future(size_t) any = NOH_ANY_OF(members, COUNT_OF(members));
  Gate_forget(gate, 2);
  open_gate(gate, 1, 5);
  assert_answer(any, 2);
  assert_answer(NOH_ANY_OF(members, COUNT_OF(members)), 1);
  assert_answer(NOH_ANY(members[0], NOH_AFTER(NOH_MS(1))), 1);
  assert_int_equal(NOH_STATUS(members[0]), NOH_PENDING);
  assert_int_equal(NOH_WAIT(NOH_ANY_OF(members, 0)), NOH_EMPTY);
}

TEST(cancelling_or_timing_out_a_combination_leaves_its_members) {
  Gate gate = Gate_new();
  noh_future(int) member = Gate_wait(gate, 0);
  assert_true(NOH_CANCEL(NOH_ALL(member)));
  assert_int_equal(NOH_WAIT(NOH_WITHIN(NOH_MS(1), NOH_ANY(member))), NOH_TIMED_OUT);
  NOH_SCOPE { NOH_ALL(member, NOH_AFTER(AGES)); }
  open_gate(gate, 0, 3);
  assert_answer(member, 3);
}

static noh_group(int) group_of(Gate gate, int count) {
  noh_group(int) group = NOH_GROUP_NEW(int);
  for (int slot = 0; slot < count; slot++)
    NOH_GROUP_ADD(group, Gate_wait(gate, slot));
  return group;
}

TEST(a_group_gives_its_members_as_they_complete_or_as_they_were_added) {
  Gate gate = Gate_new();
  noh_group(int) group = group_of(gate, 4);
  open_gate(gate, 2, 12);
  open_gate(gate, 0, 10);
  Gate_forget(gate, 3);
  assert_answer(NOH_GROUP_NEXT(group), 12);
  assert_answer(NOH_GROUP_OLDEST(group), 10);
  noh_future(int) oldest = NOH_GROUP_OLDEST(group);
  assert_int_equal(NOH_STATUS(oldest), NOH_PENDING);
  assert_int_equal(NOH_GROUP_SIZE(group), 1);
  assert_int_equal(NOH_WAIT(NOH_GROUP_NEXT(group)), NOH_UNANSWERED);
  assert_int_equal(NOH_WAIT(NOH_GROUP_NEXT(group)), NOH_EMPTY);
  assert_int_equal(NOH_WAIT(NOH_GROUP_OLDEST(group)), NOH_EMPTY);
  open_gate(gate, 1, 11);
  assert_answer(oldest, 11);
}

TEST(a_taker_that_gives_up_takes_no_member) {
  Gate gate = Gate_new();
  noh_group(int) group = group_of(gate, 1);
  assert_true(NOH_CANCEL(NOH_GROUP_NEXT(group)));
  assert_int_equal(NOH_WAIT(NOH_WITHIN(0, NOH_GROUP_NEXT(group))), NOH_TIMED_OUT);
  NOH_SCOPE { NOH_GROUP_NEXT(group); }
  noh_future(int) first = NOH_GROUP_NEXT(group);
  noh_future(int) second = NOH_GROUP_NEXT(group);
  open_gate(gate, 0, 8);
  assert_answer(first, 8);
  assert_int_equal(NOH_WAIT(second), NOH_EMPTY);
}

TEST(all_of_a_group_covers_the_present_members_which_stay) {
  Gate gate = Gate_new();
  noh_group(int) group = group_of(gate, 2);
  noh_future(void) all = NOH_GROUP_ALL(group);
  NOH_GROUP_ADD(group, Gate_wait(gate, 2));
  open_gate(gate, 0, 0);
  assert_int_equal(NOH_STATUS(all), NOH_PENDING);
  open_gate(gate, 1, 0);
  assert_int_equal(NOH_WAIT(all), NOH_OK);
  assert_int_equal(NOH_GROUP_SIZE(group), 3);
}

NOH_ACTOR(Gatherer);
NOH_STATE(Gatherer);
NOH_INIT(Gatherer) {}

/* Keeps at most `window` requests in flight. */
NOH_ASK(Gatherer, int64_t, sum, (int, count), (size_t, window)) {
  NOH_BEGIN(f, (noh_group(int), group), (int, asked), (int, value), (int64_t, sum));
  NOH_SET(f->group, NOH_GROUP_NEW(int));
  while (f->asked < count || NOH_GROUP_SIZE(f->group) > 0) {
    while (f->asked < count && NOH_GROUP_SIZE(f->group) < window)
      NOH_GROUP_ADD(f->group, Gate_echo(Gate_new(), ++f->asked));
    NOH_AWAIT(f->value, NOH_GROUP_NEXT(f->group));
    f->sum += f->value;
  }
  NOH_END;
  return f->sum;
}

TEST(an_actor_awaits_a_number_of_futures_known_only_at_run_time) {
  int count = (int)scaled(3000, 1000000);
  assert_answer(Gatherer_sum(Gatherer_new(), count, 7), (int64_t)count * (count + 1) / 2);
  assert_answer(Gatherer_sum(Gatherer_new(), count, SIZE_MAX), (int64_t)count * (count + 1) / 2);
}

NOH_ASK(Gatherer, int, race, (Gate, gate)) {
  NOH_BEGIN(f, (noh_future(int), runners, 2), (size_t, winner), (noh_status, status));
  NOH_SET(f->runners[0], Gate_wait(gate, 0));
  NOH_SET(f->runners[1], Gate_wait(gate, 1));
  NOH_AWAIT(f->winner, NOH_ANY(f->runners[0], f->runners[1]));
  CHECK(NOH_CANCEL(f->runners[1 - f->winner]));
  NOH_TRY_AWAIT(f->status, NOH_ALL_OF(f->runners, 2));
  CHECK_EQUAL(f->status, NOH_CANCELLED);
  NOH_END;
  return NOH_VALUE(f->runners[f->winner]);
}

TEST(an_actor_takes_the_winner_of_a_race_and_cancels_the_loser) {
  for (int winner = 0; winner < 2; winner++) {
    Gate gate = Gate_new();
    noh_future(int) result = Gatherer_race(Gatherer_new(), gate);
    open_gate(gate, winner, 20 + winner);
    assert_answer(result, 20 + winner);
  }
}

NOH_ASK(Gatherer, noh_status, nest, (Gate, gate), (int, depth), (bool, awaits)) {
  NOH_BEGIN(f, (noh_future(void), top), (noh_status, status));
  NOH_SET(f->top, NOH_ALL(Gate_wait(gate, 0)));
  for (int i = 0; i < depth; i++) {
    noh_group(void) group = NOH_GROUP_NEW(void);
    NOH_GROUP_ADD(group, NOH_ALL(f->top));
    NOH_SET(f->top, NOH_GROUP_NEXT(group));
  }
  Gate_forget(gate, 0);
  if (awaits)
    NOH_TRY_AWAIT(f->status, f->top);
  NOH_END;
  return f->status;
}

TEST(deeply_nested_futures_complete_and_are_freed_without_recursion) {
  restart_runtime((noh_options){.stack_size = 128 * 1024});
  assert_answer(Gatherer_nest(Gatherer_new(), Gate_new(), 10000, true), NOH_UNANSWERED);
  assert_answer(Gatherer_nest(Gatherer_new(), Gate_new(), 10000, false), NOH_OK);
}

/* The group keeps the ANY, which keeps the taker, which keeps the group. */
TEST(a_ring_of_futures_that_nobody_holds_is_freed_when_it_completes) {
  Gate gate = Gate_new();
  noh_future(int) outside = Gate_wait(gate, 0);
  NOH_SCOPE {
    noh_group(size_t) group = NOH_GROUP_NEW(size_t);
    noh_future(size_t) first = NOH_ANY(outside);
    NOH_GROUP_ADD(group, first);
    noh_future(size_t) taker = NOH_GROUP_NEXT(group);
    NOH_GROUP_ADD(group, NOH_ANY(taker, outside, outside));
    NOH_GROUP_OLDEST(group);
  }
  open_gate(gate, 0, 1);
  assert_answer(outside, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(all_waits_for_every_member_and_shows_the_first_bad_one),
      RUNTIME_TEST(any_gives_the_index_of_the_first_and_leaves_the_others),
      RUNTIME_TEST(cancelling_or_timing_out_a_combination_leaves_its_members),
      RUNTIME_TEST(a_group_gives_its_members_as_they_complete_or_as_they_were_added),
      RUNTIME_TEST(a_taker_that_gives_up_takes_no_member),
      RUNTIME_TEST(all_of_a_group_covers_the_present_members_which_stay),
      RUNTIME_TEST(an_actor_awaits_a_number_of_futures_known_only_at_run_time),
      RUNTIME_TEST(an_actor_takes_the_winner_of_a_race_and_cancels_the_loser),
      RUNTIME_TEST(deeply_nested_futures_complete_and_are_freed_without_recursion),
      RUNTIME_TEST(a_ring_of_futures_that_nobody_holds_is_freed_when_it_completes),
  };
  return RUN_TESTS(tests);
}
