#include "actor/call.h"

#include "actor/backlog.h"
#include "actor/collector.h"
#include "actor/limit.h"
#include "actor/outside.h"
#include "actor/port.h"
#include "base/hooks.h"

#include <string.h>

enum { INIT_FAMILY = 1 };

uint64_t noh__call_family(struct step *step, struct call *call) {
  if (call->record)
    return call->record->family;
  if (call->family != 0)
    return call->family;
  struct station *station = runner_station(step->actor->runtime); /* each names its own series */
  call->family = ++station->families * NOH_MAX_WORKERS + station->worker->index;
  return call->family;
}

static size_t frame_size(const noh_type *frame_type) { return frame_type ? frame_type->size : 0; }

static bool counts_as_parked(const noh_actor *actor, struct message *message) {
  return (actor->flags & ACTOR_LIMITED) &&
         !(message->behaviour->flags && request_of(message)->future.kind == FUTURE_HELPER);
}

static void call_leave_mailbox(struct step *step, struct call *call) {
  if (call->in_mailbox)
    mailbox_remove(&step->actor->mailbox, call->message, 0);
  call->in_mailbox = false;
}

struct record *noh__record_new(struct step *step, const noh_type *frame_type) {
  noh_actor *actor = step->actor;
  struct call *call = step->call;
  call_leave_mailbox(step, call);

  struct record *record = pool_alloc(sizeof *record + frame_size(frame_type));
  *record = (struct record){
      .watch.notify = noh__record_resume,
      .next = actor->records,
      .link_to_this = &actor->records,
      .message = call->message,
      .frame_type = frame_type,
      .view.data = record->frame,
      .run = call->message->behaviour->run,
      .family = noh__call_family(step, call),
  };
  memset(record->frame, 0, frame_size(frame_type));
  if (record->next)
    record->next->link_to_this = &record->next;
  actor->records = call->record = record;
  if (UNLIKELY(counts_as_parked(actor, record->message)))
    noh__limit_count_parked(step, true);
  return record;
}

static void record_destroy(struct step *step, struct record *record) {
  *record->link_to_this = record->next;
  if (record->next)
    record->next->link_to_this = record->link_to_this;
  if (UNLIKELY(counts_as_parked(step->actor, record->message)))
    noh__limit_count_parked(step, false);
  if (record->alt)
    noh__alt_destroy(step, record->alt);
  watch_stop(step, &record->watch);
  if (record->frame_type)
    fields_release(record->frame_type, record->frame);
  pool_free(record, sizeof *record + frame_size(record->frame_type));
}

void noh__record_abandon(struct step *step, struct record *record) {
  struct message *message = record->message;
  record_destroy(step, record);
  struct buffer *reason;
  noh_status fate = noh__actor_fate(step->actor, &reason);
  message_end(message, fate, reason);
}

void noh__call_finish(struct step *step, struct call *call) {
  if (call->parked)
    return;
  if (call->record)
    record_destroy(step, call->record);
  bool unanswered = (call->message->behaviour->flags & NOH_BEHAVIOUR_ANSWERS) &&
                    !request_is_answered(request_of(call->message));
  message_end(call->message, unanswered ? NOH_UNANSWERED : NOH_OK, NULL);
}

void noh__call_helper(struct step *step, struct message *message) {
  struct call call = {
      .message = message,
      .caller = step->call,
      .family = step->call ? noh__call_family(step, step->call) : INIT_FAMILY,
      .nested = true,
  };
  size_t floor = noh__borrows.floor; /* the caller's open scopes are not the helper's */
  noh__borrows.floor = noh__borrows.depth;
  call_run(step, &call);
  noh__borrows.floor = floor;
  noh__call_finish(step, &call);
}

void noh__record_resume(struct step *step, struct watch *watch) {
  struct record *record = CONTAINER_OF(watch, struct record, watch);
  if (UNLIKELY(step->actor->flags & ACTOR_HELD)) {
    struct actor_extra *extra = actor_extra(step->actor);
    if (extra->holder != record->family) {
      list_append(&extra->held_ready, &watch->link);
      return;
    }
    if ((record->site->flags & NOH_AWAIT_SITE_HOLDING) && --extra->holds == 0)
      noh__hold_end(step);
  }
  collector_note_step(step->actor);
  if (UNLIKELY(step->actor->flags & ACTOR_JAMMED))
    noh__jam_clear(step);
  record_resume(step, record);
}

void noh__call_run_observed(struct step *step, struct call *call) {
  struct span span = span_of(step->actor, SPAN_BEHAVIOUR);
  span.name = call->message->behaviour->args.name;
  span.message = call->message;
  noh__span_begin(&span);
  call_run(step, call);
  noh__call_finish(step, call);
  noh__span_end(&span);
}

void noh__record_run_observed(struct step *step, struct record *record) {
  struct span span = span_of(step->actor, SPAN_RESUME);
  span.name = record->message->behaviour->args.name;
  noh__span_begin(&span);
  record_run(step, record);
  noh__span_end(&span);
}

static NEVER_INLINE const noh_frame *frame_new(const noh_type *type) {
  struct step *step = calling_step("NOH_BEGIN");
  if (step->call->record)
    noh_panic("a behaviour has one frame, of one type");
  return &noh__record_new(step, type)->view;
}

const noh_frame *noh_frame_get(const noh_type *type) {
  const struct step *step = noh__thread.step;
  struct record *record = step && step->call ? step->call->record : NULL;
  return record && LIKELY(record->frame_type == type) ? &record->view : frame_new(type);
}

