/* Making objects and arrays. */
#include "gc/region.h"

#include "value/value.h"

enum { FIRST_FINALS = 8 };

const noh_type noh__array_type = {.name = "array", .size = UINT32_MAX};

static void *new_in_place(struct region *region, const noh_type *type, size_t size) {
  struct large *large = noh__region_take(region, sizeof *large + size);
  *large = (struct large){
      .next = region->large,
      .size = sizeof *large + size,
      .header = (uintptr_t)type | IN_PLACE,
  };
  region->large = large;
  region->stats.large++;
  return large + 1;
}

static void *new_object(struct region *region, const noh_type *type, size_t size, bool pinned) {
  size_t span = NOH_GC_SPAN_(size);
  if (span > NOH_GC_LARGE_ || pinned)
    return new_in_place(region, type, size);
  struct space *space = &region->space;
  if (span > space->room.end - space->room.next) {
    size_t chunk = noh__space_next_size(space, span, region_largest_chunk(region));
    noh__region_check_limit(region, chunk);
    noh__space_grow(space, chunk);
  }
  uintptr_t *header = (uintptr_t *)space->room.next;
  space->room.next += span;
  *header = (uintptr_t)type;
  return header + 1;
}

/* It comes before the object, which the limit then cannot leave unlisted. */
static void make_room_for_final(struct region *region) {
  if (region->final_count < region->final_capacity)
    return;
  size_t capacity = region->final_capacity ? 2 * region->final_capacity : FIRST_FINALS;
  noh__region_check_limit(region, (capacity - region->final_capacity) * sizeof *region->finals);
  noh__region_resize_finals(region, capacity);
}

void noh__region_resize_finals(struct region *region, size_t capacity) {
  region->finals = noh__realloc(region->finals, capacity * sizeof *region->finals);
  region->apart += capacity * sizeof *region->finals;
  region->apart -= region->final_capacity * sizeof *region->finals;
  region->final_capacity = capacity;
}

static void add_final(struct region *region, void *object, void (*finalize)(void *)) {
  const noh_type *type = header_type(*header_of(object));
  region->finals[region->final_count++] = (struct final){object, type, finalize, FINAL_LIVING};
  region->stats.finalizable++;
  /* An opaque struct is set up where noh does not see it. */
  struct run run = object_run(type, object);
  region->new_resources += finalize || run_has_trait(run, NOH_TRAIT_PINNED);
}

static void refuse_foreign(noh_kind kind, const noh_type *type, void *held, void *whole) {
  (void)held;
  if (kind == NOH_KIND_STRUCT)
    noh_panic("a new %s was given a %s, which has one owner and cannot be copied: leave it empty, "
              "and fill it with NOH_ADOPT or NOH_MOVE",
              (const char *)whole, type->name);
}

void noh__region_fill(struct region *region, const noh_type *type, void *fresh, const void *value) {
  if (!value) {
    memset(fresh, 0, type->size);
    return;
  }
  if (type->traits & NOH_TRAIT_LIMITED)
    noh__each_held(NOH_KIND_STRUCT, type, value, refuse_foreign, (void *)(uintptr_t)type->name);
  memcpy(fresh, value, type->size);
  noh__region_keep(region, NOH_KIND_STRUCT, type, fresh);
}

void *noh_gc_new(const void *state, const noh_type *type, const void *value,
                 void (*finalize)(void *object)) {
  struct region *region = region_of(state);
  bool is_final = finalize || (type->traits & NOH_TRAIT_COUNTED);
  if (is_final)
    make_room_for_final(region);
  void *object = new_object(region, type, type->size, type->traits & NOH_TRAIT_PINNED);
  noh__region_fill(region, type, object, value);
  if (is_final)
    add_final(region, object, finalize);
  return object;
}

void noh__check_item(const noh_field *item) {
  if (item->count != 0)
    noh_panic("the noh_field of an item, a key or a value cannot have a count: put the array in a "
              "struct");
}

noh_gc_array *noh_gc_new_array(const void *state, const noh_field *item, size_t count) {
  struct region *region = region_of(state);
  noh__check_item(item);
  if (item->size > 0 && count > (PTRDIFF_MAX - NOH_GC_LARGE_) / item->size) {
    noh__region_check_limit(region, SIZE_MAX);
    noh_panic("an array of %zu items of %u bytes is larger than any memory", count, item->size);
  }
  bool is_final = count > 0 && value_is_counted(item->kind, item->type);
  if (is_final)
    make_room_for_final(region);
  bool pinned = run_has_trait(run_of(item, NULL, count), NOH_TRAIT_PINNED);
  noh_gc_array *array =
      new_object(region, &noh__array_type, sizeof *array + count * item->size, pinned);
  *array = (noh_gc_array){item, count};
  memset(array + 1, 0, count * item->size);
  if (is_final)
    add_final(region, array, NULL);
  return array;
}
