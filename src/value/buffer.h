/* The counted storage behind noh_str and noh_bytes. */
#ifndef NOH_VALUE_BUFFER_H
#define NOH_VALUE_BUFFER_H

#include "value/count.h"

#include <stdarg.h>

/* Its bytes follow it, with a zero after them, unless it is a slice of another's. */
struct buffer {
  _Atomic size_t count;
  size_t size;
  char *data;
  union {
    size_t capacity;
    struct buffer *base; /* of a slice, which has a count on it; never a slice itself */
  };
};

/* The caller owns the result's one count. */
struct buffer *noh__buffer_new(size_t size); /* its bytes are not set */
struct buffer *noh__buffer_from(const void *data, size_t size);
struct buffer *noh__buffer_format(const char *format, va_list arguments) NOH_PRINTF_(1, 0);

/* NULL does nothing. */
void noh__buffer_release(struct buffer *buffer);

/* The bytes that `payer`, which is not 0, is to count for holding the buffer: none if it is a large
 * one that this payer was also the last to count. */
size_t noh__buffer_charge(struct buffer *buffer, uint64_t payer);

static inline bool buffer_is_slice(const struct buffer *buffer) {
  return buffer->data != (const char *)(buffer + 1);
}

/* The bytes that it keeps from being freed. */
static inline size_t buffer_weight(const struct buffer *buffer) {
  return (buffer_is_slice(buffer) ? buffer->base : buffer)->capacity;
}

/* NULL gives NULL. */
static inline struct buffer *buffer_retain(struct buffer *buffer) {
  if (buffer)
    count_raise(&buffer->count);
  return buffer;
}

#endif
