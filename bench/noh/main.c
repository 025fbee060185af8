/* noh-bench WORKLOAD WORKERS [SIZE], as bench/peers/WORKLOADS.md lays down. */
#include "bench.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2, EXIT_NOT_OFFERED = 3 };

static const struct workload {
  const char *name;
  uint64_t (*run)(uint64_t n);
  uint64_t size;
} workloads[] = {
    {"pingpong", pingpong, 3000000},
    {"ring", ring, 6000000},
    {"counting", counting, 10000000},
    {"fanin", fanin, 100000},
    {"big", big, 25000},
    {"skynet", skynet, 1000000},
    {"ask", ask, 2000000},
    {"idle", idle, 1000000},
    {"select", fair_select, 2000},
    {"trees", trees, 4000},
    {"for_fine", for_fine, 200000},
    {"for_uneven", for_uneven, 2000},
    {"sum", sum, 4000},
    {"nested", nested, 36},
    {"find_first", find_first, 4000},
};

static noh_duration started, stopped;
static char extra_field[64];

void clock_start(void) { started = noh_now(); }

void clock_stop(void) {
  if (stopped == 0)
    stopped = noh_now();
}

void report_bytes_per_actor(int64_t bytes) {
  (void)snprintf(extra_field, sizeof extra_field, " bytes_per_actor=%" PRId64, bytes);
}

void refuse_size(const char *what_it_must_be) {
  (void)fprintf(stderr, "noh-bench: this workload's size must be %s\n", what_it_must_be);
  exit(EXIT_USAGE);
}

uint64_t wait_for_check(noh_future(uint64_t) check) {
  uint64_t value = 0;
  if (NOH_WAIT(value, check) != NOH_OK)
    noh_panic("the workload gave no check: %s", NOH_REASON(check));
  return value;
}

/* 0 unless `text` is a whole number from 1 to `most`. */
static uint64_t parse_count(const char *text, int64_t most) {
  char *end;
  errno = 0;
  long long count = strtoll(text, &end, 10);
  return errno != 0 || *end || count < 1 || count > most ? 0 : (uint64_t)count;
}

static const struct workload *find_workload(const char *name) {
  for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
    if (strcmp(workloads[i].name, name) == 0)
      return &workloads[i];
  return NULL;
}

int main(int argc, char **argv) {
  uint64_t workers = argc == 3 || argc == 4 ? parse_count(argv[2], NOH_MAX_WORKERS) : 0;
  uint64_t size = argc == 4 ? parse_count(argv[3], INT64_MAX) : 0;
  if (workers == 0 || (argc == 4 && size == 0)) {
    (void)fprintf(stderr, "usage: noh-bench WORKLOAD WORKERS [SIZE], with 1 to %d workers\n",
                  NOH_MAX_WORKERS);
    return EXIT_USAGE;
  }
  const struct workload *workload = find_workload(argv[1]);
  if (!workload) {
    (void)fprintf(stderr, "noh-bench offers no workload called %s\n", argv[1]);
    return EXIT_NOT_OFFERED;
  }

  noh_runtime *runtime;
  if (noh_runtime_create(&(noh_options){.workers = (unsigned)workers}, &runtime) != NOH_OK)
    return EXIT_FAILURE;
  noh_runtime_use(runtime);
  clock_start();
  uint64_t check = workload->run(size ? size : workload->size);
  clock_stop();
  noh_step_end();
  if (noh_runtime_destroy(runtime) != NOH_OK)
    return EXIT_FAILURE;
  printf("%s seconds=%.6f check=%" PRIu64 "%s\n", workload->name, (double)(stopped - started) / 1e9,
         check, extra_field);
  return EXIT_SUCCESS;
}
