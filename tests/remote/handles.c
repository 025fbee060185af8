/* Handles that travel in messages, and monitors of remote actors. */
#include "fixtures/counter.h"

#include <time.h>

NOH_ACTOR(Shelf);
NOH_STATE(Shelf, (Counter, kept));
NOH_INIT(Shelf) {}
NOH_ASK(Shelf, bool, put, (Counter, counter)) {
  bool same = NOH_SAME(self->kept, counter);
  NOH_SET(self->kept, counter);
  return same;
}
NOH_ASK(Shelf, Counter, get) { return self->kept; }
NOH_ASK(Shelf, void, clear) { NOH_DROP(self->kept); }
NOH_DO(Shelf, bump, (Counter, counter)) { Counter_add(counter, 1); }

static Shelf far_shelf(noh_node server, noh_node client, Shelf shelf) {
  assert_ok(NOH_EXPORT(server, "shelf", Shelf, shelf, put, get, clear, bump));
  return NOH_IMPORT(client, "shelf", Shelf);
}

static Counter taken_from(Shelf shelf) {
  noh_future(Counter) taken = Shelf_get(shelf);
  assert_ok(taken);
  return NOH_VALUE(taken);
}

NOH_STRUCT(Notice, (int, count), (uint64_t, tag), (noh_cause, cause), (noh_str, reason));

NOH_ACTOR(Ear);
NOH_STATE(Ear, (Notice, last));
NOH_INIT(Ear) {}
NOH_DO(Ear, hear, (uint64_t, tag), (noh_cause, cause), (noh_str, reason)) {
  NOH_SET(self->last,
          (Notice){.count = self->last.count + 1, .tag = tag, .cause = cause, .reason = reason});
}
NOH_ASK(Ear, Notice, last) { return self->last; }

static noh_watcher watcher_of(Ear ear) { return NOH_WEAK_ADDRESS_OF(noh_watcher, Ear, hear, ear); }

static Ear ear_on(Counter counter) {
  Ear ear = Ear_new();
  NOH_MONITOR(counter, watcher_of(ear), 7);
  return ear;
}

static Notice heard_by(Ear ear) {
  noh_future(Notice) last = Ear_last(ear);
  assert_ok(last);
  return NOH_VALUE(last);
}

static bool has_heard(void *ear) { return heard_by(*(Ear *)ear).count > 0; }

static void assert_hears(Ear ear, noh_cause cause, const char *part) {
  assert_true(eventually(has_heard, &ear));
  Notice notice = heard_by(ear);
  assert_contains(noh_str_data(notice.reason), part);
  assert_int_equal(notice.cause, cause);
  assert_int_equal(notice.tag, 7);
  assert_int_equal(notice.count, 1);
}

static void a_sent_handle_can_be_called_back_and_passed_on(void **state) {
  (void)state;
  noh_node client = CONNECT();
  Shelf far = far_shelf(CONNECT(), client, Shelf_new());
  Counter counter = Counter_new();
  assert_outcome(Shelf_put(far, counter), NOH_NOT_DELIVERED,
                 "put.counter: a handle of type Counter needs a NOH_ALLOW");
  assert_true(NOH_IS_NULL(taken_from(far)));

  allow_counters(client);
  Shelf_bump(far, counter);
  await_total(counter, 1);
  bool same = true;
  assert_true(NOH_WAIT(same, Shelf_put(far, counter)) == NOH_OK && !same);
  assert_true(NOH_WAIT(same, Shelf_put(far, counter)) == NOH_OK && same);
  assert_int_equal(noh_node_get_stats(client).handles, 1);

  noh_node third = CONNECT();
  Counter passed_on = taken_from(NOH_IMPORT(third, "shelf", Shelf));
  assert_int_equal(total_of(passed_on), 1);
  assert_outcome(Counter_secret(passed_on), NOH_NOT_DELIVERED, "offers no behaviour");
  assert_int_equal(total_of(taken_from(far)), 1);
  assert_outcome(Shelf_put(far, passed_on), NOH_NOT_DELIVERED,
                 "only through the node that it came by");

  assert_ok(export_counter(third, "named", counter));
  assert_ok(Shelf_put(far, NOH_IMPORT(client, "named", Counter)));
  assert_int_equal(total_of(taken_from(far)), 1);
}

