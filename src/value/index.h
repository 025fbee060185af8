/* A hash index into entries that lie side by side, in an order that only the calls decide, so the
 * seed never shows. It is a table of slots with linear probing, which is at most half full. */
#ifndef NOH_VALUE_INDEX_H
#define NOH_VALUE_INDEX_H

#include "mem/pool.h"
#include "value/key.h"

#define MOST_KEYS ((size_t)1 << 31)
#define NO_ENTRY SIZE_MAX

struct index_slot {
  uint32_t hash;
  uint32_t entry; /* one more than its number; 0 in an empty slot */
};

struct index {
  struct index_slot *slots;
  size_t slot_count; /* 0, or a power of two */
  uint64_t seed[2];
};

/* Where the entries' keys are. */
struct keys {
  const noh_field *field;
  const char *first;
  size_t stride;
  size_t count;
};

static inline uint32_t index_hash(const struct index *index, const noh_field *field,
                                  const void *key) {
  return (uint32_t)noh__key_hash(index->seed, field, key);
}

static inline size_t index_bytes(const struct index *index) {
  return index->slot_count * sizeof *index->slots;
}

/* The bytes that it must grow to before it takes more than `count` keys, or 0 if it has room. */
static inline size_t index_wants(const struct index *index, size_t count) {
  enum { FIRST_SLOTS = 8 };
  return 2 * count < index->slot_count ? 0
         : index->slot_count           ? 2 * index_bytes(index)
                                       : FIRST_SLOTS * sizeof *index->slots;
}

void noh__index_init(struct index *index);

/* Moves into `memory`. The old slots are then the caller's to free. */
void noh__index_grow(struct index *index, void *memory, size_t bytes);

/* The key's entry, or NO_ENTRY. */
size_t noh__index_find(const struct index *index, const struct keys *keys, const void *key,
                       uint32_t hash);

/* For a key that is absent. There must be room. */
void noh__index_add(struct index *index, uint32_t hash, size_t entry);

/* Gives the last entry this one's number. The caller then moves it. */
void noh__index_remove(struct index *index, const struct keys *keys, uint32_t hash, size_t entry);

/* For an index whose slots come from the pool. It has `count` keys so far, and grows if need be. */
void noh__index_add_pooled(struct index *index, size_t count, uint32_t hash, size_t entry);

static inline void index_free_slots(const struct index *index) {
  if (index->slots)
    pool_free(index->slots, index_bytes(index));
}

#endif
