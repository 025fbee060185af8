/* An actor's region: who may use it, what its roots are, and when it is collected.
 *
 * A step's first use of the region opens the thread's cursor and sets ACTOR_REGION_USED, which
 * takes the turn off its quick path. At the step's end the cursor is closed and the trigger tested.
 * Steps that do not use the region can make garbage too. Where that matters, ACTOR_REGION_WATCHED
 * makes every step count as a use. */
#include "actor/collector.h"

#include "actor/call.h"
#include "gc/block.h"

/* An actor is idle if it takes no step for this long. The wait grows with what a collection would
 * have to copy, which keeps idle collections to about a hundredth of the time. */
#define IDLE_TIME NOH_MS(250)
#define IDLE_TIME_PER_BYTE 50

/* The surviving bytes from which a collection costs far more than a change of turns. */
enum { LONG_COLLECTION = 256 * 1024 };

struct collector {
  struct region region;
  struct watch idle; /* on a background sleep, if one is armed */
  bool stepped;      /* since that was armed */
  bool attended;     /* at the end of some step */
  bool put_off;      /* a collection is due, and has waited for a loop */
};

static struct collector *collector_of(const noh_actor *actor) {
  const struct actor_extra *extra = actor_extra(actor);
  return extra ? extra->collector : NULL;
}

size_t noh__collector_held(const noh_actor *actor) {
  return collector_of(actor) ? region_held(&collector_of(actor)->region) : 0;
}

static void on_idle(struct step *step, struct watch *watch);

static struct collector *collector_new(noh_actor *actor) {
  struct actor_extra *extra = noh__actor_need_extra(actor);
  struct collector *collector = pool_alloc(sizeof *collector);
  uint64_t payer = actor->runtime->serial << 48 | (uint64_t)actor->number;
  noh__region_init(&collector->region, actor_state(actor), actor->type->state.size, payer,
                   extra->heap_limit);
  collector->idle = (struct watch){.notify = on_idle};
  collector->attended = collector->put_off = false;
  return extra->collector = collector;
}

struct region *noh__step_region(const void *state) {
  noh__refuse_in_pass("allocating in a region, or changing a list or a dict,");
  const struct step *step = noh__thread.step;
  noh_actor *actor = step ? step->actor : NULL;
  if (UNLIKELY(!actor || actor_state(actor) != state))
    noh_panic("only an actor's own code may allocate in its region, or change its lists and dicts");
  struct collector *collector = collector_of(actor);
  if (UNLIKELY(!collector))
    collector = collector_new(actor);
  actor->flags |= ACTOR_REGION_USED;
  noh__region_open_cursor(&collector->region);
  return &collector->region;
}

static struct collector *running_collector(void) {
  const struct step *step = noh__thread.step;
  return step && step->actor ? collector_of(step->actor) : NULL;
}

bool noh__step_has_region(void) { return running_collector() != NULL; }

void noh__step_stored(noh_kind kind, const noh_type *type, const void *slot) {
  struct collector *collector = running_collector();
  if (!collector || noh__step_owns(slot))
    return;
  noh__region_charge(&collector->region, kind, type, slot);
  noh__thread.step->actor->flags |= ACTOR_REGION_USED;
}

static void trace_record(noh_tracer *tracer, struct record *record) {
  const noh_behaviour *behaviour = record->message->behaviour;
  noh__trace_value(tracer, NOH_KIND_STRUCT, record->frame_type, record->frame);
  noh__trace_value(tracer, NOH_KIND_STRUCT, &behaviour->args, message_args(record->message));
  if ((behaviour->flags & NOH_BEHAVIOUR_ANSWERS) && request_of(record->message)->has_value)
    noh__trace_value(tracer, behaviour->answer.kind, behaviour->answer.type,
                     request_answer(request_of(record->message)));
}

static void trace_roots(noh_tracer *tracer, void *context) {
  noh_actor *actor = ((struct step *)context)->actor;
  noh__trace_value(tracer, NOH_KIND_STRUCT, &actor->type->state, actor_state(actor));
  for (struct record *record = actor->records; record; record = record->next)
    trace_record(tracer, record);
}

