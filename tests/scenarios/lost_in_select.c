/* lost-in-select: a value whose call races a timeout is delivered once, or is still its sender's.
 */
#include "fixtures/scenario.h"

#include <stdio.h>
#include <stdlib.h>

enum { SENDERS = 8 };

static size_t values(void) { return scaled(SLOWED ? 2000 : 8000, 1000000); }

/* One byte for each value. */
static uint8_t *delivered, *kept;
static shared_count losses;

/* The shortest of these end before the other side can move, and the longest seldom end. */
static noh_duration patience(test_random *dice) {
  return (noh_duration)(random_below(dice, 3) * random_below(dice, (uint64_t)NOH_US(30)));
}

NOH_STREAM(Values, size_t);

NOH_ACTOR(Party);
NOH_STATE(Party, (test_random, dice), (size_t, rounds));
NOH_INIT(Party, (uint64_t, index)) { self->dice = random_stream(index); }
NOH_PORT(Party, void, left, (size_t, value));
NOH_PORT(Party, void, right, (size_t, value));
NOH_ASK(Party, size_t, waiting) {
  return NOH_PORT_WAITING(NOH_FIXED_PORT(Party_left)) +
         NOH_PORT_WAITING(NOH_FIXED_PORT(Party_right));
}

static shared_count finished;

/* Now and then it accepts nothing until its own timeout, so that callers are sure to lose. */
NOH_DO(Party, select) {
  NOH_BEGIN(f, (bool, deaf));
  while (count_of(&finished) < SENDERS) {
    f->deaf = self->rounds++ % 256 == 0;
    NOH_ALT(f->deaf ? NOH_MS(2) : patience(&self->dice), (Party_left, !f->deaf),
            (Party_right, !f->deaf));
    if (NOH_GOT(Party_left))
      delivered[NOH_ARG(Party_left, value)]++;
    else if (NOH_GOT(Party_right))
      delivered[NOH_ARG(Party_right, value)]++;
  }
  NOH_END;
}

static void conclude(size_t value, noh_status status) {
  if (status != NOH_OK && CHECK_EQUAL(status, NOH_TIMED_OUT)) {
    kept[value]++;
    count_up(&losses);
  }
}

NOH_DO(Party, call, (Party, server), (size_t, first)) {
  NOH_BEGIN(f, (size_t, value), (noh_status, status));
  for (f->value = first; f->value < values(); f->value += SENDERS) {
    NOH_TRY_AWAIT(f->status, NOH_WITHIN(patience(&self->dice),
                                        (first % 2 ? Party_left : Party_right)(server, f->value)));
    conclude(f->value, f->status);
  }
  count_up(&finished);
  NOH_END;
}

NOH_DO(Party, put, (Values_sender, sender), (size_t, first)) {
  NOH_BEGIN(f, (size_t, value), (noh_status, status));
  for (f->value = first; f->value < values(); f->value += SENDERS) {
    NOH_TRY_AWAIT(f->status, NOH_WITHIN(patience(&self->dice), Values_put(sender, f->value)));
    conclude(f->value, f->status);
  }
  NOH_END;
}

NOH_DO(Party, get, (Values_receiver, receiver)) {
  NOH_BEGIN(f, (size_t, value), (noh_status, status));
  while (f->status != NOH_CLOSED) {
    if (self->rounds++ % 256 == 0)
      NOH_SLEEP(NOH_MS(2));
    NOH_TRY_AWAIT(f->status, f->value, NOH_WITHIN(patience(&self->dice), Values_get(receiver)));
    if (f->status == NOH_OK)
      delivered[f->value]++;
  }
  NOH_END;
}

static void begin(void) {
  delivered = calloc(values(), 1);
  kept = calloc(values(), 1);
  assert_true(delivered && kept);
  count_set(&losses, 0);
  count_set(&finished, 0);
}

static void assert_each_value_has_one_owner(void) {
  noh_wait_until_idle();
  printf("%zu of %zu timed out\n", count_of(&losses), values());
  for (size_t i = 0; i < values(); i++)
    assert_int_equal(delivered[i] + kept[i], 1);
  free(delivered);
  free(kept);
}

static void calls_race_an_alt(void **state) {
  (void)state;
  begin();
  Party server = Party_new(SENDERS);
  Party_select(server);
  for (size_t i = 0; i < SENDERS; i++)
    Party_call(Party_new(i), server, i);
  assert_each_value_has_one_owner();
  size_t waiting = 1;
  assert_int_equal(NOH_WAIT(waiting, Party_waiting(server)), NOH_OK);
  assert_int_equal(waiting, 0);
}

static void puts_race_gets(void **state) {
  (void)state;
  begin();
  NOH_SCOPE {
    Values stream = Values_new(2);
    for (size_t i = 0; i < SENDERS; i++) {
      Party_put(Party_new(i), stream.sender, i);
      Party_get(Party_new(SENDERS + i), stream.receiver);
    }
  }
  assert_each_value_has_one_owner();
}

int main(void) {
  const struct CMUnitTest tests[] = {
      EACH_WORKERS_TEST(calls_race_an_alt),
      EACH_WORKERS_TEST(puts_race_gets),
  };
  return RUN_TESTS(tests);
}
