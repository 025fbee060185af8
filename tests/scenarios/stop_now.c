/* stop-now: a kill passes any backlog and any await, and each dropped payload is destroyed once. */
#include "actor/outcomes.h"
#include "fixtures/scenario.h"

static shared_count begun, killed, ends;

NOH_ACTOR(Drudge);
NOH_STATE(Drudge);
NOH_INIT(Drudge) { count_set(&begun, 0), count_set(&killed, 0), count_set(&ends, 0); }
NOH_FINAL(Drudge) {
  CHECK_EQUAL(noh_end_cause(), NOH_CAUSE_KILLED);
  count_up(&ends);
}

/* It lasts until the kill, so any second one is one too many. */
NOH_DO(Drudge, toil, (noh_str, payload)) {
  count_up(&begun);
  CHECK(count_reaches(&killed, 1));
}

NOH_ASK(Drudge, void, await, (Gate, gate), (noh_str, payload), (bool, holds)) {
  NOH_BEGIN(f, (noh_str, kept));
  NOH_SET(f->kept, payload);
  if (holds)
    NOH_AWAIT_HOLDING(Gate_wait(gate, 0));
  else
    NOH_AWAIT(Gate_wait(gate, 1));
  NOH_END;
}

static size_t backlog(void) { return scaled(SLOWED ? 5000 : 20000, 100000); }

static void queue_backlog(Drudge drudge, noh_str payload) {
  for (size_t i = 0; i < backlog(); i++)
    Drudge_toil(drudge, payload);
}

static void assert_ended_cleanly(noh_future(noh_cause) ended, noh_str payload, size_t handled) {
  assert_answer(ended, NOH_CAUSE_KILLED);
  assert_int_equal(count_of(&ends), 1);
  assert_int_equal(count_of(&begun), handled);
  assert_int_equal(stats_when_idle().dropped, backlog() - handled);
  assert_int_equal(holders(payload), 1);
}

TEST(it_ends_after_its_current_message) {
  Drudge drudge = Drudge_new();
  noh_str payload = noh_str_new("payload");
  queue_backlog(drudge, payload);
  assert_true(count_reaches(&begun, 1));
  noh_future(noh_cause) ended = NOH_KILL(drudge);
  count_up(&killed);
  assert_ended_cleanly(ended, payload, 1);
}

TEST(it_ends_while_it_awaits_a_reply_that_never_comes) {
  Drudge drudge = Drudge_new();
  Gate gate = Gate_new();
  noh_str payload = noh_str_new("payload");
  noh_future(void) parked = Drudge_await(drudge, gate, payload, false);
  noh_future(void) holding = Drudge_await(drudge, gate, payload, true);
  queue_backlog(drudge, payload);
  assert_pending(holding);
  assert_ended_cleanly(NOH_KILL(drudge), payload, 0);
  assert_status(parked, NOH_STOPPED);
  assert_status(holding, NOH_STOPPED);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      EACH_WORKERS_TEST(it_ends_after_its_current_message),
      EACH_WORKERS_TEST(it_ends_while_it_awaits_a_reply_that_never_comes),
  };
  return RUN_TESTS(tests);
}
