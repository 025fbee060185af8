/* Panics and checks that every layer shares. */
#ifndef NOH_BASE_CHECK_H
#define NOH_BASE_CHECK_H

#include "os/compiler.h"

#include <noh/base.h>
#include <stdatomic.h>

#ifndef NOH_CHECKED
#define NOH_CHECKED 0
#endif

/* An invariant of noh itself, tested in checked builds. */
#define INVARIANT(condition)                                                        \
  (NOH_CHECKED && !(condition)                                                      \
       ? noh_panic("broken invariant at %s:%d: %s", __FILE__, __LINE__, #condition) \
       : (void)0)

#define CONTAINER_OF(pointer, type, member) \
  ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

_Noreturn void noh__out_of_memory(size_t size);

/* The C library's, but they panic in place of returning NULL. */
void *noh__calloc(size_t size);
void *noh__realloc(void *block, size_t size);

/* How many forks lie between this process and the one that loaded noh. It changes only in a new
 * child, which has one thread. */
extern HIDDEN unsigned noh__forks;

/* Counters that one thread writes and any may read. Relaxed: they order nothing, and a reader that
 * is told of an event by other means sees it counted. */
static inline uint64_t counter_read(const _Atomic uint64_t *counter) {
  return atomic_load_explicit(counter, memory_order_relaxed);
}

static inline void counter_add(_Atomic uint64_t *counter, uint64_t amount) {
  add_as_sole_writer(counter, amount);
}

#endif
