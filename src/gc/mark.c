/* Marking a run of a page's objects. They were copied there in the order traced, so where the graph
 * has not changed since, the next to be reached is the next in the page. Then no load waits for a
 * reference, no branch depends on the graph's shape, and the marks are set a word at a time. */
#include "gc/pending.h"

/* The first marked place from `index` on. The page has one after its last object. */
static size_t next_marked(const struct page *page, size_t index) {
  size_t word = index / MARKS_PER_WORD;
  uint64_t marks = page->marks[word] & ~(bit_of(index) - 1);
  while (marks == 0)
    marks = page->marks[++word];
  return word * MARKS_PER_WORD + lowest_bit(marks);
}

static void set_marks(struct page *page, size_t index, size_t end) {
  size_t word = index / MARKS_PER_WORD;
  uint64_t marks = ~(bit_of(index) - 1);
  for (; word < end / MARKS_PER_WORD; marks = UINT64_MAX)
    page->marks[word++] |= marks;
  page->marks[word] |= marks & (bit_of(end) - 1);
}

/* Whether the object lies in the page, and is marked or among those from `first` to `next`. */
static ALWAYS_INLINE bool is_behind(const struct page *page, const char *first, const char *next,
                                    const char *object) {
  return (uintptr_t)object - (uintptr_t)first < (uintptr_t)(next - first) ||
         (page_has(page, object) && page_is_marked(page, page_index(page, (uintptr_t)object)));
}

/* Scans from *cursor on, and leaves there the first object that it did not. */
static ALWAYS_INLINE char **scan_run(const noh_tracer *tracer, const struct page *page, bool pair,
                                     char **cursor, const char *end, char **top) {
  const struct plan *plan = page->plan;
  const size_t left = pair ? plan->offsets[0] : 0, right = pair ? plan->offsets[1] : 0;
  const size_t stride = page->stride;
  char **const stack = tracer->pending - 1; /* stack[0] holds no object, and so ends the run */
  char *const first = *cursor;
  char *next = first;
  size_t depth = (size_t)(top - stack); /* of the first free place, and then of the top slot */
  do {
    char *object = next;
    next += stride;
    prefetch_for_write(object + AHEAD);
    if (pair) {
      stack[depth] = object + right;
      depth += value_ref(object + right) != NULL;
      stack[depth] = object + left;
      depth -= value_ref(object + left) == NULL;
    } else {
      depth = (size_t)(push_slots(stack + depth, plan, object, object) - stack) - 1;
    }
    for (; UNLIKELY(value_ref(stack[depth]) != next); depth--)
      if (!is_behind(page, first, next, value_ref(stack[depth])))
        goto stop;
  } while (next != end && depth <= MOST_PENDING - MOST_OFFSETS);
stop:
  *cursor = next;
  return stack + depth + 1;
}

char **noh__mark_run(noh_tracer *tracer, struct page *page, char *object, char **top) {
  size_t index = page_index(page, (uintptr_t)object) + 1;
  const char *end = (char *)page->start + next_marked(page, index) * page->stride;
  top = page->plan->count == 2 ? scan_run(tracer, page, true, &object, end, top)
                               : scan_run(tracer, page, false, &object, end, top);
  size_t after = page_index(page, (uintptr_t)object);
  set_marks(page, index, after);
  page->unreached -= (uint32_t)(after - index);
  page->expected = (uint32_t)after;
  tracer->marked_bytes += (after - index) * page->plan->span;
  return top;
}
