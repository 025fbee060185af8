#include "value/node.h"

#include "base/hooks.h"
#include "mem/pool.h"
#include "value/index.h"

#include <noh/shared.h>

static struct keys keys_of(const struct table *table) {
  const noh_type *type = node_of(table)->type;
  return (struct keys){type->fields, table->items + type->fields->offset, type->size, table->size};
}

static char *value_at(const struct table *table, size_t entry) {
  return table_item(table, entry) + node_of(table)->type->fields[1].offset;
}

/* Sets *hash, unless the map has no index yet. */
static size_t find(const struct table *table, const void *key, uint32_t *hash) {
  if (!table || !table->index)
    return NO_ENTRY;
  struct keys keys = keys_of(table);
  *hash = index_hash(table->index, keys.field, key);
  return noh__index_find(table->index, &keys, key, *hash);
}

size_t noh_map_size(const noh_map *map) { return table_size(map); }

const void *noh_map_find(const noh_map *map, const void *key) {
  uint32_t hash;
  size_t entry = find((const void *)map, key, &hash);
  return entry == NO_ENTRY ? NULL : value_at((const void *)map, entry);
}

const void *noh_map_at(const noh_map *map, size_t index) {
  table_check_index(map, index, "map");
  return table_item((const void *)map, index);
}

static void start_index(struct table *table) {
  const noh_type *type = node_of(table)->type;
  if (type->field_count != 2 || !noh__is_key(type->fields))
    noh_panic("a %s needs a key and a value, and no vector, map or record in the key", type->name);
  table->index = pool_alloc(sizeof *table->index);
  noh__index_init(table->index);
}

void *noh_map_edit(noh_map **slot, const noh_type *type, const void *key) {
  uint32_t hash = 0;
  size_t size = table_size(value_ref(slot));
  size_t entry = find(value_ref(slot), key, &hash);
  if (entry != NO_ENTRY)
    return value_at(table_own(slot, NOH_KIND_MAP, type, size), entry);
  if (UNLIKELY(size == MOST_KEYS))
    noh_panic("a %s takes at most 2^31 keys", type->name);

  struct table *table = table_own(slot, NOH_KIND_MAP, type, size + 1);
  if (!table->index) {
    start_index(table);
    hash = index_hash(table->index, type->fields, key);
  }
  noh__index_add_pooled(table->index, size, hash, size);
  char *item = memset(table_item(table, table->size++), 0, type->size);
  memcpy(item + type->fields->offset, key, field_items(type->fields) * type->fields->size);
  if ((type->traits & NOH_TRAIT_COUNTED) && noh__fields_retain(type, item) >= WORTH_CHARGING &&
      !noh__step_owns(slot))
    noh__step_stored(NOH_KIND_STRUCT, type, item);
  return value_at(table, size);
}

bool noh_map_remove(noh_map **slot, const void *key) {
  uint32_t hash;
  struct table *table = value_ref(slot);
  size_t entry = find(table, key, &hash);
  if (entry == NO_ENTRY)
    return false;
  const noh_type *type = node_of(table)->type;
  table = table_own(slot, NOH_KIND_MAP, type, table->size);
  struct keys keys = keys_of(table);
  noh__index_remove(table->index, &keys, hash, entry);
  noh__release_later(NOH_KIND_STRUCT, type, table_item(table, entry));
  memmove(table_item(table, entry), table_item(table, --table->size), type->size);
  return true;
}
