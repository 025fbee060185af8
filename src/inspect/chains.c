/* Each parked behaviour leads to at most one other, so following them ends in a ring, in an endless
 * sleep, or in something that an actor woken from outside might bring about. */
#include "inspect/chains.h"

#include "actor/combine.h"

#include <stdlib.h>

enum verdict { UNKNOWN, BEING_FOLLOWED, STUCK, MAY_MOVE };

/* A message, and the behaviour that must move before it can be answered, if that is known. */
struct possession {
  const struct message *message;
  const noh_actor *actor;
  const struct record *record;
  struct possession *next;
  enum verdict verdict;
};

static const struct record *holder_of(const noh_actor *actor) {
  for (const struct record *record = actor->records; record; record = record->next)
    if (record->site && (record->site->flags & NOH_SITE_HOLDING))
      return record;
  return NULL;
}

static void add(struct chains *chains, struct possession possession) {
  if (chains->possessions)
    chains->possessions[chains->count] = possession;
  chains->count++;
}

static void add_all(struct chains *chains, const struct census *census) {
  chains->count = 0;
  for (size_t i = 0; i < census->count; i++) {
    const noh_actor *actor = census->actors[i];
    for (const struct record *record = actor->records; record; record = record->next)
      add(chains, (struct possession){record->message, actor, record, NULL, UNKNOWN});
    const struct actor_extra *extra = actor_extra(actor);
    const struct record *holder = holder_of(actor);
    for (struct message *held = extra ? extra->backlog : NULL; held;
         held = mailbox_follow(&held->next))
      add(chains, (struct possession){held, actor, holder, NULL, UNKNOWN});
  }
}

/* For look-up alone: no result depends on this order. */
static int by_message(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const struct possession *)left)->message;
  uintptr_t b = (uintptr_t)((const struct possession *)right)->message;
  return (a > b) - (a < b);
}

struct chains noh__chains_take(noh_runtime *runtime, const struct census *census) {
  struct chains chains = {0};
  if (noh__sched_waits(&runtime->sched, WAIT_FOREGROUND) == 0 &&
      noh__sched_waits(&runtime->sched, WAIT_BACKGROUND) == 0)
    return chains;
  add_all(&chains, census);
  chains.possessions = noh__calloc((chains.count + 1) * sizeof *chains.possessions);
  add_all(&chains, census);
  qsort(chains.possessions, chains.count, sizeof *chains.possessions, by_message);
  return chains;
}

static struct possession *find(struct chains *chains, const struct message *message) {
  struct possession key = {.message = message};
  return bsearch(&key, chains->possessions, chains->count, sizeof key, by_message);
}

/* Of the members of an ALL, I/O is the least likely to be stuck. */
static const noh_future *slowest_part(const noh_future *future) {
  while (future->kind == FUTURE_ALL && future->status == NOH_PENDING) {
    const struct combination *whole = (const struct combination *)future;
    const noh_future *part = NULL;
    for (size_t i = 0; i < whole->count; i++) {
      const noh_future *member = whole->members[i].watch.future;
      if (member->status == NOH_PENDING && (!part || part->kind == FUTURE_OUTSIDE))
        part = member;
    }
    if (!part)
      break;
    future = part;
  }
  return future;
}

/* Sets possession->next, or else returns the verdict. */
static enum verdict follow(struct chains *chains, struct possession *possession) {
  const noh_future *future = possession->record ? possession->record->watch.future : NULL;
  if (!future)
    return MAY_MOVE;
  future = slowest_part(future);
  const struct record *holder = future->status != NOH_PENDING ? holder_of(possession->actor) : NULL;
  if (holder)
    possession->next = find(chains, holder->message);
  else if (future->kind <= FUTURE_HELPER)
    possession->next = find(chains, &((const struct request *)future)->message);
  else if (future->kind == FUTURE_SLEEP && ((const struct sleep *)future)->until == OS_NEVER)
    return STUCK;
  return possession->next ? UNKNOWN : MAY_MOVE;
}

bool noh__chains_lead_outside(struct chains *chains, const struct record *record) {
  if (!chains->possessions)
    return false;
  struct possession *first = find(chains, record->message);
  enum verdict verdict = UNKNOWN;
  for (struct possession *at = first; verdict == UNKNOWN; at = at->next) {
    if (at->verdict != UNKNOWN) {
      verdict = at->verdict == BEING_FOLLOWED ? STUCK : at->verdict;
    } else {
      at->verdict = BEING_FOLLOWED;
      verdict = follow(chains, at);
    }
  }
  for (struct possession *at = first; at && at->verdict == BEING_FOLLOWED; at = at->next)
    at->verdict = verdict;
  return verdict == MAY_MOVE;
}
