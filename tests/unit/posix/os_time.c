/* The clock, sleeping and futexes, against POSIX calls. Only lower bounds on time are asserted. */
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
      cmocka_unit_test(wake_does_not_touch_the_word),
  };
  return RUN_TESTS(tests);
}
