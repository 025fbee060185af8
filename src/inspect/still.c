#include "inspect/still.h"

#include "actor/exclusion.h"
#include "actor/port.h"
#include "base/hooks.h"
#include "inspect/observer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A worker that has not paused by then counts as stuck. */
#define PATIENCE_NS ((uint64_t)100 * 1000 * 1000)

/* S1. A thread that ends an actor looks at the flag afterwards, with no fence. It could miss the
 * flag while we miss the end only if its store were still on its way. A worker that has paused took
 * a lock since; any other has had PATIENCE_NS. Other threads end with a read-modify-write. */
static void keep_actors(struct keeper *keeper) { atomic_store(&keeper->keeping, true); }

bool noh__actor_keep(noh_actor *actor) {
  struct keeper *keeper = &actor->runtime->keeper;
  if (runtime_inherited(actor->runtime))
    return false;
  lock_take(&keeper->lock);
  bool keeping = atomic_load_explicit(&keeper->keeping, memory_order_relaxed); /* under the lock */
  if (keeping)
    deque_push(&keeper->kept, actor);
  lock_give(&keeper->lock);
  return keeping;
}

static void free_kept_actors(struct keeper *keeper) {
  lock_take(&keeper->lock);
  /* [keeping] release: a later free comes after all that was read. */
  atomic_store_explicit(&keeper->keeping, false, memory_order_release);
  struct deque kept = keeper->kept;
  keeper->kept = (struct deque){0};
  lock_give(&keeper->lock);
  while (kept.count > 0)
    noh__actor_free(deque_take_oldest(&kept));
  noh__deque_trim(&kept);
}

static void add(struct still *still, struct sighting sighting) {
  if ((still->count & (still->count + 1)) == 0) /* the room is a power of two, less one */
    still->sightings =
        noh__realloc(still->sightings, (2 * still->count + 1) * sizeof *still->sightings);
  sighting.backlog = UNKNOWN_BACKLOG;
  sighting.worker = NOH_NO_WORKER;
  still->sightings[still->count++] = sighting;
}

/* A block that is free has no idle mark, and counts as ended. */
static void sight(void *block, void *context) {
  struct still *still = context;
  noh_actor *actor = block;
  if (!noh__block_shows_actor(actor))
    return;
  if (still->runtime->sched.seam) { /* the one thread that runs them is here */
    if (actor_alive(actor))
      add(still, (struct sighting){actor, .held = true, .idle = mailbox_is_idle(&actor->mailbox)});
    return;
  }
  unsigned marks = mailbox_try_claim(&actor->mailbox);
  if (marks || noh__block_shows_living_actor(actor))
    add(still, (struct sighting){actor, .marks = marks, .held = marks != 0, .idle = marks != 0});
}

/* For look-up alone: no result depends on this order. */
static int by_address(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const struct sighting *)left)->actor;
  uintptr_t b = (uintptr_t)((const struct sighting *)right)->actor;
  return (a > b) - (a < b);
}

struct sighting *noh__still_find(const struct still *still, const void *address) {
  struct sighting key = {.actor = (noh_actor *)(uintptr_t)address};
  return still->count > 0 ? bsearch(&key, still->sightings, still->count, sizeof key, by_address)
                          : NULL;
}

/* An actor in a queue has mostly been sighted already. */
static void add_runnables(struct still *still) {
  for (size_t i = 0; i < still->runnables.count; i++) {
    void *runnable = *deque_at(&still->runnables, i);
    bool answered = runnable_is_answer(runnable);
    add(still,
        (struct sighting){answered ? answer_in(runnable)->future.owner : runnable, .held = true});
  }
  if (still->count > 1)
    qsort(still->sightings, still->count, sizeof *still->sightings, by_address);
  size_t distinct = 0;
  for (size_t i = 0; i < still->count; i++) {
    if (distinct > 0 && still->sightings[distinct - 1].actor == still->sightings[i].actor)
      still->sightings[distinct - 1].held = true;
    else
      still->sightings[distinct++] = still->sightings[i];
  }
  still->count = distinct;
}

static bool owners_are_held(const struct still *still, const noh_actor *actor) {
  const struct latch *latch = latch_above(actor) ? latch_of(actor) : NULL;
  for (unsigned i = 0; latch && i < latch->depth; i++) {
    const struct sighting *owner = noh__still_find(still, latch->path[i]->actor);
    if (!owner || !owner->held)
      return false;
  }
  return true;
}

static void count_message(struct message *message, void *count) {
  *(size_t *)count += begins_behaviour(message) || is_on_its_way(message, PORT_FLAGS);
}

