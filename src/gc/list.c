/* Lists: items side by side, in storage that doubles. */
#include "gc/block.h"

#include "value/value.h"

enum { FIRST_CAPACITY = 4 };

void noh__list_init(noh_list *list, const noh_field *item) {
  *list = (noh_list){.item = item};
  noh__check_item(item);
  if (run_has_trait(run_of(item, NULL, 0), NOH_TRAIT_LIMITED))
    noh_panic("a list or dict cannot hold a %s, which is limited", item->type->name);
  if (item->size == 0)
    noh_panic("a list or dict cannot hold values of no size");
}

void noh__list_reserve_one(struct region *region, noh_list *list) {
  if (LIKELY(list->size < list->capacity))
    return;
  size_t capacity = list->capacity ? 2 * list->capacity : FIRST_CAPACITY;
  char *items = noh__region_take(region, capacity * list->item->size);
  if (list->size > 0)
    memcpy(items, list->items, list->size * list->item->size);
  noh__region_give(region, list->items, list->capacity * list->item->size);
  list->items = items;
  list->capacity = capacity;
}

void noh__list_put(struct region *region, noh_list *list, size_t index, const void *value) {
  const noh_field *item = list->item;
  char *slot = list_item(list, index);
  if (index < list->size)
    memmove(slot + item->size, slot, (list->size - index) * item->size);
  memcpy(slot, value, item->size);
  list->size++;
  if (value_is_counted(item->kind, item->type))
    noh__region_keep(region, item->kind, item->type, slot);
}

void noh__list_forget(noh_list *list) {
  const noh_field *item = list->item;
  if (value_is_counted(item->kind, item->type))
    for (size_t i = 0; i < list->size; i++)
      noh__release_later(item->kind, item->type, list_item(list, i));
  list->size = 0;
}

void *noh__list_checked_item(const noh_list *list, size_t index, const char *what) {
  if (UNLIKELY(!list || list->size == 0))
    noh_panic("an item was asked of a %s that is empty", what);
  if (UNLIKELY(index >= list->size))
    noh_panic("index %zu is out of range for a %s of size %zu", index, what, list->size);
  return list_item(list, index);
}

noh_list *noh_list_new(const void *state, const noh_field *item) {
  noh_list *list = noh__block_new(region_of(state), NOH_KIND_LIST, NULL);
  noh__list_init(list, item);
  return list;
}

size_t noh_list_size(const noh_list *list) { return list ? list->size : 0; }

void *noh_list_at(const noh_list *list, size_t index) {
  return noh__list_checked_item(list, index, "list");
}

void noh_list_insert(noh_list *list, size_t index, const void *value) {
  struct region *region = noh__block_region(list, "list");
  if (UNLIKELY(index > list->size))
    noh_panic("index %zu is out of range for inserting in a list of size %zu", index, list->size);
  noh__list_reserve_one(region, list);
  noh__list_put(region, list, index, value);
}

void noh_list_remove(noh_list *list, size_t index) {
  char *slot = noh_list_at(list, index);
  noh__block_region(list, "list");
  noh__release_later(list->item->kind, list->item->type, slot);
  list->size--;
  memmove(slot, slot + list->item->size, (list->size - index) * list->item->size);
}

void noh_list_clear(noh_list *list) {
  if (noh_list_size(list) == 0)
    return;
  noh__block_region(list, "list");
  noh__list_forget(list);
}
