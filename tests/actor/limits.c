/* Mailbox limits and the cap on parked behaviours. scenarios/limit_cycle.c has the cycles. */
#include "outcomes.h"

NOH_ACTOR(Sink);
NOH_STATE(Sink);
NOH_INIT(Sink) {}
NOH_DO(Sink, say, (int, word)) { note("%d", word); }
NOH_DO(Sink, read, (noh_str, text)) { note("%s", noh_str_data(text)); }
NOH_ASK(Sink, int, echo, (int, value)) { return value; }
NOH_DO(Sink, hold, (Gate, gate)) {
  NOH_BEGIN(f, (int, order));
  NOH_AWAIT_HOLDING(f->order, Gate_wait(gate, 0));
  if (f->order == 1)
    noh_quit();
  if (f->order == 2)
    noh_fail("the sink broke");
  NOH_END;
}
NOH_ADDRESS(Ear, (int, word));
NOH_ASK_ADDRESS(Echo, int, (int, value));

enum { GO_ON, QUIT, FAIL };

/* A sink that begins nothing until slot 0 of the gate is opened. */
static Sink held_sink(Gate gate, size_t limit) {
  Sink sink = NOH_SPAWN(Sink, &(noh_spawn_options){.mailbox_limit = limit});
  Sink_hold(sink, gate);
  noh_wait_until_idle();
  return sink;
}

static void assert_load(Sink sink, size_t queued, size_t waiting) {
  noh_wait_until_idle();
  assert_int_equal(NOH_LOAD(sink).queued, queued);
  assert_int_equal(NOH_LOAD(sink).waiting, waiting);
}

TEST(a_full_mailbox_refuses_without_evaluating_the_arguments) {
  Gate gate = Gate_new();
  Sink sink = held_sink(gate, 2);
  int word = 0, targets = 0;
  assert_true(NOH_TRY_SEND(Sink_say, (targets++, sink), ++word));
  noh_future(int) asked = NOH_TRY_ASK(Sink_echo, (targets++, sink), ++word);
  assert_false(NOH_TRY_SEND(Sink_say, (targets++, sink), ++word));
  assert_int_equal(NOH_STATUS(NOH_TRY_ASK(Sink_echo, (targets++, sink), ++word)), NOH_FULL);
  assert_int_equal(word, 2);
  assert_int_equal(targets, 4);
  assert_load(sink, 2, 0);
  assert_int_equal(NOH_LOAD(sink).refused, 2);
  assert_int_equal(noh_get_stats().refused, 2);
  open_gate(gate, 0, GO_ON);
  assert_answer(asked, 2);
  assert_true(NOH_TRY_SEND(Sink_say, sink, 9));
  assert_events("1 9");
  assert_load(sink, 0, 0);
  assert_int_equal(NOH_LOAD(sink).overshoots, 0);
}

NOH_ASK(Gate, int, await_settled, (Sink, roomy), (Sink, full), (noh_str, text)) {
  NOH_BEGIN(f, (size_t, before), (noh_status, status));
  f->before = holders(text);
  noh_str_bytes(text);
  CHECK_EQUAL(holders(text), f->before + 1);
  NOH_AWAIT(NOH_SEND_WHEN_ROOM(Sink_say, roomy, 1));
  CHECK_EQUAL(holders(text), f->before);
  NOH_TRY_AWAIT(f->status, NOH_TRY_ASK(Sink_echo, full, 2));
  return (int)f->status;
  NOH_END;
}

TEST(an_await_that_need_not_park_gives_the_status_and_ends_the_borrows) {
  Gate gate = Gate_new();
  Sink full = held_sink(gate, 1);
  Sink_say(full, 3);
  assert_answer(Gate_await_settled(Gate_new(), Sink_new(), full, noh_str_new("text")), NOH_FULL);
  assert_events("1");
  open_gate(gate, 0, GO_ON);
  assert_events("3");
}

TEST(an_actor_with_no_limit_always_has_room_and_no_load) {
  Gate gate = Gate_new();
  Sink sink = held_sink(gate, 0);
  assert_true(NOH_TRY_SEND(Sink_say, sink, 1));
  assert_int_equal(NOH_STATUS(NOH_SEND_WHEN_ROOM(Sink_say, sink, 2)), NOH_OK);
  assert_load(sink, 0, 0);
  assert_int_equal(NOH_LOAD(sink).parked, 0);
  open_gate(gate, 0, GO_ON);
  assert_events("1 2");
}

