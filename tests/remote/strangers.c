/* What a node does with bytes from a client that is not noh. */
#include "fixtures/counter.h"
#include "scenarios/fixtures/scenario.h"
#include "support/system.h"

#include <string.h>

#define SUBJECT "noh.name.counter"

// clang-format off
#define ADD "\x83\xa1v\x01\xa4tell\xa3" "add\xa4" "args\x81\xa1k"
#define ADD_AGAIN "\x84\xa1v\x01\xa5" "epoch\x01\xa4tell\xa3" "add\xa4" "args\x81\xa1k"
#define TOTAL "\x82\xa1v\x01\xa3" "ask\xa5total"
#define ECHO "\x83\xa1v\x01\xa3" "ask\xa4" "echo\xa4" "args\x81\xa4text\xa5hello"
#define OK "\x83\xa1v\x01\xa6status\xa2ok"
#define BUNDLE "\x93" "\xc4\x16" ADD "\x01" "\xc4\x0e" TOTAL "\xc4\x16" ADD "\x02"
// clang-format on

static void a_bad_call_gets_an_error_and_a_count(void **state) {
  (void)state;
  noh_node node = CONNECT();
  assert_ok(export_counter(node, "counter", Counter_new()));
  assert_string_equal(noh_str_data(BARE_REQUEST(SUBJECT, ADD "\x05")), OK "\xa5"
                                                                          "count\x01");
  const noh_str replies[] = {BARE_REQUEST(SUBJECT, ADD "\xa1x"), BARE_REQUEST(SUBJECT, ""),
                             BARE_REQUEST(SUBJECT, "\x82\xa1v\x01\xa4tell\xa5total"),
                             BARE_REQUEST(SUBJECT, OK "\xa5value\x01")};
  const char *const causes[] = {"add.k: expected an integer, not a string", "MessagePack map",
                                "so it must be asked", "a reply came"};
  for (size_t i = 0; i < COUNT_OF(replies); i++) {
    assert_contains(noh_str_data(replies[i]), "\xa6status\xa8rejected");
    assert_contains(noh_str_data(replies[i]), causes[i]);
  }
  bare_publish(SUBJECT, NULL, TOTAL, sizeof TOTAL - 1);
  bare_publish(SUBJECT, "noh.name.*", ADD "\x01", sizeof ADD);
  bare_publish(SUBJECT, noh_str_data(noh_str_format("%03000d", 0)), ADD "\x01", sizeof ADD);
  bare_publish(SUBJECT, NULL, ADD "\x02", sizeof ADD);
  assert_string_equal(noh_str_data(BARE_REQUEST(SUBJECT, TOTAL)), OK "\xa5value\x07");
  assert_int_equal(noh_node_get_stats(node).rejected, COUNT_OF(replies) + 3);
}

static void each_call_of_a_bundle_has_its_own_fate(void **state) {
  (void)state;
  noh_node node = CONNECT();
  Counter counter = Counter_new();
  assert_ok(export_counter(node, "counter", counter));
  assert_contains(noh_str_data(BARE_REQUEST(SUBJECT, BUNDLE)), "only tells\xa5"
                                                               "count\x01");
  assert_contains(noh_str_data(BARE_REQUEST(SUBJECT, BUNDLE "\xc0")), "a bundle is an array");
  assert_contains(noh_str_data(BARE_REQUEST(SUBJECT, "\x91" ADD "\x01")), "a bundle is an array");
  assert_int_equal(total_of(counter), 3);
}

NOH_STRUCT(Page, (uint64_t, words, 512));
NOH_VECTOR(Pages, Page);
NOH_ACTOR(Binder);
NOH_STATE(Binder);
NOH_INIT(Binder) {}
NOH_DO(Binder, bind, (Pages, pages)) { (void)pages; }

