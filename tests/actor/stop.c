/* Stopping and killing actors and trees, and the cause that each end is given. */
#include "family.h"

TEST(a_stop_handles_earlier_messages_and_refuses_later_ones) {
  Kin kin = ROOT("a");
  block(kin);
  Kin_say(kin, 1);
  Kin_say(kin, 2);
  noh_future(noh_cause) ended = NOH_STOP(kin, AGES);
  Kin_say(kin, 3);
  noh_future(int) late = Kin_add(kin, 1);
  unblock();
  assert_answer(ended, NOH_CAUSE_STOPPED);
  assert_string_equal(take_journal(), "1 2 a:stopped");
  assert_status(late, NOH_STOPPED);
  assert_int_equal(stats_when_idle().dropped, 2); /* and the deadline holds nothing open */
}

TEST(a_stop_waits_for_parked_behaviours) {
  Gate gate = Gate_new();
  Kin kin = ROOT("a");
  noh_future(int) parked = Kin_park(kin, gate, 0);
  noh_future(noh_cause) ended = NOH_STOP(kin, NOH_FOREVER);
  assert_status(Kin_add(kin, 1), NOH_STOPPED);
  assert_status(Kin_twice(kin, 1), NOH_STOPPED);
  assert_pending(ended);
  open_gate(gate, 0, 7);
  assert_answer(parked, 7);
  assert_answer(ended, NOH_CAUSE_STOPPED);
  assert_events("7 a:stopped");
}

TEST(a_stop_keeps_its_place_behind_a_hold) {
  Gate gate = Gate_new();
  Kin kin = ROOT("a");
  Kin_hold(kin, gate, 0);
  Kin_say(kin, 1);
  noh_future(noh_cause) ended = NOH_STOP(kin, NOH_FOREVER);
  Kin_say(kin, 2);
  assert_pending(ended);
  open_gate(gate, 0, 7);
  assert_events("7 1 a:stopped");
}

TEST(a_stopping_actor_refuses_at_once_though_its_mailbox_is_shut) {
  Gate gate = Gate_new();
  Kin kin = ROOT("a");
  Kin_hold(kin, gate, 0);
  NOH_STOP(kin, NOH_FOREVER);
  assert_int_equal(status_when_idle(NOH_TO_POINTER(Kin_add(kin, 1))), NOH_STOPPED);
  open_gate(gate, 0, 7);
  assert_events("7 a:stopped");
}

TEST(a_stop_serves_earlier_calls_and_does_not_wait_for_an_idle_alt) {
  Kin kin = ROOT("a");
  block(kin);
  Kin_serve(kin);
  noh_future(int) earlier = Kin_twice(kin, 4);
  noh_future(noh_cause) ended = NOH_STOP(kin, NOH_FOREVER);
  noh_future(int) later = Kin_twice(kin, 5);
  unblock();
  assert_answer(earlier, 8);
  assert_status(later, NOH_STOPPED);
  assert_answer(ended, NOH_CAUSE_STOPPED);
}

NOH_ASYNC(Kin, void, serve_once) {
  NOH_BEGIN(f);
  NOH_ALT(NOH_FOREVER, (Kin_twice));
  NOH_END;
}
NOH_DO(Kin, serve_with_helpers, (Gate, gate), (bool, awaits_gate)) {
  NOH_BEGIN(f, (noh_group(void), helpers));
  NOH_SET(f->helpers, NOH_GROUP_NEW(void));
  NOH_GROUP_ADD(f->helpers, Kin_serve_once(self));
  if (awaits_gate)
    NOH_AWAIT(NOH_ANY(Kin_serve_once(self), Gate_wait(gate, 1)));
  NOH_AWAIT(NOH_GROUP_NEXT(f->helpers));
  NOH_END;
}
NOH_DO(Kin, ask_and_forget, (Gate, gate)) { Gate_wait(gate, 0); }

TEST(a_server_stops_though_a_request_that_it_has_given_up_is_never_answered) {
  Gate gate = Gate_new();
  Kin kin = ROOT("a");
  Kin_ask_and_forget(kin, gate);
  Kin_serve(kin);
  Kin_serve_with_helpers(kin, gate, false);
  Kin_serve_with_helpers(kin, gate, true);
  noh_future(noh_cause) ended = NOH_STOP(kin, NOH_FOREVER);
  assert_pending(ended);
  open_gate(gate, 1, 0);
  assert_events("a:stopped");
}

NOH_ASYNC(Kin, void, give_up) { noh_fail("early"); }
NOH_DO(Kin, give_up_later, (Gate, gate)) {
  NOH_BEGIN(f);
  NOH_AWAIT(Gate_wait(gate, 1));
  NOH_AWAIT(Kin_give_up(self));
  NOH_END;
}