/* A helper's message is never in a mailbox, so its link is free to hold the answer's block.
 * Relaxed, here and below: a helper's request stays with its actor. */
void noh__collector_root_answer(struct request *request) {
  const noh_field *field = &request->message.behaviour->answer;
  if (!request->has_value || !value_is_traced(field->kind, field->type))
    return;
  struct region *region = region_of(actor_state(request->future.owner));
  struct answer *answer = pool_alloc(sizeof *answer);
  *answer = (struct answer){
      .head = {.region = region, .kind = NOH_KIND_FUTURE},
      .holders = &request->future.count,
      .field = field,
      .value = request_answer(request),
  };
  list_append(&region->answers, &answer->head.link);
  atomic_store_explicit(&request->message.next, (struct message *)(void *)answer,
                        memory_order_relaxed);
  request->rooted = true;
}

struct block_head *noh__future_block(void *future) {
  struct request *request = future;
  if (((noh_future *)future)->kind != FUTURE_HELPER || !request->rooted)
    return NULL;
  return (void *)atomic_load_explicit(&request->message.next, memory_order_relaxed);
}

void noh__collector_unroot_answer(struct request *request) {
  struct block_head *head = noh__future_block(request);
  list_remove(&head->link);
  pool_free(head, sizeof(struct answer));
  request->rooted = false;
}

void *noh_gc_state(void) {
  const struct step *step = noh__thread.step;
  if (!step || !step->finalizing)
    noh_panic("noh_gc_state is only for a collected object's finalizer");
  return actor_alive(step->actor) ? actor_state(step->actor) : NULL;
}

struct finalizer_call {
  void (*finalize)(void *object);
  void *object;
};

static void call_finalizer(struct step *step, const void *argument) {
  const struct finalizer_call *call = argument;
  step->finalizing = true;
  call->finalize(call->object);
  if (UNLIKELY(borrows_in_scope()))
    noh_panic("a finalizer returned with a scope still open");
}

/* Each is a step of its own. A failure ends a living actor, whose end runs the finalizers that are
 * left. In an actor that is ending it abandons only the one finalizer. */
static void run_finalizer(void (*finalize)(void *), void *object, void *context) {
  struct step *step = context;
  struct finalizer_call call = {finalize, object};
  if (actor_alive(step->actor))
    call_finalizer(step, &call);
  else
    (void)noh__step_guard(step, call_finalizer, &call);
  step->finalizing = false;
  noh__borrows_end(&step->borrows);
}

static struct owner owner_of(struct step *step) {
  return (struct owner){trace_roots, run_finalizer, step};
}

/* An awaited loop has captured references, and its passes read the region. */
static bool may_collect(const noh_actor *actor) {
  return (actor->flags & (ACTOR_ALIVE | ACTOR_STOPPING | ACTOR_FROZEN | ACTOR_LOOPING)) ==
         ACTOR_ALIVE;
}

/* Returns whether it finalized anything. */
static bool collect(struct step *step, struct region *region) {
  const struct sched *sched = &step->actor->runtime->sched;
  noh_gc_stats *stats = &region->stats;
  struct owner owner = owner_of(step);
  uint64_t finalized = stats->finalized;
  uint64_t began = sched_now(sched);
  struct span span = span_of(step->actor, SPAN_COLLECTION);
  bool observed = actor_is_observed(step->actor);
  if (observed)
    noh__span_begin(&span);
  noh__region_collect(region, &owner);
  /* What was kept for finalizers must not take up the room that a limit leaves to the next step. */
  if (region->limit != SIZE_MAX && stats->finalized != finalized && may_collect(step->actor))
    noh__region_collect(region, &owner);
  if (observed)
    noh__span_end(&span);
  stats->last_pause = (noh_duration)(sched_now(sched) - began);
  stats->total_pause += stats->last_pause;
  if (stats->last_pause > stats->longest_pause)
    stats->longest_pause = stats->last_pause;
  return stats->finalized != finalized;
}

