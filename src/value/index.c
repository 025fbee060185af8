#include "value/index.h"

#include "os/os.h"

#include <string.h>

/* Each thread draws once, and gives each index a seed of its own. With a shared one, filling a
 * table from another's keys could pile them up in a few runs of slots. */
void noh__index_init(struct index *index) {
  static THREAD_LOCAL uint64_t next[2];
  if (next[0] == 0 && next[1] == 0)
    noh__os_entropy(next, sizeof next);
  *index = (struct index){.seed = {next[0]++, next[1]}};
}

/* The first slot from the hash's home on whose `entry` is as given. */
static size_t probe(const struct index *index, uint32_t hash, size_t entry) {
  size_t mask = index->slot_count - 1;
  size_t i = hash & mask;
  while (index->slots[i].entry != entry)
    i = (i + 1) & mask;
  return i;
}

void noh__index_add(struct index *index, uint32_t hash, size_t entry) {
  index->slots[probe(index, hash, 0)] = (struct index_slot){hash, (uint32_t)entry + 1};
}

void noh__index_grow(struct index *index, void *memory, size_t bytes) {
  struct index old = *index;
  index->slots = memset(memory, 0, bytes);
  index->slot_count = bytes / sizeof *index->slots;
  for (size_t i = 0; i < old.slot_count; i++)
    if (old.slots[i].entry != 0)
      index->slots[probe(index, old.slots[i].hash, 0)] = old.slots[i];
}

void noh__index_add_pooled(struct index *index, size_t count, uint32_t hash, size_t entry) {
  size_t bytes = index_wants(index, count);
  if (bytes > 0) {
    struct index old = *index;
    noh__index_grow(index, pool_alloc(bytes), bytes);
    index_free_slots(&old);
  }
  noh__index_add(index, hash, entry);
}

static const char *key_at(const struct keys *keys, size_t entry) {
  return keys->first + entry * keys->stride;
}

size_t noh__index_find(const struct index *index, const struct keys *keys, const void *key,
                       uint32_t hash) {
  if (index->slot_count == 0)
    return NO_ENTRY;
  for (size_t i = hash;; i++) {
    struct index_slot slot = index->slots[i & (index->slot_count - 1)];
    if (slot.entry == 0)
      return NO_ENTRY;
    if (slot.hash == hash && noh__key_equal(keys->field, key, key_at(keys, slot.entry - 1)))
      return slot.entry - 1;
  }
}

/* Later slots of the run move back into the gap, unless that would put them before their homes. */
static void vacate(struct index *index, size_t gap) {
  size_t mask = index->slot_count - 1;
  for (size_t i = (gap + 1) & mask; index->slots[i].entry != 0; i = (i + 1) & mask) {
    if (((i - index->slots[i].hash) & mask) >= ((i - gap) & mask)) {
      index->slots[gap] = index->slots[i];
      gap = i;
    }
  }
  index->slots[gap] = (struct index_slot){0};
}

void noh__index_remove(struct index *index, const struct keys *keys, uint32_t hash, size_t entry) {
  vacate(index, probe(index, hash, entry + 1));
  if (entry + 1 == keys->count)
    return;
  uint32_t last = index_hash(index, keys->field, key_at(keys, keys->count - 1));
  index->slots[probe(index, last, keys->count)].entry = (uint32_t)entry + 1;
}
