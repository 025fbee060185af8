/* Exports, imports, and the calls between two nodes. */
#include "fixtures/counter.h"
#include "os/os.h"

#include <noh/timer.h>
#include <signal.h>
#include <stdlib.h>

/* A second node's handle of `counter`. */
static Counter far_handle(noh_node server, noh_node client, Counter counter) {
  assert_ok(export_counter(server, "counter", counter));
  return NOH_IMPORT(client, "counter", Counter);
}

NOH_ACTOR(Stepper);
NOH_STATE(Stepper);
NOH_INIT(Stepper) {}

NOH_ASK(Stepper, uint64_t, run, (Counter, counter), (unsigned, id), (uint64_t, steps)) {
  NOH_BEGIN(f, (uint64_t, total));
  for (uint64_t serial = 1; serial <= steps; serial++)
    Counter_step(counter, id, serial);
  NOH_AWAIT(f->total, Counter_total(counter));
  return f->total;
  NOH_END;
}

static void calls_arrive_once_and_in_order(void **state) {
  (void)state;
  enum { SENDERS = 8, STEPS = 1000 };
  noh_node server = CONNECT(), client = CONNECT();
  Counter far = far_handle(server, client, Counter_new());
  noh_future(uint64_t) runs[SENDERS];
  for (unsigned i = 0; i < SENDERS; i++)
    runs[i] = Stepper_run(Stepper_new(), far, i, STEPS);
  for (unsigned i = 0; i < SENDERS; i++) {
    assert_ok(runs[i]);
    assert_true(NOH_VALUE(runs[i]) >= STEPS);
  }
  assert_int_equal(total_of(far), SENDERS * STEPS);
  noh_node_stats stats = settled_stats(client);
  assert_int_equal(stats.sent, SENDERS * (STEPS + 1) + 1);
  assert_int_equal(stats.delivered, stats.sent);
  assert_int_equal(noh_node_get_stats(server).received, stats.sent);
  assert_string_equal(runtime_log(), "");
}

static void order_holds_across_handles_of_one_actor(void **state) {
  (void)state;
  noh_node server = CONNECT(), client = CONNECT();
  Counter counter = Counter_new();
  assert_ok(export_counter(server, "alias", counter));
  const Counter far[] = {far_handle(server, client, counter),
                         NOH_IMPORT(client, " ALIAS\n", Counter)};
  test_random random = random_stream(0);
  for (uint64_t serial = 1; serial <= 2000; serial++)
    Counter_step(far[random_below(&random, 2)], 0, serial);
  assert_int_equal(total_of(far[0]), 2000);
}

static void what_is_sent_before_connecting_or_at_the_end_arrives(void **state) {
  (void)state;
  Counter counter = Counter_new();
  assert_ok(export_counter(CONNECT(), "counter", counter));
  noh_runtime *other;
  assert_int_equal(noh_runtime_create(NULL, &other), NOH_OK);
  noh_runtime_use(other);
  NOH_SCOPE {
    Counter far =
        NOH_IMPORT(noh_node_connect(&(noh_node_options){.url = broker_url()}), "counter", Counter);
    for (int i = 0; i < 100; i++)
      Counter_add(far, 1);
  }
  noh_runtime_use(test_runtime());
  assert_int_equal(noh_runtime_destroy(other), NOH_OK);
  await_total(counter, 100);
}

/* While the server is frozen the line waits for it, so that a long run gathers. */
static void a_long_run_of_tells_is_counted_one_by_one(void **state) {
  (void)state;
  enum { RUN = 5000, ROOM = 1234 };
  noh_node server = CONNECT(.queue_limit = ROOM), client = CONNECT();
  Counter gate = Counter_new(), counter = Counter_new();
  Counter_stall(counter, gate);
  const Counter far[] = {far_handle(server, client, counter),
                         NOH_IMPORT(client, "nobody", Counter)};
  process_freeze(broker_process());
  for (size_t i = 0; i < COUNT_OF(far); i++)
    for (uint64_t serial = 1; serial <= RUN; serial++)
      Counter_step(far[i], 0, serial);
  assert_ok(noh_node_ready(client));
  kill(broker_process(), SIGCONT);
  noh_node_stats stats = settled_stats(client);
  assert_int_equal(stats.delivered, ROOM);
  assert_int_equal(stats.not_delivered, 2 * RUN - ROOM);
  Counter_release(gate);
  assert_int_equal(total_of(counter), ROOM);
}

