/* A tracer copies what it reaches into a new space, breadth first, with no recursion: the objects
 * that it has copied but not yet scanned are its queue. What stays in place is marked, and waits in
 * a gray list. */
#ifndef NOH_GC_TRACE_H
#define NOH_GC_TRACE_H

#include "gc/block.h"

enum { PLAN_COUNT = 16 };

/* Where a type's references are, in a form that is quicker to follow than its fields. */
struct plan {
  const noh_type *type;
  uint64_t words; /* a bit for each word that is a collected reference */
  bool enough;    /* the type has nothing else to trace */
};

struct noh_tracer {
  struct space *space; /* the new one */
  uintptr_t mark;
  struct chunk *scanning; /* NULL before the first object is copied */
  uintptr_t scanned;
  struct large *gray_large;
  struct block_head *gray_blocks;
  size_t marked_bytes; /* of objects that stay in place */
  size_t marked_blocks;
  struct plan plans[PLAN_COUNT];
};

void noh__trace_block(noh_tracer *tracer, struct block_head *head);

/* Traces all that what has been reached so far reaches. */
void noh__trace_onward(noh_tracer *tracer);

/* Where an object of the old space or in place is now, or NULL if it has not been reached. */
static inline void *object_if_reached(const noh_tracer *tracer, void *object) {
  uintptr_t header = *header_of(object);
  if ((header & FORWARDED) == FORWARDED)
    return (void *)(header - FORWARDED);
  return header & tracer->mark ? object : NULL;
}

#endif