TEST(waiting_senders_are_let_in_oldest_first_and_one_for_each_that_begins) {
  Gate gate = Gate_new();
  Sink sink = held_sink(gate, 1);
  noh_future(void) sends[4];
  for (size_t i = 0; i < COUNT_OF(sends); i++)
    sends[i] = NOH_SEND_WHEN_ROOM(Sink_hold, sink, gate);
  for (size_t begun = 0; begun < COUNT_OF(sends); begun++) {
    assert_load(sink, 1, COUNT_OF(sends) - 1 - begun);
    for (size_t i = 0; i < COUNT_OF(sends); i++)
      assert_int_equal(NOH_STATUS(sends[i]), i <= begun ? NOH_OK : NOH_PENDING);
    assert_false(NOH_TRY_SEND(Sink_say, sink, 0));
    open_gate(gate, 0, GO_ON);
  }
  open_gate(gate, 0, GO_ON);
  assert_load(sink, 0, 0);
}

TEST(a_plain_send_past_the_limit_is_delivered_counted_and_worked_off_first) {
  Gate gate = Gate_new();
  Sink sink = held_sink(gate, 1);
  Sink_hold(sink, gate);
  noh_future(void) waiting = NOH_SEND_WHEN_ROOM(Sink_say, sink, 2);
  Sink_say(sink, 1);
  assert_load(sink, 2, 1);
  assert_int_equal(NOH_LOAD(sink).overshoots, 1);
  assert_int_equal(noh_get_stats().overshoots, 1);
  open_gate(gate, 0, GO_ON);
  assert_pending(waiting);
  open_gate(gate, 0, GO_ON);
  assert_events("1 2");
}

TEST(a_waiting_send_is_withdrawn_until_it_is_in_and_stays_if_merely_dropped) {
  Gate gate = Gate_new();
  Sink sink = held_sink(gate, 1);
  noh_str text = noh_str_new("text");
  Sink_hold(sink, gate);
  noh_future(void) cancelled = NOH_SEND_WHEN_ROOM(Sink_read, sink, text);
  noh_future(void) admitted = NOH_SEND_WHEN_ROOM(Sink_say, sink, 1);
  NOH_SCOPE { NOH_SEND_WHEN_ROOM(Sink_say, sink, 2); }
  assert_status(NOH_WITHIN(NOH_MS(1), NOH_SEND_WHEN_ROOM(Sink_read, sink, text)), NOH_TIMED_OUT);
  assert_true(NOH_CANCEL(cancelled));
  assert_int_equal(holders(text), 1);
  assert_load(sink, 1, 2);
  open_gate(gate, 0, GO_ON);
  assert_false(NOH_CANCEL(admitted));
  assert_status(admitted, NOH_OK);
  open_gate(gate, 0, GO_ON);
  assert_events("1 2");
}

TEST(a_cancelled_request_gives_its_place_back) {
  Gate gate = Gate_new();
  Sink sink = held_sink(gate, 1);
  assert_true(NOH_CANCEL(NOH_TRY_ASK(Sink_echo, sink, 1)));
  open_gate(gate, 0, GO_ON);
  assert_load(sink, 0, 0);
}

TEST(an_actors_end_gives_waiting_and_later_senders_the_reason) {
  expect_runtime_status(NOH_FAILED);
  noh_str text = noh_str_new("text");
  for (int order = QUIT; order <= FAIL; order++) {
    noh_status status = order == QUIT ? NOH_STOPPED : NOH_FAILED;
    const char *reason = order == QUIT ? "" : "the sink broke";
    Gate gate = Gate_new();
    Sink sink = held_sink(gate, 1);
    Sink_read(sink, text);
    noh_future(void) first = NOH_SEND_WHEN_ROOM(Sink_read, sink, text);
    noh_future(void) second = NOH_SEND_WHEN_ROOM(Sink_read, sink, text);
    open_gate(gate, 0, order);
    assert_reason(first, status, reason);
    assert_reason(second, status, reason);
    assert_reason(NOH_SEND_WHEN_ROOM(Sink_read, sink, text), status, reason);
    assert_reason(NOH_TRY_ASK(Sink_echo, sink, 0), status, reason);
    assert_load(sink, 0, 0);
    assert_int_equal(holders(text), 1);
  }
  assert_events("");
}

TEST(an_actor_without_handles_still_takes_the_sends_that_wait) {
  Gate gate = Gate_new();
  NOH_SCOPE {
    Sink sink = held_sink(gate, 1);
    for (int i = 1; i <= 4; i++)
      NOH_SEND_WHEN_ROOM(Sink_say, sink, i);
  }
  open_gate(gate, 0, GO_ON);
  assert_events("1 2 3 4");
  assert_int_equal(noh_get_stats().finalized, 1);
}