static size_t backlog_of(noh_actor *actor) {
  size_t count = 0;
  noh__mailbox_visit(actor, count_message, &count);
  noh__backlog_visit(actor, count_message, &count);
  return count;
}

static void note_step(struct sighting *sighting, const char *step, int worker) {
  if (!sighting || sighting->step)
    return;
  sighting->step = memcpy(noh__calloc(strlen(step) + 1), step, strlen(step));
  sighting->worker = worker;
  sighting->held = sighting->idle = false;
  sighting->backlog = backlog_of(sighting->actor);
}

static void note_own_steps(struct still *still) {
  const struct worker *worker = worker_in(still->runtime);
  for (const struct step *step = noh__thread.step; step; step = step->outer) {
    struct sighting *sighting = noh__still_find(still, step->actor);
    const struct call *call = step->call;
    while (call && call->caller)
      call = call->caller;
    char words[200] = "its init or a finalizer";
    if (call)
      (void)snprintf(words, sizeof words, "behaviour %s", call->message->behaviour->args.name);
    note_step(sighting, words, worker ? (int)worker->index : NOH_NO_WORKER);
    if (sighting && call && call->in_mailbox)
      sighting->backlog--;
  }
}

static void note_spans(struct still *still, struct observer *observer) {
  lock_take(&observer->looking);
  for (unsigned i = 0; i < still->runtime->sched.count; i++) {
    const struct span *span = lane_pin(&observer->lanes[i]);
    if (!span)
      continue;
    char words[200];
    noh__span_describe(span, words, sizeof words);
    struct sighting *sighting = noh__still_find(still, span->actor);
    /* An owner's worker may be ending an exclusive child that is idle. */
    note_step(sighting && !sighting->marks ? sighting : NULL, words, (int)i);
    lock_give(&observer->lanes[i].pin);
  }
  lock_give(&observer->looking);
}

static int by_number(const void *a, const void *b) {
  return noh_actor_compare((*(struct sighting *const *)a)->actor,
                           (*(struct sighting *const *)b)->actor);
}

static void list_the_living(struct still *still) {
  still->living = noh__calloc((still->count + 1) * sizeof(struct sighting *));
  still->held.actors = noh__calloc((still->count + 1) * sizeof(noh_actor *));
  for (size_t i = 0; i < still->count; i++) {
    struct sighting *sighting = &still->sightings[i];
    noh_actor *actor = sighting->actor;
    sighting->held = sighting->held && owners_are_held(still, actor);
    if (sighting->held ? !actor_alive(actor) : noh__actor_has_ended(actor) && !sighting->step)
      continue;
    still->living[still->living_count++] = sighting;
    if (!sighting->held)
      continue;
    still->held.actors[still->held.count++] = actor;
    sighting->backlog = backlog_of(actor);
    noh__calls_visit(actor, count_message, &sighting->backlog);
  }
  qsort(still->living, still->living_count, sizeof(struct sighting *), by_number);
}

bool noh__still_begin(struct still *still, noh_runtime *runtime) {
  struct sched *sched = &runtime->sched;
  *still = (struct still){.runtime = runtime};
  noh__sched_hold(sched, NULL);
  if (!noh__sched_is_running(sched)) {
    noh__sched_unhold(sched, NULL);
    return false;
  }
  lock_take(&runtime->keeper.looking);
  keep_actors(&runtime->keeper);
  uint64_t deadline = noh__os_now() + PATIENCE_NS;
  if (!sched->seam)
    noh__sched_pause(sched, worker_in(runtime), deadline);
  noh__blocks_visit(runtime, sight, still);
  if (!sched->seam)
    still->runnables = noh__sched_take_runnables(sched, worker_in(runtime), deadline);
  add_runnables(still);
  note_own_steps(still);
  if (runtime->observer)
    note_spans(still, runtime->observer);
  list_the_living(still);
  return true;
}

void noh__still_end(struct still *still) {
  noh_runtime *runtime = still->runtime;
  for (size_t i = 0; i < still->count; i++) {
    const struct sighting *sighting = &still->sightings[i];
    if (sighting->marks && !mailbox_try_idle(&sighting->actor->mailbox, sighting->marks))
      noh__activate(sighting->actor, sighting->marks & MAILBOX_FRESH);
    free(sighting->step);
  }
  if (!runtime->sched.seam)
    noh__sched_resume(&runtime->sched, &still->runnables);
  free_kept_actors(&runtime->keeper);
  lock_give(&runtime->keeper.looking);
  noh__sched_unhold(&runtime->sched, NULL);
  free(still->sightings);
  free(still->living);
  free(still->held.actors);
}