/* The failed helper's record awaits nothing, and stays until the children have ended. */
TEST(a_server_with_no_handle_can_fail_in_a_helper) {
  Gate gate = Gate_new();
  NOH_SCOPE {
    Kin server = ROOT("server");
    BEGET(BEGET(server, "child", PLAIN), "leaf", PLAIN);
    Kin_ask_and_forget(server, gate);
    Kin_serve(server);
    Kin_give_up_later(server, gate);
  }
  noh_wait_until_idle();
  open_gate(gate, 1, 7);
  assert_events("leaf:owner[early] child:owner[early] server:failed[early]");
  expect_runtime_status(NOH_FAILED);
}

TEST(children_stop_one_at_a_time_and_newest_first) {
  Gate gate = Gate_new();
  Kin root = ROOT("root"), old = BEGET(root, "old", PLAIN), young = BEGET(root, "young", PLAIN);
  BEGET(old, "leaf", PLAIN);
  Kin_park(young, gate, 0);
  noh_future(noh_cause) ended = NOH_STOP(root, NOH_FOREVER);
  assert_pending(ended);
  assert_answer(Kin_add(old, 1), 1);
  open_gate(gate, 0, 7);
  assert_events("7 young:stopped leaf:stopped old:stopped root:stopped");
  assert_answer(ended, NOH_CAUSE_STOPPED);
}

TEST(a_deadline_kills_what_has_not_stopped) {
  Gate gate = Gate_new();
  Kin root = ROOT("root");
  noh_future(int) parked = Kin_park(BEGET(root, "child", PLAIN), gate, 0);
  noh_wait_until_idle();
  assert_answer(NOH_STOP(root, NOH_MS(2)), NOH_CAUSE_OVERDUE);
  assert_events("child:owner root:overdue");
  assert_status(parked, NOH_STOPPED);
}

TEST(a_deadline_passes_a_backlog_and_the_earliest_counts) {
  Kin kin = ROOT("a");
  Kin_hold(kin, Gate_new(), 0);
  Kin_say(kin, 1);
  noh_future(noh_cause) patient = NOH_STOP(kin, AGES);
  assert_answer(NOH_STOP(kin, 0), NOH_CAUSE_OVERDUE);
  assert_answer(patient, NOH_CAUSE_OVERDUE);
  assert_events("a:overdue");
}

TEST(a_kill_drops_all_but_the_running_step) {
  only_for_real();
  Gate gate = Gate_new();
  Kin root = ROOT("root");
  noh_future(int) below = Kin_hold(BEGET(BEGET(root, "child", PLAIN), "leaf", PLAIN), gate, 1);
  noh_future(int) parked = Kin_park(root, gate, 0), owed = Kin_owe(root);
  noh_future(int) call = Kin_twice(root, 1);
  block(root);
  noh_future(int) queued = Kin_add(root, 1);
  noh_future(noh_cause) ended = NOH_KILL(root);
  assert_int_equal(NOH_STATUS(ended), NOH_PENDING);
  unblock();
  assert_answer(ended, NOH_CAUSE_KILLED);
  assert_string_equal(take_journal(), "leaf:owner child:owner root:killed");
  noh_future(int) dropped[] = {below, parked, owed, call, queued};
  for (size_t i = 0; i < COUNT_OF(dropped); i++)
    assert_status(dropped[i], NOH_STOPPED);
}

/* Several behaviours become ready at once, and the first kills their actor. */
NOH_ASYNC(Kin, void, kill_self_after, (noh_future(int), cue), (int, n)) {
  NOH_BEGIN(f);
  NOH_AWAIT(cue);
  note("%d", n);
  NOH_KILL(Kin_self(self));
  NOH_END;
}
NOH_DO(Kin, crowd, (Gate, gate)) {
  noh_future(int) cue = Gate_wait(gate, 0);
  for (int n = 1; n <= 3; n++)
    Kin_kill_self_after(self, cue, n);
}

TEST(a_kill_comes_before_behaviours_that_are_ready_to_resume) {
  Gate gate = Gate_new();
  Kin_crowd(ROOT("a"), gate);
  open_gate(gate, 0, 0);
  assert_events("1 a:killed");
}

NOH_DO(Kin, serve_when_told) {
  NOH_BEGIN(f);
  NOH_ALT(NOH_FOREVER, (Kin_twice, self->sum > 0));
  NOH_ANSWER(Kin_twice, 0);
  NOH_END;
}
NOH_DO(Kin, open_and_kill_self) {
  self->sum = 1;
  NOH_KILL(Kin_self(self));
}

