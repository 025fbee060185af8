/* The timer wheel, against a plain list of deadlines. */
#include "support/support.h"

#include "base/check.h"
#include "os/os.h"
#include "sched/wheel.h"

#include <pthread.h>

enum { TIMERS = 200, TICK = 1 << 16 };

struct entry {
  struct timer timer;
  uint64_t due; /* its deadline, or the time of arming if that was later */
  uint64_t deadline;
  bool armed;
  _Atomic unsigned firings;
};

static struct entry entries[TIMERS];
static uint64_t now, latest_fired;

static void fire_in_order(struct timer *timer) {
  struct entry *entry = CONTAINER_OF(timer, struct entry, timer);
  assert_true(entry->armed);
  assert_true(entry->deadline <= now);
  assert_true(entry->due + TICK >= latest_fired);
  if (entry->due > latest_fired)
    latest_fired = entry->due;
  entry->armed = false;
}

/* Spans of every magnitude, so that each level is used. */
static uint64_t random_span(test_random *random, unsigned most_bits) {
  return random_below(random, (uint64_t)1 << random_below(random, most_bits + 1));
}

/* Returns how many are armed. None may be a tick overdue, and the wheel must ask in time. */
static size_t check_armed(const struct wheel *wheel) {
  size_t armed = 0;
  for (size_t i = 0; i < TIMERS; i++) {
    if (!entries[i].armed)
      continue;
    armed++;
    assert_true(entries[i].due + TICK > now && wheel_due(wheel) <= entries[i].due + TICK);
  }
  assert_true(armed > 0 ? wheel_due(wheel) > now : wheel_due(wheel) == OS_NEVER);
  return armed;
}

static void arm_or_cancel(struct wheel *wheel, struct entry *entry, test_random *random,
                          unsigned bits) {
  if (entry->timer.wheel)
    assert_true(noh__timer_cancel(&entry->timer) == entry->armed);
  entry->armed = random_below(random, 4) > 0;
  if (!entry->armed)
    return;
  bool past = random_below(random, 10) == 0;
  entry->deadline = past ? random_below(random, now + 1) : now + random_span(random, bits);
  entry->due = past ? now : entry->deadline;
  entry->timer.fire = fire_in_order;
  noh__wheel_arm(wheel, &entry->timer, entry->deadline);
}

static void play(test_random *random, unsigned bits) {
  struct wheel wheel;
  now = random_span(random, 60);
  latest_fired = 0;
  noh__wheel_init(&wheel, now);
  for (size_t step = scaled(2000, 200000); step > 0; step--) {
    arm_or_cancel(&wheel, &entries[random_below(random, TIMERS)], random, bits);
    size_t before = check_armed(&wheel);
    now += random_span(random, bits - 18);
    size_t fired = noh__wheel_advance(&wheel, now);
    assert_int_equal(check_armed(&wheel), before - fired);
  }
  /* A sleeper that wakes only when the wheel asks sees each timer on time. */
  while (check_armed(&wheel) > 0) {
    now = wheel_due(&wheel);
    noh__wheel_advance(&wheel, now);
  }
  noh__wheel_destroy(&wheel);
  for (size_t i = 0; i < TIMERS; i++)
    entries[i].timer.wheel = NULL;
}

static void timers_fire_in_order_never_early_and_within_a_tick(void **state) {
  (void)state;
  test_random random = random_stream(0);
  for (unsigned bits = 32; bits <= 62; bits += 6)
    play(&random, bits);
}

static void count_firing(struct timer *timer) {
  CONTAINER_OF(timer, struct entry, timer)->firings++;
}

static void *advance_tick_by_tick(void *wheel) {
  for (uint64_t tick = 0; tick <= TIMERS; tick++)
    noh__wheel_advance(wheel, tick * TICK);
  return NULL;
}

static void a_timer_that_races_with_its_cancellation_does_one_or_the_other(void **state) {
  (void)state;
  for (size_t round = scaled(30, 10000); round > 0; round--) {
    struct wheel wheel;
    noh__wheel_init(&wheel, 0);
    for (size_t i = 0; i < TIMERS; i++) {
      entries[i].timer.fire = count_firing;
      entries[i].firings = 0;
      noh__wheel_arm(&wheel, &entries[i].timer, i * TICK);
    }
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, advance_tick_by_tick, &wheel), 0);
    while (entries[0].firings == 0)
      noh__os_yield();
    for (size_t i = TIMERS; i-- > 0;)
      entries[i].armed = !noh__timer_cancel(&entries[i].timer);
    pthread_join(thread, NULL);
    for (size_t i = 0; i < TIMERS; i++)
      assert_int_equal(entries[i].firings, entries[i].armed);
    noh__wheel_destroy(&wheel);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(timers_fire_in_order_never_early_and_within_a_tick),
      cmocka_unit_test(a_timer_that_races_with_its_cancellation_does_one_or_the_other),
  };
  return RUN_TESTS(tests);
}
