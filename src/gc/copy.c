/* Copying objects into the new space, or into pages. */
#include "gc/pending.h"

/* Where copies of one size go next: the space, or a page. */
struct target {
  noh_gc_room_ *room; /* enough for one */
  size_t stride;
  bool headed;
};

static ALWAYS_INLINE struct target target_for(noh_tracer *tracer, struct plan *plan, size_t span) {
  struct region *region = tracer->region;
  if (plan->bytes >= tracer->settle_at) {
    if (!plan->open || !page_has_room(plan->open))
      plan->open = noh__page_new(&region->pages, plan->type, plan);
    return (struct target){&plan->open->room, plan->open->stride, false};
  }
  struct space *space = &region->space;
  if (span > space->room.end - space->room.next)
    noh__space_grow(space, noh__space_next_size(space, span, region_largest_chunk(region)));
  return (struct target){&space->room, span, true};
}

static ALWAYS_INLINE void count_copies(noh_tracer *tracer, struct plan *plan, struct target target,
                                       size_t count) {
  target.room->next += count * target.stride;
  plan->bytes += count * plan->span;
  if (!target.headed)
    tracer->marked_bytes += count * plan->span;
}

/* Begins an object at `at`, and returns where its value goes. */
static ALWAYS_INLINE char *place(struct target target, uintptr_t at, uintptr_t header) {
  if (!target.headed)
    return (char *)at;
  *(uintptr_t *)at = header;
  return (char *)at + WORD;
}

static ALWAYS_INLINE void copy_headed(char *copy, char *object, size_t span) {
  for (size_t done = 0; done < span - 16; done += 16)
    memcpy(copy + done, object + done, 16);
  memcpy(copy + span - 16, object + span - 16, WORD);
  *header_of(object) = (uintptr_t)copy | FORWARDED;
}

/* No address here waits on the load of a size. */
static ALWAYS_INLINE char **copy_alike(noh_tracer *tracer, struct plan *plan, size_t span,
                                       bool pair, char **top) {
  const struct target target = target_for(tracer, plan, span);
  const uintptr_t header = (uintptr_t)plan->type | tracer->mark;
  const uintptr_t old_mark = tracer->mark ^ FORWARDED;
  const size_t first = pair ? plan->offsets[0] : 0;
  const size_t second = pair ? plan->offsets[1] : 0;
  char **const bottom = tracer->pending;
  char **const crowded = crowded_top(tracer);
  noh_gc_room_ room = *target.room;
  size_t count = 0;
  char *slot = *--top;
  char *object = value_ref(slot);
  uintptr_t pageless = frame_of((uintptr_t)object);
  for (;;) {
    if (frame_of((uintptr_t)object) != pageless && page_of(&tracer->region->pages, object)) {
      *top++ = slot;
      break;
    }
    pageless = frame_of((uintptr_t)object);
    uintptr_t found = *header_of(object);
    if (LIKELY((found | old_mark) == (header ^ FORWARDED) &&
               room.next + target.stride <= room.end && top < crowded)) {
      prefetch_for_write(object + AHEAD);
      prefetch_for_write((char *)room.next + AHEAD);
      char *copy = place(target, room.next, header);
      copy_headed(copy, object, span);
      room.next += target.stride;
      count++;
      store(slot, copy);
      if (pair) {
        if (value_ref(object + second))
          *top++ = copy + second;
        slot = copy + first;
        if ((object = value_ref(object + first)))
          continue;
      } else {
        top = push_slots(top, plan, object, copy);
      }
    } else if ((found & FORWARDED) == FORWARDED) {
      store(slot, (void *)(found - FORWARDED));
    } else {
      *top++ = slot;
      break;
    }
    if (top == bottom)
      break;
    slot = *--top;
    object = value_ref(slot);
  }
  count_copies(tracer, plan, target, count);
  return top;
}

/* Small objects with two references, as in trees, have loops of their own, in which a
 * copy is a few moves. */
char **noh__copy_alike(noh_tracer *tracer, struct plan *plan, char **top) {
  if (plan->count == 2 && plan->span == 32)
    return copy_alike(tracer, plan, 32, true, top);
  if (plan->count == 2 && plan->span == 48)
    return copy_alike(tracer, plan, 48, true, top);
  return copy_alike(tracer, plan, plan->span, false, top);
}

static size_t span_of_array(const noh_gc_array *array) {
  return NOH_GC_SPAN_(sizeof *array + array->count * array->item->size);
}

void *noh__copy_as_gray(noh_tracer *tracer, struct plan *plan, void *object) {
  size_t span = plan->span ? plan->span : span_of_array(object);
  struct target target = target_for(tracer, plan, span);
  char *copy = place(target, target.room->next, (uintptr_t)plan->type | tracer->mark);
  copy_headed(copy, object, span);
  count_copies(tracer, plan, target, 1);
  store(object, tracer->gray_copies);
  tracer->gray_copies = object;
  return copy;
}

char *noh__copy_from_page(noh_tracer *tracer, const struct page *page, char *object) {
  struct plan *plan = page->plan;
  struct target target = target_for(tracer, plan, plan->span);
  char *copy = place(target, target.room->next, (uintptr_t)plan->type | tracer->mark);
  memcpy(copy, object, page->stride);
  count_copies(tracer, plan, target, 1);
  store(object, copy);
  return copy;
}
