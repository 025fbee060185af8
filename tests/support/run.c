/* A test program's main, and the settings that it takes from the environment. */
#include "support.h"

#include "os/os.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t seed;
static bool full_scale;

static _Noreturn void refuse(const char *name, const char *value, const char *wanted) {
  fprintf(stderr, "%s is '%s', but must be %s\n", name, value, wanted);
  exit(2);
}

/* A fresh seed is put in the environment, where child processes find it. */
static void choose_seed(void) {
  const char *given = getenv("NOH_TEST_SEED");
  if (given && *given) {
    errno = 0;
    seed = strtoull(given, NULL, 10);
    if (errno || given[strspn(given, "0123456789")])
      refuse("NOH_TEST_SEED", given, "a decimal number of at most 64 bits");
    return;
  }
  char text[24];
  noh__os_entropy(&seed, sizeof seed);
  snprintf(text, sizeof text, "%" PRIu64, seed);
  set_variable("NOH_TEST_SEED", text);
}

static void choose_scale(void) {
  const char *given = getenv("NOH_TEST_SCALE");
  if (!given || !*given)
    return;
  full_scale = strcmp(given, "full") == 0;
  if (!full_scale && strcmp(given, "quick") != 0)
    refuse("NOH_TEST_SCALE", given, "quick or full");
}

uint64_t test_seed(void) { return seed; }

size_t scaled(size_t quick, size_t full) { return full_scale ? full : quick; }

int run_tests_(const char *name, const struct CMUnitTest *tests, size_t count) {
  choose_seed();
  choose_scale();
  become_child_if_asked();

  /* Lines are written as they come, so that a crash or a hang loses none. */
  setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
  printf("NOH_TEST_SEED=%" PRIu64 "\n", seed);
  const char *filter = getenv("NOH_TEST_FILTER");
  if (filter && *filter)
    cmocka_set_test_filter(filter);
  int failed_tests = _cmocka_run_group_tests(name, tests, count, NULL, NULL);
  unsigned failed_checks = take_failed_checks();
  if (failed_checks)
    fprintf(stderr, "[  FAILED  ] %u check(s), shown above\n", failed_checks);
  return failed_tests || failed_checks ? EXIT_FAILURE : EXIT_SUCCESS;
}
