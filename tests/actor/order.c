/* The order in which messages begin, how turns are shared, and the counts of both. */
#include "fixtures.h"

enum { SENDERS = 6 };

NOH_ACTOR(Sink);
NOH_STATE(Sink, (size_t, next, SENDERS), (size_t, total), (bool, busy));
NOH_INIT(Sink) {}
NOH_DO(Sink, take, (size_t, sender), (size_t, serial)) {
  CHECK(!self->busy);
  self->busy = true;
  CHECK_EQUAL(serial, self->next[sender]++);
  CHECK(noh_worker_index() >= 0);
  self->total++;
  self->busy = false;
}
NOH_ASK(Sink, size_t, total) { return self->total; }

NOH_ACTOR(Source);
NOH_STATE(Source);
NOH_INIT(Source) {}

/* The pauses let it change workers between two sends. */
NOH_DO(Source, pour, (Sink, sink), (size_t, sender), (size_t, count)) {
  NOH_BEGIN(f, (size_t, serial));
  for (; f->serial < count; f->serial++) {
    Sink_take(sink, sender, f->serial);
    if (f->serial % 50 == 0)
      NOH_YIELD();
  }
  NOH_END;
}

static Sink shared_sink;
static size_t per_sender(void) { return scaled(5000, 1000000); }

static void *pour_from_thread(void *index) {
  CHECK_EQUAL(noh_worker_index(), NOH_NO_WORKER);
  for (size_t i = 0; i < per_sender(); i++)
    Sink_take(shared_sink, (size_t)index, i);
  return NULL;
}

TEST(each_senders_messages_stay_in_order) {
  NOH_SET(shared_sink, Sink_new());
  for (size_t sender = SENDERS / 2; sender < SENDERS; sender++)
    Source_pour(Source_new(), shared_sink, sender, per_sender());
  run_threads(SENDERS / 2, pour_from_thread);
  noh_wait_until_idle();
  assert_answer(Sink_total(shared_sink), SENDERS * per_sender());
  NOH_SET(shared_sink, (Sink){0});
}

NOH_ACTOR(Relay);
NOH_STATE(Relay, (Relay, next), (Sink, sink));
NOH_INIT(Relay, (Sink, sink)) { NOH_SET(self->sink, sink); }
NOH_DO(Relay, link, (Relay, next)) { NOH_SET(self->next, next); }
NOH_DO(Relay, pass, (size_t, serial), (size_t, end)) {
  Sink_take(self->sink, 0, serial);
  if (serial + 1 < end)
    Relay_pass(self->next, serial + 1, end);
}

TEST(a_message_never_overtakes_its_cause) {
  Sink sink = Sink_new();
  Relay relays[] = {Relay_new(sink), Relay_new(sink), Relay_new(sink), Relay_new(sink)};
  for (size_t i = 0; i < COUNT_OF(relays); i++)
    Relay_link(relays[i], relays[(i + 1) % COUNT_OF(relays)]);
  size_t count = scaled(20000, 5000000);
  Relay_pass(relays[0], 0, count);
  noh_wait_until_idle();
  assert_answer(Sink_total(sink), count);
}

static atomic_bool blocked, unblocked;

NOH_ACTOR(Runner);
NOH_STATE(Runner, (char, letter), (bool, halted));
NOH_INIT(Runner, (char, letter)) { self->letter = letter; }
NOH_DO(Runner, mark) { note("%c", self->letter); }
NOH_DO(Runner, block) {
  atomic_store(&blocked, true);
  CHECK(eventually(is_set, &unblocked));
}
NOH_DO(Runner, halt) { self->halted = true; }
NOH_DO(Runner, bounce, (Runner, to)) {
  if (!self->halted)
    Runner_bounce(to, Runner_self(self));
}
NOH_DO(Runner, halt_other, (Runner, other)) { Runner_halt(other); }

static void block_a_worker(void) {
  only_for_real();
  atomic_store(&blocked, false);
  atomic_store(&unblocked, false);
  Runner_block(Runner_new('-'));
  assert_true(eventually(is_set, &blocked));
}

