/* For qsort. */
#ifndef BENCH_DURATIONS_H
#define BENCH_DURATIONS_H

#include <noh/noh.h>

static inline int by_length(const void *a, const void *b) {
  noh_duration first = *(const noh_duration *)a, second = *(const noh_duration *)b;
  return (first > second) - (first < second);
}

#endif
