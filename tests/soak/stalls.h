/* Delays at random instructions, inside the runtime as much as outside it. */
#ifndef NOH_TESTS_SOAK_STALLS_H
#define NOH_TESTS_SOAK_STALLS_H

#include <noh/base.h>

/* The caller, and each thread that noh starts from now on, is stalled about once in every `gap` for
 * which it runs. 0 is never. */
void stalls_set(noh_duration gap, uint64_t seed);

/* Since the process began. */
uint64_t stalls_made(void);

#endif
