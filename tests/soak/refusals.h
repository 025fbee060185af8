/* Making the system refuse memory or threads. */
#ifndef NOH_TESTS_SOAK_REFUSALS_H
#define NOH_TESTS_SOAK_REFUSALS_H

#include <stdbool.h>
#include <stdint.h>

enum resource { MEMORY, THREADS, RESOURCES };

/* Refuses the requests for that resource with the numbers from `first` to `last`, counted from 1
 * and from now. Call it once, before the threads that it concerns start. */
void refuse(enum resource resource, uint64_t first, uint64_t last);
void refuse_no_more(void);

/* From now on, what shared libraries ask for is neither counted nor refused. Call it first. */
void spare_libraries(void);

/* Written to standard error when libuv aborts because its table of descriptors may not grow. It
 * says nothing itself, and gives its caller no way to step in. */
#define LIBUV_ABORTS "libuv aborts: it was refused memory\n"

uint64_t requests_made(void);
bool any_was_refused(void);

#endif