static ALWAYS_INLINE void move_to(struct record *record, const noh_await_site *site) {
  record->site = site;
  record->view.point = site->point;
  record->view.value_ = NULL;
}

static NEVER_INLINE bool await_slowly(const noh_frame *frame, noh_future *future,
                                      const noh_await_site *site) {
  struct step *step = awaiting_step(frame);
  struct record *record = step->call->record;
  if (!future || future->owner != step->actor)
    noh__future_misused(future);
  noh_future *last = record->watch.future;
  move_to(record, site);
  watch_start(&record->watch, future);
  bool parks = future->status == NOH_PENDING;
  if (future->status == NOH_OK && future->kind == FUTURE_OUTSIDE)
    record->view.value_ = outside_operation(future);
  else if (future->status == NOH_OK && future->kind == FUTURE_SLEEP)
    record->view.value_ = future; /* it has none to read, and this says that it is complete */
  if (last)
    future_release(step, last);
  if (!parks && !step->call->nested) /* so that a loop of such awaits does not pile borrows up */
    step_release_borrows(step);
  if (parks && (site->flags & NOH_AWAIT_SITE_HOLDING))
    noh__hold_begin(step, record);
  step->call->parked = parks;
  return parks;
}

/* For the step's newest borrow, whose count the watch takes over. A write that found room gives
 * such a future. */
static NEVER_INLINE bool await_settled(const noh_frame *frame, noh_future *future,
                                       const noh_await_site *site) {
  if (future->status != NOH_OK || future->kind != FUTURE_SLEEP)
    return await_slowly(frame, future, site);
  noh__borrows.made.count--;
  struct step *step = noh__thread.step;
  struct record *record = record_of(frame);
  noh_future *last = record->watch.future;
  move_to(record, site);
  record->view.value_ = record->watch.future = future;
  list_init(&record->watch.link);
  if (last)
    future_release(step, last);
  step_release_borrows(step);
  return false;
}

/* Out of line, so that noh_await makes no call that it must come back from. */
static NEVER_INLINE bool release_and_park(noh_future *last) {
  future_release(noh__thread.step, last);
  return true;
}

/* The quick way is for the step's newest borrow, which is therefore its own. A behaviour that parks
 * ends its step, so the watch takes that count over. */
bool noh_await(const noh_frame *frame, noh_future *future, const noh_await_site *site) {
  struct borrow_stack *made = &noh__borrows.made;
  struct call *call = noh__thread.step ? noh__thread.step->call : NULL;
  if (UNLIKELY(!call || made->count == 0 || made->items[made->count - 1].ref != future ||
               call->parked || call->nested || noh__borrows.depth != 0 || site->flags != 0 ||
               !frame || call->record != record_of(frame)))
    return await_slowly(frame, future, site);
  if (UNLIKELY(future->status != NOH_PENDING))
    return await_settled(frame, future, site);
  made->count--;
  struct record *record = record_of(frame);
  noh_future *last = record->watch.future;
  move_to(record, site);
  record->watch.future = future;
  list_append(&future->watches, &record->watch.link);
  call->parked = true;
  return !last || request_try_free(last) || release_and_park(last);
}

noh_future *noh_awaited(void) {
  const struct record *record = calling_step("noh_awaited")->call->record;
  return record ? record->watch.future : NULL;
}

static struct request *calling_request(struct step *step, const char *what) {
  struct message *message = step->call->message;
  if (UNLIKELY(!(message->behaviour->flags & NOH_BEHAVIOUR_ANSWERS)))
    noh_panic("%s is only for a behaviour that answers", what);
  return request_of(message);
}

void noh_answer(const void *value) {
  struct step *step = calling_step("noh_answer");
  if (step->call->parked)
    return;
  struct request *request = calling_request(step, "noh_answer");
  if (UNLIKELY(request->has_value))
    noh_panic("a request has one answer");
  if (!request_try_set_value(request, request->message.behaviour, value))
    noh__request_set_value(request, value);
}

noh_reply *noh_defer(void) {
  struct step *step = calling_step("NOH_DEFER");
  struct request *request = calling_request(step, "NOH_DEFER");
  if (request->future.kind == FUTURE_HELPER)
    noh_panic("an async helper cannot defer its answer");
  if (!request->future.owner || request->has_value)
    noh_panic("a request has one answer, so it can be deferred once");

  call_leave_mailbox(step, step->call);
  (void)noh__call_family(step, step->call); /* which tells the quick path that it has changed */

  /* The request may now go back at any time, so the arguments move to a copy that has no asker. */
  const noh_behaviour *behaviour = request->message.behaviour;
  struct request *copy = pool_alloc(request_size(behaviour));
  copy->future = (noh_future){.kind = FUTURE_REQUEST};
  copy->message.behaviour = behaviour;
  request_clear(copy);
  memcpy(message_args(&copy->message), message_args(&request->message), behaviour->args.size);
  step->call->message = &copy->message;
  if (step->call->record)
    step->call->record->message = &copy->message;
  return noh__reply_new(request);
}

bool noh__step_owns(const void *address) {
  const struct step *step = noh__thread.step;
  if (!step)
    return false;
  const struct record *record = step->call ? step->call->record : NULL;
  return lies_in(address, actor_state(step->actor), step->actor->type->state.size) ||
         (record && lies_in(address, record->frame, frame_size(record->frame_type)));
}
