/* A growable ring of pointers. It has no lock of its own. Zeroed, it is empty. */
#ifndef NOH_SCHED_DEQUE_H
#define NOH_SCHED_DEQUE_H

#include "os/compiler.h"

struct deque {
  void **items;
  size_t first;
  size_t count;
  size_t capacity; /* 0 or a power of two */
};

void noh__deque_grow(struct deque *deque);

/* Frees the storage if the deque is empty. */
void noh__deque_trim(struct deque *deque);

static inline void **deque_at(const struct deque *deque, size_t index) {
  return &deque->items[(deque->first + index) & (deque->capacity - 1)];
}

static inline void deque_push(struct deque *deque, void *item) {
  if (UNLIKELY(deque->count == deque->capacity))
    noh__deque_grow(deque);
  *deque_at(deque, deque->count++) = item;
}

static inline void *deque_take_newest(struct deque *deque) {
  return *deque_at(deque, --deque->count);
}

static inline void *deque_take_oldest(struct deque *deque) {
  void *item = *deque_at(deque, 0);
  deque->first++;
  deque->count--;
  return item;
}

static inline void deque_move_oldest(struct deque *to, struct deque *from, size_t count) {
  while (count-- > 0)
    deque_push(to, deque_take_oldest(from));
}

#endif
