#include "sim/picker.h"

#include "base/check.h"

#include <stdlib.h>

/* An epoch has 2^4 to 2^12 picks, or more if so many agents are ready. */
enum { SHORTEST_EPOCH_BITS = 4, EPOCH_SIZES = 9 };

void noh__picker_seed(struct picker *picker, struct isaac *random) {
  picker->uniform = isaac_below(random, 2) == 0;
  picker->left = 0;
}

void noh__picker_destroy(struct picker *picker) { free(picker->ready); }

/* The finalizer of SplitMix64. */
static uint64_t scramble(uint64_t word) {
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9U;
  word = (word ^ word >> 27) * 0x94d049bb133111ebU;
  return word ^ word >> 31;
}

static uint64_t priority_of(const struct picker *picker, uint64_t name) {
  for (unsigned i = picker->dropped_count; i-- > 0;)
    if (picker->dropped[i] == name)
      return MOST_DROPS - i;
  return scramble(name ^ picker->salt) | (uint64_t)1 << 63;
}

static void sift_up(struct picker *picker, size_t at, struct candidate *candidate) {
  for (; at > 0 && picker->ready[(at - 1) / 2]->priority < candidate->priority; at = (at - 1) / 2)
    picker->ready[at] = picker->ready[(at - 1) / 2];
  picker->ready[at] = candidate;
}

static void sift_down(struct picker *picker, size_t at, struct candidate *candidate) {
  struct candidate **ready = picker->ready;
  for (size_t child; (child = 2 * at + 1) < picker->count; at = child) {
    child += child + 1 < picker->count && ready[child + 1]->priority > ready[child]->priority;
    if (ready[child]->priority <= candidate->priority)
      break;
    ready[at] = ready[child];
  }
  ready[at] = candidate;
}

void noh__picker_put(struct picker *picker, struct candidate *candidate) {
  if (picker->count == picker->capacity) {
    picker->capacity = picker->capacity ? 2 * picker->capacity : 64;
    picker->ready = noh__realloc(picker->ready, picker->capacity * sizeof(struct candidate *));
  }
  candidate->priority = picker->uniform ? 0 : priority_of(picker, candidate->name);
  sift_up(picker, picker->count++, candidate);
}

static void begin_epoch(struct picker *picker, struct isaac *random) {
  size_t length = (size_t)1 << (SHORTEST_EPOCH_BITS + isaac_below(random, EPOCH_SIZES));
  picker->left = length + picker->count; /* which pays for rebuilding the heap */
  picker->salt = (uint64_t)isaac_next(random) << 32;
  picker->salt |= isaac_next(random);
  picker->dropped_count = 0;
  picker->drops = isaac_below(random, MOST_DROPS + 1);
  /* Most runs are short, so a drop is as likely in one octave of the epoch as in another. */
  for (unsigned i = 0; i < picker->drops; i++) {
    uint32_t span = 4U << isaac_below(random, highest_bit(length) - 1);
    picker->drop_at[i] = picker->left - 1 - isaac_below(random, span);
  }
  for (size_t i = 0; i < picker->count; i++)
    picker->ready[i]->priority = priority_of(picker, picker->ready[i]->name);
  for (size_t i = picker->count / 2; i-- > 0;)
    sift_down(picker, i, picker->ready[i]);
}

struct candidate *noh__picker_take(struct picker *picker, struct isaac *random) {
  if (picker->uniform) {
    size_t at = picker->count > 1 ? isaac_below(random, (uint32_t)picker->count) : 0;
    struct candidate *chosen = picker->ready[at];
    picker->ready[at] = picker->ready[--picker->count];
    return chosen;
  }
  if (picker->left == 0)
    begin_epoch(picker, random);
  picker->left--;
  struct candidate *chosen = picker->ready[0];
  if (--picker->count > 0)
    sift_down(picker, 0, picker->ready[picker->count]);
  for (unsigned i = 0; i < picker->drops; i++)
    if (picker->drop_at[i] == picker->left)
      picker->dropped[picker->dropped_count++] = chosen->name;
  return chosen;
}
