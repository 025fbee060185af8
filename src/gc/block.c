/* The life of a block, and Rcs, which are blocks and nothing more. */
#include "gc/block.h"

#include "mem/pool.h"
#include "value/borrow.h"
#include "value/value.h"

static size_t block_size(uint32_t kind, const noh_type *type) {
  size_t body = kind == NOH_KIND_LIST   ? sizeof(noh_list)
                : kind == NOH_KIND_DICT ? sizeof(noh_dict)
                                        : type->size;
  return sizeof(struct block_head) + body;
}

/* Types do not nest in themselves, so every cycle of blocks has such an Rc in it. */
static bool is_knot(const struct block_head *head) {
  unsigned both = NOH_TRAIT_COUNTED | NOH_TRAIT_TRACED;
  return head->kind == NOH_KIND_RC && (head->type->traits & both) == both;
}

void *noh__block_new(struct region *region, noh_kind kind, const noh_type *type) {
  struct block_head *head = noh__region_take(region, block_size(kind, type));
  *head = (struct block_head){.region = region, .type = type, .count = 1, .kind = (uint8_t)kind};
  list_append(&region->blocks, &head->link);
  region->stats.blocks++;
  region->knots += is_knot(head);
  borrow_made(kind, head + 1);
  return head + 1;
}

void *noh_rc_new(const void *state, const noh_type *type, const void *value) {
  struct region *region = region_of(state);
  void *body = noh__block_new(region, NOH_KIND_RC, type);
  noh__region_fill(region, type, body, value);
  return body;
}

struct region *noh__block_region(void *body, const char *what) {
  if (UNLIKELY(!body))
    noh_panic("the %s is null: make one with its _new function, and keep it with NOH_SET", what);
  if (UNLIKELY(!head_of(body)->region))
    noh_panic("a %s was changed after its actor had ended", what);
  return region_of(head_of(body)->region->state);
}

void noh__run_clear(struct run run) {
  if (value_is_counted(run.kind, run.type))
    for (size_t i = run.count; i-- > 0;)
      noh__value_clear(run.kind, run.type, run.items + i * run.size);
}

static void empty_list(struct region *region, noh_list *list) {
  noh__run_clear(run_of(list->item, list->items, list->size));
  noh__region_give(region, list->items, list->capacity * list->item->size);
  *list = (noh_list){.item = list->item};
}

static void empty(struct block_head *head) {
  void *body = head + 1;
  if (head->kind == NOH_KIND_RC) {
    noh__run_clear(block_run(head));
  } else if (head->kind == NOH_KIND_LIST) {
    empty_list(head->region, body);
  } else {
    noh_dict *dict = body;
    empty_list(head->region, &dict->values);
    empty_list(head->region, &dict->keys);
    noh__region_give(head->region, dict->index.slots, index_bytes(&dict->index));
    dict->index.slots = NULL;
    dict->index.slot_count = 0;
  }
}

static void destroy(struct region *region, struct block_head *head) {
  empty(head);
  list_remove(&head->link);
  region->stats.blocks--;
  region->knots -= is_knot(head);
  noh__region_give(region, head, block_size(head->kind, head->type));
}

void noh__block_release(void *body) {
  struct block_head *head = head_of(body);
  struct region *region = head->region;
  if (--head->count > 0)
    return;
  if (!region) {
    if (head->kind == NOH_KIND_RC)
      empty(head);
    pool_free(head, block_size(head->kind, head->type));
    return;
  }
  head->next = region->trash;
  region->trash = head;
  if (region->emptying_trash)
    return;
  region->emptying_trash = true;
  while ((head = region->trash)) {
    region->trash = head->next;
    destroy(region, head);
  }
  region->emptying_trash = false;
}

/* Empties all blocks but those with `mark`, newest first. Each is held meanwhile, so that none is
 * freed from under the walk. */
static void empty_all_but(struct region *region, unsigned mark) {
  struct link doomed;
  list_init(&doomed);
  for (struct link *link = region->blocks.next, *next; link != &region->blocks; link = next) {
    next = link->next;
    if (head_at(link)->mark != mark) {
      block_retain(head_at(link) + 1);
      list_remove(link);
      list_prepend(&doomed, link);
    }
  }
  for (struct link *link = doomed.next; link != &doomed; link = link->next)
    empty(head_at(link));
  while (!list_empty(&doomed)) {
    struct link *link = list_take_first(&doomed);
    list_append(&region->blocks, link);
    noh__block_release(head_at(link) + 1);
  }
}

void noh__blocks_sweep(struct region *region) { empty_all_but(region, region->mark); }

void noh__blocks_end(struct region *region) {
  empty_all_but(region, FORWARDED); /* which no block is */
  while (!list_empty(&region->blocks))
    head_at(list_take_first(&region->blocks))->region = NULL;
}
