/* Bytes that grow at the end. A zeroed Buffer is empty, and holds no memory. */
#ifndef KV_BUFFER_H
#define KV_BUFFER_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  char *data;
  size_t size, capacity;
} Buffer;

static inline void buffer_add(Buffer *buffer, const void *data, size_t size) {
  if (size == 0)
    return;
  if (size > buffer->capacity - buffer->size) {
    buffer->capacity += buffer->capacity + size + 256;
    buffer->data = realloc(buffer->data, buffer->capacity);
    if (!buffer->data) {
      fputs("kv: out of memory\n", stderr);
      abort();
    }
  }
  memcpy(buffer->data + buffer->size, data, size);
  buffer->size += size;
}

static inline void buffer_clear(Buffer *buffer) {
  free(buffer->data);
  *buffer = (Buffer){0};
}

#endif
