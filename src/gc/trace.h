/* A tracer copies what it reaches into a new space or a page, unless that stays in a page or is
 * large, and is only marked. It does not recurse.
 *
 * It goes depth first as far as a short stack allows, so that neighbours in a graph stay neighbours
 * in memory, and each object is touched once. What it cannot follow at once is gray: reached, and
 * listed to be scanned later. */
#ifndef NOH_GC_TRACE_H
#define NOH_GC_TRACE_H

#include "gc/block.h"
#include "gc/plan.h"

enum { MOST_PENDING = 512, MOST_AWAITED = 16 };

/* A marked object, to be scanned when it has come into the cache. */
struct awaited {
  struct page *page;
  char *object;
};

struct noh_tracer {
  struct region *region; /* whose space is the new one */
  uintptr_t mark;
  size_t settle_at;  /* the `bytes` of a plan from which its type is copied into pages */
  void *gray_copies; /* a list through the first words of originals that have headers */
  struct page *gray_pages;
  struct large *gray_large;
  struct block_head *gray_blocks;
  size_t marked_bytes;  /* of objects outside the space, as they were when made */
  size_t marked_blocks; /* not counting answers */
  struct plans plans;
  char **pending; /* MOST_PENDING places for slots to follow, after a slot that holds NULL */
  struct awaited awaited[MOST_AWAITED]; /* a ring */
  size_t awaited_in, awaited_out;
};

static inline bool object_is_reached(const noh_tracer *tracer, void *object) {
  const struct page *page = page_of(&tracer->region->pages, object);
  return page ? page_is_marked(page, page_index(page, (uintptr_t)object))
              : *header_of(object) & tracer->mark;
}

/* Where a reached object with a header is now. */
static inline void *headed_now(void *object) {
  uintptr_t header = *header_of(object);
  return (header & FORWARDED) == FORWARDED ? (void *)(header - FORWARDED) : object;
}

/* The same for any reached object. */
static inline void *object_now(const noh_tracer *tracer, void *object) {
  const struct page *page = page_of(&tracer->region->pages, object);
  return !page ? headed_now(object) : page->moving ? value_ref(object) : object;
}

/* trace.c */

/* Follows the awaited objects' references, until none is left. */
void noh__trace_awaited(noh_tracer *tracer);

/* scan.c */

/* `head` may be NULL. */
void noh__trace_block(noh_tracer *tracer, struct block_head *head);

/* Traces all that what has been reached so far reaches. */
void noh__trace_onward(noh_tracer *tracer);

#endif