/* Queues `count` messages each for two actors before the one worker can begin any. */
static void queue_for_two(unsigned batch, size_t count) {
  restart_runtime((noh_options){.workers = 1, .batch = batch});
  Runner a = Runner_new('a');
  Runner b = Runner_new('b');
  block_a_worker();
  for (size_t i = 0; i < count; i++) {
    Runner_mark(a);
    Runner_mark(b);
  }
  atomic_store(&unblocked, true);
}

TEST(a_turn_ends_after_a_batch) {
  queue_for_two(3, 7);
  assert_events("a a a b b b a a a b b b a b");
  queue_for_two(1, 3);
  assert_events("a b a b a b");
}

TEST(the_default_batch_is_100) {
  queue_for_two(0, 150);
  noh_wait_until_idle();
  assert_int_equal(strcspn(take_journal(), "b"), 100 * strlen("a "));
}

TEST(endless_talk_does_not_starve_a_third_actor) {
  Runner alone = Runner_new('a');
  Runner left = Runner_new('l');
  Runner_bounce(alone, alone);
  Runner_bounce(left, Runner_new('r'));
  Runner_halt_other(Runner_new('x'), alone);
  Runner_halt_other(Runner_new('y'), left);
  noh_stats stats = stop_runtime(); /* returns only if both were halted */
  assert_int_equal(stats.dropped, 0);
}

TEST(statistics_can_be_read_while_a_worker_is_busy) {
  block_a_worker();
  noh_stats stats = noh_get_stats();
  atomic_store(&unblocked, true);
  assert_int_equal(stats.messages, 1);
  assert_int_equal(stats.spawned, 1);
  assert_int_equal(stats.finalized, 0);
  assert_true(stats.turns >= 1);
}

TEST(statistics_only_grow_and_end_exact) {
  enum { COUNT = 5000 };
  Sink sink = Sink_new();
  for (size_t sender = 0; sender < SENDERS; sender++)
    Source_pour(Source_new(), sink, sender, COUNT);
  noh_stats last = {0};
  for (int i = 0; i < 200; i++) {
    noh_stats stats = noh_get_stats();
    assert_true(stats.messages >= last.messages && stats.turns >= last.turns);
    assert_true(stats.steals >= last.steals && stats.finalized >= last.finalized);
    last = stats;
  }
  noh_stats totals = stop_runtime();
  assert_int_equal(totals.messages, SENDERS * (COUNT + 1)); /* resuming is no message */
  assert_int_equal(totals.spawned, SENDERS + 1);
  assert_int_equal(totals.dropped + totals.failures + totals.task_steals, 0);
  assert_int_equal(totals.workers, totals.workers_wanted);
  assert_true(totals.turns >= SENDERS * COUNT / 100);
  assert_int_equal(noh_get_stats().messages, totals.messages);
}

static atomic_uint arrived, indices_seen;

static bool all_have_arrived(void *count) { return atomic_load(&arrived) == *(unsigned *)count; }

NOH_DO(Runner, meet, (unsigned, count)) {
  unsigned expected = count;
  atomic_fetch_or(&indices_seen, 1U << noh_worker_index());
  atomic_fetch_add(&arrived, 1);
  CHECK(eventually(all_have_arrived, &expected));
}
NOH_DO(Runner, convene, (unsigned, count)) {
  for (unsigned i = 0; i < count; i++)
    Runner_meet(Runner_new('m'), count);
}

/* All are queued on one worker, and none ends before all have begun. */
TEST(stealing_spreads_work_over_workers_of_distinct_indices) {
  only_for_real();
  if (noh_get_stats().workers > 16)
    restart_runtime((noh_options){.workers = 16});
  unsigned workers = noh_get_stats().workers;
  assert_int_equal(noh_worker_index(), NOH_NO_WORKER);
  Runner_convene(Runner_new('c'), workers);
  noh_stats stats = stop_runtime();
  assert_int_equal(atomic_load(&indices_seen), (1U << workers) - 1);
  assert_true(workers == 1 ? stats.steals == 0 : stats.steals >= workers - 1);
}

