/* The rule that an exclusive child never runs beside its ancestors.
 *
 * Each actor at either end of such a link has a latch, a readers' and writer's lock. A turn takes
 * those of its ancestors to read, from the top down, and then its own to write.
 *
 * X1. No thread waits. A turn that cannot have a latch joins its line and ends with no idle mark.
 *     Whoever lets it in activates the actor, which goes on down from there.
 * X2. Nobody passes a line, and a turn gives up its latches after any step that finds a line at
 *     one. So neither side starves.
 * X3. A turn touches nothing of such an actor before it has them all, which is why it is known by a
 *     signal and not by a flag. An owner is therefore the runner of its exclusive descendants.
 * X4. Latches are given up after the idle mark is set, and so are counted apart from their actors.
 */
#ifndef NOH_ACTOR_EXCLUSION_H
#define NOH_ACTOR_EXCLUSION_H

#include "actor/step.h"

struct latch {
  _Atomic size_t count; /* its actor, a turn of that, and the latches just below */

  struct lock lock; /* guards these four */
  size_t readers;
  bool writer;
  _Atomic bool wanted; /* the line is not empty; also read without the lock */
  struct link line;

  /* Of whichever turn is taking the latches. */
  struct link in_line;
  unsigned taken;
  bool lent; /* all are taken, for an awaited loop */

  struct link inner;    /* the runner's: exclusive children that it has not ended */
  struct link in_inner; /* the owner's runner's */

  noh_actor *actor; /* constant, as is the rest */
  unsigned depth;
  struct latch *path[]; /* from the top down to itself, at `depth` */
};

/* For the runner, or for a thread that has seen SIGNAL_EXCLUSIVE. NULL if the actor has none. */
static inline struct latch *latch_of(const noh_actor *actor) {
  const struct actor_extra *extra = actor_extra(actor);
  return extra ? extra->latch : NULL;
}

/* Any thread: the owner of an exclusive child, or else NULL. */
static inline struct latch *latch_above(const noh_actor *actor) {
  const struct latch *latch = actor_is_exclusive(actor) ? latch_of(actor) : NULL;
  return latch && latch->depth > 0 ? latch->path[latch->depth - 1] : NULL;
}

/* The same, while the child has not ended. */
static inline noh_actor *latch_owner(const noh_actor *actor) {
  return latch_above(actor) ? latch_above(actor)->actor : NULL;
}

/* For the runner of `owner`. It compares latches, since a dead owner's address can be used again.
 */
static inline bool latch_is_owner(const noh_actor *owner, const noh_actor *child) {
  return latch_of(owner) && latch_above(child) == latch_of(owner);
}

static inline noh_actor *latch_newest_inner(const noh_actor *actor) {
  struct link *inner = &latch_of(actor)->inner;
  return list_empty(inner) ? NULL : CONTAINER_OF(inner->prev, struct latch, in_inner)->actor;
}

/* For the owner's runner, and any child. */
static inline void latch_unlink(const noh_actor *child) {
  if (latch_above(child))
    list_remove(&latch_of(child)->in_inner);
}

/* Makes a new actor an exclusive child of the step's. */
void noh__latch_link(struct step *owner, noh_actor *child);

/* For the spawner, after the init of an actor that has a latch. */
void noh__latch_end_init(noh_actor *actor);

/* noh__turn_advance, for SIGNAL_EXCLUSIVE. Unless the turn goes on, the caller leaves step->latch.
 */
enum progress noh__latch_advance(struct step *step, bool batch_is_used);

/* Both end the step's hold on step->latch. The second keeps it for the actor's next turn. */
void noh__latch_leave(struct step *step);
void noh__latch_lend(struct step *step);

void noh__latch_release(struct latch *latch);

#endif
