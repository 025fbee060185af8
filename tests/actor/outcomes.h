/* For the tests of ports, limits and streams: assertions on how a future of any type ends. */
#ifndef NOH_TESTS_ACTOR_OUTCOMES_H
#define NOH_TESTS_ACTOR_OUTCOMES_H

#include "fixtures.h"

/* As RUNTIME_TEST, but with an empty journal. */
static inline int forget_events(void **state) {
  take_journal();
  return runtime_setup(state);
}

#define FRESH_TEST(test) cmocka_unit_test_setup_teardown(test, forget_events, runtime_teardown)

static inline noh_status status_when_idle(noh_future *future) {
  noh_wait_until_idle();
  return noh_future_status(future);
}

/* The runtime must be able to go idle, so no actor may have a long timer. */
#define assert_pending(future) \
  assert_int_equal(status_when_idle(NOH_TO_POINTER(future)), NOH_PENDING)

#define assert_status(future, status) assert_int_equal(noh_wait(NOH_TO_POINTER(future)), status)

#define assert_reason(future, status, part)             \
  do {                                                  \
    noh_future *ended_ = NOH_TO_POINTER(future);        \
    assert_int_equal(noh_wait(ended_), status);         \
    assert_contains(noh_future_reason(ended_), (part)); \
  } while (0)

static inline noh_stats stats_when_idle(void) {
  noh_wait_until_idle();
  return noh_get_stats();
}

static inline size_t holders_when_idle(noh_str text) {
  noh_wait_until_idle();
  return holders(text);
}

#endif
