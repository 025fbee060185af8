/* The entry scheduler: the queues of one actor's waiting callers. Only its runner touches it.
 *
 * Each queue is an unordered vector that doubles when full and halves at a quarter. The vectors are
 * packed in a space, and a queue that doubles moves to its end. When the space is used up, or has
 * become too large, all are copied to a second one, and the first is freed.
 *
 * Adding, removing and picking are O(1) amortized. With N the larger of callers and queues:
 *
 *   a new space     < 8/3 words a caller + N/2 free, which pays for the next copy
 *   any space      <= 3.5 N
 *   the controls   <= 3 N, being two words each with up to half as many spare
 *
 * So even during a copy it holds under 10 N words, beside ENTRIES_MIN_WORDS. */
#ifndef NOH_ACTOR_ENTRIES_H
#define NOH_ACTOR_ENTRIES_H

#include "base/check.h"

enum {
  ENTRIES_MIN_SPACE = 64,
  ENTRIES_MIN_CONTROLS = 4,
  ENTRIES_MIN_WORDS = 2 * ENTRIES_MIN_SPACE + 2 * ENTRIES_MIN_CONTROLS,
  ENTRIES_MAX = (1 << 28) - 1 /* callers, and queues; an offset then fits 32 bits */
};

/* A caller and a queue are each known by a word of their own, where the scheduler keeps their
 * place. */
struct entry {
  uint32_t place;
};

struct entry_queue {
  uint32_t place;
  uint32_t capacity; /* 0 or a power of two */
};

struct control {
  uint32_t offset;
  uint32_t count;
  struct entry_queue *queue;
};

/* Zeroed, it is empty. */
struct entries {
  struct control *controls;
  struct entry **space;
  uint32_t queues;
  uint32_t control_capacity;
  uint32_t callers;
  uint32_t space_size;
  uint32_t fewest_callers; /* with fewer, the space is too large */
  uint32_t end;            /* of the space's used part */
};

void noh__entries_open(struct entries *entries, struct entry_queue *queue);

/* The queue must be empty. Closing the last one frees all. */
void noh__entries_close(struct entries *entries, struct entry_queue *queue);

void noh__entries_add(struct entries *entries, struct entry_queue *queue, struct entry *entry);
void noh__entries_remove(struct entries *entries, struct entry_queue *queue, struct entry *entry);

/* Returns false, and does nothing, if the queue would have to double. */
static ALWAYS_INLINE bool entries_try_add(struct entries *entries, struct entry_queue *queue,
                                          struct entry *entry) {
  struct control *control = &entries->controls[queue->place];
  uint32_t place = control->count;
  if (UNLIKELY(place == queue->capacity || entries->callers == ENTRIES_MAX))
    return false;
  entries->space[control->offset + place] = entry;
  entry->place = place;
  control->count = place + 1;
  entries->callers++;
  return true;
}

/* Returns NULL, and does nothing, if the space would have to shrink. */
static ALWAYS_INLINE struct entry *entries_try_take(struct entries *entries,
                                                    struct entry_queue *queue, uint32_t place) {
  if (UNLIKELY(entries->callers <= entries->fewest_callers))
    return NULL;
  struct control *control = &entries->controls[queue->place];
  struct entry **vector = entries->space + control->offset;
  uint32_t count = --control->count;
  struct entry *entry = vector[place];
  struct entry *last = vector[count];
  vector[place] = last;
  last->place = place;
  entries->callers--;
  /* An empty queue keeps a word or two, so that a lone caller does not use the space up. */
  if (UNLIKELY(count <= queue->capacity / 4) && queue->capacity > 2)
    queue->capacity /= 2;
  return entry;
}

static inline uint32_t entries_count(const struct entries *entries,
                                     const struct entry_queue *queue) {
  return entries->controls[queue->place].count;
}

static inline struct entry *entries_at(const struct entries *entries,
                                       const struct entry_queue *queue, uint32_t index) {
  return entries->space[entries->controls[queue->place].offset + index];
}

#endif
