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
  ENTRIES_MAX = (1 << 28) - 1 /* callers, and queues; an offset then fits its 30 bits */
};

/* A caller and a queue are each known by a word of their own, where the scheduler keeps their
 * place. */
struct entry {
  uint32_t place;
};

struct entry_queue {
  uint32_t place;
};

struct control {
  uint64_t count : 28;
  uint64_t order : 6; /* the capacity is 2^(order - 1), or 0 */
  uint64_t offset : 30;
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
  uint32_t end; /* of the space's used part */
};

void noh__entries_open(struct entries *entries, struct entry_queue *queue);

/* The queue must be empty. Closing the last one frees all. */
void noh__entries_close(struct entries *entries, struct entry_queue *queue);

void noh__entries_add(struct entries *entries, struct entry_queue *queue, struct entry *entry);
void noh__entries_remove(struct entries *entries, struct entry_queue *queue, struct entry *entry);

static inline uint32_t entries_count(const struct entries *entries,
                                     const struct entry_queue *queue) {
  return entries->controls[queue->place].count;
}

static inline struct entry *entries_at(const struct entries *entries,
                                       const struct entry_queue *queue, uint32_t index) {
  return entries->space[entries->controls[queue->place].offset + index];
}

#endif