TEST(a_kill_comes_before_an_alt_whose_guard_has_opened) {
  Kin kin = ROOT("a");
  Kin_serve_when_told(kin);
  noh_future(int) call = Kin_twice(kin, 1);
  assert_pending(call);
  Kin_open_and_kill_self(kin);
  assert_status(call, NOH_STOPPED);
}

NOH_PAR_RANGE(linger, lo, hi) {
  stay_busy();
  note("piece");
}
NOH_DO(Kin, loop) {
  NOH_BEGIN(f);
  NOH_PAR_AWAIT(linger(0, 1, 1));
  note("resumed");
  NOH_END;
}

TEST(a_kill_waits_for_an_awaited_loop) {
  only_for_real();
  Kin kin = ROOT("a");
  Kin_loop(kin);
  wait_until_busy();
  NOH_KILL(kin);
  unblock();
  assert_events("piece a:killed");
}

TEST(a_kill_dismisses_senders_that_wait_for_room) {
  Kin kin = spawn_kin(NULL, "a", (Terms){.mailbox_limit = 1});
  Kin_hold(kin, Gate_new(), 0);
  noh_wait_until_idle();
  Kin_say(kin, 1);
  noh_future(void) room = NOH_SEND_WHEN_ROOM(Kin_say, kin, 2);
  assert_answer(NOH_KILL(kin), NOH_CAUSE_KILLED);
  assert_status(room, NOH_STOPPED);
  assert_events("a:killed");
}

TEST(an_earlier_end_is_confirmed_with_its_own_cause) {
  Kin kin = ROOT("a");
  BEGET(kin, "child", PLAIN);
  Kin_quit(kin);
  assert_events("child:owner a:quit");
  assert_answer(NOH_STOP(kin, AGES), NOH_CAUSE_QUIT);
  assert_answer(NOH_KILL(kin), NOH_CAUSE_QUIT);
  assert_events("");
}

TEST(cancelling_the_future_does_not_take_the_request_back) {
  Kin kin = ROOT("a");
  block(kin);
  assert_true(NOH_CANCEL(NOH_STOP(kin, AGES)));
  unblock();
  assert_events("a:stopped");
}

NOH_ASK(Kin, noh_cause, stop, (Kin, whom)) {
  NOH_BEGIN(f, (noh_cause, cause));
  NOH_AWAIT_HOLDING(f->cause, NOH_STOP(whom, NOH_FOREVER));
  note("confirmed");
  return f->cause;
  NOH_END;
}
NOH_ASK(Kin, void, kill, (Kin, whom)) {
  NOH_BEGIN(f);
  NOH_AWAIT_HOLDING(NOH_KILL(whom));
  note("confirmed");
  NOH_END;
}

TEST(stopping_oneself_or_an_ancestor_is_confirmed_at_once) {
  Kin alone = ROOT("a");
  assert_answer(Kin_stop(alone, alone), NOH_CAUSE_STOPPED);
  assert_events("confirmed a:stopped");
  Kin root = ROOT("root"), leaf = BEGET(BEGET(root, "child", PLAIN), "leaf", PLAIN);
  assert_answer(Kin_stop(leaf, BEGET(root, "uncle", PLAIN)), NOH_CAUSE_STOPPED);
  assert_events("uncle:stopped confirmed");
  assert_answer(Kin_stop(leaf, root), NOH_CAUSE_STOPPED);
  assert_events("confirmed leaf:stopped child:stopped root:stopped");
}

TEST(who_awaits_the_kill_of_an_ancestor_ends_first) {
  Kin root = ROOT("root");
  assert_status(Kin_kill(BEGET(root, "child", PLAIN), root), NOH_STOPPED);
  assert_events("child:owner root:killed");
}

NOH_ASK(Kin, void, spin) {
  NOH_BEGIN(f);
  CHECK(!noh_is_stopping());
  while (!noh_is_stopping())
    NOH_YIELD();
  NOH_END;
}

TEST(an_endless_behaviour_can_see_the_stop) {
  Kin root = ROOT("root");
  noh_future(void) spun = Kin_spin(BEGET(root, "child", PLAIN));
  assert_answer(NOH_STOP(root, AGES), NOH_CAUSE_STOPPED);
  assert_status(spun, NOH_OK);
}

TEST(an_owner_with_no_handle_stops_its_children) {
  static Kin kept;
  Kin root = ROOT("root");
  BEGET(root, "idle", PLAIN);
  NOH_SET(kept, root);
  noh_step_end();
  assert_events("idle:unused");
  Kin child = BEGET(kept, "held", PLAIN);
  NOH_SET(kept, child);
  noh_step_end();
  assert_events("held:stopped root:unused");
  NOH_SET(kept, (Kin){0});
}

