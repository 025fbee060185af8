/* peer-loss: a stalled remote actor holds up no other, and every call ends once, and truthfully,
 * when its peer or the server goes away. bench/flood.c has the times. */
#include "fixtures/scenario.h"
#include "remote/fixtures/counter.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

enum { OUTSTANDING = 1000 };

static const char *program;

static void a_flood_at_a_stalled_actor_is_refused_and_counted(void **state) {
  (void)state;
  enum { LIMIT = 500, BURST = 1000 };
  broker_start("");
  noh_node server = CONNECT(.queue_limit = LIMIT), client = CONNECT();
  Counter gate = Counter_new(), stalled = Counter_new();
  Counter_stall(stalled, gate);
  assert_ok(export_counter(server, "stalled", stalled));
  assert_ok(export_counter(server, "other", Counter_new()));
  Counter flooded = NOH_IMPORT(client, "stalled", Counter),
          other = NOH_IMPORT(client, "other", Counter);
  size_t rounds = scaled(30, 10000);
  for (size_t round = 0; round < rounds; round++) {
    for (int i = 0; i < BURST; i++)
      Counter_add(flooded, 1);
    NOH_SCOPE { total_of(other); }
  }
  noh_node_stats stats = settled_stats(client);
  assert_int_equal(stats.delivered, LIMIT + rounds);
  assert_int_equal(stats.not_delivered, rounds * BURST - LIMIT);
  /* Once it has heard, the sender keeps the flood off the connection. */
  assert_in_range(noh_node_get_stats(server).refused, 1, BURST - LIMIT);
  Counter_release(gate);
  assert_int_equal(total_of(stalled), LIMIT);
}

static bool answers(void *far) { return NOH_WAIT(Counter_total(*(Counter *)far)) == NOH_OK; }

static pid_t start_peer(Counter far) {
  pid_t peer = process_start((const char *[]){program, "peer", broker_url(), NULL});
  assert_true(eventually(answers, &far));
  return peer;
}

static noh_group(void) ask_many(Counter far) {
  noh_group(void) asks = NOH_GROUP_NEW(void);
  for (int i = 0; i < OUTSTANDING; i++)
    NOH_GROUP_ADD(asks, Counter_keep(far));
  return asks;
}

static void assert_all_end(noh_group(void) asks, noh_status status, const char *part) {
  assert_int_equal(NOH_GROUP_SIZE(asks), OUTSTANDING);
  while (NOH_GROUP_SIZE(asks) > 0)
    assert_outcome(NOH_GROUP_OLDEST(asks), status, part);
}

static shared_count losses;

NOH_ACTOR(Ear);
NOH_STATE(Ear);
NOH_INIT(Ear) {}
NOH_DO(Ear, hear, (uint64_t, tag), (noh_cause, cause), (noh_str, reason)) {
  CHECK_EQUAL(cause, NOH_CAUSE_LOST);
  CHECK(strstr(noh_str_data(reason), tag == 0 ? "stopped answering" : "no connection"));
  count_up(&losses);
}

static bool is_unknown_to_the_server(void *far) {
  return NOH_WAIT(Counter_total(*(Counter *)far)) == NOH_NOT_DELIVERED;
}

static void calls_end_when_the_peer_goes_and_then_the_server(void **state) {
  (void)state;
  broker_start("");
  count_set(&losses, 0);
  noh_watcher ear = NOH_ADDRESS_OF(noh_watcher, Ear, hear, Ear_new());
  noh_node hasty = CONNECT(.ask_timeout = NOH_MS(300), .patience = NOH_MS(500));
  noh_node patient = CONNECT(.ask_timeout = NOH_FOREVER, .patience = NOH_MS(500));
  Counter far = NOH_IMPORT(hasty, "peer", Counter), far_too = NOH_IMPORT(patient, "peer", Counter);

  pid_t peer = start_peer(far_too);
  process_freeze(peer);
  NOH_MONITOR(far, ear, 0);
  assert_all_end(ask_many(far), NOH_OUTCOME_UNKNOWN, "ask_timeout");
  assert_true(count_reaches(&losses, 1));
  process_kill(peer);
  assert_true(eventually(is_unknown_to_the_server, &far));
  assert_all_end(ask_many(far_too), NOH_NOT_DELIVERED, "no node offers");

  peer = start_peer(far_too);
  noh_group(void) asks = ask_many(far_too);
  await_total(far_too, OUTSTANDING);
  NOH_MONITOR(far_too, ear, 1);
  total_of(far_too);
  broker_kill();
  assert_all_end(asks, NOH_OUTCOME_UNKNOWN, "the connection to NATS was lost");
  assert_all_end(ask_many(far_too), NOH_NOT_DELIVERED, "NATS");
  assert_outcome(noh_node_ready(patient), NOH_IO_ERROR, "NATS");
  assert_true(count_reaches(&losses, 2));

  broker_start("");
  assert_true(eventually(answers, &far_too));
  assert_int_equal(total_of(far_too), OUTSTANDING); /* none of those that were not delivered */
  process_kill(peer);
  assert_int_equal(count_of(&losses), 2);
  assert_int_equal(noh_node_get_stats(patient).unconfirmed, OUTSTANDING);
}