NOH_DO(Sink, hold, (Gate, gate)) {
  NOH_BEGIN(f);
  self->busy = true;
  NOH_AWAIT_HOLDING(Gate_echo(gate, 0));
  self->busy = false;
  NOH_END;
}

TEST(holding_awaits_keep_the_order) {
  Sink sink = Sink_new();
  Gate gate = Gate_new();
  for (size_t sender = 1; sender < SENDERS; sender++)
    Source_pour(Source_new(), sink, sender, per_sender());
  test_random random = random_stream(0);
  for (size_t i = 0; i < per_sender(); i++) {
    Sink_take(sink, 0, i);
    if (random_below(&random, 10) == 0)
      Sink_hold(sink, gate);
  }
  noh_wait_until_idle();
  assert_answer(Sink_total(sink), SENDERS * per_sender());
}

static atomic_bool rang;

NOH_ACTOR(Sleeper);
NOH_STATE(Sleeper);
NOH_ASYNC(Sleeper, void, ring_soon) {
  NOH_BEGIN(f);
  NOH_SLEEP(NOH_MS(2));
  atomic_store(&rang, true);
  NOH_END;
}
NOH_INIT(Sleeper) { Sleeper_ring_soon(self); }
NOH_DO(Runner, block_on_a_timer) {
  Sleeper_new(); /* its init arms the timer on this worker */
  CHECK(eventually(is_set, &rang));
}

TEST(another_worker_fires_the_timers_of_one_that_is_stuck) {
  only_for_real();
  if (noh_get_stats().workers == 1)
    restart_runtime((noh_options){.workers = 3});
  Runner_block_on_a_timer(Runner_new('t'));
  noh_wait_until_idle();
  assert_true(atomic_exchange(&rang, false));
  Sleeper_new(); /* and here on no worker at all */
  noh_wait_until_idle();
  assert_true(atomic_load(&rang));
}

static atomic_bool churned, served;

NOH_DO(Runner, churn) {
  atomic_store(&churned, true);
  if (!self->halted)
    Runner_churn(Runner_self(self));
}
NOH_DO(Runner, serve) { atomic_store(&served, true); }

/* Leaves work in this worker's slot, queue and wheel, once the other worker is seen to be busy. */
NOH_DO(Runner, block_beside, (Runner, busy)) {
  Runner_churn(busy);
  CHECK(eventually(is_set, &churned));
  Runner_serve(Runner_new('s'));
  Sleeper_new();
  Runner_halt(Runner_new('q'));
  CHECK(eventually(is_set, &served) && eventually(is_set, &rang));
  Runner_halt(busy);
}

TEST(a_worker_that_is_never_idle_serves_one_that_is_stuck) {
  only_for_real();
  restart_runtime((noh_options){.workers = 2});
  atomic_store(&rang, false);
  Runner_block_beside(Runner_new('x'), Runner_new('b'));
  noh_wait_until_idle();
  assert_true(atomic_load(&served) && atomic_load(&rang));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(each_senders_messages_stay_in_order),
      RUNTIME_TEST(a_message_never_overtakes_its_cause),
      RUNTIME_TEST(a_turn_ends_after_a_batch),
      RUNTIME_TEST(the_default_batch_is_100),
      RUNTIME_TEST(endless_talk_does_not_starve_a_third_actor),
      RUNTIME_TEST(statistics_can_be_read_while_a_worker_is_busy),
      RUNTIME_TEST(statistics_only_grow_and_end_exact),
      RUNTIME_TEST(stealing_spreads_work_over_workers_of_distinct_indices),
      RUNTIME_TEST(holding_awaits_keep_the_order),
      RUNTIME_TEST(another_worker_fires_the_timers_of_one_that_is_stuck),
      RUNTIME_TEST(a_worker_that_is_never_idle_serves_one_that_is_stuck),
  };
  return RUN_TESTS(tests);
}
