/* Nodes: the counted memory behind vectors, maps, records and the content of a box.
 *
 * N1. A node is written only through a slot that holds its one count. Every node around that slot
 *     has been found to be so first, so no other thread can reach the node to raise the count.
 * N2. Borrows are not counted, so a sole owner's own step may still look at the node. A node
 *     therefore never moves, and what a write replaces or takes out is let go when the step ends.
 * N3. What is to be stored is counted before N1's test. A node that is stored into itself is then
 *     shared and gets copied, so nodes never form a cycle. */
#ifndef NOH_VALUE_NODE_H
#define NOH_VALUE_NODE_H

#include "value/buffer.h"
#include "value/value.h"

/* The body follows, and a reference points to that. It is a struct table, or else one item. */
struct node {
  _Alignas(NOH_MAX_ALIGN) _Atomic size_t count;
  const noh_type *type;   /* of an item */
  _Atomic uint64_t payer; /* the last that was charged for it; in the trash, the next node */
  uint32_t kind;
  uint32_t body_size;
};

/* A few items lie just after it. More lie in a buffer, which is replaced as they grow. */
struct table {
  char *items;
  size_t size;
  size_t capacity;
  struct index *index; /* of a map that has had a key */
};

static inline struct node *node_of(const void *body) { return (struct node *)(uintptr_t)body - 1; }

static inline bool node_is_sole(const void *body) { return count_is_sole(&node_of(body)->count); }

static inline bool kind_is_table(uint32_t kind) {
  return kind == NOH_KIND_VECTOR || kind == NOH_KIND_MAP;
}

static inline size_t table_size(const void *table) {
  return table ? ((const struct table *)table)->size : 0;
}

static inline char *table_item(const struct table *table, size_t index) {
  return table->items + index * node_of(table)->type->size;
}

/* The buffer that the items lie in, or NULL. */
static inline struct buffer *table_storage(const struct table *table) {
  return table->items == (const char *)(table + 1) ? NULL
                                                   : (struct buffer *)(void *)table->items - 1;
}

/* The items of any node. */
struct items {
  const char *first;
  size_t count;
};

static inline struct items node_items(const void *body) {
  const struct table *table = body;
  return kind_is_table(node_of(body)->kind) ? (struct items){table->items, table->size}
                                            : (struct items){body, 1};
}

/* node.c */

/* A body that is not set, with one count for the caller. Panics unless `kind` may hold `type`. */
void *noh__node_new(noh_kind kind, const noh_type *type, size_t body_size);

/* The same, for one item that is copied from `item`, or is zeros for NULL. */
void *noh__node_of_one(noh_kind kind, const noh_type *type, const void *item);

void noh__node_release(void *body);

/* Puts a node that is new or has grown in the slot, which takes the caller's count. */
void noh__node_install(void *slot, void *body);

/* table.c */

/* A table of these items, with room for `capacity` or more, and one count for the caller. */
struct table *noh__table_new(noh_kind kind, const noh_type *type, struct items items,
                             size_t capacity);

struct table *noh__table_own_slowly(void *slot, noh_kind kind, const noh_type *type, size_t needed);

/* Makes the slot the sole owner of a table with room for `needed` items. Any past those may go. */
static ALWAYS_INLINE struct table *table_own(void *slot, noh_kind kind, const noh_type *type,
                                             size_t needed) {
  noh__check_owner(slot);
  struct table *table = value_ref(slot);
  if (LIKELY(table && node_is_sole(table) && needed <= table->capacity))
    return table;
  return noh__table_own_slowly(slot, kind, type, needed);
}

_Noreturn void noh__table_refuse_index(const struct table *table, size_t index, const char *what);

static inline void table_check_index(const void *table, size_t index, const char *what) {
  if (UNLIKELY(index >= table_size(table)))
    noh__table_refuse_index(table, index, what);
}

/* charge.c: the bytes that `payer` is to count for holding a shared value or a box, with all that
 * it reaches. What it was the last to count is left out, and the sum may stop at `enough`. */
size_t noh__shared_charge(noh_kind kind, void *ref, uint64_t payer, size_t enough);

#endif
