/* What a collection knows of each type that it meets. */
#ifndef NOH_GC_PLAN_H
#define NOH_GC_PLAN_H

#include "gc/region.h"
#include "value/value.h"

enum { WORD = sizeof(void *), MOST_OFFSETS = 64, PLAN_BUCKETS = 16 };

struct plan {
  const noh_type *type;
  struct plan *next;

  size_t span;       /* 0 for arrays */
  size_t bytes;      /* those that survived in pages last time, and those copied since */
  struct page *open; /* the one with room, if there is one */

  /* Where its references are, in a form that is quicker to follow than its fields. */
  bool enough; /* the type has nothing else to trace */
  uint8_t count;
  uint16_t offsets[MOST_OFFSETS];
};

/* Zeroed, there are none. */
struct plans {
  struct plan *buckets[PLAN_BUCKETS];
};

/* A counted struct may hold a future, and that an answer. */
static inline bool may_reach(uint32_t kind, const noh_type *type) {
  return value_is_traced(kind, type) || kind == NOH_KIND_FUTURE ||
         (kind == NOH_KIND_STRUCT && (type->traits & NOH_TRAIT_COUNTED));
}

struct plan *noh__plan_new(const noh_type *type);
void noh__plans_free(struct plans *plans);

static inline struct plan *plan_for(struct plans *plans, const noh_type *type) {
  struct plan **link = &plans->buckets[(uintptr_t)type / sizeof *type % PLAN_BUCKETS];
  for (; *link; link = &(*link)->next)
    if (LIKELY((*link)->type == type))
      return *link;
  return *link = noh__plan_new(type);
}

#endif
