/* Awaiting one future: where an await may stand, time, holding, and async helpers. */
#include "fixtures.h"

NOH_ACTOR(Waiter);
NOH_STATE(Waiter, (Gate, gate), (int, values, 2), (int, index), (noh_future(void), sleep));
NOH_INIT(Waiter, (Gate, gate)) { NOH_SET(self->gate, gate); }
NOH_DO(Waiter, mark, (int, id)) { note("m%d", id); }
NOH_DO(Waiter, stop) { noh_quit(); }

NOH_ASK(Waiter, int, wander) {
  NOH_BEGIN(f, (int, i), (int, k), (int, got), (int, sum));
  for (f->i = 0;; f->i++) {
    switch (f->i) {
    case 0:
      NOH_AWAIT(f->got, Gate_echo(self->gate, 1));
      break;
    case 1:
      NOH_AWAIT(f->got, Gate_echo(self->gate, 10));
      f->sum += f->got;
      /* fall through */
    case 2:
      for (f->k = 0; f->k < 3; f->k++)
        NOH_AWAIT(f->got, Gate_echo(self->gate, 100 * f->k));
      break;
    case 3:
      NOH_YIELD();
      continue;
    default:
      do
        NOH_AWAIT(f->got, Gate_echo(self->gate, f->got + 1000));
      while (f->got < 3000);
      return f->sum + f->got;
    }
    f->sum += f->got;
  }
  NOH_END;
  return -1;
}

TEST(awaits_resume_inside_loops_and_switches_each_with_its_own_frame) {
  Waiter waiter = Waiter_new(Gate_new());
  noh_future(int) runs[] = {Waiter_wander(waiter), Waiter_wander(waiter), Waiter_wander(waiter)};
  for (size_t i = 0; i < COUNT_OF(runs); i++)
    assert_answer(runs[i], 1 + 10 + 200 + 200 + 3200);
}

NOH_ASK(Waiter, int, plainly, (int, slot)) {
  NOH_BEGIN(f);
  NOH_AWAIT(self->values[self->index], Gate_wait(self->gate, slot));
  note("p%d", slot);
  NOH_END;
  return self->values[self->index];
}
NOH_DO(Waiter, point_at, (int, index)) { self->index = index; }

TEST(other_messages_run_while_a_behaviour_is_parked) {
  Gate gate = Gate_new();
  Waiter waiter = Waiter_new(gate);
  noh_future(int) first = Waiter_plainly(waiter, 0);
  Waiter_plainly(waiter, 1);
  Waiter_mark(waiter, 1);
  Waiter_point_at(waiter, 1); /* the destination is evaluated after the wait */
  open_gate(gate, 1, 11);
  open_gate(gate, 0, 10);
  assert_events("m1 p1 p0");
  assert_answer(first, 10);
}

TEST(a_plain_await_that_gets_no_value_fails_its_actor_with_the_cause) {
  Gate gate = Gate_new();
  noh_future(int) forgotten = Waiter_plainly(Waiter_new(gate), 0);
  noh_future(int) broken = Waiter_plainly(Waiter_new(gate), 1);
  noh_wait_until_idle();
  Gate_forget(gate, 0);
  Gate_fail(gate);
  assert_int_equal(NOH_WAIT(forgotten), NOH_FAILED);
  assert_string_equal(NOH_REASON(forgotten), noh_status_name(NOH_UNANSWERED));
  assert_int_equal(NOH_WAIT(broken), NOH_FAILED);
  assert_string_equal(NOH_REASON(broken), "the gate broke");
  assert_events("");
  assert_contains(runtime_log(), "behaviour plainly: no value from wait at " __FILE__);
  expect_runtime_status(NOH_FAILED);
}

NOH_ASK(Waiter, noh_status, within, (noh_duration, limit), (bool, answered)) {
  NOH_BEGIN(f, (noh_status, status), (int, value), (noh_duration, start));
  f->value = -1;
  f->start = noh_now();
  NOH_TRY_AWAIT(f->status, f->value,
                NOH_WITHIN(limit, answered ? Gate_echo(self->gate, 5) : Gate_wait(self->gate, 0)));
  CHECK_EQUAL(f->value, f->status == NOH_OK ? 5 : -1);
  CHECK(f->status != NOH_TIMED_OUT || noh_now() - f->start >= limit);
  NOH_END;
  return f->status;
}

