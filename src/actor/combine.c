/* Futures for all, or any, of several others. */
#include "actor/combine.h"

#include <string.h>

static size_t combination_size(size_t count) {
  return sizeof(struct combination) + count * sizeof(struct member);
}

static void complete_all(struct step *step, struct combination *whole) {
  for (size_t i = 0; i < whole->count && !whole->source; i++)
    if (whole->members[i].watch.future->status != NOH_OK)
      whole->source = whole->members[i].watch.future;
  if (whole->source)
    future_retain(whole->source);
  noh__future_complete(step, &whole->future,
                       whole->source ? (noh_status)whole->source->status : NOH_OK);
}

static void member_completed(struct step *step, struct watch *watch) {
  struct member *member = CONTAINER_OF(watch, struct member, watch);
  struct combination *whole = member->whole;
  if (whole->future.kind == FUTURE_ANY) {
    whole->value = (size_t)(member - whole->members);
    noh__future_complete(step, &whole->future, NOH_OK);
  } else if (--whole->value == 0) {
    complete_all(step, whole);
  }
}

struct combination *noh__combination_watching(struct watch *watch) {
  return watch->notify == member_completed ? CONTAINER_OF(watch, struct member, watch)->whole
                                           : NULL;
}

struct combination *noh__combination_new(struct step *step, enum future_kind kind, size_t count) {
  if (count > UINT32_MAX)
    noh_panic("one await takes at most 2^32 - 1 futures, not %zu", count);
  struct combination *whole = pool_alloc(combination_size(count));
  future_init(&whole->future, step->actor, kind);
  whole->source = NULL;
  whole->value = 0;
  whole->count = count;
  return whole;
}

void noh__combination_add(struct combination *whole, size_t index, noh_future *future) {
  if (!future || future->owner != whole->future.owner)
    noh__future_misused(future);
  struct member *member = &whole->members[index];
  member->whole = whole;
  member->watch.notify = member_completed;
  watch_start(&member->watch, future);
}

noh_future *noh__combination_start(struct step *step, struct combination *whole) {
  size_t pending = 0;
  size_t first_complete = whole->count;
  for (size_t i = whole->count; i-- > 0;) {
    if (whole->members[i].watch.future->status == NOH_PENDING)
      pending++;
    else
      first_complete = i;
  }
  bool all = whole->future.kind == FUTURE_ALL;
  whole->value = all ? pending : first_complete;
  if (all && pending == 0)
    complete_all(step, whole);
  else if (!all && (pending < whole->count || pending == 0))
    noh__future_complete(step, &whole->future, whole->count > 0 ? NOH_OK : NOH_EMPTY);
  return &whole->future;
}

void noh__combination_detach(struct step *step, struct combination *whole) {
  for (size_t i = 0; i < whole->count; i++)
    watch_stop(step, &whole->members[i].watch);
}

void noh__combination_free(struct step *step, struct combination *whole) {
  if (whole->source)
    future_release(step, whole->source);
  pool_free(whole, combination_size(whole->count));
}

static noh_future *combine(enum future_kind kind, noh_future *const *futures, size_t count) {
  struct step *step = owner_step();
  struct combination *whole = noh__combination_new(step, kind, count);
  for (size_t i = 0; i < count; i++) {
    noh_future *future; /* the array may hold the macro layer's typed pointers */
    memcpy(&future, &futures[i], sizeof(noh_future *));
    noh__combination_add(whole, i, future);
  }
  return noh__combination_start(step, whole);
}

noh_future *noh_all(noh_future *const *futures, size_t count) {
  return combine(FUTURE_ALL, futures, count);
}

noh_future *noh_any(noh_future *const *futures, size_t count) {
  return combine(FUTURE_ANY, futures, count);
}
