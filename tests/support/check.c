/* Checks that any thread may make, and waiting for a condition. */
#include "support.h"

#include "os/os.h"

#include <noh/future.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { MOST_FAILURES_SHOWN = 20 };

/* Relaxed, so that checking orders nothing and cannot hide a race from ThreadSanitizer. */
static atomic_uint failed_checks;

static bool count_failure_and_show(void) {
  return atomic_fetch_add_explicit(&failed_checks, 1, memory_order_relaxed) < MOST_FAILURES_SHOWN;
}

unsigned take_failed_checks(void) {
  return atomic_exchange_explicit(&failed_checks, 0, memory_order_relaxed);
}

bool check_(bool passed, const char *text, const char *file, int line) {
  if (!passed && count_failure_and_show())
    fprintf(stderr, "%s:%d: check failed: %s\n", file, line, text);
  return passed;
}

bool check_equal_(intmax_t actual, intmax_t expected, const char *text, const char *file,
                  int line) {
  if (actual != expected && count_failure_and_show())
    fprintf(stderr, "%s:%d: check failed: %s is %jd, not %jd\n", file, line, text, actual,
            expected);
  return actual == expected;
}

void assert_contains_(const char *text, const char *part, const char *file, int line) {
  if (text && strstr(text, part))
    return;
  fprintf(stderr, "expected \"%s\" in:\n%s\n", part, text ? text : "(a null pointer)");
  _fail(file, line);
}

bool eventually(bool (*condition)(void *), void *argument) {
  uint64_t deadline = noh__os_now() + (uint64_t)NOH_SECONDS(20);
  while (!condition(argument)) {
    if (noh__os_now() > deadline)
      return false;
    if (noh_simulated(NULL))
      noh_wait(noh_after(NOH_US(200)));
    else
      noh__os_sleep((uint64_t)NOH_US(200));
  }
  return true;
}

static bool has_thread_count(void *count) { return noh__os_thread_count() == *(unsigned *)count; }

bool thread_count_settles_at(unsigned count) { return eventually(has_thread_count, &count); }
