/* Timers that send a message. */
#include "fixtures.h"

#include <noh/timer.h>

NOH_ACTOR(Clock);
NOH_STATE(Clock, (noh_timer, timer), (uint64_t, messages), (uint64_t, expiries), (uint64_t, goal),
          (noh_reply(uint64_t), reply));
NOH_INIT(Clock) {}
NOH_DO(Clock, tick, (uint64_t, expiries)) {
  self->messages++;
  if ((self->expiries += expiries) < self->goal)
    return;
  noh_timer_stop(&self->timer);
  NOH_REPLY(self->reply, self->messages);
}

/* Answers with the messages that it took to count `goal` expiries, after blocking for `busy`. */
NOH_ASK(Clock, uint64_t, count, (noh_duration, after), (noh_duration, every), (uint64_t, goal),
        (noh_duration, busy)) {
  self->goal = goal;
  NOH_SET(self->reply, NOH_DEFER());
  noh_timer_start(&self->timer, NOH_ADDRESS_OF(noh_tick, Clock, tick, Clock_self(self)),
                  &(noh_timer_options){.after = after, .every = every});
  noh__os_sleep((uint64_t)busy);
  return 0;
}

static uint64_t messages_for(noh_duration after, noh_duration every, uint64_t goal,
                             noh_duration busy) {
  uint64_t messages = 0;
  noh_duration start = noh_now();
  assert_int_equal(NOH_WAIT(messages, Clock_count(Clock_new(), after, every, goal, busy)), NOH_OK);
  assert_true(noh_now() - start >= (after ? after : every) + every * (noh_duration)(goal - 1));
  return messages;
}

static void once_and_again(void **state) {
  (void)state;
  assert_int_equal(messages_for(NOH_MS(3), 0, 1, 0), 1);
  assert_int_equal(messages_for(0, 0, 1, 0), 1);
  assert_in_range(messages_for(NOH_MS(5), NOH_MS(1), 5, 0), 1, 5);
}

static void a_slow_actor_gets_no_pile_of_ticks(void **state) {
  (void)state;
  only_for_real();
  assert_in_range(messages_for(0, NOH_US(100), 100, NOH_MS(30)), 1, 50);
}

static _Atomic unsigned rings;

NOH_ACTOR(Snoozer);
NOH_STATE(Snoozer, (noh_timer, timer));
NOH_DO(Snoozer, snooze, (uint64_t, expiries)) {
  NOH_BEGIN(f, (noh_str, word));
  noh_timer_stop(&self->timer);
  NOH_SET(f->word, noh_str_new("kept"));
  NOH_SLEEP(NOH_MS(1));
  noh_fail("%s %d", noh_str_data(f->word), (int)expiries);
  NOH_END;
}
NOH_INIT(Snoozer) {
  noh_timer_start(&self->timer, NOH_ADDRESS_OF(noh_tick, Snoozer, snooze, Snoozer_self(self)),
                  &(noh_timer_options){0});
}

static void a_tick_may_await_and_has_its_own_name(void **state) {
  (void)state;
  expect_runtime_status(NOH_FAILED);
  Snoozer_new();
  stop_runtime();
  assert_contains(runtime_log(), "behaviour snooze: kept 1");
}

NOH_ACTOR(Bell);
NOH_STATE(Bell, (noh_timer, timer));
NOH_DO(Bell, ring, (uint64_t, expiries)) { rings += expiries > 0; }
NOH_INIT(Bell, (noh_duration, after), (noh_duration, every), (bool, background), (bool, weak)) {
  noh_timer_start(&self->timer,
                  weak ? NOH_WEAK_ADDRESS_OF(noh_tick, Bell, ring, Bell_self(self))
                       : NOH_ADDRESS_OF(noh_tick, Bell, ring, Bell_self(self)),
                  &(noh_timer_options){.after = after, .every = every, .background = background});
}

static void a_timer_holds_the_program_open(void **state) {
  (void)state;
  rings = 0;
  Bell_new(NOH_MS(10), 0, false, false);
  Bell_new(NOH_SECONDS(1000), 0, false, true); /* this one stops with its owner */
  Bell_new(NOH_FOREVER, 0, false, false);
  stop_runtime();
  assert_int_equal(rings, 1);
}

static bool has_rung_thrice(void *unused) {
  (void)unused;
  return rings >= 3;
}

static void a_background_timer_does_not(void **state) {
  (void)state;
  rings = 0;
  Bell_new(0, NOH_MS(1), true, false);
  Bell_new(NOH_SECONDS(1000), 0, true, false);
  assert_true(eventually(has_rung_thrice, NULL));
  noh_wait_until_idle();
  assert_int_equal(stop_runtime().finalized, 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(once_and_again),
      RUNTIME_TEST(a_slow_actor_gets_no_pile_of_ticks),
      RUNTIME_TEST(a_tick_may_await_and_has_its_own_name),
      RUNTIME_TEST(a_timer_holds_the_program_open),
      RUNTIME_TEST(a_background_timer_does_not),
  };
  return RUN_TESTS(tests);
}
