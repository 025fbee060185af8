#include "sched/deque.h"

#include "base/check.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 256 };

void noh__deque_grow(struct deque *deque) {
  size_t capacity = deque->capacity ? 2 * deque->capacity : FIRST_CAPACITY;
  void **items = noh__realloc(NULL, capacity * sizeof *items);
  for (size_t i = 0; i < deque->count; i++)
    items[i] = *deque_at(deque, i);
  free(deque->items);
  *deque = (struct deque){.items = items, .count = deque->count, .capacity = capacity};
}

void noh__deque_trim(struct deque *deque) {
  if (deque->count > 0)
    return;
  free(deque->items);
  *deque = (struct deque){0};
}
