/* Waits that can never end are reported, with who waits for whom. Others are not. */
#include "fixtures.h"

NOH_ACTOR(Peer);
NOH_STATE(Peer);
NOH_INIT(Peer) {}
NOH_FINAL(Peer) { note("final"); }
NOH_ASK(Peer, void, ping) {}
NOH_ASK(Peer, void, hold_for, (Peer, other), (Gate, gate), (int, slot)) {
  NOH_BEGIN(f);
  NOH_AWAIT_HOLDING(Gate_wait(gate, slot));
  NOH_AWAIT_HOLDING(Peer_ping(other));
  NOH_END;
}
NOH_ASK(Peer, void, wait_for_gate, (Gate, gate)) {
  NOH_BEGIN(f);
  NOH_AWAIT(NOH_ALL(Gate_echo(gate, 0), NOH_ANY(Gate_wait(gate, 0))));
  NOH_END;
}
NOH_DO(Peer, wait_for_peer, (Peer, other), (Gate, gate)) {
  NOH_BEGIN(f);
  NOH_AWAIT(Peer_wait_for_gate(other, gate));
  NOH_END;
}
NOH_ASK(Peer, void, sleep, (noh_duration, duration)) {
  NOH_BEGIN(f);
  NOH_SLEEP(duration);
  NOH_END;
}

static Peer named(const char *name) { return NOH_SPAWN(Peer, &(noh_spawn_options){.name = name}); }

static void stop_in_deadlock(void) {
  expect_runtime_status(NOH_DEADLOCK);
  stop_runtime();
}

/* Asserts that one line of the log has both parts, in this order. */
static void assert_waits(const char *waiter, const char *awaited) {
  const char *log = runtime_log();
  assert_contains(log, waiter);
  const char *start = strstr(log, waiter);
  char line[1024];
  snprintf(line, sizeof line, "%.*s", (int)strcspn(start, "\n"), start);
  assert_contains(line, awaited);
}

TEST(an_ask_that_a_stuck_hold_shuts_out) {
  Gate gate = Gate_new();
  Peer ann = named("ann");
  Peer bob = named("bob");
  Peer_hold_for(ann, bob, gate, 0);
  Peer_hold_for(bob, ann, gate, 1);
  open_gate(gate, 0, 0);
  stop_in_deadlock();
  assert_waits("\"ann\", in hold_for at " __FILE__, "\"bob\", whose mailbox a holding await");
  assert_waits("\"bob\", in hold_for at " __FILE__, "wait, whose deferred reply is kept");
  assert_events("final final");
}

TEST(a_chain_that_ends_in_a_reply_which_is_never_sent) {
  Peer_wait_for_peer(named("first"), named("second"), Gate_new());
  stop_in_deadlock();
  assert_waits("\"first\", in wait_for_peer", "\"second\", which is waiting itself");
  assert_waits("\"second\", in wait_for_gate", "wait, whose deferred reply is kept");
  assert_events("final final");
}

TEST(a_long_report_is_cut_short_and_says_so) {
  Peer peer = Peer_new();
  for (int i = 0; i < 40; i++)
    Peer_sleep(peer, NOH_FOREVER);
  stop_in_deadlock();
  assert_contains(runtime_log(), "waits for a future that nothing will complete");
  assert_contains(runtime_log(), "and 8 more behaviours wait");
  assert_events("final");
}

TEST(a_thread_whose_answer_can_never_come_is_told) {
  Gate gate = Gate_new();
  assert_int_equal(NOH_WAIT(Peer_wait_for_gate(named("stuck"), gate)), NOH_DEADLOCK);
  assert_waits("plain thread waits for wait_for_gate", "\"stuck\"");
  open_gate(gate, 0, 0);
  stop_in_deadlock();
  assert_events("final");
}

/* A blocked thread first looks for a deadlock after 100 ms. */
#define PAST_THE_FIRST_LOOK NOH_MS(130)

TEST(a_wait_that_ends_in_a_timer_is_no_deadlock) {
  assert_int_equal(NOH_WAIT(Peer_sleep(Peer_new(), PAST_THE_FIRST_LOOK)), NOH_OK);
  assert_int_equal(NOH_WAIT(NOH_WITHIN(PAST_THE_FIRST_LOOK, Gate_wait(Gate_new(), 0))),
                   NOH_TIMED_OUT);
  stop_runtime();
  assert_events("final");
}

static void *answer_late(void *gate) {
  noh__os_sleep(PAST_THE_FIRST_LOOK);
  Gate_answer(NOH_FROM_POINTER(Gate, gate), 0, 9);
  return NULL;
}

TEST(a_wait_that_another_thread_can_end_is_no_deadlock) {
  Gate gate = Gate_new();
  noh_future(int) asked = Gate_wait(gate, 0);
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, answer_late, NOH_TO_POINTER(gate)), 0);
  noh_status status = NOH_WAIT(asked);
  pthread_join(thread, NULL);
  assert_int_equal(status, NOH_OK);
}

NOH_DO(Peer, read, (noh_str, text)) { note("read"); }

TEST(a_held_backlog_is_drained_at_the_stop) {
  Gate gate = Gate_new();
  Peer peer = named("peer");
  noh_str text = noh_str_new("text");
  Peer_hold_for(peer, peer, gate, 0);
  Peer_read(peer, text);
  noh_future(void) behind = Peer_ping(peer);
  expect_runtime_status(NOH_DEADLOCK);
  assert_int_equal(noh_runtime_stop(test_runtime()), NOH_DEADLOCK); /* with the handle still held */
  assert_int_equal(NOH_STATUS(behind), NOH_STOPPED);
  assert_int_equal(holders(text), 1);
  assert_int_equal(noh_get_stats().dropped, 2);
  assert_events("final");
}

TEST(a_deadlock_across_runtimes_is_found_by_a_thread_and_at_the_stop) {
  noh_runtime *other;
  assert_int_equal(noh_runtime_create(NULL, &other), NOH_OK);
  Gate abroad = NOH_SPAWN(Gate, &(noh_spawn_options){.runtime = other});
  assert_int_equal(NOH_WAIT(Peer_wait_for_gate(named("stuck"), abroad)), NOH_DEADLOCK);
  NOH_RETAIN(abroad);
  stop_in_deadlock();
  assert_waits("\"stuck\", in wait_for_gate", "waits for wait");
  assert_events("final");
  NOH_RELEASE(abroad);
  assert_int_equal(noh_runtime_destroy(other), NOH_OK);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(an_ask_that_a_stuck_hold_shuts_out),
      RUNTIME_TEST(a_chain_that_ends_in_a_reply_which_is_never_sent),
      RUNTIME_TEST(a_long_report_is_cut_short_and_says_so),
      RUNTIME_TEST(a_thread_whose_answer_can_never_come_is_told),
      RUNTIME_TEST(a_wait_that_ends_in_a_timer_is_no_deadlock),
      RUNTIME_TEST(a_wait_that_another_thread_can_end_is_no_deadlock),
      RUNTIME_TEST(a_held_backlog_is_drained_at_the_stop),
      RUNTIME_TEST(a_deadlock_across_runtimes_is_found_by_a_thread_and_at_the_stop),
  };
  return RUN_TESTS(tests);
}
