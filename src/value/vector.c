#include "value/node.h"

#include "base/hooks.h"
#include "value/borrow.h"

#include <noh/shared.h>

noh_vector *noh_vector_from(const noh_type *type, const void *items, size_t count) {
  if (!items && count > 0)
    noh_panic("a %s of size %zu was made from NULL", type->name, count);
  void *vector = noh__table_new(NOH_KIND_VECTOR, type, (struct items){items, count}, count);
  borrow_made(NOH_KIND_VECTOR, vector);
  return vector;
}

size_t noh_vector_size(const noh_vector *vector) { return table_size(vector); }

const void *noh_vector_at(const noh_vector *vector, size_t index) {
  table_check_index(vector, index, "vector");
  return table_item((const void *)vector, index);
}

const void *noh_vector_items(const noh_vector *vector) {
  return vector ? ((const struct table *)vector)->items : NULL;
}

static ALWAYS_INLINE struct table *own_with(noh_vector **slot, size_t index) {
  const struct table *table = value_ref(slot);
  table_check_index(table, index, "vector");
  return table_own(slot, NOH_KIND_VECTOR, node_of(table)->type, table->size);
}

void *noh_vector_edit(noh_vector **slot, size_t index) {
  return table_item(own_with(slot, index), index);
}

void *noh_vector_resize(noh_vector **slot, const noh_type *type, size_t size) {
  struct table *table = table_own(slot, NOH_KIND_VECTOR, type, size);
  if (size > table->size)
    memset(table_item(table, table->size), 0, (size - table->size) * type->size);
  else if (type->traits & NOH_TRAIT_COUNTED)
    for (size_t i = size; i < table->size; i++)
      noh__release_later(NOH_KIND_STRUCT, type, table_item(table, i));
  table->size = size;
  return table->items;
}

static ALWAYS_INLINE void insert(noh_vector **slot, const noh_type *type, size_t index, size_t size,
                                 const void *item) {
  size_t bytes = type->traits & NOH_TRAIT_COUNTED ? noh__fields_retain(type, item) : 0; /* N3 */
  struct table *table = table_own(slot, NOH_KIND_VECTOR, type, size + 1);
  char *place = table->items + index * type->size;
  if (index < size)
    memmove(place + type->size, place, (size - index) * type->size);
  memcpy(place, item, type->size);
  table->size = size + 1;
  if (UNLIKELY(bytes >= WORTH_CHARGING) && !noh__step_owns(slot))
    noh__step_stored(NOH_KIND_STRUCT, type, place);
}

void noh_vector_push(noh_vector **slot, const noh_type *type, const void *item) {
  size_t size = table_size(value_ref(slot));
  insert(slot, type, size, size, item);
}

void noh_vector_insert(noh_vector **slot, const noh_type *type, size_t index, const void *item) {
  size_t size = table_size(value_ref(slot));
  if (UNLIKELY(index > size))
    noh_panic("index %zu is out of range for inserting in a %s of size %zu", index, type->name,
              size);
  insert(slot, type, index, size, item);
}

void noh_vector_remove(noh_vector **slot, size_t index, void *item) {
  struct table *table = own_with(slot, index);
  const noh_type *type = node_of(table)->type;
  char *place = table_item(table, index);
  if (item)
    memcpy(item, place, type->size);
  if (type->traits & NOH_TRAIT_COUNTED)
    noh__release_later(NOH_KIND_STRUCT, type, place);
  if (index < --table->size)
    memmove(place, place + type->size, (table->size - index) * type->size);
}

void noh_vector_pop(noh_vector **slot, void *item) {
  noh_vector_remove(slot, table_size(value_ref(slot)) - 1, item);
}
