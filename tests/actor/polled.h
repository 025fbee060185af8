/* A polled runtime for each test, beside the usual one. Its host is the main thread. */
#ifndef NOH_TESTS_ACTOR_POLLED_H
#define NOH_TESTS_ACTOR_POLLED_H

#include "fixtures.h"

static noh_runtime *gui;
static pthread_t host;
static _Atomic uint32_t wakes;
static unsigned pauses; /* polls that found nothing left to do */

/* A longer pause is for none of the test's timers, so only the callback may end it. */
static noh_duration longest_timer = NOH_SECONDS(20);

#define ON_GUI (&(noh_spawn_options){.runtime = gui})
#define CHECK_ON_HOST() CHECK(pthread_equal(pthread_self(), host))

static inline void count_wake(void *counter) {
  atomic_fetch_add((_Atomic uint32_t *)counter, 1);
  noh__os_wake(counter);
}

static inline noh_status start_gui(void) {
  host = pthread_self();
  wakes = pauses = 0;
  return noh_runtime_create(
      &(noh_options){.polled = true, .wake = count_wake, .wake_context = (void *)&wakes}, &gui);
}

static inline int polled_setup(void **state) {
  take_journal();
  return start_gui() == NOH_OK ? runtime_setup(state) : -1;
}

static inline int polled_teardown(void **state) {
  noh_step_end();
  noh_wait_until_idle();
  CHECK_EQUAL(noh_runtime_stop(gui), NOH_OK);
  CHECK_EQUAL(noh_runtime_get_stats(gui).finalized, noh_runtime_get_stats(gui).spawned);
  noh_runtime_destroy(gui);
  return runtime_teardown(state);
}

#define POLLED_TEST(test) cmocka_unit_test_setup_teardown(test, polled_setup, polled_teardown)

/* Returns the pause. */
static inline noh_duration poll_with(noh_budget budget) {
  noh_duration pause = -1;
  CHECK_EQUAL(noh_runtime_poll(gui, &budget, &pause), NOH_OK);
  pauses += pause > 0;
  return pause;
}

static inline noh_duration poll_all(void) { return poll_with((noh_budget){0}); }

/* One round of a host's loop, which trusts the pause and the callback. Returns false if it has
 * waited in vain for 20 seconds. */
static inline bool loop_once(noh_budget budget, bool (*is_done)(void *), void *argument) {
  uint32_t before = wakes;
  noh_duration pause = poll_with(budget);
  bool trusting = pause > longest_timer;
  uint64_t until = noh__os_now() + (uint64_t)(trusting ? NOH_SECONDS(20) : pause);
  while (!is_done(argument) && wakes == before && noh__os_now() < until)
    noh__os_wait(&wakes, before, until);
  return !trusting || noh__os_now() < until;
}

static inline void loop_until(atomic_bool *flag) {
  while (!*flag)
    assert_true(loop_once((noh_budget){0}, is_set, flag));
}

#endif
