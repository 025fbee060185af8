/* noh's side of bench/peers/WORKLOADS.md. Each workload takes its size and gives its check. */
#ifndef NOH_BENCH_H
#define NOH_BENCH_H

#include <noh/noh.h>

uint64_t pingpong(uint64_t n);
uint64_t ring(uint64_t n);
uint64_t counting(uint64_t n);
uint64_t fanin(uint64_t n);
uint64_t big(uint64_t n);
uint64_t skynet(uint64_t n);
uint64_t ask(uint64_t n);
uint64_t idle(uint64_t n);
uint64_t trees(uint64_t n);
uint64_t for_fine(uint64_t n);
uint64_t for_uneven(uint64_t n);
uint64_t sum(uint64_t n);
uint64_t nested(uint64_t n);
uint64_t find_first(uint64_t n);
uint64_t fair_select(uint64_t n);

/* The clock runs from a workload's call to its return, unless it starts the clock anew, or stops
 * it sooner. Any thread may do so before the check has reached the main one. */
void clock_start(void);
void clock_stop(void);

/* Adds a field to the output line. */
void report_bytes_per_actor(int64_t bytes);

/* Exits as for a malformed command line. */
_Noreturn void refuse_size(const char *what_it_must_be);

/* Blocks the main thread for a workload's check. */
uint64_t wait_for_check(noh_future(uint64_t) check);

static inline uint64_t next_random(uint64_t x) { return x * 48271 % 2147483647; }

#endif
