/* Plays a tour of every deed in a child, once for each request for memory or for a thread, which is
 * refused; see docs/soak.md. */
#include "arguments.h"
#include "refusals.h"
#include "round.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum outcome { UNTOUCHED, COPED, CLEAN_ERROR, NAMED_PANIC, LIBUV_ABORT, WRONG, OUTCOMES };

struct trial {
  uint64_t seed;
  enum resource resource;
  uint64_t first;
  bool lasting; /* all later requests are refused too */
};

static enum outcome undergo(struct trial trial) {
  fault_was_injected = any_was_refused;
  watchdog_start();
  refuse(trial.resource, trial.first, trial.lasting ? UINT64_MAX : trial.first);
  play(plan_tour(trial.seed));
  refuse_no_more();
  watchdog_stop();
  if (take_failed_checks() > 0)
    return WRONG;
  return !any_was_refused() ? UNTOUCHED : counted(CLEAN_ERRORS) > 0 ? CLEAN_ERROR : COPED;
}

static int undergo_as_child(const char *orders) {
  char *rest;
  struct trial trial = {.seed = strtoull(orders, &rest, 10)};
  trial.resource = (enum resource)strtol(rest, &rest, 10);
  trial.first = strtoull(rest, &rest, 10);
  trial.lasting = strtol(rest, NULL, 10) != 0;
  enum outcome outcome = undergo(trial);
  printf("%d %" PRIu64 "\n", outcome, requests_made());
  return outcome == WRONG;
}

static bool aborted_unharmed(const child_result *child) {
  return child->signal == SIGABRT && !strstr(child->err, "check failed") &&
         !strstr(child->err, "Sanitizer") && !strstr(child->err, "broken invariant");
}

static bool names_memory(const child_result *child) {
  const char *panic = strstr(child->err, "noh: panic");
  const char *cause = panic ? strstr(panic, "out of memory") : NULL;
  return cause && cause < panic + strcspn(panic, "\n");
}

static enum outcome try(const char *program, struct trial trial, uint64_t *requests) {
  char orders[100], *rest;
  snprintf(orders, sizeof orders, "%" PRIu64 " %d %" PRIu64 " %d", trial.seed, trial.resource,
           trial.first, trial.lasting);
  child_result child =
      run_child(undergo_as_child, &(child_options){.argument = orders, .seconds = 60});
  if (child.status == 0) {
    enum outcome outcome = (enum outcome)strtol(child.out, &rest, 10);
    *requests = strtoull(rest, NULL, 10);
    return outcome;
  }
  if (trial.resource == MEMORY && aborted_unharmed(&child)) {
    if (strstr(child.err, LIBUV_ABORTS))
      return LIBUV_ABORT;
    if (names_memory(&child))
      return NAMED_PANIC;
  }
  show_end(&child);
  fprintf(stderr, "To repeat it:\n  NOH_TEST_SEED=%" PRIu64 " %s --%s %" PRIu64 " --lasting %d\n",
          trial.seed, program, trial.resource == MEMORY ? "memory" : "thread", trial.first,
          trial.lasting);
  return WRONG;
}

/* The number of requests varies a little with timing, so it goes by the most that any run made. */
static void try_each(const char *program, struct trial trial, uint64_t most, uint64_t *outcomes) {
  uint64_t requests = 0, dice = trial.seed;
  trial.first = UINT64_MAX;
  if (try(program, trial, &requests) != UNTOUCHED || !CHECK(requests > 0))
    outcomes[WRONG]++;
  unsigned stride = (unsigned)(requests / most + 1);
  for (trial.first = 1 + draw(&dice, stride); trial.first <= requests; trial.first += stride) {
    for (int lasting = 0; lasting < 2; lasting++) {
      uint64_t made = 0;
      trial.lasting = lasting;
      outcomes[try(program, trial, &made)]++;
      requests = made > requests && !lasting ? made : requests;
    }
  }
}

int main(int count, char **words) {
  (void)count;
  become_child_if_asked();
  enum { TOURS, MOST, ONE_MEMORY, ONE_THREAD, LASTING };
  struct argument arguments[] = {
      [TOURS] = {"--tours", "try so many programs; default 1", 1, false},
      [MOST] = {"--most", "of each resource, refuse only a sample of about so many", 0, false},
      [ONE_MEMORY] = {"--memory", "refuse only this allocation, in this process", 0, false},
      [ONE_THREAD] = {"--thread", "refuse only this thread, in this process", 0, false},
      [LASTING] = {"--lasting", "with 1, refuse all later ones too", 0, false},
  };
  read_arguments(words, arguments, COUNT_OF(arguments));
  struct trial trial = {.seed = announce_seed(), .lasting = arguments[LASTING].value != 0};
  uint64_t outcomes[OUTCOMES] = {0};
  if (arguments[ONE_MEMORY].given || arguments[ONE_THREAD].given) {
    trial.resource = arguments[ONE_MEMORY].given ? MEMORY : THREADS;
    trial.first = arguments[trial.resource == MEMORY ? ONE_MEMORY : ONE_THREAD].value;
    outcomes[undergo(trial)]++;
  } else {
    uint64_t most = arguments[MOST].value > 0 ? arguments[MOST].value : UINT64_MAX;
    for (uint64_t tour = 0; tour < arguments[TOURS].value; tour++, trial.seed++)
      for (trial.resource = 0; trial.resource < RESOURCES; trial.resource++)
        try_each(words[0], trial, most, outcomes);
  }
  printf("coped=%" PRIu64 " errors=%" PRIu64 " panics=%" PRIu64 " libuv_aborts=%" PRIu64
         " wrong=%" PRIu64 "\n",
         outcomes[COPED], outcomes[CLEAN_ERROR], outcomes[NAMED_PANIC], outcomes[LIBUV_ABORT],
         outcomes[WRONG]);
  return outcomes[WRONG] > 0;
}
