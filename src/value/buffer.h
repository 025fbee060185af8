/* The counted storage behind noh_str and noh_bytes. */
#ifndef NOH_VALUE_BUFFER_H
#define NOH_VALUE_BUFFER_H

#include "base/check.h"

#include <stdarg.h>

struct buffer {
  _Atomic size_t count;
  size_t size;
  char data[]; /* and a zero byte */
};

/* The caller owns the result's one count. */
struct buffer *noh__buffer_from(const void *data, size_t size);
struct buffer *noh__buffer_format(const char *format, va_list arguments) NOH_PRINTF_(1, 0);

/* NULL does nothing. */
void noh__buffer_release(struct buffer *buffer);

/* The bytes that `payer`, which is not 0, is to count for holding the buffer: none if it is a large
 * one that this payer was also the last to count. */
size_t noh__buffer_charge(struct buffer *buffer, uint64_t payer);

/* NULL gives NULL. */
static inline struct buffer *buffer_retain(struct buffer *buffer) {
  /* Relaxed: the caller's own count keeps the buffer alive, and the increment publishes nothing. */
  if (buffer)
    atomic_fetch_add_explicit(&buffer->count, 1, memory_order_relaxed);
  return buffer;
}

#endif
