/* bench-scenarios measures the times, rates, CPU and memory that the scenario tests leave alone.
 *
 * To add a scenario, write bench/scenarios/some_name.c with a `void some_name(void)`. It runs as
 * some-name, in a process of its own. */
#ifndef NOH_BENCH_HARNESS_H
#define NOH_BENCH_HARNESS_H

#include <noh/noh.h>

#define SCENARIO(name) void name(void);
#include "scenario_list.h" /* CMake writes it from the names of the files */
#undef SCENARIO

/* Each prints one figure: beside its target, or alone. */
void report_at_most(const char *what, double value, double target, const char *unit);
void report_at_least(const char *what, double value, double target, const char *unit);
void report(const char *what, double value, const char *unit);

/* Ends the scenario, whose figures would mean nothing, unless the condition holds. */
void require(bool condition, const char *what);

/* Starts a runtime and makes it current; and ends the thread's step and that runtime. */
void start_runtime(unsigned workers);
void end_runtime(void);

/* What the process has used so far. */
typedef struct usage {
  noh_duration wall, cpu;
  uint64_t futex_calls; /* those of noh */
} usage;

usage usage_now(void);
usage usage_since(usage start);
double cores_used(usage used);

double resident_mib(void);
double peak_resident_mib(void);

/* Sorts the samples. `percent` is from 1 to 100. */
noh_duration percentile(noh_duration *samples, size_t count, unsigned percent);

double in_ms(noh_duration duration);
void sleep_for(noh_duration duration);
void compute_for(noh_duration duration);

#endif
