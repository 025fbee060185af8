/* Dicts: two lists, and an index into them. */
#include "gc/block.h"

noh_dict *noh_dict_new(const void *state, const noh_field *key, const noh_field *value) {
  if (!noh__is_key(key))
    noh_panic("a dict's key must be Sendable, and hold no vector, map, record or box");
  noh_dict *dict = noh__block_new(region_of(state), NOH_KIND_DICT, NULL);
  noh__list_init(&dict->keys, key);
  noh__list_init(&dict->values, value);
  noh__index_init(&dict->index);
  return dict;
}

size_t noh_dict_size(const noh_dict *dict) { return dict ? dict->keys.size : 0; }

static struct keys keys_of(const noh_dict *dict) {
  return (struct keys){dict->keys.item, dict->keys.items, dict->keys.item->size, dict->keys.size};
}

static size_t find(const noh_dict *dict, const void *key, uint32_t *hash) {
  struct keys keys = keys_of(dict);
  *hash = index_hash(&dict->index, keys.field, key);
  return noh__index_find(&dict->index, &keys, key, *hash);
}

void *noh_dict_find(const noh_dict *dict, const void *key) {
  uint32_t hash;
  size_t entry = dict ? find(dict, key, &hash) : NO_ENTRY;
  return entry == NO_ENTRY ? NULL : list_item(&dict->values, entry);
}

static void add_entry(struct region *region, noh_dict *dict, const void *key, uint32_t hash,
                      const void *value) {
  size_t size = dict->keys.size;
  if (size == MOST_KEYS)
    noh_panic("a dict takes at most 2^31 keys");
  noh__list_reserve_one(region, &dict->keys);
  noh__list_reserve_one(region, &dict->values);
  size_t bytes = index_wants(&dict->index, size);
  if (bytes > 0) {
    struct index old = dict->index;
    noh__index_grow(&dict->index, noh__region_take(region, bytes), bytes);
    noh__region_give(region, old.slots, index_bytes(&old));
  }
  noh__index_add(&dict->index, hash, size);
  noh__list_put(region, &dict->keys, size, key);
  noh__list_put(region, &dict->values, size, value);
}

bool noh_dict_put(noh_dict *dict, const void *key, const void *value) {
  struct region *region = noh__block_region(dict, "dict");
  uint32_t hash;
  size_t entry = find(dict, key, &hash);
  if (entry == NO_ENTRY) {
    add_entry(region, dict, key, hash, value);
    return true;
  }
  const noh_field *item = dict->values.item;
  char *old = list_item(&dict->values, entry);
  noh__release_later(item->kind, item->type, old);
  memmove(old, value, item->size);
  noh__region_keep(region, item->kind, item->type, old);
  return false;
}

static void replace_with_last(noh_list *list, size_t index) {
  noh__release_later(list->item->kind, list->item->type, list_item(list, index));
  memmove(list_item(list, index), list_item(list, --list->size), list->item->size);
}

bool noh_dict_remove(noh_dict *dict, const void *key) {
  uint32_t hash;
  size_t entry = dict ? find(dict, key, &hash) : NO_ENTRY;
  if (entry == NO_ENTRY)
    return false;
  noh__block_region(dict, "dict");
  struct keys keys = keys_of(dict);
  noh__index_remove(&dict->index, &keys, hash, entry);
  replace_with_last(&dict->keys, entry);
  replace_with_last(&dict->values, entry);
  return true;
}

void noh_dict_clear(noh_dict *dict) {
  if (noh_dict_size(dict) == 0)
    return;
  noh__block_region(dict, "dict");
  noh__list_forget(&dict->keys);
  noh__list_forget(&dict->values);
  memset(dict->index.slots, 0, index_bytes(&dict->index));
}

const void *noh_dict_key_at(const noh_dict *dict, size_t index) {
  return noh__list_checked_item(dict ? &dict->keys : NULL, index, "dict");
}

void *noh_dict_value_at(const noh_dict *dict, size_t index) {
  return noh__list_checked_item(dict ? &dict->values : NULL, index, "dict");
}
