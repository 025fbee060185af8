#include "inspect/observer.h"

#include "actor/request.h"
#include "inspect/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void noh__observer_new(noh_runtime *runtime, struct trace *trace) {
  const noh_options *options = &runtime->options;
  if (!trace && !options->type_stats && options->watchdog == 0 && !options->spawn_sites)
    return;
  unsigned lanes = runtime->sched.count + 1;
  size_t size = sizeof(struct observer) + lanes * sizeof(struct lane);
  struct observer *observer = aligned_new(_Alignof(struct observer), size);
  if (!observer)
    noh__out_of_memory(size);
  memset(observer, 0, size);
  observer->trace = trace;
  observer->lane_count = lanes;
  for (unsigned i = 0; i < lanes; i++)
    lock_take(&observer->lanes[i].pin);
  runtime->observer = observer;
  if (options->watchdog != 0) /* so that a dump can take what waits behind a stuck step */
    runtime->sched.workers[0].alone = false;
}

void noh__observer_free(struct observer *observer) {
  for (unsigned i = 0; observer && i < observer->lane_count; i++) {
    struct lane *lane = &observer->lanes[i];
    for (size_t k = 0; k < lane->label_capacity; k++)
      free(lane->labels[k]);
    free(lane->labels);
  }
  if (observer)
    free(observer->trace);
  aligned_delete(observer);
}

void *noh__lane_alloc(struct lane *lane, size_t size) {
  void *block = calloc(1, size);
  if (block)
    return block;
  lock_give(&lane->lock);
  noh__out_of_memory(size);
}

static struct label **label_slot(const struct lane *lane, const noh_actor_type *type,
                                 const char *name) {
  uint64_t hash = address_hash((uintptr_t)type * 31 + (uintptr_t)name);
  for (;; hash++) {
    struct label **slot = &lane->labels[hash & (lane->label_capacity - 1)];
    if (!*slot || ((*slot)->type_key == type && (*slot)->name_key == name))
      return slot;
  }
}

static void grow_labels(struct lane *lane) {
  struct label **old = lane->labels;
  size_t count = lane->label_capacity;
  size_t capacity = count > 0 ? 2 * count : 16;
  lane->labels = noh__lane_alloc(lane, capacity * sizeof(struct label *));
  lane->label_capacity = capacity;
  for (size_t i = 0; i < count; i++)
    if (old[i])
      *label_slot(lane, old[i]->type_key, old[i]->name_key) = old[i];
  free(old);
}

static struct label *label_new(struct lane *lane, const noh_actor_type *type, const char *name) {
  const char *type_text = type && type->state.name ? type->state.name : "";
  const char *name_text = name ? name : "";
  size_t type_size = strlen(type_text) + 1;
  size_t name_size = strlen(name_text) + 1;
  struct label *label = noh__lane_alloc(lane, sizeof *label + type_size + name_size);
  label->type_key = type;
  label->name_key = name;
  label->type = memcpy(label + 1, type_text, type_size);
  label->name = memcpy(label->type + type_size, name_text, name_size);
  return label;
}

struct label *noh__label_of(struct lane *lane, const noh_actor *actor, const char *name) {
  const noh_actor_type *type = actor ? actor->type : NULL;
  if (2 * lane->label_count >= lane->label_capacity)
    grow_labels(lane);
  struct label **slot = label_slot(lane, type, name);
  if (!*slot) {
    *slot = label_new(lane, type, name);
    lane->label_count++;
  }
  return *slot;
}

/* Whether it needs more than to know what each worker runs. */
static bool records(const noh_runtime *runtime) {
  return runtime->observer->trace || runtime->options.type_stats;
}

static struct lane *take_lane(const noh_runtime *runtime) {
  struct observer *observer = runtime->observer;
  const struct worker *worker = runtime->sched.seam ? NULL : worker_in(runtime);
  struct lane *lane = &observer->lanes[worker ? worker->index : observer->lane_count - 1];
  lock_take(&lane->lock);
  return lane;
}

/* The lane in which the span is the outermost, or NULL. A free worker leaves a loop when it is
 * needed, so that hogs nothing. */
static struct lane *lane_hogged_by(const struct span *span) {
  const struct worker *worker = worker_in(span->runtime);
  if (!worker || span->outer || span->kind == SPAN_LOOP)
    return NULL;
  return &span->runtime->observer->lanes[worker->index];
}