TEST(addresses_meet_the_same_limit) {
  Gate gate = Gate_new();
  Sink sink = held_sink(gate, 1);
  Ear weak = NOH_WEAK_ADDRESS_OF(Ear, Sink, say, sink);
  assert_true(NOH_TRY_SEND(Ear_send, weak, 1));
  assert_false(NOH_TRY_SEND(Ear_send, NOH_ADDRESS_OF(Ear, Sink, say, sink), 0));
  assert_status(NOH_TRY_ASK(Echo_ask, NOH_ADDRESS_OF(Echo, Sink, echo, sink), 0), NOH_FULL);
  assert_pending(NOH_SEND_WHEN_ROOM(Ear_send, weak, 2));
  open_gate(gate, 0, GO_ON);
  assert_events("1 2");
}

NOH_PORT(Sink, void, ring);

TEST(calls_on_ports_take_no_place) {
  Sink sink = NOH_SPAWN(Sink, &(noh_spawn_options){.mailbox_limit = 1});
  for (int i = 0; i < 5; i++)
    Sink_ring(sink);
  assert_pending(NOH_TRY_ASK(Sink_ring, sink));
  assert_load(sink, 0, 0);
  assert_int_equal(NOH_LOAD(sink).overshoots, 0);
}

static int try_five(Sink sink) { return NOH_TRY_SEND(Sink_say, sink, 5); }

TEST(an_offer_can_stand_in_the_arguments_of_another) {
  Gate gate = Gate_new();
  Sink full = held_sink(gate, 1);
  Sink roomy = NOH_SPAWN(Sink, &(noh_spawn_options){.mailbox_limit = 1});
  Sink_say(full, 7);
  assert_pending(NOH_SEND_WHEN_ROOM(Sink_say, full, try_five(roomy)));
  assert_events("5");
  open_gate(gate, 0, GO_ON);
  assert_events("7 1");
}

static int fail_now(void) { noh_fail("no argument"); }

NOH_DO(Gate, fail_in_offer, (Sink, sink), (bool, waits)) {
  if (waits)
    NOH_SEND_WHEN_ROOM(Sink_say, sink, fail_now());
  else
    NOH_TRY_SEND(Sink_say, sink, fail_now());
}

NOH_PAR_RANGE(fail_in_offers, lo, hi, (Sink, sink)) { NOH_TRY_SEND(Sink_say, sink, fail_now()); }
NOH_DO(Gate, fail_in_pass, (Sink, sink)) { fail_in_offers(0, 4, 1, sink); }

TEST(a_failure_in_an_offers_arguments_gives_its_place_back) {
  expect_runtime_status(NOH_FAILED);
  Gate gate = Gate_new();
  Sink sink = held_sink(gate, 1);
  Gate_fail_in_offer(Gate_new(), sink, false);
  assert_load(sink, 0, 0);
  Gate_fail_in_offer(Gate_new(), sink, true);
  assert_load(sink, 0, 0);
  assert_true(NOH_TRY_SEND(Sink_say, sink, 1));
  Gate_fail_in_offer(Gate_new(), sink, true);
  assert_load(sink, 1, 0);
  open_gate(gate, 0, GO_ON);
  assert_events("1");
}

TEST(so_does_one_in_a_pass_of_a_loop) {
  expect_runtime_status(NOH_FAILED);
  Sink sink = NOH_SPAWN(Sink, &(noh_spawn_options){.mailbox_limit = 8});
  Gate_fail_in_pass(Gate_new(), sink);
  assert_load(sink, 0, 0);
}

static atomic_bool occupied, released;

NOH_DO(Gate, occupy) {
  occupied = true;
  CHECK(eventually(is_set, &released));
}

/* Empties the mailbox, and then keeps the only worker from it. */
static int drain(Gate gate) {
  open_gate(gate, 0, GO_ON);
  Gate_occupy(gate);
  assert_true(eventually(is_set, &occupied));
  return 3;
}

TEST(room_that_comes_while_a_message_is_made_lets_no_later_one_pass_it) {
  only_for_real();
  restart_runtime((noh_options){.workers = 1});
  Gate gate = Gate_new();
  Sink sink = held_sink(gate, 2);
  Sink_say(sink, 1);
  Sink_say(sink, 2);
  NOH_SEND_WHEN_ROOM(Sink_say, sink, drain(gate));
  NOH_SEND_WHEN_ROOM(Sink_say, sink, 4);
  released = true;
  assert_events("1 2 3 4");
}

