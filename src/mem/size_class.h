/* Block sizes: multiples of 16 up to 256, then four to each doubling. */
#ifndef NOH_MEM_SIZE_CLASS_H
#define NOH_MEM_SIZE_CLASS_H

#include "os/compiler.h"

enum {
  SMALL_CLASSES = 16,
  SMALL_MAX = 16 * SMALL_CLASSES,
  CLASS_COUNT = SMALL_CLASSES + 33,
  CLASS_MAX = 80 * 1024 /* holds 64 KiB and a header */
};

/* Whether blocks of `size` come from slabs. Under AddressSanitizer none does: its own allocator
 * then guards each block, holds freed ones back, and finds leaks. */
static inline bool size_is_pooled(size_t size) { return !ADDRESS_SANITIZER && size <= CLASS_MAX; }

static inline bool size_is_small(size_t size) { return !ADDRESS_SANITIZER && size <= SMALL_MAX; }

/* For sizes from 1 to CLASS_MAX. */
static inline size_t size_class(size_t size) {
  size_t last = size - 1;
  if (LIKELY(size <= SMALL_MAX))
    return last >> 4;
  unsigned top = highest_bit(last);
  return SMALL_CLASSES + 4 * (top - 8) + ((last >> (top - 2)) & 3);
}

static inline size_t class_size(size_t index) {
  if (index < SMALL_CLASSES)
    return 16 * (index + 1);
  size_t step = index - SMALL_CLASSES;
  return (5 + step % 4) << (6 + step / 4);
}

#endif
