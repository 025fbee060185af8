/* For the tests of parallel loops: ways to make threads share a loop, however busy the machine. */
#ifndef NOH_TESTS_LOOPS_H
#define NOH_TESTS_LOOPS_H

#include "support/support.h"

#include "actor/runtime.h"

#include <noh/noh.h>

#define LOOP_TEST(test) cmocka_unit_test_setup_teardown(test, loop_setup, runtime_teardown)

/* Lets every worker steal at once, as if it had a processor of its own. */
static inline void pretend_many_processors(void) {
  atomic_store(&test_runtime()->sched.cpus, NOH_MAX_WORKERS);
}

static inline int loop_setup(void **state) {
  int status = runtime_setup(state);
  pretend_many_processors();
  return status;
}

static inline uint64_t scramble(uint64_t x) { return random_next(&(test_random){x}); }

/* At about one index in `one_in`, leaves the processor to thieves for a moment. */
static inline void dawdle(size_t index, size_t one_in) {
  if (scramble(index ^ test_seed()) % one_in == 0)
    noh__os_sleep(20 * 1000);
}

static inline bool is_raised(void *flag) { return atomic_load((atomic_bool *)flag); }

/* A real pass must not wait for another. These give up in the end, and fail the test. */
static inline void wait_for(atomic_bool *flag) { CHECK(eventually(is_raised, flag)); }

#endif
