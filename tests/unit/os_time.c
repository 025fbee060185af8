/* The clock, sleeping and futexes. Only lower bounds on time are asserted. */
#include "os/os.h"
#include "support/support.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

static const uint64_t pause_ns = 20000000;

static uint64_t system_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void now_is_the_monotonic_clock(void **state) {
  (void)state;
  uint64_t before = system_now();
  uint64_t now = noh__os_now();
  assert_in_range(now, before, system_now());
}

static void ignore_signal(int number) { (void)number; }

static void sleep_outlasts_signals(void **state) {
  (void)state;
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
  struct timeval millisecond = {.tv_usec = 1000};
  setitimer(ITIMER_REAL, &(struct itimerval){millisecond, millisecond}, NULL);
  uint64_t start = noh__os_now();
  noh__os_sleep(pause_ns);
  uint64_t slept = noh__os_now() - start;
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  assert_true(slept >= pause_ns);
}

static int sleep_forever(const char *argument) {
  (void)argument;
  noh__os_sleep(OS_NEVER);
  return 0;
}

static void longest_sleep_does_not_wrap_around(void **state) {
  (void)state;
  assert_true(run_child(sleep_forever, &(child_options){.seconds = 1}).timed_out);
}

static void wait_returns_if_the_word_differs_or_time_is_up(void **state) {
  (void)state;
  _Atomic uint32_t word = 1;
  noh__os_wait(&word, 0, OS_NEVER);
  noh__os_wait(&word, 1, 0);
  noh__os_wait(&word, 1, noh__os_now());
}

static void wait_sleeps_until_its_deadline(void **state) {
  (void)state;
  _Atomic uint32_t word = 0;
  uint64_t deadline = noh__os_now() + pause_ns;
  unsigned waits = 0;
  for (; noh__os_now() < deadline; waits++)
    noh__os_wait(&word, 0, deadline);
  assert_in_range(waits, 0, 3); /* a wait may end for no reason, but not as a rule */
}

static void wait_for_word(void *word) {
  while (atomic_load((_Atomic uint32_t *)word) == 0)
    noh__os_wait(word, 0, OS_NEVER);
}

static void one_wake_reaches_every_waiter(void **state) {
  (void)state;
  _Atomic uint32_t word = 0;
  os_thread *threads[4];
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    assert_int_equal(noh__os_thread_start(&threads[i], wait_for_word, (void *)&word, 0, "wait"), 0);
  noh__os_sleep(pause_ns);
  atomic_store(&word, 1);
  noh__os_wake(&word);
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    noh__os_thread_join(threads[i]);
}

static void wake_does_not_touch_the_word(void **state) {
  (void)state;
  void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  noh__os_wake(page);
  munmap(page, 1);
  noh__os_wake(page);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(now_is_the_monotonic_clock),
      cmocka_unit_test(sleep_outlasts_signals),
      cmocka_unit_test(longest_sleep_does_not_wrap_around),
      cmocka_unit_test(wait_returns_if_the_word_differs_or_time_is_up),
      cmocka_unit_test(wait_sleeps_until_its_deadline),
      cmocka_unit_test(one_wake_reaches_every_waiter),
      cmocka_unit_test(wake_does_not_touch_the_word),
  };
  return RUN_TESTS(tests);
}