TEST(the_status_form_survives_each_outcome) {
  Gate gate = Gate_new();
  Waiter waiter = Waiter_new(gate);
  assert_answer(Waiter_within(waiter, NOH_FOREVER, true), NOH_OK);
  const noh_duration limits[] = {NOH_MS(3), 0, -1, INT64_MIN};
  for (size_t i = 0; i < COUNT_OF(limits); i++)
    assert_answer(Waiter_within(waiter, limits[i], false), NOH_TIMED_OUT);
  Gate_stop(gate);
  assert_answer(Waiter_within(waiter, AGES, true), NOH_STOPPED);
}

/* The teardown would hang on any of these timers. */
TEST(a_limit_that_is_met_holds_nothing_open) {
  Waiter waiter = Waiter_new(Gate_new());
  assert_answer(Waiter_within(waiter, AGES, true), NOH_OK);
  assert_answer(Waiter_within(waiter, NOH_FOREVER - 1, true), NOH_OK);
}

NOH_DO(Waiter, nap, (noh_duration, duration)) {
  NOH_BEGIN(f, (noh_duration, start));
  f->start = noh_now();
  NOH_SLEEP(duration);
  CHECK(noh_now() - f->start >= duration);
  note("woke");
  NOH_END;
}
NOH_DO(Waiter, keep_a_sleep) { NOH_SET(self->sleep, NOH_AFTER(AGES)); }
NOH_DO(Waiter, cancel_the_sleep) { CHECK(NOH_CANCEL(self->sleep)); }
NOH_DO(Waiter, drop_a_sleep) { NOH_AFTER(AGES); }

TEST(a_sleep_keeps_its_actor_and_the_runtime_until_it_is_over) {
  Waiter_nap(Waiter_new(Gate_new()), NOH_MS(20));
  Waiter_nap(Waiter_new(Gate_new()), 0);
  stop_runtime();
  assert_events("woke woke");
}

TEST(a_sleep_that_is_cancelled_dropped_or_outlived_holds_nothing_open) {
  Waiter waiter = Waiter_new(Gate_new());
  Waiter_keep_a_sleep(waiter);
  Waiter_cancel_the_sleep(waiter);
  Waiter_drop_a_sleep(waiter);
  Waiter_nap(waiter, AGES);
  Waiter_mark(waiter, 1);
  Waiter_stop(waiter);
  NOH_SCOPE { Waiter_keep_a_sleep(Waiter_new(Gate_new())); }
  assert_events("m1");
}

NOH_DO(Waiter, flood) {
  if (self->index == 0) {
    Waiter_flood(Waiter_self(self));
    if (self->values[0]++ < 1000)
      Waiter_flood(Waiter_self(self));
  }
}
NOH_DO(Waiter, end_the_flood) {
  NOH_BEGIN(f);
  NOH_SLEEP(NOH_MS(2));
  self->index = 1;
  note("dry");
  NOH_END;
}

TEST(a_sleep_ends_in_an_actor_whose_mailbox_never_empties) {
  Waiter waiter = Waiter_new(Gate_new());
  Waiter_flood(waiter);
  Waiter_end_the_flood(waiter);
  assert_events("dry");
}

NOH_DO(Waiter, hold, (int, slot)) {
  NOH_BEGIN(f);
  NOH_AWAIT_HOLDING(Gate_wait(self->gate, slot));
  note("h%d", slot);
  NOH_END;
}

NOH_DO(Waiter, give_way) {
  NOH_BEGIN(f);
  Waiter_mark(Waiter_self(self), 1);
  Waiter_mark(Waiter_self(self), 2);
  NOH_YIELD();
  note("back");
  NOH_END;
}

TEST(a_yield_lets_the_mailbox_go_first) {
  Waiter_give_way(Waiter_new(Gate_new()));
  assert_events("m1 m2 back");
}

static atomic_bool other_has_run;

NOH_DO(Waiter, raise_flag) { atomic_store(&other_has_run, true); }
NOH_DO(Waiter, yield_to_another) {
  NOH_BEGIN(f);
  Waiter_raise_flag(Waiter_new(self->gate));
  NOH_YIELD();
  note(atomic_load(&other_has_run) ? "after" : "before");
  NOH_END;
}

TEST(a_yield_gives_the_worker_to_another_actor) {
  only_for_real();
  restart_runtime((noh_options){.workers = 1});
  Waiter_yield_to_another(Waiter_new(Gate_new()));
  assert_events("after");
}

