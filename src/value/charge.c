/* How much memory a shared value keeps, for a collector that must not let such garbage pile up. */
#include "value/node.h"

#include "value/box.h"
#include "value/index.h"

#include <stdlib.h>

struct bill {
  uint64_t payer;
  size_t bytes;
  void **waiting; /* nodes whose items are still to be counted */
  size_t count;
  size_t capacity;
};

static size_t own_bytes(const void *body) {
  const struct node *node = node_of(body);
  const struct table *table = body;
  size_t bytes = sizeof *node + node->body_size;
  if (kind_is_table(node->kind) && table_storage(table))
    bytes += table_storage(table)->size;
  if (kind_is_table(node->kind) && table->index)
    bytes += index_bytes(table->index);
  return bytes;
}

static void add_node(struct bill *bill, void *body) {
  struct node *node = node_of(body);
  /* Relaxed: the word only decides how soon a collection comes. */
  if (atomic_load_explicit(&node->payer, memory_order_relaxed) == bill->payer)
    return;
  atomic_store_explicit(&node->payer, bill->payer, memory_order_relaxed);
  bill->bytes += own_bytes(body);
  if (!(node->type->traits & NOH_TRAIT_COUNTED))
    return;
  if (bill->count == bill->capacity) {
    bill->capacity = 2 * bill->capacity + 8;
    bill->waiting = noh__realloc(bill->waiting, bill->capacity * sizeof *bill->waiting);
  }
  bill->waiting[bill->count++] = body;
}

static void add_held(noh_kind kind, const noh_type *type, void *held, void *context) {
  (void)type;
  struct bill *bill = context;
  void *ref = value_ref(held);
  if (kind_is_buffer(kind))
    bill->bytes += noh__buffer_charge(ref, bill->payer);
  else if (kind_is_nested(kind))
    add_node(bill, ref);
  else if (kind == NOH_KIND_BOX && !noh_box_is_empty(ref))
    add_node(bill, ((noh_box *)ref)->content);
}

size_t noh__shared_charge(noh_kind kind, void *ref, uint64_t payer, size_t enough) {
  struct bill bill = {.payer = payer};
  add_held(kind, NULL, &ref, &bill);
  while (bill.count > 0 && bill.bytes <= enough) {
    void *body = bill.waiting[--bill.count];
    const noh_type *type = node_of(body)->type;
    struct items items = node_items(body);
    for (size_t i = 0; i < items.count && bill.bytes <= enough; i++)
      noh__each_held(NOH_KIND_STRUCT, type, items.first + i * type->size, add_held, &bill);
  }
  free(bill.waiting);
  return bill.bytes;
}