/* Each call announces 1,024 pages, which are 4 MiB, and is malformed at the first. */
static void the_bad_calls_of_a_bundle_are_not_held_together(void **state) {
  (void)state;
  static const char head[] = "\x83\xa1v\x01\xa4tell\xa4"
                             "bind\xa4"
                             "args\x81\xa5pages\xdc\x04\x00";
  enum { CALLS = 64, CALL = sizeof head - 1 + 1024, MOST_GROWTH = 64 << 20 };
  static uint8_t bundle[3 + CALLS * (3 + CALL)] = {0xdc, 0, CALLS};
  for (uint8_t *at = bundle + 3; at < bundle + sizeof bundle; at += 3 + CALL) {
    memset(at, 0xc1, 3 + CALL);
    memcpy(at, (uint8_t[]){0xc5, CALL >> 8, CALL & 0xff}, 3);
    memcpy(at + 3, head, sizeof head - 1);
  }
  noh_node node = CONNECT();
  assert_ok(NOH_EXPORT(node, "binder", Binder, Binder_new(), bind));
  size_t before = peak_resident_bytes();
  assert_contains(noh_str_data(bare_request("noh.name.binder", bundle, sizeof bundle)), "pages[0]");
  assert_ok(noh_node_close(node, NOH_FOREVER));
  assert_int_equal(noh_node_get_stats(node).rejected, CALLS);
  if (!SANITIZED) /* a sanitizer holds freed memory back */
    assert_in_range(peak_resident_bytes() - before, 0, MOST_GROWTH);
}

static void a_call_from_an_earlier_connection_cannot_follow_a_later_ones(void **state) {
  (void)state;
  noh_node node = CONNECT();
  assert_ok(export_counter(node, "counter", Counter_new()));
  bare_publish(SUBJECT, "noh.node.1.t1", ADD "\x01", sizeof ADD);
  bare_publish(SUBJECT, "noh.node.1.t1", ADD_AGAIN "\x02", sizeof ADD_AGAIN);
  bare_publish(SUBJECT, "noh.node.1.t2", ADD "\x04", sizeof ADD);
  bare_publish(SUBJECT, "noh.node.2.t1", ADD "\x08", sizeof ADD);
  assert_string_equal(noh_str_data(BARE_REQUEST(SUBJECT, TOTAL)), OK "\xa5value\x0b");
  assert_int_equal(noh_node_get_stats(node).rejected, 1);
}

static void every_mangled_call_is_answered_and_counted(void **state) {
  (void)state;
  noh_node node = CONNECT();
  assert_ok(export_counter(node, "counter", Counter_new()));
  test_random random = random_stream(0);
  size_t rounds = scaled(300, 100000);
  for (size_t round = 0; round < rounds; round++) {
    char bytes[] = ECHO;
    for (uint64_t left = random_below(&random, 3); left > 0; left--)
      bytes[random_below(&random, sizeof bytes)] = (char)random_next(&random);
    NOH_SCOPE {
      size_t size =
          random_below(&random, 4) ? sizeof bytes - 1 : random_below(&random, sizeof bytes);
      assert_contains(noh_str_data(bare_request(SUBJECT, bytes, size)), "\xa1v\x01\xa6status");
    }
  }
  noh_node_stats stats = noh_node_get_stats(node);
  assert_true(stats.received > 0 && stats.rejected > 0);
  assert_int_equal(stats.received + stats.rejected, rounds);
}

#define ANSWERED(far, literal) answered(far, literal, sizeof literal - 1)

static noh_future(uint64_t) answered(Counter far, const char *bytes, size_t size) {
  noh_future(uint64_t) total = Counter_total(far);
  bare_answer(bytes, size);
  return total;
}