static void a_callees_own_outcomes_pass_through(void **state) {
  (void)state;
  Counter far = far_handle(CONNECT(), CONNECT(), Counter_new());
  assert_outcome(Counter_ignore(far), NOH_UNANSWERED, "");
  noh_future(void) kept = Counter_keep(far);
  assert_outcome(Counter_crash(far), NOH_FAILED, "out of beans");
  assert_outcome(kept, NOH_FAILED, "out of beans");
  assert_outcome(Counter_total(far), NOH_NOT_DELIVERED, "");
  expect_runtime_status(NOH_FAILED);
}

NOH_ACTOR(Desk);
NOH_STATE(Desk, (uint64_t, ticks));
NOH_INIT(Desk) {}
NOH_PORT(Desk, int, take);
NOH_DO(Desk, tick, (uint64_t, expiries)) { self->ticks += expiries; }
NOH_ASK(Desk, uint64_t, total) { return self->ticks; }
NOH_DO(Desk, point, (noh_unsafe(int *), where)) { (void)where; }
NOH_DO(Desk, join, (noh_node, node)) { (void)node; }
NOH_ASK(Desk, noh_weak(Desk), weaken) { return NOH_WEAK(Desk_self(self)); }

static void nothing_but_the_listed_behaviours_is_reachable(void **state) {
  (void)state;
  noh_node server = CONNECT(), client = CONNECT();
  Counter far = far_handle(server, client, Counter_new());
  assert_outcome(Counter_secret(far), NOH_NOT_DELIVERED, "Counter offers no behaviour \"secret\"");
  Desk wrong = NOH_IMPORT(client, "counter", Desk);
  assert_outcome(Desk_total(wrong), NOH_NOT_DELIVERED, "the actor's type is Counter, not Desk");
  Desk_tick(wrong, 1);
  assert_int_equal(settled_stats(client).not_delivered, 3);
  assert_int_equal(noh_node_get_stats(server).rejected, 3);
  assert_contains(runtime_log(), "a message to noh.name.counter was not delivered: the actor's");

  assert_outcome(Desk_take(wrong), NOH_NOT_DELIVERED, "a call on a port");
  assert_outcome(NOH_STOP(far, NOH_FOREVER), NOH_NOT_DELIVERED, "a stop");
  assert_outcome(NOH_KILL(far), NOH_NOT_DELIVERED, "a kill");
  assert_int_equal(total_of(far), 0);
  assert_outcome(Counter_total(NOH_IMPORT(client, "nobody", Counter)), NOH_NOT_DELIVERED,
                 "no node offers");
  assert_outcome(Counter_total(NOH_IMPORT(client, ">", Counter)), NOH_NOT_DELIVERED,
                 "a name is words");
}

