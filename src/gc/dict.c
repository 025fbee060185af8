/* Dicts. The entries are dense, in an order that only the calls decide, so the seed never shows.
 * They are found through a table of slots with linear probing, which is at most half full. */
#include "gc/block.h"

#include "os/os.h"
#include "value/value.h"

enum { FIRST_SLOTS = 8 };

#define MOST_KEYS ((size_t)1 << 31)

/* Each thread draws once, and gives each dict a seed of its own. With a shared one, filling a dict
 * from another's keys could pile them up in a few runs of slots. */
static void draw_seed(uint64_t seed[2]) {
  static THREAD_LOCAL uint64_t next[2];
  if (next[0] == 0 && next[1] == 0)
    noh__os_entropy(next, sizeof next);
  seed[0] = next[0]++;
  seed[1] = next[1];
}

static bool is_local(const noh_field *field) {
  if (field->kind == NOH_KIND_STRUCT)
    return field->type->traits & NOH_TRAIT_LOCAL;
  return field->kind == NOH_KIND_GC || field->kind == NOH_KIND_FUTURE ||
         field->kind == NOH_KIND_GROUP || field->kind == NOH_KIND_PORT_SET ||
         kind_is_block(field->kind);
}

noh_dict *noh_dict_new(const void *state, const noh_field *key, const noh_field *value) {
  if (is_local(key))
    noh_panic("a dict's key must be Sendable");
  noh_dict *dict = noh__block_new(region_of(state), NOH_KIND_DICT, NULL);
  *dict = (noh_dict){0};
  noh__list_init(&dict->keys, key);
  noh__list_init(&dict->values, value);
  draw_seed(dict->seed);
  return dict;
}

size_t noh_dict_size(const noh_dict *dict) { return dict ? dict->keys.size : 0; }

static uint32_t hash_of(const noh_dict *dict, const void *key) {
  return (uint32_t)noh__key_hash(dict->seed, dict->keys.item, key);
}

/* The key's slot, or the empty one where it would go. The dict must have slots. */
static struct dict_slot *probe(const noh_dict *dict, const void *key, uint32_t hash) {
  for (size_t i = hash;; i++) {
    struct dict_slot *slot = &dict->slots[i & (dict->slot_count - 1)];
    if (slot->entry == 0 ||
        (slot->hash == hash &&
         noh__key_equal(dict->keys.item, key, list_item(&dict->keys, slot->entry - 1))))
      return slot;
  }
}

static struct dict_slot *find_slot(const noh_dict *dict, const void *key, uint32_t hash) {
  struct dict_slot *slot = dict->keys.size > 0 ? probe(dict, key, hash) : NULL;
  return slot && slot->entry != 0 ? slot : NULL;
}

void *noh_dict_find(const noh_dict *dict, const void *key) {
  const struct dict_slot *slot = dict ? find_slot(dict, key, hash_of(dict, key)) : NULL;
  return slot ? list_item(&dict->values, slot->entry - 1) : NULL;
}

static void grow_slots(struct region *region, noh_dict *dict) {
  size_t count = dict->slot_count ? 2 * dict->slot_count : FIRST_SLOTS;
  struct dict_slot *slots = noh__region_take(region, count * sizeof *slots);
  memset(slots, 0, count * sizeof *slots);
  for (size_t from = 0; from < dict->slot_count; from++) {
    if (dict->slots[from].entry == 0)
      continue;
    size_t to = dict->slots[from].hash;
    while (slots[to & (count - 1)].entry != 0)
      to++;
    slots[to & (count - 1)] = dict->slots[from];
  }
  noh__region_give(region, dict->slots, dict->slot_count * sizeof *slots);
  dict->slots = slots;
  dict->slot_count = count;
}

static void add_entry(struct region *region, noh_dict *dict, const void *key, uint32_t hash,
                      const void *value) {
  size_t size = dict->keys.size;
  if (size == MOST_KEYS)
    noh_panic("a dict takes at most 2^31 keys");
  noh__list_reserve_one(region, &dict->keys);
  noh__list_reserve_one(region, &dict->values);
  if (2 * size >= dict->slot_count)
    grow_slots(region, dict);
  *probe(dict, key, hash) = (struct dict_slot){hash, (uint32_t)size + 1};
  noh__list_put(region, &dict->keys, size, key);
  noh__list_put(region, &dict->values, size, value);
}

bool noh_dict_put(noh_dict *dict, const void *key, const void *value) {
  struct region *region = noh__block_region(dict, "dict");
  uint32_t hash = hash_of(dict, key);
  const struct dict_slot *slot = find_slot(dict, key, hash);
  if (!slot) {
    add_entry(region, dict, key, hash, value);
    return true;
  }
  const noh_field *item = dict->values.item;
  char *old = list_item(&dict->values, slot->entry - 1);
  noh__release_later(item->kind, item->type, old);
  memmove(old, value, item->size);
  noh__region_keep(region, item->kind, item->type, old);
  return false;
}

/* Later slots of the run move back into the gap, unless that would put them before their homes. */
static void vacate(noh_dict *dict, size_t gap) {
  size_t mask = dict->slot_count - 1;
  for (size_t i = (gap + 1) & mask; dict->slots[i].entry != 0; i = (i + 1) & mask) {
    if (((i - dict->slots[i].hash) & mask) >= ((i - gap) & mask)) {
      dict->slots[gap] = dict->slots[i];
      gap = i;
    }
  }
  dict->slots[gap] = (struct dict_slot){0};
}

static void replace_with_last(noh_list *list, size_t index) {
  noh__release_later(list->item->kind, list->item->type, list_item(list, index));
  memmove(list_item(list, index), list_item(list, --list->size), list->item->size);
}

bool noh_dict_remove(noh_dict *dict, const void *key) {
  const struct dict_slot *slot = dict ? find_slot(dict, key, hash_of(dict, key)) : NULL;
  if (!slot)
    return false;
  noh__block_region(dict, "dict");
  uint32_t entry = slot->entry;
  vacate(dict, (size_t)(slot - dict->slots));
  if (entry != dict->keys.size) {
    const char *last = list_item(&dict->keys, dict->keys.size - 1);
    probe(dict, last, hash_of(dict, last))->entry = entry;
  }
  replace_with_last(&dict->keys, entry - 1);
  replace_with_last(&dict->values, entry - 1);
  return true;
}

void noh_dict_clear(noh_dict *dict) {
  if (noh_dict_size(dict) == 0)
    return;
  noh__block_region(dict, "dict");
  noh__list_forget(&dict->keys);
  noh__list_forget(&dict->values);
  memset(dict->slots, 0, dict->slot_count * sizeof *dict->slots);
}

const void *noh_dict_key_at(const noh_dict *dict, size_t index) {
  return noh__list_checked_item(dict ? &dict->keys : NULL, index, "dict");
}

void *noh_dict_value_at(const noh_dict *dict, size_t index) {
  return noh__list_checked_item(dict ? &dict->values : NULL, index, "dict");
}