static void a_null_handle_in_a_call_leads_nowhere(void **state) {
  (void)state;
  Shelf shelf = Shelf_new(), far = far_shelf(CONNECT(), CONNECT(), shelf);
  Shelf_bump(far, (Counter){0});
  assert_ok(Shelf_put(far, (Counter){0}));
  assert_outcome(Counter_total(taken_from(shelf)), NOH_NOT_DELIVERED, "null, or missing");
  assert_true(NOH_IS_NULL(taken_from(far)));
}

static void a_sent_handle_lives_while_it_is_held_and_a_lease_longer(void **state) {
  (void)state;
  noh_node client = CONNECT(.lease = NOH_MS(900));
  allow_counters(client);
  Shelf shelf = Shelf_new(), far = far_shelf(CONNECT(), client, shelf);
  Ear ear = {0};
  NOH_SCOPE {
    Counter counter = Counter_new();
    NOH_LET(ear, ear_on(counter));
    assert_ok(Shelf_put(far, counter));
  }
  NOH_WAIT(NOH_AFTER(NOH_MS(1400)));
  assert_false(has_heard(&ear));
  assert_ok(Shelf_clear(far));
  assert_hears(ear, NOH_CAUSE_UNUSED, "");
  assert_int_equal(noh_node_get_stats(client).handles, 0);
}

static bool has_no_handles_out(void *node) {
  return noh_node_get_stats(*(noh_node *)node).handles == 0;
}

static void closing_waits_for_a_call_whose_lease_has_run_out(void **state) {
  (void)state;
  noh_node client = CONNECT(.lease = NOH_MS(600));
  allow_counters(client);
  Counter counter = Counter_new(), gate = Counter_new();
  Counter_stall(counter, gate);
  Shelf far = far_shelf(CONNECT(), client, Shelf_new());
  Shelf_bump(far, counter);
  assert_ok(Shelf_get(far));
  assert_true(eventually(has_no_handles_out, &client));
  assert_int_equal(noh_node_get_stats(client).received, 1);
  assert_outcome(noh_node_close(client, NOH_MS(1)), NOH_TIMED_OUT, "");
  Counter_release(gate);
}

static void a_monitor_hears_how_a_sent_actor_ended(void **state) {
  (void)state;
  noh_node server = CONNECT();
  allow_counters(server);
  Shelf shelf = Shelf_new();
  assert_ok(Shelf_put(shelf, Counter_new()));
  Counter far = taken_from(far_shelf(server, CONNECT(), shelf));
  Ear ear = ear_on(far), deaf = ear_on(far);
  NOH_UNMONITOR(far, watcher_of(deaf), 7);
  (void)Counter_crash(far);
  assert_hears(ear, NOH_CAUSE_FAILED, "out of beans");
  assert_hears(ear_on(far), NOH_CAUSE_LOST, "has ended");
  assert_false(has_heard(&deaf));
  assert_outcome(Counter_total(far), NOH_NOT_DELIVERED, "has ended");
  expect_runtime_status(NOH_FAILED);
}

/* A monitor's probe goes out before the ask does. */
static Ear settled_ear_on(noh_node node, const char *name) {
  Ear ear = {0};
  NOH_SCOPE {
    Counter far = NOH_IMPORT(node, name, Counter);
    NOH_LET(ear, ear_on(far));
    total_of(far);
  }
  return ear;
}

static void a_monitor_of_a_name_hears_when_its_last_exporter_goes(void **state) {
  (void)state;
  noh_node first = CONNECT(), second = CONNECT(), client = CONNECT(.patience = NOH_SECONDS(60));
  assert_hears(ear_on(NOH_IMPORT(client, "pool", Counter)), NOH_CAUSE_LOST, "no node offers");
  assert_hears(ear_on(NOH_IMPORT(client, "*", Counter)), NOH_CAUSE_LOST, "a name is");

  Counter last = Counter_new();
  assert_ok(export_counter(first, "pool", Counter_new()));
  Ear ear = settled_ear_on(client, "pool");
  assert_ok(export_counter(second, "pool", last));
  assert_ok(noh_node_close(first, NOH_FOREVER));
  NOH_WAIT(NOH_AFTER(NOH_MS(100)));
  assert_false(has_heard(&ear));
  Ear later = settled_ear_on(client, "pool");
  Counter_quit(last);
  assert_hears(later, NOH_CAUSE_QUIT, "it quit");
}

