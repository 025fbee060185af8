/* The sends of passes: gathered ones come in index order, and others at once. */
#include "support/loops.h"

NOH_ACTOR(Tally);
NOH_STATE(Tally, (size_t, next));
NOH_INIT(Tally) {}
NOH_DO(Tally, take, (size_t, number)) {
  if (self->next != SIZE_MAX)
    self->next = CHECK_EQUAL(number, self->next) ? number + 1 : SIZE_MAX;
}
NOH_ASK(Tally, size_t, taken) { return self->next; }

static size_t taken(Tally tally) {
  size_t count = 0;
  CHECK_EQUAL(NOH_WAIT(count, Tally_taken(tally)), NOH_OK);
  return count;
}

/* Sends the numbers from `lo` to `hi` through loops and forks that `seed` picks and nests. */
static void send_somehow(Tally to, size_t lo, size_t hi, uint64_t seed);

NOH_PAR_EACH(by_each, i, (Tally, to)) {
  dawdle(i, 200);
  Tally_take(to, i);
}
NOH_PAR_RANGE(by_range, lo, hi, (Tally, to), (uint64_t, seed)) { send_somehow(to, lo, hi, seed); }
NOH_PAR_CALL(by_call, (Tally, to), (size_t, lo), (size_t, hi), (uint64_t, seed)) {
  send_somehow(to, lo, hi, seed);
}
NOH_PAR_FOLD(size_t, by_fold, 0, NOH_ADD, i, (Tally, to)) {
  dawdle(i, 200);
  Tally_take(to, i);
  return 1;
}

NOH_ACTOR(Herald);
NOH_STATE(Herald);
NOH_INIT(Herald, (Tally, to), (size_t, lo), (size_t, hi), (uint64_t, seed)) {
  send_somehow(to, lo, hi, seed);
}

static void send_somehow(Tally to, size_t lo, size_t hi, uint64_t seed) {
  test_random random = {seed ^ lo};
  size_t middle = lo + (size_t)random_below(&random, hi - lo + 1);
  seed = random_next(&random);
  switch (hi - lo < 8 ? 0 : random_below(&random, 8)) {
  case 0:
    by_each(lo, hi, to);
    break;
  case 1:
    CHECK_EQUAL(by_fold(lo, hi, to), hi - lo);
    break;
  case 2:
    Herald_new(to, lo, hi, seed);
    break;
  case 3:
  case 4:
    by_range(lo, hi, 1 + (hi - lo) / 5, to, seed);
    break;
  default:
    NOH_PAR_FORK(by_call(to, lo, middle, seed), by_call(to, middle, hi, seed));
  }
}

enum { ROWS = 300, LONG_ROW = 1000 };

/* Every hundredth row is long. */
static size_t row_start(size_t row) { return row + (row + 99) / 100 * LONG_ROW; }

NOH_PAR_EACH(send_rows, row, (Tally, to), (uint64_t, seed)) {
  send_somehow(to, row_start(row), row_start(row + 1), seed);
}

NOH_ACTOR(Sender);
NOH_STATE(Sender);
NOH_INIT(Sender) {}
NOH_DO(Sender, now, (Tally, to), (uint64_t, seed)) {
  send_rows(0, ROWS, to, seed);
  Tally_take(to, row_start(ROWS));
}
NOH_DO(Sender, awaiting, (Tally, to), (uint64_t, seed)) {
  NOH_BEGIN(f);
  NOH_PAR_AWAIT(send_rows(0, ROWS, to, seed));
  Tally_take(to, row_start(ROWS));
  NOH_END;
}
NOH_PAR_DONE(send_last, status, reason, (Tally, to)) { Tally_take(to, row_start(ROWS)); }

static void gathered_sends_keep_index_order_through_any_nesting(void **state) {
  (void)state;
  test_random random = random_stream(0);
  for (size_t round = 0; round < scaled(4, 300); round++) {
    Tally tallies[] = {Tally_new(), Tally_new(), Tally_new(), Tally_new()};
    Sender_now(Sender_new(), tallies[0], random_next(&random));
    Sender_awaiting(Sender_new(), tallies[1], random_next(&random));
    NOH_PAR_THEN(send_rows(0, ROWS, tallies[2], random_next(&random)), send_last(tallies[2]));
    send_rows(0, ROWS, tallies[3], random_next(&random));
    Tally_take(tallies[3], row_start(ROWS));
    noh_wait_until_idle();
    for (size_t i = 0; i < COUNT_OF(tallies); i++)
      assert_int_equal(taken(tallies[i]), row_start(ROWS) + 1);
  }
}

NOH_PAR_EACH(deal, i, (const Tally *, tallies)) {
  dawdle(i, 300);
  Tally_take(tallies[i % 3], i / 3);
  CHECK_EQUAL(noh_get_stats().messages, 0);
}

static void nothing_is_sent_before_the_end(void **state) {
  (void)state;
  Tally tallies[] = {Tally_new(), Tally_new(), Tally_new()};
  deal(0, 3000, tallies);
  for (size_t i = 0; i < COUNT_OF(tallies); i++)
    assert_int_equal(taken(tallies[i]), 1000);
}

static bool one_is_handled(void *unused) { return !unused && noh_get_stats().messages == 1; }

NOH_PAR_RANGE(send_and_watch, lo, hi, (Tally, to)) {
  Tally_take(to, 0);
  CHECK(eventually(one_is_handled, NULL));
}

static void a_range_sends_at_once(void **state) {
  (void)state;
  only_for_real();
  Tally tally = Tally_new();
  send_and_watch(0, 1, 1, tally);
  assert_int_equal(taken(tally), 1);
}

NOH_PAR_EACH(spawn_and_forget, i) {
  NOH_SCOPE { Tally_take(Tally_new(), 0); }
  dawdle(i, 30);
}

static void a_gathered_message_keeps_its_actor_alive(void **state) {
  (void)state;
  spawn_and_forget(0, 500);
  noh_stats stats = stop_runtime();
  assert_int_equal(stats.messages, 500);
  assert_int_equal(stats.dropped, 0);
}

enum { ASKS = 300 };

NOH_PAR_EACH(answer_all, i, (const noh_reply(size_t) *, replies)) {
  dawdle(i, 30);
  NOH_REPLY(replies[i], i);
}

NOH_ACTOR(Oracle);
NOH_STATE(Oracle, (noh_reply(size_t), replies, ASKS), (size_t, count));
NOH_INIT(Oracle) {}
NOH_ASK(Oracle, size_t, ask) {
  NOH_SET(self->replies[self->count++], NOH_DEFER());
  if (self->count == ASKS)
    answer_all(0, ASKS, self->replies);
  return 0;
}

static void replies_are_gathered_too(void **state) {
  (void)state;
  Oracle oracle = Oracle_new();
  noh_group(size_t) answers = NOH_GROUP_NEW(size_t);
  for (size_t i = 0; i < ASKS; i++)
    NOH_GROUP_ADD(answers, Oracle_ask(oracle));
  for (size_t i = 0, answer = 0; i < ASKS; i++) {
    assert_int_equal(NOH_WAIT(answer, NOH_GROUP_NEXT(answers)), NOH_OK);
    assert_int_equal(answer, i);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      LOOP_TEST(gathered_sends_keep_index_order_through_any_nesting),
      LOOP_TEST(nothing_is_sent_before_the_end),
      LOOP_TEST(a_range_sends_at_once),
      LOOP_TEST(a_gathered_message_keeps_its_actor_alive),
      LOOP_TEST(replies_are_gathered_too),
  };
  return RUN_TESTS(tests);
}