static void a_bad_export_is_refused_with_its_cause(void **state) {
  (void)state;
  noh_node node = CONNECT();
  Desk desk = Desk_new();
  assert_outcome(NOH_EXPORT(node, "a.*", Desk, desk, total), NOH_INVALID, "\"a.*\": a name is");
  assert_outcome(NOH_EXPORT(node, "desk", Desk, desk, total, take), NOH_INVALID, "take: a port");
  assert_outcome(NOH_EXPORT(node, "desk", Desk, desk, point), NOH_INVALID,
                 "point.where: a raw pointer");
  assert_outcome(NOH_ALLOW(node, Desk, weaken), NOH_INVALID, "weaken.answer: a weak handle");
  assert_outcome(NOH_ALLOW(node, Desk, join), NOH_INVALID, "join.node: a node");
  static const noh_behaviour bare = {.args = {"bare", .size = sizeof(int)}};
  assert_outcome(noh_allow(node, "Desk", &(const noh_behaviour *){&bare}, 1), NOH_INVALID,
                 "not described");
  assert_outcome(noh_unexport(node, "desk"), NOH_INVALID, "does not export it");
  assert_contains(runtime_log(), "cannot export \"desk\"");

  assert_ok(NOH_EXPORT(node, "desk", Desk, desk));
  Desk far = NOH_IMPORT(node, "desk", Desk);
  assert_outcome(NOH_EXPORT(node, "Desk", Desk, Desk_new(), total), NOH_INVALID, "another actor");
  assert_outcome(NOH_EXPORT(node, "far", Desk, far, total), NOH_INVALID, "a remote one");
  assert_outcome(Desk_total(far), NOH_NOT_DELIVERED, "offers no behaviour");
  assert_ok(NOH_EXPORT(node, "desk", Desk, desk, total));
  assert_ok(Desk_total(far));
  Desk_point(far, NOH_UNSAFE((int *)NULL));
  assert_int_equal(settled_stats(node).not_delivered, 2);
}

static bool has_ticked(void *desk) {
  uint64_t ticks = 0;
  return NOH_WAIT(ticks, Desk_total(*(Desk *)desk)) == NOH_OK && ticks >= 3;
}

NOH_PAR_EACH(tick_from_a_loop, i, (Desk, desk)) { Desk_tick(desk, 1000 * i); }

static void timers_addresses_and_loops_reach_a_remote_actor(void **state) {
  (void)state;
  noh_node node = CONNECT();
  assert_ok(NOH_EXPORT(node, "desk", Desk, Desk_new(), tick, total));
  Desk far = NOH_IMPORT(CONNECT(), "desk", Desk);
  noh_timer *timer = NOH_SLOT(noh_timer);
  noh_timer_start(timer, NOH_ADDRESS_OF(noh_tick, Desk, tick, far),
                  &(noh_timer_options){.every = NOH_MS(1)});
  assert_true(eventually(has_ticked, &far));
  noh_timer_stop(timer);
  tick_from_a_loop(0, 100, far);
  uint64_t ticks = 0;
  assert_int_equal(NOH_WAIT(ticks, Desk_total(far)), NOH_OK);
  assert_true(ticks > 1000 * 4950);
}

static void an_ask_ends_by_its_deadline(void **state) {
  (void)state;
  Counter counter = Counter_new();
  noh_node hasty = CONNECT(.ask_timeout = NOH_MS(50)),
           patient = CONNECT(.ask_timeout = NOH_FOREVER);
  assert_outcome(Counter_keep(far_handle(CONNECT(), hasty, counter)), NOH_OUTCOME_UNKNOWN,
                 "ask_timeout");
  assert_int_equal(noh_node_get_stats(hasty).unconfirmed, 1);
  /* The runtime could not stop if either of these held it open, or passed for a deadlock. */
  Counter far = NOH_IMPORT(patient, "counter", Counter);
  assert_outcome(NOH_WITHIN(NOH_MS(10), Counter_keep(far)), NOH_TIMED_OUT, "");
  assert_true(NOH_CANCEL(Counter_keep(far)));
}

static void sizes_have_limits_both_ways(void **state) {
  (void)state;
  noh_node small = CONNECT(.message_limit = 4096), large = CONNECT();
  Counter to_small = far_handle(small, large, Counter_new());
  assert_ok(export_counter(large, "large", Counter_new()));
  Counter to_large = NOH_IMPORT(small, "large", Counter);
  noh_str text = noh_str_format("%5000s", "");
  assert_outcome(Counter_echo(to_large, text), NOH_NOT_DELIVERED,
                 "echo.text: the message is over the limit of 4096");
  assert_outcome(Counter_echo(to_small, text), NOH_NOT_DELIVERED, "the receiver's limit of 4096");
  assert_outcome(Counter_repeat(to_small, 5000), NOH_OUTCOME_UNKNOWN, "its answer cannot be sent");
  assert_outcome(Counter_repeat(to_large, 5000), NOH_OUTCOME_UNKNOWN, "over `message_limit`");

  Counter generous = NOH_IMPORT(CONNECT(.message_limit = 8 << 20), "large", Counter);
  assert_outcome(Counter_echo(generous, noh_str_format("%2000000s", "")), NOH_NOT_DELIVERED,
                 "limit of 1048576");
  noh_str most = noh_str_format("%1048000s", "end"), back = {0};
  assert_int_equal(NOH_WAIT(back, Counter_echo(generous, most)), NOH_OK);
  assert_true(noh_str_equal(back, most));
}

