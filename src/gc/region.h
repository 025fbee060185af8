/* A garbage-collected region. It knows roots, not actors, and all of it is its owner's runner's.
 *
 * space.c     chunks of small objects         trace.c   following references
 * page.c      pages of settled survivors      scan.c    finding them by fields
 * object.c    making objects                  plan.c    finding them by offsets
 * region.c    accounts, triggers, settings    copy.c    copying the live
 * block.c     lists', dicts' and Rcs' blocks  mark.c    marking runs of them in a page
 * list.c      lists                           collect.c a collection, finalizers, the region's end
 * dict.c      dicts
 *
 * G1. A collection runs only while no step of the owner's is open. So no borrow and no local
 *     variable refers into the region, and there is no need of a write barrier.
 * G2. Every object that holds something counted is in `finals`. Otherwise that would leak, and a
 *     block's count would include a holder that the collector cannot account for.
 * G3. Whatever may fail the owner, a finalizer or the heap limit, leaves the region whole: failure
 *     is a longjmp, after which the region is ended. */
#ifndef NOH_GC_REGION_H
#define NOH_GC_REGION_H

#include "base/hooks.h"
#include "base/list.h"
#include "gc/page.h"

/* The low bits of a header. The rest is the descriptor's address, or with both marks the copy's.
 * Collections use the two marks in turn, so none has to be cleared; a new object has neither. */
enum {
  MARK_ODD = 1,
  MARK_EVEN = 2,
  FORWARDED = MARK_ODD | MARK_EVEN,
  IN_PLACE = 4,
  HEADER_BITS = 7
};

_Static_assert(_Alignof(noh_type) > HEADER_BITS, "a header has room for its bits");

/* Precedes an object that never moves: a large one, or one that holds an opaque struct. */
struct large {
  struct large *next;
  struct large *next_gray;
  size_t size; /* with this */
  uintptr_t header;
};

enum final_stage {
  FINAL_LIVING,
  FINAL_DYING, /* found unreached, and kept for its finalizer */
  FINAL_DONE   /* finalized; the next collection frees it, unless it has been stored */
};

struct final {
  void *object;
  const noh_type *type;
  void (*finalize)(void *object); /* NULL if it has none, or that has run */
  enum final_stage stage;
};

struct region {
  struct space space;
  struct pages pages;
  struct large *large;
  struct link blocks;
  struct link answers;      /* see struct answer */
  struct block_head *trash; /* blocks to be freed, so that a chain of them needs no recursion */
  bool emptying_trash;

  struct final *finals; /* oldest first */
  size_t final_count;
  size_t final_capacity;
  size_t knots; /* Rcs that could be part of a cycle */

  size_t apart;         /* bytes held outside the space and the pages */
  size_t copied;        /* bytes of the space that the last collection left there */
  size_t pressure;      /* bytes allocated outside the space, or charged, since then */
  size_t new_resources; /* finalizers and foreign values given to objects since then */
  size_t old_resources; /* objects with either that it found living */
  size_t crowded;       /* a collection is due once more than this is held */
  bool requested;
  unsigned mark; /* the last collection's */
  noh_gc_stats stats;
  struct graveyard graveyard;

  /* Constant. */
  const void *state;
  size_t state_size;
  uint64_t payer;
  size_t limit; /* SIZE_MAX if there is none */
  size_t floor;
  bool stress;
};

/* The descriptor in an array's header. Its size is one that no small object has. */
extern HIDDEN const noh_type noh__array_type;

static inline uintptr_t *header_of(void *object) { return (uintptr_t *)object - 1; }

static inline const noh_type *header_type(uintptr_t header) {
  return (const noh_type *)(header & ~(uintptr_t)HEADER_BITS);
}

/* `count` values that lie side by side. */
struct run {
  char *items;
  const noh_type *type;
  uint32_t kind;
  uint32_t size;
  size_t count;
};

static inline struct run run_of(const noh_field *item, void *items, size_t count) {
  return (struct run){items, item->type, item->kind, item->size, count};
}

static inline struct run run_of_struct(const noh_type *type, void *value) {
  return (struct run){value, type, NOH_KIND_STRUCT, type->size, 1};
}

static inline bool run_has_trait(struct run run, unsigned trait) {
  return run.kind == NOH_KIND_STRUCT && (run.type->traits & trait);
}

/* What an object holds. `type` is the one that it was given for its header. */
static inline struct run object_run(const noh_type *type, void *object) {
  noh_gc_array *array = object;
  return type == &noh__array_type ? run_of(array->item, array + 1, array->count)
                                  : run_of_struct(type, object);
}

static inline struct run final_run(const struct final *final) {
  return object_run(final->type, final->object);
}

static inline size_t region_held(const struct region *region) {
  return region->space.held + region->pages.held + region->apart;
}

/* Spare room is to take little of a small limit. */
static inline size_t region_largest_chunk(const struct region *region) {
  return region->limit / 16;
}

/* The region of the running actor, whose state this must be. */
static inline struct region *region_of(const void *state) {
  return LIKELY(noh_gc_cursor_.state == state)
             ? CONTAINER_OF(noh_gc_cursor_.room, struct region, space.room)
             : noh__step_region(state);
}

/* Whether a collection could end something that matters more than memory. */
static inline bool region_has_finalizable(const struct region *region) {
  return region->stats.finalizable > 0 || region->knots > 0;
}

/* region.c */

/* `payer` is not 0, and no other region in use has it. A `limit` of 0 is none. */
void noh__region_init(struct region *region, const void *state, size_t state_size, uint64_t payer,
                      size_t limit);
void noh__region_open_cursor(struct region *region);
bool noh__region_is_due(const struct region *region);

/* Fails the owner unless the region may hold `size` bytes more. */
void noh__region_check_limit(const struct region *region, size_t size);

/* Memory outside the space, which counts towards the limit and the next collection. */
void *noh__region_take(struct region *region, size_t size);
void noh__region_give(struct region *region, void *memory, size_t size);

/* Counts the strings, bytes and foreign values that a value holds towards the next collection. */
void noh__region_charge(struct region *region, uint32_t kind, const noh_type *type,
                        const void *value);

/* Keeps and charges what a value holds, once it has been copied into the region. */
void noh__region_keep(struct region *region, uint32_t kind, const noh_type *type,
                      const void *value);

/* Starts the accounts afresh after a collection, in which `survived` bytes were reached. */
void noh__region_reset_trigger(struct region *region, size_t survived);

/* object.c */

/* Panics unless the field describes one value, as that of a container's items must. */
void noh__check_item(const noh_field *item);

/* Copies *value, or zeros, to a new object or Rc, and keeps it. */
void noh__region_fill(struct region *region, const noh_type *type, void *fresh, const void *value);

/* `capacity` is not 0. */
void noh__region_resize_finals(struct region *region, size_t capacity);

/* scan.c */

/* For `trace_roots`. */
void noh__trace_value(noh_tracer *tracer, uint32_t kind, const noh_type *type, void *value);

/* collect.c */

/* What the region's owner does for it. Each is called with `context`. */
struct owner {
  void (*trace_roots)(noh_tracer *tracer, void *context);
  void (*run_finalizer)(void (*finalize)(void *), void *object, void *context);
  void *context;
};

/* Collects, and then finalizes what was unreached. */
void noh__region_collect(struct region *region, const struct owner *owner);

/* The region's end: first every object is finalized, newest first, and then it is freed. */
void noh__region_finalize_all(struct region *region, const struct owner *owner);
void noh__region_destroy(struct region *region);

#endif