NOH_ASYNC(Sink, void, wait_in_helper, (Gate, gate), (int, slot)) {
  NOH_BEGIN(f);
  NOH_AWAIT(Gate_wait(gate, slot));
  NOH_END;
}
NOH_DO(Sink, park, (Gate, gate), (int, slot)) {
  NOH_BEGIN(f);
  note("park%d", slot);
  NOH_YIELD();
  NOH_AWAIT(Sink_wait_in_helper(self, gate, slot));
  NOH_END;
}

TEST(at_the_cap_nothing_begins_until_a_parked_behaviour_ends) {
  Gate gate = Gate_new();
  Sink sink = NOH_SPAWN(Sink, &(noh_spawn_options){.parked_limit = 2});
  for (int slot = 0; slot < 3; slot++)
    Sink_park(sink, gate, slot);
  assert_true(NOH_TRY_SEND(Sink_say, sink, 9));
  assert_events("park0 park1");
  assert_int_equal(NOH_LOAD(sink).parked, 2);
  assert_load(sink, 2, 0);
  open_gate(gate, 1, 0);
  assert_events("park2");
  open_gate(gate, 0, 0);
  assert_events("9");
  open_gate(gate, 2, 0);
  assert_int_equal(NOH_LOAD(sink).parked, 0);
}

NOH_ASK(Gate, int, offer, (Sink, sink), (int, word)) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_TRY_AWAIT(f->status, NOH_SEND_WHEN_ROOM(Sink_say, sink, word));
  return (int)f->status;
  NOH_END;
}

TEST(a_sender_that_will_never_find_room_is_reported) {
  Gate gate = Gate_new();
  Sink sink = held_sink(gate, 1);
  Sink_say(sink, 1);
  Gate_offer(gate, sink, 2);
  expect_runtime_status(NOH_DEADLOCK);
  stop_runtime();
  assert_contains(runtime_log(), "room in the full mailbox of Sink");
}

static bool has_a_waiter(void *sink) { return noh_actor_load(sink).waiting == 1; }

TEST(a_sender_in_another_runtime_waits_and_is_no_deadlock_there) {
  noh_runtime *other;
  assert_int_equal(noh_runtime_create(NULL, &other), NOH_OK);
  Gate gate = Gate_new();
  Sink sink = held_sink(gate, 1);
  Sink_say(sink, 1);
  noh_future(int) sent =
      Gate_offer(NOH_SPAWN(Gate, &(noh_spawn_options){.runtime = other}), sink, 2);
  assert_true(eventually(has_a_waiter, NOH_TO_POINTER(sink)));
  Gate_answer(gate, 0, GO_ON);
  assert_int_equal(noh_runtime_destroy(other), NOH_OK);
  assert_answer(sent, NOH_OK);
  assert_events("1 2");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      FRESH_TEST(a_full_mailbox_refuses_without_evaluating_the_arguments),
      FRESH_TEST(an_await_that_need_not_park_gives_the_status_and_ends_the_borrows),
      FRESH_TEST(an_actor_with_no_limit_always_has_room_and_no_load),
      FRESH_TEST(waiting_senders_are_let_in_oldest_first_and_one_for_each_that_begins),
      FRESH_TEST(a_plain_send_past_the_limit_is_delivered_counted_and_worked_off_first),
      FRESH_TEST(a_waiting_send_is_withdrawn_until_it_is_in_and_stays_if_merely_dropped),
      FRESH_TEST(a_cancelled_request_gives_its_place_back),
      FRESH_TEST(an_actors_end_gives_waiting_and_later_senders_the_reason),
      FRESH_TEST(an_actor_without_handles_still_takes_the_sends_that_wait),
      FRESH_TEST(addresses_meet_the_same_limit),
      FRESH_TEST(calls_on_ports_take_no_place),
      FRESH_TEST(an_offer_can_stand_in_the_arguments_of_another),
      FRESH_TEST(a_failure_in_an_offers_arguments_gives_its_place_back),
      FRESH_TEST(so_does_one_in_a_pass_of_a_loop),
      FRESH_TEST(room_that_comes_while_a_message_is_made_lets_no_later_one_pass_it),
      FRESH_TEST(at_the_cap_nothing_begins_until_a_parked_behaviour_ends),
      FRESH_TEST(a_sender_that_will_never_find_room_is_reported),
      FRESH_TEST(a_sender_in_another_runtime_waits_and_is_no_deadlock_there),
  };
  return RUN_TESTS(tests);
}
