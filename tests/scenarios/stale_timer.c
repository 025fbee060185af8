/* stale-timer: each round starts a timer, lets it come near its expiry or past it, and then stops
 * it or starts it anew. No expiry of the old start is handled afterwards, even one that is queued.
 */
#include "fixtures/scenario.h"

#include <noh/timer.h>

NOH_ACTOR(Racer);
NOH_STATE(Racer, (noh_timer, timer), (bool, withdrawn), (uint64_t, dice), (uint64_t, in_time));
NOH_INIT(Racer, (uint64_t, stream)) { self->dice = random_stream(stream).state; }
NOH_DO(Racer, tick, (uint64_t, expiries)) {
  CHECK(!self->withdrawn);
  self->in_time += expiries;
}

static uint64_t roll(Racer_state *self, uint64_t sides) {
  test_random random = {self->dice};
  uint64_t result = random_below(&random, sides);
  self->dice = random.state;
  return result;
}

static void start(Racer_state *self, noh_duration after, noh_duration every) {
  noh_timer_start(&self->timer, NOH_ADDRESS_OF(noh_tick, Racer, tick, Racer_self(self)),
                  &(noh_timer_options){.after = after, .every = every});
}

NOH_ASK(Racer, uint64_t, race, (size_t, rounds)) {
  NOH_BEGIN(f, (size_t, round), (uint64_t, yields));
  for (; f->round < rounds; f->round++) {
    self->withdrawn = false;
    start(self, 1, (noh_duration)roll(self, 2) * NOH_US(20));
    if (roll(self, 64) ==
        0) /* the sleep ends with the timer's tick just behind it, or just ahead */
      NOH_SLEEP(0);
    for (f->yields = roll(self, 4); f->yields > 0; f->yields--)
      NOH_YIELD();
    if (roll(self, 2) == 0)
      noh_timer_stop(&self->timer);
    else
      start(self, NOH_SECONDS(1000), 0);
    self->withdrawn = true;
    NOH_YIELD();
  }
  noh_timer_stop(&self->timer);
  return self->in_time;
  NOH_END;
}

static void no_old_expiry_is_handled(void **state) {
  (void)state;
  enum { RACERS = 8 };
  noh_group(uint64_t) races = NOH_GROUP_NEW(uint64_t);
  for (uint64_t i = 0; i < RACERS; i++)
    NOH_GROUP_ADD(races, Racer_race(Racer_new(i), scaled(20000, 1000000) / RACERS));
  uint64_t in_time = 0;
  for (uint64_t i = 0, ticks = 0; i < RACERS; i++, in_time += ticks)
    assert_int_equal(NOH_WAIT(ticks, NOH_GROUP_NEXT(races)), NOH_OK);
  assert_true(in_time > 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {EACH_WORKERS_TEST(no_old_expiry_is_handled)};
  return RUN_TESTS(tests);
}
