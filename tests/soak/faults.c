/* Plays a tour of every deed, and each sketch, in a child, once for each request for memory or for
 * a thread, which is refused; see docs/soak.md. */
#include "arguments.h"
#include "refusals.h"
#include "remote/fixtures/broker.h"
#include "round.h"
#include "sketches.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum outcome { UNTOUCHED, COPED, CLEAN_ERROR, NAMED_PANIC, LIBUV_ABORT, WRONG, OUTCOMES };

enum piece { TOUR, DEFAULT_RUNTIME, SIMULATED, REMOTE, PIECES };

struct trial {
  uint64_t seed;
  enum piece piece;
  enum resource resource;
  uint64_t first;
  bool lasting; /* all later requests are refused too */
};

static enum outcome undergo(struct trial trial, const char *url) {
  static void (*const sketches[])(void) = {
      [DEFAULT_RUNTIME] = sketch_default, [SIMULATED] = sketch_simulated, [REMOTE] = sketch_remote};
  char seed[24];
  snprintf(seed, sizeof seed, "%" PRIu64, trial.seed);
  set_variable("NOH_SEED", trial.piece == SIMULATED ? seed : NULL);
  if (trial.piece == REMOTE) {
    nats_url = url;
    spare_libraries(); /* nats.c crashes in OpenSSL when that is refused memory */
  }
  fault_was_injected = any_was_refused;
  watchdog_start();
  refuse(trial.resource, trial.first, trial.lasting ? UINT64_MAX : trial.first);
  if (trial.piece == TOUR)
    play(plan_tour(trial.seed));
  else
    sketches[trial.piece]();
  refuse_no_more();
  watchdog_stop();
  if (take_failed_checks() > 0)
    return WRONG;
  return !any_was_refused() ? UNTOUCHED : counted(CLEAN_ERRORS) > 0 ? CLEAN_ERROR : COPED;
}

static int undergo_as_child(const char *orders) {
  char *rest;
  struct trial trial = {.seed = strtoull(orders, &rest, 10)};
  trial.piece = (enum piece)strtol(rest, &rest, 10);
  trial.resource = (enum resource)strtol(rest, &rest, 10);
  trial.first = strtoull(rest, &rest, 10);
  trial.lasting = strtol(rest, &rest, 10) != 0;
  enum outcome outcome = undergo(trial, rest + 1);
  printf("%d %" PRIu64 "\n", outcome, requests_made());
  return outcome == WRONG;
}

static bool is_unharmed(const child_result *child) {
  return !strstr(child->err, "check failed") && !strstr(child->err, "Sanitizer") &&
         !strstr(child->err, "broken invariant");
}

static bool names_memory(const child_result *child) {
  const char *panic = strstr(child->err, "noh: panic");
  const char *cause = panic ? strstr(panic, "out of memory") : NULL;
  return cause && cause < panic + strcspn(panic, "\n");
}

/* The default runtime has no caller to give an error to. */
static bool could_not_start(const child_result *child) {
  return child->status == EXIT_FAILURE && child->out[0] == '\0' &&
         (strstr(child->err, "out of memory for a runtime") ||
          strstr(child->err, "no worker thread could start"));
}

static enum outcome try(const char *program, struct trial trial, uint64_t *requests) {
  char orders[160], *rest;
  snprintf(orders, sizeof orders, "%" PRIu64 " %d %d %" PRIu64 " %d %s", trial.seed, trial.piece,
           trial.resource, trial.first, trial.lasting, broker_url());
  child_result child =
      run_child(undergo_as_child, &(child_options){.argument = orders, .seconds = 60});
  if (child.status == 0) {
    enum outcome outcome = (enum outcome)strtol(child.out, &rest, 10);
    *requests = strtoull(rest, NULL, 10);
    return outcome;
  }
  if (trial.piece != TOUR && is_unharmed(&child) && could_not_start(&child))
    return CLEAN_ERROR;
  if (trial.resource == MEMORY && child.signal == SIGABRT && is_unharmed(&child)) {
    if (strstr(child.err, LIBUV_ABORTS))
      return LIBUV_ABORT;
    if (names_memory(&child))
      return NAMED_PANIC;
  }
  show_end(&child);
  fprintf(stderr,
          "To repeat it:\n  NOH_TEST_SEED=%" PRIu64 " %s --piece %d --%s %" PRIu64
          " --lasting %d\n",
          trial.seed, program, trial.piece, trial.resource == MEMORY ? "memory" : "thread",
          trial.first, trial.lasting);
  return WRONG;
}

/* The number of requests varies a little with timing, so it goes by the most that any run made. */
static void try_each(const char *program, struct trial trial, uint64_t most, uint64_t *outcomes) {
  uint64_t requests = 0, dice = trial.seed;
  trial.first = UINT64_MAX;
  bool needs_none = trial.piece == SIMULATED && trial.resource == THREADS;
  if (try(program, trial, &requests) != UNTOUCHED || !CHECK(requests > 0 || needs_none))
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
  enum { TOURS, MOST, PIECE, ONE_MEMORY, ONE_THREAD, LASTING };
  struct argument arguments[] = {
      [TOURS] = {"--tours", "try so many seeds; default 1", 1, false},
      [MOST] = {"--most", "of each resource, refuse only about so many; in a sketch, a fifth", 0,
                false},
      [PIECE] = {"--piece",
                 "only the tour (0), or the default (1), simulated (2) or remote (3) sketch", 0,
                 false},
      [ONE_MEMORY] = {"--memory", "refuse only this allocation, in this process", 0, false},
      [ONE_THREAD] = {"--thread", "refuse only this thread, in this process", 0, false},
      [LASTING] = {"--lasting", "with 1, refuse all later ones too", 0, false},
  };
  read_arguments(words, arguments, COUNT_OF(arguments));
  struct trial trial = {.seed = announce_seed(), .lasting = arguments[LASTING].value != 0};
  if (arguments[PIECE].value >= PIECES) {
    fprintf(stderr, "--piece must be from 0 to %d\n", PIECES - 1);
    return 2;
  }
  enum piece first = (enum piece)arguments[PIECE].value,
             last = arguments[PIECE].given ? first : REMOTE;
  if (last == REMOTE)
    broker_start("");
  uint64_t outcomes[OUTCOMES] = {0};
  if (arguments[ONE_MEMORY].given || arguments[ONE_THREAD].given) {
    trial.resource = arguments[ONE_MEMORY].given ? MEMORY : THREADS;
    trial.first = arguments[trial.resource == MEMORY ? ONE_MEMORY : ONE_THREAD].value;
    trial.piece = first;
    outcomes[undergo(trial, broker_url())]++;
  } else {
    uint64_t most = arguments[MOST].value > 0 ? arguments[MOST].value : UINT64_MAX;
    for (uint64_t tour = 0; tour < arguments[TOURS].value; tour++, trial.seed++)
      for (trial.piece = first; trial.piece <= last; trial.piece++)
        for (trial.resource = 0; trial.resource < RESOURCES; trial.resource++)
          try_each(words[0], trial, trial.piece == TOUR ? most : (most - 1) / 5 + 1, outcomes);
  }
  printf("coped=%" PRIu64 " errors=%" PRIu64 " panics=%" PRIu64 " libuv_aborts=%" PRIu64
         " wrong=%" PRIu64 "\n",
         outcomes[COPED], outcomes[CLEAN_ERROR], outcomes[NAMED_PANIC], outcomes[LIBUV_ABORT],
         outcomes[WRONG]);
  return outcomes[WRONG] > 0;
}
