/* The count of a shared value's holders. */
#ifndef NOH_VALUE_COUNT_H
#define NOH_VALUE_COUNT_H

#include "base/check.h"

static inline void count_raise(_Atomic size_t *count) {
  /* Relaxed: the caller's own count keeps the value alive, and the increment publishes nothing. */
  atomic_fetch_add_explicit(count, 1, memory_order_relaxed);
}

/* For a holder. If it is true, nobody else can raise the count. */
static inline bool count_is_sole(const _Atomic size_t *count) {
  /* [value-count] acquire: the reads of all who have let go come before the caller's writes. */
  return atomic_load_explicit(count, memory_order_acquire) == 1;
}

/* Returns whether the caller was the last holder, and must free the value. */
static inline bool count_drop(_Atomic size_t *count) {
  /* [value-count] Each decrement releases its holder's reads, and the last acquires them all. */
  return count_is_sole(count) || atomic_fetch_sub_explicit(count, 1, memory_order_acq_rel) == 1;
}

#endif
