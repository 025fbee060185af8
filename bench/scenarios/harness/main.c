/* bench-scenarios [NAME...] runs the named scenarios, or all. The exit status is 1 if one misses a
 * target, which only means something on a quiet machine. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

static struct scenario {
  char name[32];
  void (*run)(void);
} scenarios[] = {
#define SCENARIO(name) {#name, name},
#include "scenario_list.h"
#undef SCENARIO
};

enum { SCENARIO_COUNT = sizeof scenarios / sizeof *scenarios };

static bool missed;

static void report_beside(const char *what, double value, const char *unit, const char *relation,
                          double target, bool met) {
  printf("  %-46s %10.3f %-5s  target %s %-6g %s\n", what, value, unit, relation, target,
         met ? "met" : "MISSED");
  missed |= !met;
}

void report_at_most(const char *what, double value, double target, const char *unit) {
  report_beside(what, value, unit, "<=", target, value <= target);
}

void report_at_least(const char *what, double value, double target, const char *unit) {
  report_beside(what, value, unit, ">=", target, value >= target);
}

void report(const char *what, double value, const char *unit) {
  printf("  %-46s %10.3f %s\n", what, value, unit);
}

void require(bool condition, const char *what) {
  if (!condition)
    noh_panic("bench-scenarios expected that %s", what);
}

void start_runtime(unsigned workers) {
  noh_runtime *runtime;
  require(noh_runtime_create(&(noh_options){.workers = workers}, &runtime) == NOH_OK &&
              noh_runtime_get_stats(runtime).workers == workers,
          "every worker starts");
  noh_runtime_use(runtime);
}

void end_runtime(void) {
  noh_step_end();
  require(noh_runtime_destroy(noh_runtime_use(NULL)) == NOH_OK, "the runtime ends well");
}

/* In a process of its own, so that no scenario inherits another's memory. */
static bool meets_targets(const struct scenario *scenario) {
  puts(scenario->name);
  pid_t child = fork();
  if (child == 0) {
    scenario->run();
    exit(missed);
  }
  int status = 0;
  require(child > 0 && waitpid(child, &status, 0) == child, "a process can start");
  if (WIFSIGNALED(status))
    printf("  ended by a signal: %s\n", strsignal(WTERMSIG(status)));
  return status == 0;
}

static const struct scenario *find(const char *name) {
  for (size_t i = 0; i < SCENARIO_COUNT; i++)
    if (strcmp(scenarios[i].name, name) == 0)
      return &scenarios[i];
  return NULL;
}

static void print_usage(FILE *to) {
  (void)fputs("usage: bench-scenarios [NAME...]\nMeasures the named scenarios, or all:\n", to);
  for (size_t i = 0; i < SCENARIO_COUNT; i++)
    (void)fprintf(to, "  %s\n", scenarios[i].name);
}

int main(int argc, char **argv) {
  (void)setvbuf(stdout, NULL, _IOLBF, 0); /* or each child would repeat what is buffered */
  for (size_t i = 0; i < SCENARIO_COUNT; i++)
    for (char *gap; (gap = strchr(scenarios[i].name, '_'));)
      *gap = '-';
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "--help") == 0) {
      print_usage(stdout);
      return EXIT_SUCCESS;
    }
    if (!find(argv[i])) {
      (void)fprintf(stderr, "bench-scenarios: there is no scenario '%s'\n", argv[i]);
      print_usage(stderr);
      return EXIT_USAGE;
    }
  }
  bool met = true;
  for (int i = 0; i < (argc > 1 ? argc - 1 : SCENARIO_COUNT); i++)
    met &= meets_targets(argc > 1 ? find(argv[i + 1]) : &scenarios[i]);
  return met ? EXIT_SUCCESS : EXIT_FAILURE;
}
