/* A group of futures, which are taken out as they complete or as they were added. */
#include "actor/combine.h"

struct noh_group {
  noh_actor *owner;
  size_t count;
  size_t size;
  struct link members;  /* in the order added */
  struct link complete; /* those members' watches that were notified; empty while takers wait */
  struct link takers;
};

struct group_member {
  struct watch watch;
  struct link in_group;
  noh_group *group;
};

static struct step *group_step(const noh_group *group) {
  struct step *step = owner_step();
  if (!group || group->owner != step->actor)
    noh_panic(group ? "a group is Local: only the actor or thread that made it may use it"
                    : "the group is null: make one with NOH_GROUP_NEW");
  return step;
}

noh_group *noh_group_new(void) {
  noh_group *group = pool_alloc(sizeof *group);
  *group = (noh_group){.owner = owner_step()->actor, .count = 1};
  list_init(&group->members);
  list_init(&group->complete);
  list_init(&group->takers);
  borrow_made(NOH_KIND_GROUP, group);
  return group;
}

/* The caller gets the member's count on its future. */
static noh_future *take_out(struct group_member *member) {
  noh_future *future = member->watch.future;
  member->group->size--;
  list_remove(&member->watch.link);
  list_remove(&member->in_group);
  pool_free(member, sizeof *member);
  return future;
}

static struct group_member *oldest_of(const noh_group *group) {
  return CONTAINER_OF(group->members.next, struct group_member, in_group);
}

void noh__group_retain(noh_group *group) { group->count++; }

void noh__group_release(struct step *step, noh_group *group) {
  if (--group->count > 0)
    return;
  while (group->size > 0)
    future_release(step, take_out(oldest_of(group)));
  pool_free(group, sizeof *group);
}

/* Hands complete members to the takers that wait, and dismisses those for whom none can come. */
static void serve_takers(struct step *step, noh_group *group) {
  noh__group_retain(group); /* the last taker may hold the last count */
  while (!list_empty(&group->takers) && (!list_empty(&group->complete) || group->size == 0)) {
    struct taker *taker = CONTAINER_OF(group->takers.next, struct taker, in_group);
    if (group->size > 0)
      taker->source = take_out(CONTAINER_OF(group->complete.next, struct group_member, watch.link));
    noh__future_complete(step, &taker->future,
                         taker->source ? (noh_status)taker->source->status : NOH_EMPTY);
  }
  noh__group_release(step, group);
}

static void member_completed(struct step *step, struct watch *watch) {
  noh_group *group = CONTAINER_OF(watch, struct group_member, watch)->group;
  list_append(&group->complete, &watch->link);
  serve_takers(step, group);
}

void noh_group_add(noh_group *group, noh_future *future) {
  struct step *step = group_step(group);
  if (!future || future->owner != step->actor)
    noh__future_misused(future);
  struct group_member *member = pool_alloc(sizeof *member);
  member->group = group;
  member->watch.notify = member_completed;
  list_append(&group->members, &member->in_group);
  group->size++;
  watch_start(&member->watch, future);
  if (future->status != NOH_PENDING)
    member_completed(step, &member->watch);
}

size_t noh_group_size(const noh_group *group) {
  group_step(group);
  return group->size;
}

noh_future *noh_group_next(noh_group *group) {
  struct step *step = group_step(group);
  struct taker *taker = pool_alloc(sizeof *taker);
  future_init(&taker->future, step->actor, FUTURE_NEXT);
  taker->source = NULL;
  taker->group = group;
  noh__group_retain(group);
  list_append(&group->takers, &taker->in_group);
  serve_takers(step, group);
  return &taker->future;
}

void noh__taker_detach(struct step *step, struct taker *taker) {
  noh_group *group = taker->group;
  if (!group)
    return;
  taker->group = NULL;
  list_remove(&taker->in_group);
  noh__group_release(step, group);
}

noh_future *noh_group_oldest(noh_group *group) {
  struct step *step = group_step(group);
  if (group->size == 0)
    return noh__future_settled(step, NOH_EMPTY);
  noh_future *future = take_out(oldest_of(group));
  borrow_made(NOH_KIND_FUTURE, future);
  serve_takers(step, group);
  return future;
}

noh_future *noh_group_all(noh_group *group) {
  struct step *step = group_step(group);
  struct combination *whole = noh__combination_new(step, FUTURE_ALL, group->size);
  size_t index = 0;
  for (struct link *link = group->members.next; link != &group->members; link = link->next)
    noh__combination_add(whole, index++,
                         CONTAINER_OF(link, struct group_member, in_group)->watch.future);
  return noh__combination_start(step, whole);
}

const noh_future *noh__group_pending(const noh_group *group) {
  return group->size > 0 ? oldest_of(group)->watch.future : NULL;
}

bool noh__group_every(const noh_group *group, bool (*holds)(const noh_future *member)) {
  for (struct link *link = group->members.next; link != &group->members; link = link->next)
    if (!holds(CONTAINER_OF(link, struct group_member, in_group)->watch.future))
      return false;
  return true;
}
