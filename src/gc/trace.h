/* A tracer copies what it reaches into a new space, with no recursion and no memory of its own.
 *
 * It goes depth first as far as a short stack allows, so that neighbours in a graph stay neighbours
 * in memory, and each object is touched once. What it cannot follow at once is gray: reached, and
 * listed to be scanned later. */
#ifndef NOH_GC_TRACE_H
#define NOH_GC_TRACE_H

#include "gc/block.h"

enum { PLAN_COUNT = 16, MOST_PENDING = 256 };

/* Where a type's references are, in a form that is quicker to follow than its fields. */
struct plan {
  const noh_type *type;
  uint64_t words; /* a bit for each word that is a collected reference */
  bool enough;    /* the type has nothing else to trace */
};

struct noh_tracer {
  const struct region *region;
  struct space *space; /* the new one */
  uintptr_t mark;
  void *gray_copies; /* a list through the first words of their originals */
  struct large *gray_large;
  struct block_head *gray_blocks;
  size_t marked_bytes;  /* of objects that stay in place */
  size_t marked_blocks; /* not counting answers */
  struct plan plans[PLAN_COUNT];
  char **pending; /* MOST_PENDING places for slots that are still to be followed */
};

/* `head` may be NULL. */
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