static void a_pool_gives_each_call_to_one_member(void **state) {
  (void)state;
  enum { CALLS = 600 };
  const noh_node nodes[] = {CONNECT(), CONNECT(), CONNECT()}, client = CONNECT();
  const Counter members[] = {Counter_new(), Counter_new(), Counter_new()};
  for (size_t i = 0; i < COUNT_OF(nodes); i++)
    assert_ok(export_counter(nodes[i], "pool", members[i]));
  Counter pool = NOH_IMPORT(client, "pool", Counter);
  for (uint64_t serial = 1; serial <= CALLS; serial++)
    Counter_step(pool, 0, serial);
  assert_int_equal(settled_stats(client).delivered, CALLS);
  for (size_t i = 0; i < COUNT_OF(nodes); i++)
    assert_true(total_of(members[i]) > 0);
  assert_int_equal(total_of(members[0]) + total_of(members[1]) + total_of(members[2]), CALLS);

  assert_ok(noh_unexport(nodes[0], "pool"));
  assert_ok(noh_node_close(nodes[1], NOH_FOREVER));
  uint64_t before = total_of(members[2]);
  for (int i = 0; i < 20; i++)
    Counter_add(pool, 1);
  assert_int_equal(total_of(pool), before + 20);
}

static void threads_do_not_grow_with_exports(void **state) {
  (void)state;
  noh_node node = CONNECT();
  assert_ok(export_counter(node, "first", Counter_new()));
  unsigned threads = noh__os_thread_count();
  noh_group(void) exports = NOH_GROUP_NEW(void);
  for (int i = 0; i < 200; i++)
    NOH_GROUP_ADD(exports,
                  export_counter(node, noh_str_data(noh_str_format("c%d", i)), Counter_new()));
  assert_ok(NOH_GROUP_ALL(exports));
  assert_int_equal(total_of(NOH_IMPORT(node, "c199", Counter)), 0);
  assert_true(noh__os_thread_count() <= threads);
}

static void a_full_mailbox_refuses_until_it_has_room(void **state) {
  (void)state;
  noh_node server = CONNECT(), client = CONNECT();
  Counter gate = Counter_new(),
          counter = NOH_SPAWN(Counter, &(noh_spawn_options){.mailbox_limit = 10});
  Counter far = far_handle(server, client, counter);
  Counter_stall(counter, gate);
  await_total(gate, 1);
  for (int i = 0; i < 50; i++)
    Counter_add(far, 1);
  noh_node_stats stats = settled_stats(client);
  assert_int_equal(stats.delivered, 10);
  assert_int_equal(stats.not_delivered, 40);
  assert_outcome(Counter_total(far), NOH_NOT_DELIVERED, "no room");
  Counter_release(gate);
  uint64_t total = 0;
  while (NOH_WAIT(total, Counter_total(far)) == NOH_NOT_DELIVERED)
    NOH_WAIT(NOH_AFTER(NOH_MS(1)));
  assert_int_equal(total, 10);
}

