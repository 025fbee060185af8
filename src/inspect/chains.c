/* Each parked behaviour leads to at most one other, so following them ends in a ring, in an endless
 * sleep, or in something that an actor woken from outside might bring about. */
#include "inspect/chains.h"

#include "actor/combine.h"

#include <stdlib.h>

static const struct record *holder_of(const noh_actor *actor) {
  for (const struct record *record = actor->records; record; record = record->next)
    if (record->site && (record->site->flags & NOH_AWAIT_SITE_HOLDING))
      return record;
  return NULL;
}

struct search {
  struct chains *chains;
  struct possession next;
};

static void add(struct message *message, void *context) {
  struct search *search = context;
  struct chains *chains = search->chains;
  struct possession possession = search->next;
  possession.message = message;
  bool answers = message->behaviour->flags & NOH_BEHAVIOUR_ANSWERS;
  if (!answers && possession.place != PLACE_RECORD)
    return;
  if (possession.place == PLACE_MAILBOX && request_of(message)->outcome != NOH_PENDING)
    possession.place = PLACE_ANSWERED;
  if (chains->count == chains->capacity) {
    chains->capacity *= 2;
    chains->possessions = noh__realloc(chains->possessions, chains->capacity * sizeof possession);
  }
  chains->possessions[chains->count++] = possession;
}

static void add_all(struct chains *chains, noh_actor *actor) {
  struct search search = {chains, {.actor = actor, .place = PLACE_MAILBOX}};
  noh__mailbox_visit(actor, add, &search);
  search.next.place = PLACE_PORT;
  noh__calls_visit(actor, add, &search);
  search.next.place = PLACE_BACKLOG;
  search.next.record = holder_of(actor);
  noh__backlog_visit(actor, add, &search);
  search.next.place = PLACE_RECORD;
  for (search.next.record = actor->records; search.next.record;
       search.next.record = search.next.record->next)
    add(search.next.record->message, &search);
}

/* For look-up alone: no result depends on this order. */
static int by_message(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const struct possession *)left)->message;
  uintptr_t b = (uintptr_t)((const struct possession *)right)->message;
  return (a > b) - (a < b);
}

struct chains noh__chains_take(const struct census *census) {
  struct chains chains = {.possessions = noh__calloc(sizeof *chains.possessions), .capacity = 1};
  for (size_t i = 0; i < census->count; i++)
    add_all(&chains, census->actors[i]);
  qsort(chains.possessions, chains.count, sizeof *chains.possessions, by_message);
  return chains;
}

struct possession *noh__chains_find(const struct chains *chains, const struct message *message) {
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
    possession->next = noh__chains_find(chains, holder->message);
  else if (future->kind <= FUTURE_HELPER)
    possession->next = noh__chains_find(chains, &((const struct request *)future)->message);
  else if (future->kind == FUTURE_SLEEP && ((const struct sleep *)future)->until == OS_NEVER)
    return STUCK;
  return possession->next ? UNKNOWN : MAY_MOVE;
}

bool noh__chains_lead_outside(struct chains *chains, const struct record *record) {
  struct possession *first = noh__chains_find(chains, record->message);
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