static void a_bad_answer_ends_its_ask(void **state) {
  (void)state;
  noh_node node = CONNECT();
  Counter far = NOH_IMPORT(node, "stranger", Counter);
  bare_listen("noh.name.stranger");
  noh_future(uint64_t) good = ANSWERED(far, OK "\xa5value\x09");
  assert_ok(good);
  assert_int_equal(NOH_VALUE(good), 9);
  assert_outcome(ANSWERED(far, OK "\xa5value\xa1x"), NOH_OUTCOME_UNKNOWN, "expected an integer");
  assert_outcome(ANSWERED(far, "nonsense"), NOH_OUTCOME_UNKNOWN, "cannot be read");
  assert_outcome(ANSWERED(far, TOTAL), NOH_OUTCOME_UNKNOWN, "it is a call");
  assert_int_equal(noh_node_get_stats(node).rejected, 3);

  uint64_t delivered = noh_node_get_stats(node).delivered;
  Counter_add(far, 1);
  const char boast[] = OK "\xa5"
                          "count\x7f";
  bare_answer(boast, sizeof boast - 1);
  assert_ok(ANSWERED(far, OK "\xa5value\x09"));
  assert_int_equal(noh_node_get_stats(node).delivered, delivered + 2);
}

static bool gets_through(void *far) {
  return NOH_WAIT(NOH_WITHIN(NOH_MS(20), Counter_total(*(Counter *)far))) == NOH_TIMED_OUT;
}

static void a_server_that_takes_no_probes_is_tried_again(void **state) {
  (void)state;
  Counter far = NOH_IMPORT(CONNECT(), "stranger", Counter);
  bare_listen("noh.name.stranger");
  assert_outcome(ANSWERED(far, "\x82\xa1v\x01\xa6status\xa4"
                               "full"),
                 NOH_NOT_DELIVERED, "");
  NOH_WAIT(NOH_AFTER(NOH_MS(300)));
  assert_true(eventually(gets_through, &far));
}

static void a_node_that_cannot_keep_up_refuses_and_counts(void **state) {
  (void)state;
  enum { CALLS = 100 }; /* all their refusals fit in the buffer, even if none is written yet */
  noh_runtime *idle;    /* nobody runs it, but while this thread waits */
  assert_int_equal(noh_runtime_create(&(noh_options){.polled = true}, &idle), NOH_OK);
  noh_runtime_use(idle);
  noh_node node = CONNECT(.buffer_limit = 16384);
  Counter counter = Counter_new();
  assert_ok(export_counter(node, "counter", counter));
  noh_runtime_use(test_runtime());
  for (int i = 1; i < CALLS; i++)
    bare_publish_padded(SUBJECT, 2000, ADD "\x01", sizeof ADD);
  bare_publish(SUBJECT, NULL, BUNDLE, sizeof BUNDLE - 1);               /* three more */
  bare_publish(SUBJECT, "noh.node.1.t1", BUNDLE "\xc0", sizeof BUNDLE); /* and one, malformed */
  assert_contains(noh_str_data(BARE_REQUEST(SUBJECT, ADD "\x01")), "too much left to read");
  assert_ok(noh_node_close(node, NOH_FOREVER));
  noh_node_stats stats = noh_node_get_stats(node);
  assert_int_equal(stats.received + stats.refused, CALLS + 4);
  assert_in_range(stats.received, 1, 16384 / 2000 + 1); /* headers count too */
  assert_int_equal(total_of(counter), stats.received);
  assert_int_equal(noh_runtime_destroy(idle), NOH_OK);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      BROKER_TEST(a_bad_call_gets_an_error_and_a_count),
      BROKER_TEST(each_call_of_a_bundle_has_its_own_fate),
      BROKER_TEST(the_bad_calls_of_a_bundle_are_not_held_together),
      BROKER_TEST(a_call_from_an_earlier_connection_cannot_follow_a_later_ones),
      BROKER_TEST(every_mangled_call_is_answered_and_counted),
      BROKER_TEST(a_bad_answer_ends_its_ask),
      BROKER_TEST(a_server_that_takes_no_probes_is_tried_again),
      BROKER_TEST(a_node_that_cannot_keep_up_refuses_and_counts),
  };
  return RUN_TESTS(tests);
}