static void closing_waits_for_answers_until_its_limit(void **state) {
  (void)state;
  noh_node server = CONNECT(), client = CONNECT();
  Counter counter = Counter_new(), far = far_handle(server, client, counter);
  noh_future(void) kept = Counter_keep(far);
  await_total(counter, 1);
  noh_future(void) closed = noh_node_close(server, NOH_FOREVER);
  assert_outcome(noh_node_ready(server), NOH_CLOSED, "");
  assert_outcome(Counter_total(far), NOH_NOT_DELIVERED, "");
  assert_int_equal(NOH_STATUS(closed), NOH_PENDING);
  Counter_release(counter);
  assert_ok(kept);
  assert_ok(closed);
  assert_ok(noh_node_close(server, 0));
  assert_outcome(export_counter(server, "late", counter), NOH_CLOSED, "");

  noh_node second = CONNECT();
  assert_ok(export_counter(second, "counter", counter));
  kept = Counter_keep(far);
  await_total(counter, 2);
  assert_outcome(noh_node_close(second, NOH_MS(5)), NOH_TIMED_OUT, "unfinished");
  assert_outcome(kept, NOH_OUTCOME_UNKNOWN, "its node closed");
  assert_ok(export_counter(CONNECT(), "counter", counter));
  uint64_t delivered = noh_node_get_stats(client).delivered;
  Counter_add(far, 1);
  assert_ok(noh_node_close(client, NOH_FOREVER));
  assert_int_equal(noh_node_get_stats(client).delivered, delivered + 1);
  assert_outcome(Counter_total(far), NOH_NOT_DELIVERED, "the node is closed");
}

static void the_exported_actors_runtime_may_stop_in_mid_traffic(void **state) {
  (void)state;
  noh_runtime *other;
  assert_int_equal(noh_runtime_create(NULL, &other), NOH_OK);
  Counter counter = NOH_SPAWN(Counter, &(noh_spawn_options){.runtime = other});
  Counter far = far_handle(CONNECT(), CONNECT(), counter);
  for (int i = 0; i < 20000; i++)
    Counter_add(far, 1);
  await_total(counter, 1);
  assert_int_equal(noh_runtime_destroy(other), NOH_OK);
  assert_int_not_equal(NOH_WAIT(Counter_total(far)), NOH_OK);
}

NOH_ACTOR(Leaver);
NOH_STATE(Leaver, (noh_node, node), (Counter, far));
NOH_INIT(Leaver, (noh_node, node)) { NOH_SET(self->node, node); }
NOH_ASK(Leaver, void, meet) { NOH_SET(self->far, NOH_IMPORT(self->node, "nobody", Counter)); }
NOH_FINAL(Leaver) {
  Counter_add(self->far, 1);
  Counter_add(NOH_IMPORT(self->node, "nobody", Counter), 1);
}

static void a_finalizers_sends_at_shutdown_are_dropped_and_counted(void **state) {
  (void)state;
  Leaver *kept = calloc(1, sizeof *kept);
  NOH_SET(*kept, Leaver_new(CONNECT()));
  assert_ok(Leaver_meet(*kept));
  assert_int_equal(stop_runtime().dropped, 2);
  NOH_RELEASE(*kept);
  free(kept);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      BROKER_TEST(calls_arrive_once_and_in_order),
      BROKER_TEST(order_holds_across_handles_of_one_actor),
      BROKER_TEST(what_is_sent_before_connecting_or_at_the_end_arrives),
      BROKER_TEST(a_long_run_of_tells_is_counted_one_by_one),
      BROKER_TEST(a_callees_own_outcomes_pass_through),
      BROKER_TEST(nothing_but_the_listed_behaviours_is_reachable),
      BROKER_TEST(a_bad_export_is_refused_with_its_cause),
      BROKER_TEST(timers_addresses_and_loops_reach_a_remote_actor),
      BROKER_TEST(an_ask_ends_by_its_deadline),
      BROKER_TEST(sizes_have_limits_both_ways),
      BROKER_TEST(a_pool_gives_each_call_to_one_member),
      BROKER_TEST(threads_do_not_grow_with_exports),
      BROKER_TEST(a_full_mailbox_refuses_until_it_has_room),
      BROKER_TEST(closing_waits_for_answers_until_its_limit),
      BROKER_TEST(the_exported_actors_runtime_may_stop_in_mid_traffic),
      BROKER_TEST(a_finalizers_sends_at_shutdown_are_dropped_and_counted),
  };
  return RUN_TESTS(tests);
}
