/* A tracer's stack of slots that are still to be followed, and the loops that work on it.
 *
 * A function that takes `top` returns the new top. */
#ifndef NOH_GC_PENDING_H
#define NOH_GC_PENDING_H

#include "gc/trace.h"

/* What was made or copied together is mostly reached together, so the next objects lie ahead. */
enum { AHEAD = 4096 };

static ALWAYS_INLINE void store(void *slot, void *object) { memcpy(slot, &object, sizeof object); }

/* Below this, the stack has room for all the slots of a plan. */
static ALWAYS_INLINE char **crowded_top(const noh_tracer *tracer) {
  return tracer->pending + MOST_PENDING - MOST_OFFSETS;
}

/* Pushes the slot unless `object`, which it holds, is null. */
static ALWAYS_INLINE char **push(char **top, char *slot, const void *object) {
  *top = slot;
  return top + (object != NULL);
}

/* `object` is the holder's original, or itself. */
static ALWAYS_INLINE char **push_slots(char **top, const struct plan *plan, const char *object,
                                       char *holder) {
  for (size_t left = plan->count; left-- > 0;)
    top = push(top, holder + plan->offsets[left], value_ref(object + plan->offsets[left]));
  return top;
}

/* copy.c */

/* Copies the top slot's object, which is unreached and has a header, and goes on while the slots
 * hold more of its type and the room lasts. The plan must be enough, and the stack not crowded. */
char **noh__copy_alike(noh_tracer *tracer, struct plan *plan, char **top);

/* Each leaves the copy's address with the original, and returns it. */
void *noh__copy_as_gray(noh_tracer *tracer, struct plan *plan, void *object);
char *noh__copy_from_page(noh_tracer *tracer, const struct page *page, char *object);

/* mark.c */

/* Scans a marked object that stays in its page, and marks and scans those after it for as long as
 * they are the next to be reached. The plan must be enough, and the stack not crowded. */
char **noh__mark_run(noh_tracer *tracer, struct page *page, char *object, char **top);

#endif