TEST(a_holding_await_lets_nothing_begin_or_resume) {
  Gate gate = Gate_new();
  Waiter waiter = Waiter_new(gate);
  Waiter_plainly(waiter, 0);
  Waiter_hold(waiter, 1);
  Waiter_mark(waiter, 1);
  Waiter_hold(waiter, 2);
  Waiter_mark(waiter, 2);
  open_gate(gate, 0, 0);
  assert_events("");
  open_gate(gate, 1, 0);
  assert_events("h1 p0 m1");
  Waiter_mark(waiter, 3);
  open_gate(gate, 2, 0);
  assert_events("h2 m2 m3");
}

NOH_ASK(Waiter, noh_status, hold_for_itself) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_TRY_AWAIT_HOLDING(f->status, NOH_WITHIN(NOH_MS(2), Waiter_plainly(Waiter_self(self), 0)));
  note("late");
  NOH_END;
  return f->status;
}

TEST(a_timeout_passes_a_held_backlog) {
  Waiter waiter = Waiter_new(Gate_new());
  noh_future(noh_status) held = Waiter_hold_for_itself(waiter);
  Waiter_mark(waiter, 1);
  assert_answer(held, NOH_TIMED_OUT);
  assert_events("late m1");
  assert_int_equal(noh_get_stats().dropped, 1);
}

TEST(an_actor_that_fails_while_it_holds_answers_its_backlog) {
  Gate gate = Gate_new();
  Waiter waiter = Waiter_new(gate);
  Waiter_hold(waiter, 0);
  noh_future(int) behind = Waiter_plainly(waiter, 1);
  noh_wait_until_idle();
  Gate_stop(gate);
  assert_int_equal(NOH_WAIT(behind), NOH_FAILED);
  assert_events("");
  expect_runtime_status(NOH_FAILED);
}

NOH_ASYNC(Waiter, int, fibonacci, (int, n)) {
  NOH_BEGIN(f, (noh_future(int), left), (int, a), (int, b));
  if (n < 2) {
    NOH_AWAIT(f->a, Gate_echo(self->gate, n));
    return f->a;
  }
  NOH_SET(f->left, Waiter_fibonacci(self, n - 1));
  NOH_AWAIT(f->b, Waiter_fibonacci(self, n - 2));
  NOH_AWAIT(f->a, f->left);
  NOH_END;
  return f->a + f->b;
}

/* It yields first, so the depth is in records and not on the stack. */
NOH_ASYNC(Waiter, int, descend, (int, depth), (bool, fails)) {
  NOH_BEGIN(f, (int, below));
  NOH_YIELD();
  if (depth == 0 && fails)
    noh_fail("at the bottom");
  if (depth == 0)
    return 0;
  NOH_AWAIT(f->below, Waiter_descend(self, depth - 1, fails));
  NOH_END;
  return f->below + 1;
}

NOH_ASYNC(Waiter, noh_str, at_once, (noh_str, text), (int, failing_depth)) {
  if (failing_depth == 1)
    noh_fail("in a helper");
  if (failing_depth > 1)
    NOH_SCOPE { Waiter_at_once(self, text, failing_depth - 1); }
  return noh_str_concat(text, text);
}

NOH_ASK(Waiter, int, use_helpers, (int, depth), (bool, fails)) {
  NOH_BEGIN(f, (int, value));
  CHECK_TEXT(NOH_VALUE(Waiter_at_once(self, noh_str_new("ab"), 0)), "abab");
  NOH_AWAIT_HOLDING(f->value, Waiter_fibonacci(self, 10));
  CHECK_EQUAL(f->value, 55);
  NOH_AWAIT(f->value, Waiter_descend(self, depth, fails));
  NOH_END;
  return f->value;
}
NOH_DO(Waiter, fail_in_helpers, (noh_str, text)) { Waiter_at_once(self, text, 3); }

TEST(helpers_run_at_once_recurse_and_are_no_messages) {
  restart_runtime((noh_options){.stack_size = 256 * 1024});
  assert_answer(Waiter_use_helpers(Waiter_new(Gate_new()), 10000, false), 10000);
  assert_int_equal(stop_runtime().messages, 1 + 89); /* the leaves' echoes */
}

