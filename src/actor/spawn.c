/* Making an actor, and freeing its memory. */
#include "actor/exclusion.h"
#include "actor/limit.h"
#include "actor/own_thread.h"
#include "actor/proxy.h"
#include "actor/tree.h"

#include "base/hooks.h"

#include <string.h>

struct actor_extra *noh__actor_need_extra(noh_actor *actor) {
  struct actor_extra *extra = actor_extra(actor);
  if (!extra) {
    extra = pool_alloc(sizeof *extra);
    *extra = (struct actor_extra){0};
    list_init(&extra->held_ready);
    list_init(&extra->held_markers);
    list_init(&extra->loops);
    list_init(&extra->after_loops);
    /* [extra] release: publishes the empty name to noh_actor_name. */
    atomic_store_explicit(&actor->extra, extra, memory_order_release);
  }
  return extra;
}

void noh__actor_free(noh_actor *actor) {
  /* [keeping] acquire: pairs with the end of a dump. */
  if (UNLIKELY(atomic_load_explicit(&actor->runtime->keeper.keeping, memory_order_acquire)) &&
      noh__actor_keep(actor))
    return;
  struct actor_extra *extra = actor_extra(actor);
  if (extra) {
    noh__buffer_release(extra->name);
    noh__buffer_release(actor_failure(actor));
    noh__latch_release(extra->latch);
    if (tree_node_of(actor))
      noh__node_free(tree_node_of(actor));
    if (extra->limit)
      pool_free(extra->limit, sizeof *extra->limit);
    pool_free(extra, sizeof *extra);
  }
  struct station *station = station_in(actor->runtime);
  if (station)
    cache_free(&station->actors, actor, actor_size(actor->type));
  else
    noh__heap_free(actor, actor_size(actor->type));
}

/* Most states are a few words, for which a call costs more than the stores. */
static void zero_state(char *state, size_t size) {
  if (!size_is_small(sizeof(noh_actor) + size)) {
    memset(state, 0, size);
    return;
  }
  for (size_t done = 0; done < size; done += 16) /* a small block's size is a multiple of 16 */
    memset(state + done, 0, 16);
}

static noh_actor *actor_new(noh_runtime *runtime, const noh_actor_type *type) {
  struct station *station = station_in(runtime);
  size_t size = actor_size(type);
  noh_actor *actor = station ? cache_alloc(&station->actors, size)
                             : noh__heap_alloc(runtime->outside_actors, size);
  /* Each worker numbers its own, and the outside threads share the first series. */
  uint64_t series = station ? station->worker->index + 2 : 1;
  uint64_t number = tally(runtime, TALLY_SPAWNED) * (runtime->sched.count + 1) + series;
  /* Field by field, since a dump may be reading the counts and the mailbox. */
  actor->records = NULL;
  actor->flags = ACTOR_ALIVE;
  actor->away = 0;
  mailbox_init(&actor->mailbox);
  atomic_init(&actor->urgent, 0);
  actor->runtime = runtime;
  actor->type = type;
  actor->number = number & INT64_MAX;
  actor->gated = false;
  atomic_init(&actor->extra, NULL);
  zero_state(actor_state(actor), type->state.size);
  return actor;
}

static noh_runtime *runtime_for(const noh_spawn_options *options) {
  return options && options->runtime ? options->runtime : runtime_here();
}

/* Returns false for a finalizer's spawn at shutdown, which gives an actor that has ended. */
static bool may_start(noh_runtime *runtime, const noh_actor_type *type) {
  if (LIKELY(runtime == noh__thread.direct))
    return true;
  noh__runtime_check_fork(runtime);
  if (sched_phase(&runtime->sched) == SCHED_RUNNING)
    return true;
  if (noh__thread.closing != runtime)
    noh_panic("a %s was spawned after its runtime has stopped, so nothing would run it",
              type->state.name);
  return false;
}

static void apply_options(noh_actor *actor, const noh_spawn_options *options, const void *args) {
  static const noh_spawn_options none;
  if (memcmp(options->reserved, none.reserved, sizeof none.reserved) != 0)
    noh_panic("noh_spawn_options has a reserved field set: zero the struct, or use a later noh");
  const struct step *spawner = noh__thread.step;
  if (options->exclusive && (options->own_thread || (spawner && own_thread_of(spawner->actor))))
    noh_panic("a %s cannot be exclusive if it or its owner has a thread of its own: each would run "
              "steps of the other, and wait while that blocks",
              actor->type->state.name);
  if (options->name)
    noh__actor_need_extra(actor)->name = noh__buffer_from(options->name, strlen(options->name));
  if (options->heap_limit)
    noh__actor_need_extra(actor)->heap_limit = options->heap_limit;
  if (options->mailbox_limit > 0 || options->parked_limit > 0)
    noh__limit_new(actor, options);
  if (options->owner || options->supervision || options->exclusive)
    noh__tree_link(actor, options, args);
}

