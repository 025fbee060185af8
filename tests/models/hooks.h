/* What the macros of seam.h call, besides the engine. A fault is planted here. */
#ifndef NOH_MODELS_HOOKS_H
#define NOH_MODELS_HOOKS_H

#include "engine.h"

#include <stdatomic.h>

void model_init(void *object, size_t size, uint64_t value);
uint64_t model_apply(const void *object, size_t size, enum model_operation operation,
                     uint64_t operand, memory_order order, const char *function, int line);
bool model_compare(void *object, size_t size, void *expected, uint64_t desired, bool may_fail,
                   memory_order order, memory_order failure_order, const char *function, int line);

void *model_calloc(size_t count, size_t size);
void *model_realloc(void *block, size_t size);
void *model_memset(void *to, int byte, size_t size);
void *model_memmove(void *to, const void *from, size_t size);
void model_sleep(uint64_t nanoseconds);

extern unsigned model_cpus;

/* The fault, or NULL. It is the name of a cut in cuts.cmake, or FUNCTION.OPERATION.CHANGE. That
 * alters each such operation in the function, and CHANGE is one of:
 *
 *   no-acquire, no-release, no-seq-cst   takes that from its ordering
 *   dropped                              it writes nothing
 *   split                                a read-modify-write becomes a load and a store */
extern const char *model_fault;
extern bool model_fault_was_reached;

bool model_is_cut(const char *name);

/* If set, each ordering that could be weakened is printed as a fault, when it is first used. */
extern bool model_lists_faults;

#endif
