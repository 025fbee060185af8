#include "remote/bytes.h"

#include <noh/base.h>
#include <stdlib.h>
#include <unistd.h>

enum { LEAST_CAPACITY = 256, KEPT_CAPACITY = 256 * 1024 };

static bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

struct text noh__trimmed(struct text text) {
  for (; text.size > 0 && is_space(text.data[0]); text.size--)
    text.data++;
  while (text.size > 0 && is_space(text.data[text.size - 1]))
    text.size--;
  return text;
}

struct text noh__shortened(struct text text, size_t most) {
  if (text.size <= most)
    return text;
  while (most > 0 && ((unsigned char)text.data[most] & 0xc0) == 0x80)
    most--;
  return (struct text){text.data, most};
}

void *noh__remote_realloc(void *block, size_t size) {
  void *moved = realloc(block, size);
  if (!moved)
    noh_panic("out of memory for %zu bytes", size);
  return moved;
}

void *noh__remote_calloc(size_t size) { return memset(noh__remote_realloc(NULL, size), 0, size); }

uint64_t noh__remote_random(void) {
  uint64_t number;
  if (getentropy(&number, sizeof number) != 0)
    noh_panic("the system gives no random numbers, which a node needs");
  return number;
}

void noh__growing_reserve(struct growing *bytes, size_t more) {
  size_t capacity = bytes->capacity + bytes->capacity / 2 + LEAST_CAPACITY;
  if (capacity < bytes->size + more)
    capacity = bytes->size + more;
  bytes->data = noh__remote_realloc(bytes->data, capacity);
  bytes->capacity = capacity;
}

void noh__growing_clear(struct growing *bytes) {
  if (bytes->capacity > KEPT_CAPACITY && bytes->size < bytes->capacity / 16) {
    free(bytes->data);
    *bytes = (struct growing){0};
  }
  bytes->size = 0;
}