void noh__actor_run_init(struct step *step, const void *args) {
  noh_actor *actor = step->actor;
  if (actor->type->init)
    actor->type->init(actor_state(actor), args);
  if (UNLIKELY(borrows_in_scope()))
    noh_panic("an init returned with a scope still open");
}

static void run_first_init(struct step *step, const void *args) {
  noh__actor_run_init(step, args);
  step_finish(step);
}

struct birth {
  void (*init)(struct step *step, const void *args); /* NULL if the actor is not to start */
  const void *args;
  bool failure_owned;
};

static void fail_for_thread(struct step *step, const void *refusal) {
  step->actor->flags |= ACTOR_CLOSING; /* a restart would have no thread either */
  noh_fail("the system refused it a thread of its own: %s", strerror(*(const int *)refusal));
}

static ALWAYS_INLINE void give_birth(noh_actor *actor, struct birth birth) {
  struct step step;
  step_enter(&step, actor);
  step.failure_owned = birth.failure_owned;
  if (!birth.init || !noh__step_guard(&step, birth.init, birth.args)) {
    actor->flags |= ACTOR_UNBORN;
    noh__actor_end(&step, birth.init ? NOH_CAUSE_FAILED : NOH_CAUSE_SHUTDOWN);
  }
  step_leave(&step);
}

static void birth_errand(noh_actor *actor, const void *birth) {
  give_birth(actor, *(const struct birth *)birth);
}

static const char *lend_failure(noh_actor *actor) {
  struct buffer *failure = actor_failure(actor);
  if (!failure)
    return NULL;
  borrow_made(NOH_KIND_STR, buffer_retain(failure));
  return failure->data;
}

static NEVER_INLINE void give_birth_with(const noh_spawn_options *options, noh_actor *actor,
                                         bool starts, const void *args, const void *caller) {
  static const noh_spawn_options none;
  options = options ? options : &none;
  noh__counts_init(actor, true);
  if (actor->runtime->observer)
    noh__observe_spawn(actor, caller);
  if (proxy_hooks(actor))
    actor->gated = true;
  apply_options(actor, options, args);
  struct birth birth = {starts ? run_first_init : NULL, args, options->init_failure != NULL};
  int refusal = options->own_thread && starts && !actor->runtime->sched.seam
                    ? noh__own_thread_start(actor)
                    : 0;
  noh__counts_show(actor);
  if (refusal != 0) {
    birth.init = fail_for_thread;
    birth.args = &refusal;
  }
  noh__own_thread_call(actor, birth_errand, &birth);
  if (options->init_failure)
    *options->init_failure = lend_failure(actor);
}

void noh__actor_open(noh_actor *actor) {
  if (!mailbox_try_idle(&actor->mailbox, MAILBOX_IDLE | MAILBOX_FRESH))
    noh__activate(actor, true);
}

noh_actor *noh_spawn(const noh_actor_type *type, const noh_spawn_options *options,
                     const void *args) {
  noh_runtime *runtime = runtime_for(options);
  bool starts = may_start(runtime, type);
  noh_actor *actor = actor_new(runtime, type);
  borrow_made(NOH_KIND_ACTOR, actor);
  if (UNLIKELY(options || runtime->observer)) {
    give_birth_with(options, actor, starts, args, RETURN_ADDRESS());
  } else {
    noh__counts_init(actor, false);
    give_birth(actor, (struct birth){starts ? run_first_init : NULL, args, false});
  }
  if (UNLIKELY(actor->flags & ACTOR_EXCLUSIVE))
    noh__latch_end_init(actor);
  if (LIKELY(!runtime->sched.seam) || !noh__sim_put_off_opening(actor))
    noh__actor_open(actor);
  return actor;
}

const char *noh_actor_name(const noh_actor *actor) {
  const struct actor_extra *extra = actor ? actor_extra(actor) : NULL;
  return extra && extra->name ? extra->name->data : "";
}
