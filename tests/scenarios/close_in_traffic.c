/* close-in-traffic: a name is withdrawn, or its node closed, while calls pour in. Each time there
 * is one final notice, and no call begins after it, so what the calls use can be freed there. */
#include "fixtures/scenario.h"
#include "remote/fixtures/broker.h"

#include <stdlib.h>

NOH_ACTOR(Sink);
NOH_STATE(Sink, (size_t *, context), (size_t, calls));
NOH_INIT(Sink) { self->context = calloc(1, sizeof *self->context); }
NOH_FINAL(Sink) { CHECK(!self->context); }

static void use_context(Sink_state *self) {
  if (CHECK(self->context))
    ++*self->context;
  self->calls++;
}

NOH_DO(Sink, tell) { use_context(self); }
NOH_ASK(Sink, void, ask) { use_context(self); }
NOH_ASK(Sink, size_t, calls) { return self->calls; }

NOH_ASK(Sink, void, close, (noh_node, node), (bool, whole)) {
  NOH_BEGIN(f);
  NOH_AWAIT(whole ? noh_node_close(node, NOH_FOREVER) : noh_unexport(node, "sink"));
  CHECK(self->context);
  free(self->context);
  self->context = NULL;
  NOH_END;
}

NOH_ACTOR(Source);
NOH_STATE(Source, (bool, stops));
NOH_INIT(Source) {}
NOH_DO(Source, stop) { self->stops = true; }

NOH_ASK(Source, void, pour, (Sink, sink)) {
  NOH_BEGIN(f, (noh_status, status));
  while (!self->stops) {
    for (int i = 0; i < 8; i++)
      Sink_tell(sink);
    NOH_TRY_AWAIT(f->status, Sink_ask(sink));
    CHECK(f->status == NOH_OK || f->status == NOH_NOT_DELIVERED);
  }
  NOH_END;
}

static bool was_called(void *sink) {
  size_t calls = 0;
  return NOH_WAIT(calls, Sink_calls(*(Sink *)sink)) == NOH_OK && calls > 0;
}

static uint64_t one_round(noh_node node, bool whole) {
  Sink sink = Sink_new();
  assert_ok(NOH_EXPORT(node, "sink", Sink, sink, tell, ask));
  assert_true(eventually(was_called, &sink));
  assert_ok(Sink_close(sink, node, whole));
  size_t calls = 0;
  assert_int_equal(NOH_WAIT(calls, Sink_calls(sink)), NOH_OK);
  return calls;
}

static void nothing_begins_after_the_final_notice(void **state) {
  (void)state;
  broker_start("");
  noh_node client = CONNECT(), lasting = CONNECT();
  Source source = Source_new();
  Sink far = NOH_IMPORT(client, "sink", Sink);
  noh_future(void) poured = NOH_ALL(Source_pour(source, far), Source_pour(source, far));
  test_random random = random_stream(0);
  uint64_t calls = 0;
  for (size_t round = scaled(60, 10000); round > 0; round--) {
    NOH_SCOPE {
      bool whole = random_below(&random, 2);
      calls += one_round(whole ? CONNECT() : lasting, whole);
    }
  }
  Source_stop(source);
  assert_ok(poured);
  noh_node_stats stats = settled_stats(client);
  assert_int_equal(stats.delivered, calls);
  assert_true(stats.not_delivered > 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {EACH_WORKERS_TEST(nothing_begins_after_the_final_notice)};
  return RUN_TESTS(tests);
}