static void a_frozen_server_blocks_no_worker(void **state) {
  (void)state;
  broker_start("");
  noh_node node = CONNECT(.server_timeout = NOH_MS(500), .buffer_limit = 4 << 20);
  Counter far = NOH_IMPORT(node, "nobody", Counter);
  process_freeze(broker_process());
  noh_group(noh_str) asks = NOH_GROUP_NEW(noh_str);
  noh_str text = noh_str_format("%50000s", "");
  for (int i = 0; i < OUTSTANDING; i++)
    NOH_GROUP_ADD(asks, Counter_echo(far, text));
  size_t unknown = 0;
  while (NOH_GROUP_SIZE(asks) > 0) {
    noh_status status = NOH_WAIT(NOH_GROUP_OLDEST(asks));
    assert_true(status == NOH_NOT_DELIVERED || status == NOH_OUTCOME_UNKNOWN);
    unknown += status == NOH_OUTCOME_UNKNOWN;
  }
  assert_contains(runtime_log(), "the server did not answer in time");
  assert_in_range(unknown, 1, OUTSTANDING - 1);
  assert_int_equal(noh_node_get_stats(node).disconnects, 1);
  kill(broker_process(), SIGCONT);
  assert_true(eventually(is_connected, &node));
}

NOH_ACTOR(Pump);
NOH_STATE(Pump, (bool, stops));
NOH_INIT(Pump) {}
NOH_DO(Pump, stop) { self->stops = true; }

NOH_ASK(Pump, void, run, (Counter, far), (unsigned, id)) {
  NOH_BEGIN(f, (uint64_t, serial), (noh_status, status));
  while (!self->stops) {
    for (int i = 0; i < 50; i++)
      Counter_step(far, id, ++f->serial);
    NOH_TRY_AWAIT(f->status, NOH_WITHIN(NOH_MS(200), Counter_total(far)));
    if (f->status != NOH_OK)
      NOH_SLEEP(NOH_MS(1));
  }
  NOH_END;
}

static uint64_t goal;
static bool has_reached_goal(void *counter) { return total_of(*(Counter *)counter) >= goal; }

/* Counter_step fails a check on a message that comes twice, or out of order. */
static void the_server_restarts_in_mid_traffic(void **state) {
  (void)state;
  enum { RESTARTS = 2 };
  broker_start("");
  noh_node server = CONNECT(), client = CONNECT();
  Counter counter = Counter_new(), far = NOH_IMPORT(client, "counter", Counter);
  assert_ok(export_counter(server, "counter", counter));
  Pump pump = Pump_new();
  noh_future(void) pumped = NOH_ALL(Pump_run(pump, far, 0), Pump_run(pump, far, 1));
  for (int restart = 0; restart <= RESTARTS; restart++) {
    if (restart > 0)
      broker_start("");
    goal = total_of(counter) + 1000;
    CHECK(eventually(answers, &far)); /* an assertion would leave the pumps running */
    CHECK(eventually(has_reached_goal, &counter));
  }
  Pump_stop(pump);
  assert_ok(pumped);
  total_of(far);
  noh_node_stats sender = noh_node_get_stats(client), receiver = noh_node_get_stats(server);
  assert_int_equal(sender.disconnects, RESTARTS);
  assert_true(sender.not_delivered > 0);
  assert_in_range(receiver.received, sender.delivered, sender.delivered + sender.unconfirmed);
  assert_contains(runtime_log(), "node: the connection to NATS was lost");
  assert_contains(runtime_log(), "node: connected to NATS again");
}

static void be_quiet(const char *line, void *context) { (void)line, (void)context; }

int main(int argc, char **argv) {
  if (argc == 3 && strcmp(argv[1], "peer") == 0) {
    noh_configure(&(noh_options){.log = be_quiet});
    export_counter(noh_node_connect(&(noh_node_options){.url = argv[2]}), "peer", Counter_new());
    noh_wait_until_idle();
    return 1;
  }
  program = argv[0];
  const struct CMUnitTest tests[] = {
      EACH_WORKERS_TEST(a_flood_at_a_stalled_actor_is_refused_and_counted),
      EACH_WORKERS_TEST(calls_end_when_the_peer_goes_and_then_the_server),
      EACH_WORKERS_TEST(a_frozen_server_blocks_no_worker),
      EACH_WORKERS_TEST(the_server_restarts_in_mid_traffic),
  };
  return RUN_TESTS(tests);
}
