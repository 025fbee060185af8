/* Following references: what becomes of each object that is reached. */
#include "gc/pending.h"

static void mark_large(noh_tracer *tracer, struct large *large) {
  large->header = (large->header & ~(uintptr_t)FORWARDED) | tracer->mark;
  large->next_gray = tracer->gray_large;
  tracer->gray_large = large;
  tracer->marked_bytes += large->size;
}

static char **follow_headed(noh_tracer *tracer, void *object, char **top) {
  if (UNLIKELY((uintptr_t)object - (uintptr_t)tracer->region->state < tracer->region->state_size))
    noh_panic("a collected reference points into the state, but must be one that NOH_NEW returned");
  uintptr_t header = *header_of(object);
  if (header & tracer->mark) {
    store(top[-1], headed_now(object));
  } else if (header & IN_PLACE) {
    mark_large(tracer, (struct large *)object - 1);
  } else {
    struct plan *plan = plan_for(&tracer->plans, header_type(header));
    if (plan->enough && top <= crowded_top(tracer))
      return noh__copy_alike(tracer, plan, top);
    store(top[-1], noh__copy_as_gray(tracer, plan, object));
  }
  return top - 1;
}

static void make_gray(noh_tracer *tracer, struct page *page, size_t index) {
  page_grays(page)[index / MARKS_PER_WORD] |= bit_of(index);
  if (page->listed)
    return;
  page->listed = true;
  page->next_gray = tracer->gray_pages;
  tracer->gray_pages = page;
}

static NEVER_INLINE char **follow_moving(noh_tracer *tracer, struct page *page, size_t index,
                                         char **top) {
  char *slot = *--top;
  char *copy = noh__copy_from_page(tracer, page, value_ref(slot));
  store(slot, copy);
  if (page->plan->enough && top < crowded_top(tracer))
    return push_slots(top, page->plan, copy, copy);
  make_gray(tracer, page, index);
  return top;
}

/* Pushes the slots of a marked object that stays in its page, or begins a run there. */
static ALWAYS_INLINE char **scan_staying(noh_tracer *tracer, struct page *page, char *object,
                                         char **top) {
  const struct plan *plan = page->plan;
  char **pushed = top;
  for (size_t left = plan->count; left-- > 0;) {
    char *slot = object + plan->offsets[left];
    if (value_ref(slot) == object + page->stride)
      return noh__mark_run(tracer, page, object, top);
    pushed = push(pushed, slot, value_ref(slot));
  }
  return pushed;
}

static ALWAYS_INLINE char **scan_oldest_awaited(noh_tracer *tracer, char **top) {
  struct awaited oldest = tracer->awaited[tracer->awaited_out++ % MOST_AWAITED];
  return scan_staying(tracer, oldest.page, oldest.object, top);
}

/* An object that is out of its page's order is unlikely to be in a cache. It waits in line while it
 * is fetched, so that many misses overlap. */
static ALWAYS_INLINE char **await_fetch(noh_tracer *tracer, struct page *page, char *object,
                                        char **top) {
  prefetch_for_write(object + page->plan->offsets[0]);
  prefetch_for_write(object + page->plan->offsets[page->plan->count - 1]);
  tracer->awaited[tracer->awaited_in++ % MOST_AWAITED] = (struct awaited){page, object};
  bool full = tracer->awaited_in - tracer->awaited_out == MOST_AWAITED;
  return full ? scan_oldest_awaited(tracer, top) : top;
}

static ALWAYS_INLINE char **follow_settled(noh_tracer *tracer, struct page *page, char *object,
                                           char **top) {
  size_t index = page_index(page, (uintptr_t)object);
  if (page_is_marked(page, index)) {
    if (page->moving)
      store(top[-1], value_ref(object));
    return top - 1;
  }
  page->marks[index / MARKS_PER_WORD] |= bit_of(index);
  page->unreached--;
  if (UNLIKELY(page->moving))
    return follow_moving(tracer, page, index, top);
  tracer->marked_bytes += page->plan->span;
  if (UNLIKELY(!page->plan->enough || top > crowded_top(tracer))) {
    make_gray(tracer, page, index);
    return top - 1;
  }
  if (page->plan->count == 0)
    return top - 1;
  bool in_order = index == page->expected;
  page->expected = (uint32_t)index + 1;
  if (!in_order)
    return await_fetch(tracer, page, object, top - 1);
  prefetch_for_write(object + AHEAD);
  return scan_staying(tracer, page, object, top - 1);
}

static void follow_pending(noh_tracer *tracer, char **top) {
  const struct pages *pages = &tracer->region->pages;
  for (char **const bottom = tracer->pending; top > bottom;) {
    void *object = value_ref(top[-1]);
    struct page *page = page_of(pages, object);
    top = page ? follow_settled(tracer, page, object, top) : follow_headed(tracer, object, top);
  }
}

void noh_gc_trace(noh_tracer *tracer, void *slot) {
  if (!value_ref(slot))
    return;
  tracer->pending[0] = slot;
  follow_pending(tracer, tracer->pending + 1);
}

void noh__trace_awaited(noh_tracer *tracer) {
  while (tracer->awaited_out != tracer->awaited_in)
    follow_pending(tracer, scan_oldest_awaited(tracer, tracer->pending));
}