TEST(shutdown_finalizes_children_first) {
  static Kin kept[3];
  NOH_SET(kept[0], ROOT("root"));
  NOH_SET(kept[1], BEGET(kept[0], "child", .policy = NOH_RESTART_ONE));
  NOH_SET(kept[2], BEGET(kept[1], "leaf", .exclusive = true));
  stop_runtime();
  assert_string_equal(take_journal(), "leaf:shutdown child:shutdown root:shutdown");
  assert_answer(NOH_STOP(kept[1], AGES), NOH_CAUSE_SHUTDOWN);
  assert_answer(NOH_KILL(kept[2]), NOH_CAUSE_SHUTDOWN);
  for (size_t i = 0; i < COUNT_OF(kept); i++)
    NOH_SET(kept[i], (Kin){0});
}

TEST(an_actor_of_another_runtime_can_be_stopped) {
  Kin here = ROOT("here");
  noh_runtime *other;
  assert_int_equal(noh_runtime_create(NULL, &other), NOH_OK);
  noh_runtime_use(other);
  Kin there = ROOT("there");
  noh_runtime_use(test_runtime());
  BEGET(there, "child", PLAIN);
  assert_answer(Kin_stop(here, there), NOH_CAUSE_STOPPED);
  assert_events("child:stopped there:stopped confirmed");
  assert_int_equal(noh_runtime_destroy(other), NOH_OK);
}

TEST(actors_that_await_each_others_end_are_reported) {
  Kin a = ROOT("a"), b = ROOT("b");
  Gate gate = Gate_new();
  Kin_hold(b, gate, 0);
  Kin_stop(b, a);
  Kin_stop(a, b);
  open_gate(gate, 0, 0);
  expect_runtime_status(NOH_DEADLOCK);
  stop_runtime();
  assert_contains(runtime_log(), "waits for the end of Kin #");
}

TEST(each_cause_has_its_own_words) {
  for (noh_cause a = NOH_CAUSE_UNUSED; a <= NOH_CAUSE_SHUTDOWN; a++)
    for (noh_cause b = 0; b < a; b++)
      assert_string_not_equal(noh_cause_name(a), noh_cause_name(b));
  assert_string_equal(noh_cause_name(NOH_CAUSE_KILLED), "it was killed");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      FRESH_TEST(a_stop_handles_earlier_messages_and_refuses_later_ones),
      FRESH_TEST(a_stop_waits_for_parked_behaviours),
      FRESH_TEST(a_stop_keeps_its_place_behind_a_hold),
      FRESH_TEST(a_stopping_actor_refuses_at_once_though_its_mailbox_is_shut),
      FRESH_TEST(a_stop_serves_earlier_calls_and_does_not_wait_for_an_idle_alt),
      FRESH_TEST(a_server_stops_though_a_request_that_it_has_given_up_is_never_answered),
      FRESH_TEST(a_server_with_no_handle_can_fail_in_a_helper),
      FRESH_TEST(children_stop_one_at_a_time_and_newest_first),
      FRESH_TEST(a_deadline_kills_what_has_not_stopped),
      FRESH_TEST(a_deadline_passes_a_backlog_and_the_earliest_counts),
      FRESH_TEST(a_kill_drops_all_but_the_running_step),
      FRESH_TEST(a_kill_comes_before_behaviours_that_are_ready_to_resume),
      FRESH_TEST(a_kill_comes_before_an_alt_whose_guard_has_opened),
      FRESH_TEST(a_kill_waits_for_an_awaited_loop),
      FRESH_TEST(a_kill_dismisses_senders_that_wait_for_room),
      FRESH_TEST(an_earlier_end_is_confirmed_with_its_own_cause),
      FRESH_TEST(cancelling_the_future_does_not_take_the_request_back),
      FRESH_TEST(stopping_oneself_or_an_ancestor_is_confirmed_at_once),
      FRESH_TEST(who_awaits_the_kill_of_an_ancestor_ends_first),
      FRESH_TEST(an_endless_behaviour_can_see_the_stop),
      FRESH_TEST(an_owner_with_no_handle_stops_its_children),
      FRESH_TEST(shutdown_finalizes_children_first),
      FRESH_TEST(an_actor_of_another_runtime_can_be_stopped),
      FRESH_TEST(actors_that_await_each_others_end_are_reported),
      FRESH_TEST(each_cause_has_its_own_words),
  };
  return RUN_TESTS(tests);
}
