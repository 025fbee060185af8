/* Blocks: the counted memory behind lists, dicts and Rcs. A block never moves. */
#ifndef NOH_GC_BLOCK_H
#define NOH_GC_BLOCK_H

#include "gc/region.h"
#include "value/index.h"
#include "value/value.h"

#include <noh/container.h>

/* The body follows, and a reference points to that. */
struct block_head {
  _Alignas(NOH_MAX_ALIGN) struct link link; /* in region->blocks */
  struct region *region;                    /* NULL once that has ended */
  struct block_head *next;                  /* in the trash, or a tracer's gray list */
  const noh_type *type;                     /* of an Rc's value */
  size_t count;
  size_t unreached_holders; /* 0 outside a collection */
  uint8_t kind;
  uint8_t mark;
};

/* A helper's answer, which its future holds. It is traced as a block is, with the future's holders
 * for its own, so that a cycle through the future ends. Its kind is NOH_KIND_FUTURE. */
struct answer {
  struct block_head head; /* in region->answers */
  const uint32_t *holders;
  const noh_field *field;
  void *value;
};

struct noh_list {
  const noh_field *item;
  char *items;
  size_t size;
  size_t capacity;
};

/* Entries lie side by side in two lists. */
struct noh_dict {
  noh_list keys;
  noh_list values;
  struct index index;
};

static inline struct block_head *head_of(void *body) { return (struct block_head *)body - 1; }

static inline struct block_head *head_at(struct link *link) {
  return CONTAINER_OF(link, struct block_head, link);
}

static inline char *list_item(const noh_list *list, size_t index) {
  return list->items + index * list->item->size;
}

/* The values through which a block may reach others. A dict's keys reach none. */
static inline struct run block_run(struct block_head *head) {
  void *body = head + 1;
  if (head->kind == NOH_KIND_FUTURE)
    return run_of(((struct answer *)head)->field, ((struct answer *)head)->value, 1);
  if (head->kind == NOH_KIND_RC)
    return run_of_struct(head->type, body);
  const noh_list *list = head->kind == NOH_KIND_LIST ? body : &((noh_dict *)body)->values;
  return run_of(list->item, list->items, list->size);
}

/* The block behind a counted reference that is not null, or NULL if it has none. */
static inline struct block_head *block_behind(uint32_t kind, void *ref) {
  return kind_is_block(kind)       ? head_of(ref)
         : kind == NOH_KIND_FUTURE ? noh__future_block(ref)
                                   : NULL;
}

static inline void block_retain(void *body) { head_of(body)->count++; }

static inline size_t block_holders(const struct block_head *head) {
  return head->kind == NOH_KIND_FUTURE ? *((const struct answer *)head)->holders : head->count;
}

/* block.c */

/* A borrowed block's body, which the caller fills. `type` is for an Rc. */
void *noh__block_new(struct region *region, noh_kind kind, const noh_type *type);

void noh__block_release(void *body);

/* The region of a list or dict that is about to change. Panics unless its owner is running. */
struct region *noh__block_region(void *body, const char *what);

/* Lets go of what the values hold, last first, and leaves zeros. */
void noh__run_clear(struct run run);

/* Empties the blocks that lack the region's mark, which frees those that only they held. */
void noh__blocks_sweep(struct region *region);

/* Empties every block, and disowns those that something outside the region still holds. */
void noh__blocks_end(struct region *region);

/* list.c: for a dict's lists as well. */

void noh__list_init(noh_list *list, const noh_field *item);
void noh__list_reserve_one(struct region *region, noh_list *list);

/* There must be room for it. */
void noh__list_put(struct region *region, noh_list *list, size_t index, const void *value);

/* Empties the list, whose items stay valid until the step ends. */
void noh__list_forget(noh_list *list);

/* `list` may be NULL. Panics if there is no such item. */
void *noh__list_checked_item(const noh_list *list, size_t index, const char *what);

#endif
