/* Recording events. */
#include "inspect/trace.h"

#include <stdlib.h>

static uint32_t thread_number(const noh_runtime *runtime) {
  static _Atomic uint32_t others;
  static THREAD_LOCAL uint32_t own;
  if (worker_in(runtime))
    return noh__thread.worker->index;
  if (own == 0) /* Relaxed: it only has to be unique. */
    own = atomic_fetch_add_explicit(&others, 1, memory_order_relaxed) + 1;
  return runtime->sched.count + own - 1;
}

/* A simulated clock stands still during a step, and a viewer can order only by time. */
static uint64_t stamp(struct lane *lane, const struct trace *trace, uint64_t now) {
  uint64_t time = now - trace->start;
  return lane->last_time = time > lane->last_time ? time : lane->last_time + 1;
}

static struct party party_of(const struct label *label, const noh_actor *actor) {
  const struct actor_extra *extra = actor ? actor_extra(actor) : NULL;
  return (struct party){label, actor ? actor->number : 0,
                        extra ? buffer_retain(extra->name) : NULL};
}

static void event_clear(struct event *event) {
  noh__buffer_release(event->actor.name);
  noh__buffer_release(event->from.name);
}

/* NULL once the trace is closed. Get its labels first: a panic must find no event without them. */
static struct event *event_new(struct lane *lane, const noh_runtime *runtime, unsigned kind,
                               uint64_t now, const struct message *message) {
  struct trace *trace = runtime->observer->trace;
  if (trace->closed)
    return NULL;
  if (!lane->events)
    lane->events = noh__lane_alloc(lane, trace->capacity * sizeof *lane->events);
  struct event *event = &lane->events[lane->event_count++ % trace->capacity];
  event_clear(event);
  uint64_t time = stamp(lane, trace, now);
  *event = (struct event){
      .time = time,
      .end = kind < EVENT_ARRIVAL ? 0 : time,
      .message = message,
      .thread = thread_number(runtime),
      .kind = (uint8_t)kind,
  };
  return event;
}

void noh__trace_begin(struct lane *lane, struct span *span) {
  span->event = lane->event_count;
  struct event *event = event_new(lane, span->runtime, span->kind, span->began, span->message);
  if (event)
    event->actor = party_of(span->label, span->actor);
}

void noh__trace_end(struct lane *lane, const struct span *span, uint64_t now) {
  const struct trace *trace = span->runtime->observer->trace;
  if (trace->closed || lane->event_count - span->event > trace->capacity)
    return;
  struct event *event = &lane->events[span->event % trace->capacity];
  event->end = stamp(lane, trace, now);
  event->failed = span->failed;
}

void noh__trace_send(struct lane *lane, const noh_runtime *runtime, enum event_kind kind,
                     const noh_actor *from, const noh_actor *to, const struct message *message) {
  const struct label *receiver = noh__label_of(lane, to, message->behaviour->args.name);
  const struct label *sender = noh__label_of(lane, from, NULL);
  struct event *event = event_new(lane, runtime, kind, sched_now(&runtime->sched), message);
  if (!event)
    return;
  event->actor = party_of(receiver, to);
  event->from = party_of(sender, from);
}

void noh__trace_arrival(struct lane *lane, const noh_actor *actor, const struct message *message) {
  const noh_runtime *runtime = actor->runtime;
  const struct label *label = noh__label_of(lane, actor, message->behaviour->args.name);
  struct event *event =
      event_new(lane, runtime, EVENT_ARRIVAL, sched_now(&runtime->sched), message);
  if (event)
    event->actor = party_of(label, actor);
}

void noh__trace_clear(struct lane *lane, const struct trace *trace) {
  for (size_t i = 0; i < lane->event_count && i < trace->capacity; i++)
    event_clear(&lane->events[i]);
  free(lane->events);
  lane->events = NULL;
}
