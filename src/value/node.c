/* The life of a node, and records, which are nodes and nothing more. */
#include "value/node.h"

#include "base/hooks.h"
#include "mem/pool.h"
#include "value/borrow.h"
#include "value/index.h"

#include <noh/shared.h>

/* Nodes that have lost their last holder, so that a chain of them is freed without recursion. */
static THREAD_LOCAL struct node *trash;
static THREAD_LOCAL bool emptying_trash;

void *noh__node_new(noh_kind kind, const noh_type *type, size_t body_size) {
  if (UNLIKELY(type->traits &
               (kind == NOH_KIND_BOX ? NOH_TRAIT_LOCAL : NOH_TRAIT_LOCAL | NOH_TRAIT_BOXED)))
    noh_panic("a %s cannot hold what is Local or limited%s", type->name,
              kind == NOH_KIND_BOX ? "" : ", or a box");
  struct node *node = pool_alloc(sizeof *node + body_size);
  atomic_init(&node->count, 1);
  atomic_init(&node->payer, 0);
  node->type = type;
  node->kind = kind;
  node->body_size = (uint32_t)body_size;
  return node + 1;
}

void *noh__node_of_one(noh_kind kind, const noh_type *type, const void *item) {
  void *body = noh__node_new(kind, type, type->size);
  if (!item)
    return memset(body, 0, type->size);
  fields_retain(type, item);
  return memcpy(body, item, type->size);
}

static void destroy(struct node *node) {
  const noh_type *type = node->type;
  struct items items = node_items(node + 1);
  if (type->traits & NOH_TRAIT_COUNTED)
    for (size_t i = items.count; i-- > 0;)
      noh__fields_release(type, items.first + i * type->size);
  if (kind_is_table(node->kind)) {
    struct table *table = (void *)(node + 1);
    noh__buffer_release(table_storage(table));
    if (table->index) {
      index_free_slots(table->index);
      pool_free(table->index, sizeof *table->index);
    }
  }
  pool_free(node, sizeof *node + node->body_size);
}

void noh__node_release(void *body) {
  struct node *node = node_of(body);
  if (!count_drop(&node->count))
    return;
  if (!(node->type->traits & NOH_TRAIT_COUNTED)) {
    destroy(node);
    return;
  }
  /* Relaxed, here and below: no other thread can reach the node now. */
  atomic_store_explicit(&node->payer, (uintptr_t)trash, memory_order_relaxed);
  trash = node;
  if (emptying_trash)
    return;
  emptying_trash = true;
  while ((node = trash)) {
    trash = (struct node *)(uintptr_t)atomic_load_explicit(&node->payer, memory_order_relaxed);
    destroy(node);
  }
  emptying_trash = false;
}

void noh__node_install(void *slot, void *body) {
  struct node *node = node_of(body);
  void *old = value_ref(slot);
  if (old && old != body)
    borrow_push(&noh__borrows.kept, (noh_kind)node->kind, old); /* N2 */
  memcpy(slot, &body, sizeof body);
  /* Relaxed: N1. */
  atomic_store_explicit(&node->payer, 0, memory_order_relaxed);
  if (kind_is_table(node->kind) ? table_storage(body) != NULL : node->body_size >= WORTH_CHARGING)
    noh__step_stored((noh_kind)node->kind, node->type, slot);
}

const void *noh_record_new(const noh_type *type, const void *fields) {
  void *body = noh__node_of_one(NOH_KIND_RECORD, type, fields);
  borrow_made(NOH_KIND_RECORD, body);
  return body;
}

void *noh_record_edit(const void **slot, const noh_type *type) {
  noh__check_owner(slot);
  void *body = value_ref(slot);
  if (UNLIKELY(!body || !node_is_sole(body))) {
    body = noh__node_of_one(NOH_KIND_RECORD, type, body);
    noh__node_install(slot, body);
  }
  return body;
}

static void share(noh_kind kind, const noh_type *type, void *held, void *unused) {
  (void)type, (void)unused;
  if (!kind_is_nested(kind))
    return;
  count_raise(&node_of(value_ref(held))->count);
  borrow_made(kind, value_ref(held));
}

void noh_share(noh_kind kind, const noh_type *type, const void *value) {
  noh__each_held(kind, type, value, share, NULL);
}