static void a_monitor_hears_of_either_nodes_closing(void **state) {
  (void)state;
  noh_node server = CONNECT(), client = CONNECT();
  assert_ok(export_counter(server, "one", Counter_new()));
  assert_ok(export_counter(server, "two", Counter_new()));
  assert_ok(export_counter(client, "own", Counter_new()));
  const Ear ears[] = {settled_ear_on(client, "one"), settled_ear_on(client, "two"),
                      settled_ear_on(client, "own")};
  assert_ok(noh_unexport(server, "one"));
  assert_hears(ears[0], NOH_CAUSE_LOST, "no longer exported");
  assert_ok(noh_node_close(server, NOH_FOREVER));
  assert_hears(ears[1], NOH_CAUSE_LOST, "its node has closed");
  assert_ok(noh_node_close(client, NOH_FOREVER));
  assert_hears(ears[2], NOH_CAUSE_LOST, "closed");
  assert_hears(ear_on(NOH_IMPORT(client, "one", Counter)), NOH_CAUSE_LOST, "the node is closed");
}

static void a_node_whose_workers_are_all_busy_is_not_taken_for_dead(void **state) {
  (void)state;
  noh_runtime *idle; /* nobody runs it, but while this thread waits */
  assert_int_equal(noh_runtime_create(&(noh_options){.polled = true}, &idle), NOH_OK);
  noh_runtime_use(idle);
  assert_ok(export_counter(CONNECT(), "counter", Counter_new()));
  noh_runtime_use(test_runtime());
  Ear ear = settled_ear_on(CONNECT(.patience = NOH_MS(750)), "counter");
  nanosleep(&(struct timespec){.tv_sec = 1, .tv_nsec = 200000000}, NULL);
  assert_false(has_heard(&ear));
  assert_int_equal(noh_runtime_destroy(idle), NOH_OK);
  assert_hears(ear, NOH_CAUSE_SHUTDOWN, "");
}

NOH_ACTOR(Hog);
NOH_STATE(Hog);
NOH_INIT(Hog) {}
NOH_DO(Hog, work) { nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL); }
NOH_ASK(Hog, void, finish) {}

static void a_node_that_is_behind_blames_no_peer(void **state) {
  (void)state;
  assert_ok(export_counter(CONNECT(), "counter", Counter_new()));
  noh_runtime *slow;
  assert_int_equal(noh_runtime_create(&(noh_options){.workers = 1}, &slow), NOH_OK);
  noh_runtime_use(slow);
  noh_node node = CONNECT(.patience = NOH_MS(750));
  assert_ok(NOH_EXPORT(node, "hog", Hog, Hog_new(), work, finish));
  Ear ear = settled_ear_on(node, "counter");
  noh_runtime_use(test_runtime());
  Hog hog = NOH_IMPORT(CONNECT(), "hog", Hog);
  for (int i = 0; i < 1300; i++)
    Hog_work(hog);
  assert_ok(Hog_finish(hog));
  assert_false(has_heard(&ear));
  assert_int_equal(noh_runtime_destroy(slow), NOH_OK);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      BROKER_TEST(a_sent_handle_can_be_called_back_and_passed_on),
      BROKER_TEST(a_null_handle_in_a_call_leads_nowhere),
      BROKER_TEST(a_sent_handle_lives_while_it_is_held_and_a_lease_longer),
      BROKER_TEST(a_monitor_hears_how_a_sent_actor_ended),
      BROKER_TEST(a_monitor_of_a_name_hears_when_its_last_exporter_goes),
      BROKER_TEST(a_monitor_hears_of_either_nodes_closing),
      BROKER_TEST(a_node_whose_workers_are_all_busy_is_not_taken_for_dead),
      BROKER_TEST(a_node_that_is_behind_blames_no_peer),
      BROKER_TEST(closing_waits_for_a_call_whose_lease_has_run_out),
  };
  return RUN_TESTS(tests);
}