void noh__span_begin(struct span *span) {
  span->outer = noh__thread.span;
  span->landing = noh__thread.step ? noh__thread.step->on_failure : NULL;
  noh__thread.span = span;
  if (records(span->runtime)) {
    span->began = sched_now(&span->runtime->sched);
    struct lane *lane = take_lane(span->runtime);
    span->label = noh__label_of(lane, span->actor, span->name);
    span->label->messages += span->kind == SPAN_BEHAVIOUR;
    if (span->runtime->observer->trace)
      noh__trace_begin(lane, span);
    lock_give(&lane->lock);
  }
  struct lane *hogged = lane_hogged_by(span);
  if (hogged) {
    hogged->span = span;
    hogged->spans++;
    lock_give(&hogged->pin);
  }
}

void noh__span_end(struct span *span) {
  bool recorded = records(span->runtime);
  struct lane *hogged = lane_hogged_by(span);
  if (hogged)
    lock_take(&hogged->pin);
  noh__thread.span = span->outer;
  if (!recorded)
    return;
  uint64_t now = sched_now(&span->runtime->sched);
  uint64_t took = now - span->began;
  struct label *label = span->label;
  struct lane *lane = take_lane(span->runtime);
  if (span->kind == SPAN_COLLECTION) {
    label->collections++;
    label->collecting += took;
  } else if (span->kind != SPAN_LOOP) {
    label->busy += took;
    label->longest = took > label->longest ? took : label->longest;
  }
  if (span->runtime->observer->trace)
    noh__trace_end(lane, span, now);
  lock_give(&lane->lock);
}

void noh__spans_abandon(const struct step *step) {
  while (noh__thread.span && noh__thread.span->landing == step->on_failure) {
    noh__thread.span->failed = true;
    noh__span_end(noh__thread.span);
  }
}

void noh__span_describe(const struct span *span, char *text, size_t size) {
  if (span->kind == SPAN_FINALIZER || span->kind == SPAN_COLLECTION)
    (void)snprintf(text, size, span->kind == SPAN_FINALIZER ? "its finalizer" : "a collection");
  else
    (void)snprintf(text, size, "behaviour %s", span->name);
}

void noh__observe(const noh_actor *actor, enum fact fact) {
  if (!actor->runtime->options.type_stats)
    return;
  struct lane *lane = take_lane(actor->runtime);
  noh__label_of(lane, actor, NULL)->facts[fact]++;
  lock_give(&lane->lock);
}

void noh__observe_spawn(noh_actor *actor, const void *caller) {
  actor->flags |= ACTOR_OBSERVED;
  if (records(actor->runtime))
    actor->gated = true;
  if (actor->runtime->options.spawn_sites)
    noh__os_call_site(&noh__actor_need_extra(actor)->site, caller);
  noh__observe(actor, FACT_SPAWNED);
}

static bool is_the_programs(const struct message *message) {
  return message->behaviour->flags < SYSTEM_NOTICE;
}

static enum event_kind kind_of(struct message *message) {
  if (message->behaviour->flags == 0)
    return EVENT_TELL;
  if (request_of(message)->outcome != NOH_PENDING)
    return EVENT_ANSWER;
  return message->behaviour->flags == PORT_FLAGS ? EVENT_CALL : EVENT_ASK;
}

/* NULL for a plain thread, and for a worker that is between turns. */
static const noh_actor *sender(void) {
  const struct step *step = noh__thread.step;
  const struct span *span = noh__thread.span;
  return step ? step->actor : span ? span->actor : NULL;
}

void noh__observe_send(const noh_actor *to, struct message *message) {
  const noh_runtime *runtime = to->runtime ? to->runtime : noh__thread.step->actor->runtime;
  if (to->runtime && begins_behaviour(message))
    noh__observe(to, FACT_SENT);
  if (!runtime->observer->trace || !is_the_programs(message))
    return;
  struct lane *lane = take_lane(runtime);
  noh__trace_send(lane, runtime, kind_of(message), sender(), to, message);
  lock_give(&lane->lock);
}

void noh__observe_arrival(const noh_actor *actor, struct message *message) {
  if (!actor->runtime->observer->trace || !is_the_programs(message))
    return;
  struct lane *lane = take_lane(actor->runtime);
  noh__trace_arrival(lane, actor, message);
  lock_give(&lane->lock);
}
