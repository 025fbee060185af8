#include "actor/exclusion.h"

#include "actor/turn.h"

#include <noh/tree.h>

static size_t latch_size(unsigned depth) {
  return sizeof(struct latch) + (depth + 1) * sizeof(struct latch *);
}

static void latch_retain(struct latch *latch) {
  /* Relaxed: the actor's own count keeps the latch, and the increment publishes nothing. */
  atomic_fetch_add_explicit(&latch->count, 1, memory_order_relaxed);
}

void noh__latch_release(struct latch *latch) {
  /* Release and acquire: the one who frees comes after every other's use. */
  while (latch && atomic_fetch_sub_explicit(&latch->count, 1, memory_order_acq_rel) == 1) {
    struct latch *above = latch->depth > 0 ? latch->path[latch->depth - 1] : NULL;
    pool_free(latch, latch_size(latch->depth));
    latch = above;
  }
}

/* For the runner of `actor`, who gets the latch as its writer. */
static struct latch *latch_new(noh_actor *actor, struct latch *above) {
  unsigned depth = above ? above->depth + 1 : 0;
  if (depth > NOH_MAX_EXCLUSIVE_DEPTH)
    noh_panic("exclusive children nest at most %d deep", NOH_MAX_EXCLUSIVE_DEPTH);
  struct latch *latch = pool_alloc(latch_size(depth));
  *latch = (struct latch){.count = 2, .writer = true, .actor = actor, .depth = depth};
  list_init(&latch->line);
  list_init(&latch->inner);
  list_init(&latch->in_inner);
  latch->path[depth] = latch;
  if (above) {
    memcpy(latch->path, above->path, depth * sizeof(struct latch *));
    latch_retain(above);
    list_append(&above->inner, &latch->in_inner);
  }
  noh__actor_need_extra(actor)->latch = latch;
  actor->flags |= ACTOR_EXCLUSIVE;
  actor_raise(actor, SIGNAL_EXCLUSIVE);
  return latch;
}

void noh__latch_link(struct step *owner, noh_actor *child) {
  if (!latch_of(owner->actor))
    owner->latch = latch_new(owner->actor, NULL);
  latch_new(child, latch_of(owner->actor));
}

/* Under the lock of `at`. */
static bool try_enter(struct latch *at, const struct latch *who) {
  if (at->writer || (at == who && at->readers > 0))
    return false;
  if (at == who)
    at->writer = true;
  else
    at->readers++;
  return true;
}

static void set_wanted(struct latch *at) {
  /* Relaxed: written under the lock, and a holder that misses it looks again after its next step.
   */
  atomic_store_explicit(&at->wanted, !list_empty(&at->line), memory_order_relaxed);
}

/* Returns false if the turn has joined a line, and so is no longer the caller's. */
static bool enter(struct latch *latch) {
  if (latch->taken == 0)
    latch_retain(latch);
  while (latch->taken <= latch->depth) {
    struct latch *at = latch->path[latch->taken++];
    lock_take(&at->lock);
    bool entered = list_empty(&at->line) && try_enter(at, latch);
    if (!entered) {
      list_append(&at->line, &latch->in_line);
      set_wanted(at);
    }
    lock_give(&at->lock);
    if (!entered)
      return false;
  }
  latch->taken = 0;
  return true;
}

static struct latch *first_in(struct link *line) {
  return CONTAINER_OF(line->next, struct latch, in_line);
}

static void leave(struct latch *at, const struct latch *who) {
  struct link let_in;
  list_init(&let_in);
  lock_take(&at->lock);
  if (at == who)
    at->writer = false;
  else
    at->readers--;
  while (!list_empty(&at->line) && try_enter(at, first_in(&at->line)))
    list_append(&let_in, list_take_first(&at->line));
  set_wanted(at);
  lock_give(&at->lock);
  while (!list_empty(&let_in))
    noh__activate(CONTAINER_OF(list_take_first(&let_in), struct latch, in_line)->actor, false);
}

void noh__latch_leave(struct step *step) {
  struct latch *latch = step->latch;
  step->latch = NULL;
  for (unsigned level = latch->depth + 1; level-- > 0;)
    leave(latch->path[level], latch);
  noh__latch_release(latch);
}

/* An init has only its own latch. Those above are its spawner's. */
void noh__latch_end_init(noh_actor *actor) {
  struct latch *latch = latch_of(actor);
  leave(latch, latch);
  noh__latch_release(latch);
}

void noh__latch_lend(struct step *step) {
  step->latch->taken = step->latch->depth + 1;
  step->latch->lent = true;
  step->latch = NULL;
}

static bool is_wanted(const struct latch *latch) {
  for (unsigned level = 0; level <= latch->depth; level++)
    if (atomic_load_explicit(&latch->path[level]->wanted,
                             memory_order_relaxed)) /* see set_wanted */
      return true;
  return false;
}

static bool has_one_loop(const noh_actor *actor) {
  const struct link *loops = &actor_extra(actor)->loops;
  return loops->next == loops->prev;
}

/* A step keeps the latches until the loops that it awaits have run. */
enum progress noh__latch_advance(struct step *step, bool batch_is_used) {
  noh_actor *actor = step->actor;
  struct latch *latch = latch_of(actor);
  bool after_loop = false;
  if (!step->latch) {
    after_loop = latch->lent;
    latch->lent = false;
    if (!enter(latch))
      return TURN_DONE;
    step->latch = latch;
  }
  if (after_loop && has_one_loop(actor) && is_wanted(latch))
    return TURN_AGAIN_LATER;
  enum progress progress = noh__turn_advance_latched(step, batch_is_used);
  if (progress != TURN_GOES_ON || (actor->flags & ACTOR_LOOPING) || !is_wanted(latch))
    return progress;
  if (actor->away > 0) /* as when its batch is used up, which now it may never be */
    actor->flags |= ACTOR_BEHIND;
  return TURN_AGAIN_LATER;
}

const void *noh_ancestor_state(const char *type_name) {
  const struct step *step = noh__thread.step;
  const noh_actor *actor = step ? step->actor : in_pass() ? noh__thread.pass->origin->actor : NULL;
  const struct latch *latch = actor ? latch_of(actor) : NULL;
  for (unsigned level = latch ? latch->depth : 0; level-- > 0;) {
    noh_actor *ancestor = latch->path[level]->actor;
    const char *name = ancestor->type->state.name;
    if (name == type_name || strcmp(name, type_name) == 0)
      return actor_state(ancestor);
  }
  noh_panic("the state of a %s can be read only below it, through children that were spawned with "
            "`.exclusive = true`",
            type_name);
}