TEST(a_failure_in_a_helper_abandons_its_callers) {
  restart_runtime((noh_options){.stack_size = 256 * 1024});
  noh_future(int) deep = Waiter_use_helpers(Waiter_new(Gate_new()), 10000, true);
  assert_int_equal(NOH_WAIT(deep), NOH_FAILED);
  assert_string_equal(NOH_REASON(deep), "at the bottom");
  noh_str text = noh_str_new("text");
  Waiter_fail_in_helpers(Waiter_new(Gate_new()), text);
  noh_wait_until_idle();
  assert_int_equal(holders(text), 1);
  assert_int_equal(noh_get_stats().failures, 2);
  expect_runtime_status(NOH_FAILED);
}

NOH_ACTOR(Starter);
NOH_STATE(Starter);
NOH_ASYNC(Starter, void, prepare, (Gate, gate)) {
  NOH_BEGIN(f);
  NOH_AWAIT_HOLDING(Gate_wait(gate, 0));
  note("prepared");
  NOH_END;
}
NOH_INIT(Starter, (Gate, gate)) { CHECK(NOH_CANCEL(Starter_prepare(self, gate))); }
NOH_DO(Starter, serve) { note("served"); }

TEST(an_init_can_start_a_helper_which_cancelling_does_not_interrupt) {
  Gate gate = Gate_new();
  NOH_SCOPE { Starter_serve(Starter_new(gate)); }
  open_gate(gate, 0, 0);
  assert_events("prepared served");
  assert_int_equal(noh_get_stats().finalized, 1);
}

NOH_DO(Waiter, yield_behind_a_hold) {
  NOH_BEGIN(f);
  Waiter_hold(Waiter_self(self), 0);
  Waiter_mark(Waiter_self(self), 1);
  NOH_YIELD();
  note("back");
  NOH_END;
}

TEST(a_yield_does_not_pass_a_held_backlog) {
  Gate gate = Gate_new();
  Waiter_yield_behind_a_hold(Waiter_new(gate));
  open_gate(gate, 0, 0);
  assert_events("h0 m1 back");
}

/* The helper's yield is kept waiting by the first hold, and this resumes before it is let in. */
NOH_DO(Waiter, hold_for_a_yielding_helper) {
  NOH_BEGIN(f, (noh_future(int), helper));
  Waiter_hold(Waiter_self(self), 0);
  NOH_SET(f->helper, Waiter_descend(self, 0, false));
  NOH_AWAIT(Gate_wait(self->gate, 1));
  NOH_AWAIT_HOLDING(f->helper);
  note("done");
  NOH_END;
}

TEST(a_holders_helper_runs_though_it_yielded_under_an_earlier_hold) {
  Gate gate = Gate_new();
  Waiter_hold_for_a_yielding_helper(Waiter_new(gate));
  open_gate(gate, 1, 0);
  open_gate(gate, 0, 0);
  assert_events("h0 done");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(awaits_resume_inside_loops_and_switches_each_with_its_own_frame),
      RUNTIME_TEST(other_messages_run_while_a_behaviour_is_parked),
      RUNTIME_TEST(a_plain_await_that_gets_no_value_fails_its_actor_with_the_cause),
      RUNTIME_TEST(the_status_form_survives_each_outcome),
      RUNTIME_TEST(a_limit_that_is_met_holds_nothing_open),
      RUNTIME_TEST(a_sleep_keeps_its_actor_and_the_runtime_until_it_is_over),
      RUNTIME_TEST(a_sleep_that_is_cancelled_dropped_or_outlived_holds_nothing_open),
      RUNTIME_TEST(a_sleep_ends_in_an_actor_whose_mailbox_never_empties),
      RUNTIME_TEST(a_yield_lets_the_mailbox_go_first),
      RUNTIME_TEST(a_yield_gives_the_worker_to_another_actor),
      RUNTIME_TEST(a_holding_await_lets_nothing_begin_or_resume),
      RUNTIME_TEST(a_timeout_passes_a_held_backlog),
      RUNTIME_TEST(an_actor_that_fails_while_it_holds_answers_its_backlog),
      RUNTIME_TEST(helpers_run_at_once_recurse_and_are_no_messages),
      RUNTIME_TEST(a_failure_in_a_helper_abandons_its_callers),
      RUNTIME_TEST(an_init_can_start_a_helper_which_cancelling_does_not_interrupt),
      RUNTIME_TEST(a_yield_does_not_pass_a_held_backlog),
      RUNTIME_TEST(a_holders_helper_runs_though_it_yielded_under_an_earlier_hold),
  };
  return RUN_TESTS(tests);
}
