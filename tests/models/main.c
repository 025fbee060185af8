/* models NAME          searches the model, and fails if anything goes wrong in it
 * models NAME FAULT    plants the fault (see hooks.h), and fails unless something goes wrong
 * models NAME --list   prints each fault that would weaken an ordering which the model uses
 *
 * NOH_TEST_SIZE sets the schedules of a random search, or the preemptions of any other. */
#include "hooks.h"
#include "models.h"

#include "os/os.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EVERY = 1000000 }; /* more preemptions than a schedule has steps */

/* A random search for a fault ends when that shows, so it can afford to leave luck no part. */
enum { SCHEDULES_FOR_A_FAULT = 200000 };

static const struct model {
  const char *name;
  void (*run)(void);
  bool random;
  uint64_t quick, full; /* as model_search.size */
} models[] = {
    {"mailbox-pair", mailbox_with_two_threads, false, EVERY, EVERY},
    {"mailbox", mailbox_with_three_threads, false, 3, 4},
    {"mail", mail_on_workers, true, 2000, 50000},
    {"queues", actor_queues, false, 1, 2},
    {"balance", balance, true, 3000, 50000},
    {"tasks", task_stacks, false, 3, 4},
    {"pins", pinned_slots, false, 5, 7},
    {"loose", loose_tasks, false, EVERY, EVERY},
    {"loops", loops_on_workers, true, 3000, 50000},
    {"parking", parking, true, 6000, 100000},
    {"polling", polling, true, 6000, 100000},
    {"counters", quiet_counters, false, 1, 2},
    {"holds", quiet_without_lock, false, EVERY, EVERY},
    {"quiet", quiet_on_workers, true, 3000, 50000},
    {"handles", death_in_place, false, 2, 3},
    {"death", death_on_workers, true, 5000, 100000},
    {"latches", ancestors_in_place, false, 3, 4},
    {"ancestors", ancestors_on_workers, true, 2000, 50000},
};

static _Noreturn void refuse(const char *what, const char *wanted, const char *given) {
  fprintf(stderr, "models: %s must be %s, not \"%s\"\n", what, wanted, given);
  exit(2);
}

static const struct model *model_named(const char *name) {
  for (size_t i = 0; i < sizeof models / sizeof *models; i++)
    if (strcmp(models[i].name, name) == 0)
      return &models[i];
  refuse("the first argument", "a model that main.c names", name);
}

static uint64_t number_in(const char *variable, uint64_t otherwise) {
  const char *given = noh__os_setting(variable);
  if (given && given[strspn(given, "0123456789")])
    refuse(variable, "a decimal number", given);
  return given ? strtoull(given, NULL, 10) : otherwise;
}

static uint64_t choose_seed(void) {
  uint64_t seed;
  noh__os_entropy(&seed, sizeof seed);
  seed = number_in("NOH_TEST_SEED", seed);
  printf("NOH_TEST_SEED=%" PRIu64 "\n", seed);
  fflush(stdout);
  return seed;
}

static uint64_t size_of(const struct model *model) {
  const char *scale = noh__os_setting("NOH_TEST_SCALE");
  bool full = scale && strcmp(scale, "full") == 0;
  if (scale && !full && strcmp(scale, "quick") != 0)
    refuse("NOH_TEST_SCALE", "quick or full", scale);
  uint64_t usual = full && !model_fault ? model->full : model->quick;
  if (model_fault && model->random)
    usual = SCHEDULES_FOR_A_FAULT;
  uint64_t size = number_in("NOH_TEST_SIZE", usual);
  if (size == 0 && model->random)
    refuse("NOH_TEST_SIZE", "at least 1 for a random search", "0");
  return size < EVERY || model->random ? size : EVERY;
}

int main(int count, char **arguments) {
  const struct model *model = model_named(count > 1 ? arguments[1] : "");
  model_lists_faults = count > 2 && strcmp(arguments[2], "--list") == 0;
  model_fault = count > 2 && !model_lists_faults ? arguments[2] : NULL;
  struct model_search search = {model->run, model->random, size_of(model),
                                model->random ? choose_seed() : 0};
  uint64_t schedules;
  const char *failure = model_explore(&search, &schedules);

  if (failure && !model_fault_was_reached)
    model_print_trace();
  printf("%s: %s after %" PRIu64 " schedules, ", model->name, failure ? failure : "nothing wrong",
         schedules);
  if (search.random)
    puts("chosen at random");
  else if (search.size == EVERY)
    puts("with no bound on preemptions");
  else
    printf("with at most %" PRIu64 " preemptions\n", search.size);
  if (!model_fault)
    return failure ? EXIT_FAILURE : EXIT_SUCCESS;
  bool caught = failure && model_fault_was_reached;
  printf("%s was %s\n", model_fault,
         caught                    ? "caught"
         : model_fault_was_reached ? "NOT CAUGHT"
                                   : "NEVER REACHED: has the code that it names changed?");
  return caught ? EXIT_SUCCESS : EXIT_FAILURE;
}
