/* Plain layer: an actor's garbage-collected region.
 *
 * The region is made on first use, and is collected between the actor's steps, on its own worker.
 * An await of a future that is complete already does not count: the behaviour must park or end.
 * The roots are its state, its parked behaviours' frames and arguments, and its async helpers'
 * answers. A collection moves objects and rewrites each NOH_KIND_GC field that it reaches, so any
 * other pointer to or into an object lasts only until the step ends.
 *
 * Threads: a function that takes `state` panics unless that is the running actor's, and inside a
 *          pass of a parallel loop.
 * Errors:  an allocation that would take the region past the actor's heap_limit fails the actor. */
#ifndef NOH_COLLECTOR_H
#define NOH_COLLECTOR_H

#include "type.h"

NOH_EXTERN_C_BEGIN_

/* Makes an object that is a copy of *value, or zeros if `value` is NULL. `finalize` may be NULL.
 *
 * Ownership: the object keeps the counted fields. When it is found unreached, or its actor ends,
 *            `finalize` runs and then the fields are let go. gc.h says what it may do.
 * Errors:    panics unless the limited fields of *value are zeros. */
NOH_API void *noh_gc_new(const void *state, const noh_type *type, const void *value,
                         void (*finalize)(void *object));

/* For a finalizer: its actor's state, or NULL at the actor's end, when that has gone already. */
NOH_API void *noh_gc_state(void);

/* A collected array begins with this, and its items follow. Neither member may be written. */
typedef struct noh_gc_array {
  const noh_field *item;
  size_t count;
} noh_gc_array;

/* Makes an array of `count` zeroed items, which have the kind, type and size in *item. */
NOH_API noh_gc_array *noh_gc_new_array(const void *state, const noh_field *item, size_t count);

/* For a `trace` hook: keeps the object that the pointer at `slot` refers to, and rewrites the
 * pointer. A null pointer, or one that has been traced already, stays as it is. */
NOH_API void noh_gc_trace(noh_tracer *tracer, void *slot);

/* Asks for a collection when this step ends. */
NOH_API void noh_gc_collect(const void *state);

/* Counts `bytes` towards the next collection, for memory that a new object owns and that noh cannot
 * see. They do not count towards the heap limit. */
NOH_API void noh_gc_charge(const void *state, size_t bytes);

/* Sizes are in bytes, and include headers and the blocks of lists, dicts and Rcs. */
typedef struct noh_gc_stats {
  uint64_t collections;
  uint64_t allocated;   /* in all */
  uint64_t charged;     /* in all, for strings, bytes and other memory outside the region */
  uint64_t survived;    /* the last collection */
  uint64_t held;        /* now, with garbage and spare room: what the heap limit bounds */
  uint64_t large;       /* objects now held that never move */
  uint64_t blocks;      /* lists, dicts and Rcs now held */
  uint64_t finalizable; /* objects that have yet to be finalized */
  uint64_t finalized;   /* in all */
  noh_duration last_pause, longest_pause, total_pause; /* finalizers included */
  uint64_t reserved[12];
} noh_gc_stats;

/* What the running actor's region holds now, and has done so far. */
NOH_API noh_gc_stats noh_gc_get_stats(const void *state);

/* Settings for the whole process. A region takes them when it is made, so call these before the
 * first actor allocates. Any thread may.
 *
 * The floor is how many bytes must be allocated before a collection is due; the default is 64 KiB.
 * Under stress a region is collected after every step, and its old memory is poisoned.
 * NOH_GC_STRESS=1 in the environment turns stress on, whatever is set here. */
NOH_API void noh_gc_set_floor(size_t bytes);
NOH_API void noh_gc_set_stress(bool on);

NOH_EXTERN_C_END_

#endif