static void arm_idle_sleep(struct step *step, struct collector *collector) {
  noh_duration wait =
      IDLE_TIME + (noh_duration)collector->region.stats.survived * IDLE_TIME_PER_BYTE;
  watch_start(&collector->idle, noh__background_sleep(step, wait));
  collector->stepped = false;
  step_release_borrows(step);
}

/* Closes the cursor, and decides what the next steps owe. `unsure` says that there may be garbage
 * that no collection has seen. */
static void conclude(struct step *step, struct collector *collector, bool unsure) {
  noh_actor *actor = step->actor;
  bool finalizable = region_has_finalizable(&collector->region);
  region_close_cursor();
  actor->flags &= ~(uint32_t)(ACTOR_REGION_USED | ACTOR_REGION_WATCHED);
  if (finalizable || collector->region.stress || !may_collect(actor))
    actor->flags |= ACTOR_REGION_WATCHED;
  if (!finalizable || !unsure)
    return;
  if (collector->idle.future)
    collector->stepped = true;
  else
    arm_idle_sleep(step, collector);
}

/* An init runs on its spawner's thread and time. */
static bool is_guest(const struct step *step) {
  return step->outer || !worker_in(step->actor->runtime);
}

/* A long collection uses up the batch. Others have waited for it, and a busy actor then waits for
 * its next turn with no garbage, whose memory serves those that run meanwhile. As at a batch's end,
 * alarms may pass the backlog. */
static void end_turn_if_long(struct step *step, const struct region *region) {
  noh_actor *actor = step->actor;
  if (region->stats.survived >= LONG_COLLECTION && !is_guest(step) && mailbox_peek(&actor->mailbox))
    actor->flags |= ACTOR_YIELDED | (actor->away > 0 ? ACTOR_BEHIND : 0);
}

/* A collection that cannot come now leaves ACTOR_REGION_USED set, in two cases. One that an init
 * has made due comes in the actor's first turn. One that a second loop in a row would put off comes
 * before that loop's continuation, which may well await a third. */
void noh__collector_attend(struct step *step) {
  noh_actor *actor = step->actor;
  struct collector *collector = collector_of(actor);
  bool due =
      noh__region_is_due(&collector->region) ||
      (is_simulated_here(actor->runtime) && noh__sim_collects(collector->region.stats.survived));
  bool first_turn = due && !collector->attended && is_guest(step);
  bool overdue = due && collector->put_off && (actor->flags & ACTOR_LOOPING);
  bool now = due && !first_turn && may_collect(actor);
  collector->attended = true;
  collector->put_off = due && (actor->flags & ACTOR_LOOPING);
  conclude(step, collector, !now || collect(step, &collector->region));
  if (now)
    end_turn_if_long(step, &collector->region);
  if (first_turn || overdue)
    actor->flags |= ACTOR_REGION_USED;
  if (first_turn)
    noh__post_bare(actor, SYSTEM_NUDGE);
}

/* A background sleep can end after the runtime has found itself quiet. Nothing may then start. */
static void on_idle(struct step *step, struct watch *watch) {
  struct collector *collector = CONTAINER_OF(watch, struct collector, idle);
  watch_stop(step, watch);
  if (!noh__sched_is_running(&step->actor->runtime->sched))
    return;
  bool due = may_collect(step->actor) && !collector->stepped;
  conclude(step, collector, !due || collect(step, &collector->region));
}

/* Finalizers may hold a pointer to the state, so it is left as safe to use as a new actor's. */
void noh__collector_end(struct step *step) {
  noh_actor *actor = step->actor;
  struct collector *collector = collector_of(actor);
  struct owner owner = owner_of(step);
  watch_stop(step, &collector->idle);
  step->failure_owned = step->finalizing = false;
  memset(actor_state(actor), 0, actor->type->state.size);
  noh__region_finalize_all(&collector->region, &owner);
  fields_release(&actor->type->state, actor_state(actor));
  noh__region_destroy(&collector->region);
  region_close_cursor();
  actor->flags &= ~(uint32_t)(ACTOR_REGION_USED | ACTOR_REGION_WATCHED);
  actor_extra(actor)->collector = NULL;
  pool_free(collector, sizeof *collector);
}
