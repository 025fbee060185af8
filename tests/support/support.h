/* What every test program shares. It includes cmocka.
 *
 *   static void counts(void **state) { ... }
 *
 *   int main(void) {
 *     const struct CMUnitTest tests[] = {RUNTIME_TEST(counts)};
 *     return RUN_TESTS(tests);
 *   }
 *
 * The environment steers a run:
 *
 *   NOH_TEST_SEED=N      repeats the run that printed this seed
 *   NOH_TEST_SCALE=full  uses the large counts
 *   NOH_TEST_FILTER=P    runs only the tests whose names match P, where * and ? are wildcards
 */
#ifndef NOH_TESTS_SUPPORT_H
#define NOH_TESTS_SUPPORT_H

#include "system.h"

#include <noh/runtime.h>
#include <noh/simulation.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Running. */

/* Prints the seed, runs an array of cmocka tests, and gives main's result. Call it first in main:
 * in a process started by run_child it runs that function instead, and exits. */
#define RUN_TESTS(tests) run_tests_(__FILE__, tests, COUNT_OF(tests))
int run_tests_(const char *name, const struct CMUnitTest *tests, size_t count);

/* `full` under NOH_TEST_SCALE=full, else `quick`. */
size_t scaled(size_t quick, size_t full);

/* Checks. cmocka's assertions jump, so only the main thread may use them, and not inside an init.
 * These work on any thread: a failure is printed at once and gives false, and the test fails at
 * its teardown, or else the program at its end. */

#define CHECK(condition) check_((condition), #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(actual, expected) \
  check_equal_((intmax_t)(actual), (intmax_t)(expected), #actual, __FILE__, __LINE__)
bool check_(bool passed, const char *text, const char *file, int line);
bool check_equal_(intmax_t actual, intmax_t expected, const char *text, const char *file, int line);

/* How many checks have failed since the last call. */
unsigned take_failed_checks(void);

/* A cmocka assertion that `part` occurs in `text`. */
#define assert_contains(text, part) assert_contains_(text, part, __FILE__, __LINE__)
void assert_contains_(const char *text, const char *part, const char *file, int line);

/* Skips the test under NOH_SEED: it needs threads at once, the real clock or a real scheduler. */
#define only_for_real() (noh_simulated(NULL) ? skip() : (void)0)

/* Skips the test on Windows, for the reason given. */
#define only_on_posix(reason) (on_windows ? skip() : (void)0)

/* Polls a condition for up to 20 seconds, and tells whether it came true. Under NOH_SEED only the
 * main thread may, and the simulation runs meanwhile. */
bool eventually(bool (*condition)(void *), void *argument);

/* Whether the process has, or soon comes to have, this many threads. */
bool thread_count_settles_at(unsigned count);

/* Random numbers. A generator is plain data for one thread or actor. */

typedef struct test_random {
  uint64_t state;
} test_random;

uint64_t test_seed(void);

/* The same seed and stream always give the same numbers. */
test_random random_stream(uint64_t stream);
uint64_t random_next(test_random *random);
uint64_t random_below(test_random *random, uint64_t bound); /* bound > 0 */

/* A fresh runtime for each test, current on the main thread, with NOH_WORKERS workers.
 *
 * The teardown ends the main thread's step and destroys the runtime. It fails the test unless the
 * runtime ended with the expected status, every actor was finalized, and every CHECK passed. */

#define RUNTIME_TEST(test) cmocka_unit_test_setup_teardown(test, runtime_setup, runtime_teardown)
int runtime_setup(void **state);
int runtime_teardown(void **state);

noh_runtime *test_runtime(void);

/* The status that the runtime should end with, if not NOH_OK. */
void expect_runtime_status(noh_status status);

/* Ends the runtime as the teardown does, and starts another with these options and an empty log. */
void restart_runtime(noh_options options);

/* Ends the main thread's step and stops the runtime now, so that the test can look at what that
 * did. Asserts the expected status, and gives the final statistics. */
noh_stats stop_runtime(void);

/* What the runtime has logged so far, each line ended by '\n'. It lasts until the next call. */
const char *runtime_log(void);

/* Child processes, for panics, exit statuses and the default runtime.
 *
 * The child is this program started afresh, so it has no threads or state from the parent. */

typedef struct child_options {
  const char *argument;       /* given to the function; default "" */
  const char *environment[4]; /* "NAME=value" sets a variable, "NAME" removes it */
  unsigned seconds;           /* after which the child is killed; default 30 */
} child_options;

typedef struct child_result {
  int status; /* the exit status, or -1 after a signal */
  int signal; /* what killed it, or 0 */
  bool timed_out;
  const char *out, *err; /* all that it wrote; they last until the next run_child */
} child_result;

/* Runs `function`, which must be in the test program itself, as the child's main: its result is
 * the exit status, unless that is 0 and a CHECK has failed. Main thread only; `options` may be
 * NULL. */
typedef int child_function(const char *argument);
child_result run_child(child_function *function, const child_options *options);

/* cmocka assertions that show the child's output when they fail. A panic is an abort with `part`
 * on standard error. */
#define assert_exited(child, status) assert_exited_(child, status, __FILE__, __LINE__)
#define assert_panicked(child, part) assert_panicked_(child, part, __FILE__, __LINE__)
void assert_exited_(child_result child, int status, const char *file, int line);
void assert_panicked_(child_result child, const char *part, const char *file, int line);

/* Forks, and calls `function` in the child, which then exits with 0. The result has no output. */
child_result run_fork(void (*function)(void));

/* For RUN_TESTS: in a process started by run_child, runs its function and exits. */
void become_child_if_asked(void);

#endif
