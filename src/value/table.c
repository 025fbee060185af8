/* What vectors and maps share: items side by side, copied when shared, in storage that doubles. */
#include "value/node.h"

#include "mem/pool.h"
#include "value/borrow.h"
#include "value/index.h"

enum { FIRST_CAPACITY = 4, INLINE_BYTES = SMALL_MAX - sizeof(struct node) - sizeof(struct table) };

static char *storage_new(const noh_type *type, size_t capacity) {
  if (capacity > PTRDIFF_MAX / 2 / type->size)
    noh_panic("a %s of %zu items of %u bytes is larger than any memory", type->name, capacity,
              type->size);
  return noh__buffer_new(capacity * type->size)->data;
}

struct table *noh__table_new(noh_kind kind, const noh_type *type, struct items items,
                             size_t capacity) {
  if (UNLIKELY(type->size == 0))
    noh_panic("a %s cannot hold values of no size", type->name);
  bool fits = capacity <= INLINE_BYTES && capacity * type->size <= INLINE_BYTES;
  struct table *table =
      noh__node_new(kind, type, sizeof *table + (fits ? capacity * type->size : 0));
  *table = (struct table){
      .items = fits ? (char *)(table + 1) : storage_new(type, capacity),
      .size = items.count,
      .capacity = capacity,
  };
  if (items.count > 0)
    memcpy(table->items, items.first, items.count * type->size);
  if (type->traits & NOH_TRAIT_COUNTED)
    for (size_t i = 0; i < items.count; i++)
      noh__fields_retain(type, table_item(table, i));
  return table;
}

/* The first few items cost no second allocation. */
static size_t grown(const noh_type *type, size_t size, size_t needed) {
  size_t capacity = 2 * size > needed ? 2 * size : needed;
  while (capacity < FIRST_CAPACITY && (capacity + 1) * type->size <= INLINE_BYTES)
    capacity++;
  return capacity;
}

static void grow(struct table *table, size_t needed) {
  const noh_type *type = node_of(table)->type;
  struct buffer *old = table_storage(table);
  table->capacity = grown(type, table->capacity, needed);
  table->items = memcpy(storage_new(type, table->capacity), table->items, table->size * type->size);
  if (old)
    borrow_push(&noh__borrows.kept, NOH_KIND_BYTES, old); /* N2 */
}

static struct table *copy(const struct table *table, noh_kind kind, const noh_type *type,
                          size_t needed) {
  size_t size = table_size(table);
  struct items kept = {table ? table->items : NULL, size < needed ? size : needed};
  struct table *fresh =
      noh__table_new(kind, type, kept, needed > size ? grown(type, size, needed) : needed);
  if (table && table->index) {
    size_t bytes = index_bytes(table->index);
    fresh->index = memcpy(pool_alloc(sizeof *fresh->index), table->index, sizeof *fresh->index);
    fresh->index->slots = memcpy(pool_alloc(bytes), table->index->slots, bytes);
  }
  return fresh;
}

struct table *noh__table_own_slowly(void *slot, noh_kind kind, const noh_type *type,
                                    size_t needed) {
  struct table *table = value_ref(slot);
  if (!table || !node_is_sole(table))
    table = copy(table, kind, type, needed);
  else if (needed > table->capacity) /* the other holders may have let go since the caller looked */
    grow(table, needed);
  noh__node_install(slot, table);
  return table;
}

void noh__table_refuse_index(const struct table *table, size_t index, const char *what) {
  if (table_size(table) == 0)
    noh_panic("an item was asked of a %s that is empty", what);
  noh_panic("index %zu is out of range for a %s of size %zu", index, node_of(table)->type->name,
            table->size);
}
