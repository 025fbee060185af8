/* Finding a cycle of full mailboxes while the rest of the program runs.
 *
 * An actor is jammed if its mailbox is shut, by a hold or by its cap on parked behaviours, and all
 * that could open it waits, with no time limit, for room in other mailboxes. If those belong to
 * jammed actors too, and so on, none of them will ever move.
 *
 * An actor that idles with its mailbox shut looks into this after a delay, so ordinary back
 * pressure seldom takes the lock. If jammed, it publishes its waiters. It must take them back
 * before it runs again, so whoever has the lock sees all jammed actors stand still. The last of a
 * cycle to publish finds it, and fails one of its own waits. */
#include "actor/combine.h"
#include "actor/limit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DELAY NOH_MS(10)

struct jam {
  struct watch delay;
  bool looked; /* since the actor last ran */

  /* Written by the runner, under the lock. */
  noh_actor *actor;
  struct waiter **waiters; /* counted; NULL unless published */
  size_t count;

  /* The searcher's. */
  uint64_t search;
  struct jam *next_open;
};

/* For the process, since a cycle may run through several runtimes. It guards what is published,
 * and each limit's `jam` against being read while it changes. */
static struct lock jams_lock;
static uint64_t searches;

void noh__jam_after_fork(void) { lock_give(&jams_lock); }

struct search {
  struct waiter **waiters; /* NULL to count them */
  size_t count;
};

/* Returns false, and adds nothing, unless `future` is a pending wait for room with no limit. */
static bool add_waiter(struct search *search, noh_future *future) {
  if (future->kind != FUTURE_ROOM || future->status != NOH_PENDING || future->alarm)
    return false;
  if (search->waiters)
    search->waiters[search->count] = (struct waiter *)future;
  search->count++;
  return true;
}

/* Returns false if `future` could complete though all the waiters that this adds stay in line. A
 * helper has a record of its own. */
static bool add_waiters(struct search *search, noh_future *future) {
  if (!future || future->status != NOH_PENDING || future->alarm)
    return false;
  if (future->kind != FUTURE_ALL && future->kind != FUTURE_ANY)
    return future->kind == FUTURE_HELPER || add_waiter(search, future);
  const struct combination *whole = (struct combination *)future;
  size_t added = 0;
  for (size_t i = 0; i < whole->count; i++)
    added += add_waiter(search, whole->members[i].watch.future);
  return future->kind == FUTURE_ALL ? added > 0 : added == whole->count;
}

/* Counts the waiters on which the opening of the mailbox hangs, and stores them if `waiters` is not
 * NULL. Gives 0 if something else could open it. */
static size_t find_waiters(const noh_actor *actor, struct waiter **waiters) {
  struct search search = {waiters, 0};
  for (const struct record *record = actor->records; record; record = record->next) {
    bool can_open = !(actor->flags & ACTOR_HELD) || record->family == actor_extra(actor)->holder;
    if (can_open && !add_waiters(&search, record->watch.future))
      return 0;
  }
  return search.count;
}

/* Under the lock: the jam that keeps `waiter` in line, or NULL if it may yet be let in. */
static struct jam *blocker_of(const struct waiter *waiter) {
  struct limit *limit = limit_of(waiter->to);
  lock_take(&limit->lock);
  bool in_line = !list_empty(&waiter->in_line) && limit->vacancies == 0;
  lock_give(&limit->lock);
  return in_line && limit->jam && limit->jam->waiters ? limit->jam : NULL;
}

/* Under the lock: whether every wait that `start` hangs on leads to a jam. */
static bool is_closed(struct jam *start) {
  start->search = ++searches;
  start->next_open = NULL;
  for (struct jam *open = start; open;) {
    struct jam *jam = open;
    open = jam->next_open;
    for (size_t i = 0; i < jam->count; i++) {
      struct jam *blocker = blocker_of(jam->waiters[i]);
      if (!blocker)
        return false;
      if (blocker->search != searches) {
        blocker->search = searches;
        blocker->next_open = open;
        open = blocker;
      }
    }
  }
  return true;
}

/* Under the lock. */
static struct buffer *describe_cycle(struct jam *jam) {
  char text[800] = "a cycle of full mailboxes: ";
  for (searches++;; jam = limit_of(jam->waiters[0]->to)->jam) {
    size_t used = strlen(text);
    noh__actor_describe(jam->actor, text + used, sizeof text - used);
    if (jam->search == searches)
      return noh__buffer_from(text, strlen(text));
    jam->search = searches;
    used = strlen(text);
    (void)snprintf(text + used, sizeof text - used, " waits for ");
  }
}

static void release_waiters(struct step *step, struct waiter **waiters, size_t count) {
  for (size_t i = 0; i < count; i++)
    future_release(step, &waiters[i]->future);
  free(waiters);
}

static void publish(struct step *step, struct jam *jam, size_t count) {
  struct waiter **waiters = noh__calloc(count * sizeof(struct waiter *));
  find_waiters(step->actor, waiters);
  for (size_t i = 0; i < count; i++)
    future_retain(&waiters[i]->future);
  lock_take(&jams_lock);
  jam->waiters = waiters;
  jam->count = count;
  struct buffer *reason = is_closed(jam) ? describe_cycle(jam) : NULL;
  if (reason) /* or one who merely waits for the cycle would find it too */
    jam->waiters = NULL;
  lock_give(&jams_lock);
  if (!reason)
    return;
  if (noh__future_abort(step, &waiters[0]->future, NOH_DEADLOCK))
    waiters[0]->reason = reason;
  else
    noh__buffer_release(reason);
  release_waiters(step, waiters, count);
  noh__jam_clear(step);
}

static void look(struct step *step, struct watch *watch) {
  struct jam *jam = CONTAINER_OF(watch, struct jam, delay);
  noh_actor *actor = step->actor;
  watch_stop(step, watch);
  if (!list_empty(&step->ready)) /* it is about to run; it will come here again if need be */
    return;
  jam->looked = true;
  actor->flags |= ACTOR_JAMMED;
  size_t count = actor->flags & ACTOR_SHUT ? find_waiters(actor, NULL) : 0;
  if (count > 0)
    publish(step, jam, count);
}

static void set_jam(struct limit *limit, struct jam *jam) {
  lock_take(&jams_lock);
  limit->jam = jam;
  lock_give(&jams_lock);
}

void noh__jam_suspect(struct step *step) {
  struct limit *limit = limit_of(step->actor);
  if (!limit->jam) {
    struct jam *jam = noh__calloc(sizeof *jam);
    jam->actor = step->actor;
    jam->delay.notify = look;
    set_jam(limit, jam);
  }
  if (limit->jam->delay.future || limit->jam->looked)
    return;
  watch_start(&limit->jam->delay, noh_after(DELAY));
  step_release_borrows(step);
}

void noh__jam_clear(struct step *step) {
  struct limit *limit = limit_of(step->actor);
  struct jam *jam = limit->jam;
  struct waiter **waiters = jam->waiters;
  step->actor->flags &= ~(uint32_t)ACTOR_JAMMED;
  jam->looked = false;
  if (waiters) {
    lock_take(&jams_lock);
    jam->waiters = NULL;
    lock_give(&jams_lock);
    release_waiters(step, waiters, jam->count);
  }
  if (actor_alive(step->actor))
    return;
  watch_stop(step, &jam->delay);
  set_jam(limit, NULL);
  free(jam);
}
