/* Running a behaviour, from its first call through its awaits to its end. */
#ifndef NOH_ACTOR_CALL_H
#define NOH_ACTOR_CALL_H

#include "actor/request.h"
#include "actor/span.h"
#include "value/value.h"

/* A behaviour or helper that has a frame. It is running, or parked on `watch`. What a resume needs
 * lies together, at the end. */
struct record {
  struct record *next; /* in actor->records */
  struct record **link_to_this;
  struct alt *alt; /* NULL before the first alt */
  uint64_t family; /* a behaviour and the helpers under it, which a hold lets run */

  struct watch watch; /* its last await, kept until the next so that the value can be read */
  struct message *message;
  void (*run)(void *state, const void *args); /* the behaviour's, two cache misses nearer */
  const noh_type *frame_type;                 /* NULL if the record was made only to be destroyed */
  const noh_await_site *site;                 /* NULL before the first await */
  noh_frame view;
  _Alignas(NOH_MAX_ALIGN) unsigned char frame[];
};

static inline struct record *record_of(const noh_frame *frame) {
  return CONTAINER_OF((void *)(uintptr_t)frame, struct record, view);
}

uint64_t noh__call_family(struct step *step, struct call *call);

/* Gives the running call a record. */
struct record *noh__record_new(struct step *step, const noh_type *frame_type);

/* Destroys a record of an actor that has ended, and tells its asker. */
void noh__record_abandon(struct step *step, struct record *record);

/* The `notify` of every record's watch. */
void noh__record_resume(struct step *step, struct watch *watch);

/* After `run` has returned: ends the behaviour, unless it is parked. */
void noh__call_finish(struct step *step, struct call *call);

void noh__call_helper(struct step *step, struct message *message);

/* Lets go of a message's arguments, and frees it or sends it back. Takes the count on `reason`. */
static inline void message_end(struct message *message, noh_status outcome, struct buffer *reason) {
  const noh_behaviour *behaviour = message->behaviour;
  fields_release(&behaviour->args, message_args(message));
  if (behaviour->flags & NOH_BEHAVIOUR_ANSWERS) {
    noh__request_send_back(request_of(message), outcome, reason);
    return;
  }
  if (UNLIKELY(reason))
    noh__buffer_release(reason);
  pool_free(message, tell_size(behaviour));
}

static inline struct step *calling_step(const char *what) {
  struct step *step = noh__thread.step;
  if (UNLIKELY(!step || !step->call))
    noh_panic("%s is only for a behaviour or an async helper, not for an init, a finalizer, a pass "
              "of a parallel loop or a plain thread",
              what);
  return step;
}

/* Panics unless the running call may await. */
static inline struct step *awaiting_step(const noh_frame *frame) {
  struct step *step = calling_step("an await");
  if (UNLIKELY(!frame || step->call->record != record_of(frame)))
    noh_panic("an await needs the running behaviour's frame, from noh_frame_get");
  if (UNLIKELY(step->call->parked))
    noh_panic("a parked behaviour must return at once");
  if (UNLIKELY(borrows_in_scope()))
    noh_panic("an await cannot stand inside an open scope");
  return step;
}

static ALWAYS_INLINE void call_check_scopes(struct step *step, struct call *call) {
  if (LIKELY(!borrows_in_scope()))
    return;
  step->call = call; /* for the panic to name */
  noh_panic("a behaviour returned with a scope still open");
}

static ALWAYS_INLINE void call_through(struct step *step, struct call *call,
                                       void (*run)(void *, const void *)) {
  step->call = call;
  run(actor_state(step->actor), message_args(call->message));
  call_check_scopes(step, call);
  step->call = call->caller;
}

static ALWAYS_INLINE void call_run(struct step *step, struct call *call) {
  call_through(step, call, call->message->behaviour->run);
}

static ALWAYS_INLINE void record_run(struct step *step, struct record *record) {
  struct call call = {.message = record->message, .record = record};
  call_through(step, &call, record->run);
  if (!call.parked)
    noh__call_finish(step, &call);
}

/* For an ACTOR_OBSERVED: call_run with noh__call_finish, and record_run. */
void noh__call_run_observed(struct step *step, struct call *call);
void noh__record_run_observed(struct step *step, struct record *record);

static ALWAYS_INLINE void record_resume(struct step *step, struct record *record) {
  if (actor_is_observed(step->actor))
    noh__record_run_observed(step, record);
  else
    record_run(step, record);
}

#endif
