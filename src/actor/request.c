/* A request's way to its callee and back. */
#include "actor/call.h"
#include "actor/collector.h"

#include "value/value.h"

#include <string.h>

static ALWAYS_INLINE struct request *request_start(struct step *step, void *args,
                                                   enum future_kind kind) {
  const noh_behaviour *behaviour = message_of(args)->behaviour;
  if (UNLIKELY(!(behaviour->flags & NOH_BEHAVIOUR_ANSWERS)))
    noh_panic("%s does not answer: pass its message to noh_send", behaviour->args.name);
  struct request *request = request_of(message_of(args));
  fields_retain(&behaviour->args, args);
  future_init(&request->future, step->actor, kind);
  future_leave(&request->future);
  request_clear(request);
  return request;
}

/* An actor that waits on another runtime is not deadlocked, though its own has nothing to do. */
void noh__future_hold_if_abroad(noh_future *future, const noh_actor *to) {
  noh_runtime *home = future->owner->runtime;
  if (!home || !to || to->runtime == home)
    return;
  future->abroad = true;
  /* Relaxed: it is read after this activation has been seen to end. */
  atomic_fetch_add_explicit(&home->abroad, 1, memory_order_relaxed);
}

struct request *noh__request_start(void *args, noh_actor *to) {
  struct request *request = request_start(owner_step(), args, FUTURE_REQUEST);
  request->target = to;
  noh__future_hold_if_abroad(&request->future, to);
  return request;
}

static NEVER_INLINE noh_future *ask_slowly(noh_actor *to, void *args) {
  struct request *request = noh__request_start(args, to);
  send_checked(to, &request->message);
  return &request->future;
}

/* The test rules out every call that request_start could make, so this needs no stack frame. */
noh_future *noh_ask(noh_actor *to, void *args) {
  struct step *step = noh__thread.step;
  const noh_behaviour *behaviour = message_of(args)->behaviour;
  if (UNLIKELY(!to || !is_direct(to) || !step || to->runtime != step->actor->runtime ||
               !(behaviour->flags & NOH_BEHAVIOUR_ANSWERS) || behaviour->args.traits != 0 ||
               noh__borrows.made.count == noh__borrows.made.capacity))
    return ask_slowly(to, args);
  struct request *request = request_start(step, args, FUTURE_REQUEST);
  request->target = to;
  post_directly(to, &request->message);
  return &request->future;
}

noh_future *noh_async(void *state, void *args) {
  struct step *step = noh__thread.step;
  if (!step || actor_state(step->actor) != state)
    noh_panic("the async helper %s was called on an actor that is not running here",
              message_of(args)->behaviour->args.name);
  if (!actor_alive(step->actor))
    noh_panic("a finalizer cannot start the async helper %s",
              message_of(args)->behaviour->args.name);
  struct request *request = request_start(step, args, FUTURE_HELPER);
  noh__call_helper(step, &request->message);
  return &request->future;
}

void noh__request_set_value(struct request *request, const void *value) {
  const noh_field *answer = &request->message.behaviour->answer;
  void *slot = request_answer(request);
  if (answer->size > 0)
    memcpy(slot, value, answer->size);
  request->has_value = true;
  if (value_is_counted(answer->kind, answer->type))
    noh_retain((noh_kind)answer->kind, answer->type, slot);
}

void noh__request_send_back(struct request *request, noh_status outcome, struct buffer *reason) {
  if (UNLIKELY(outcome != NOH_OK)) {
    noh__request_drop_outcome(request);
    request->reason = reason;
  }
  request->outcome = (uint8_t)outcome;
  if (UNLIKELY(request->future.kind == FUTURE_HELPER)) {
    noh__collector_root_answer(request);
    noh__future_return(noh__thread.step, &request->future, outcome);
  } else if (UNLIKELY(!request->future.owner)) {
    noh__request_free(request);
  } else {
    post_answer(request);
  }
}

void noh__request_drop_outcome(struct request *request) {
  const noh_field *answer = &request->message.behaviour->answer;
  if (UNLIKELY(request->rooted))
    noh__collector_unroot_answer(request);
  if (request->has_value && value_is_counted(answer->kind, answer->type))
    noh_release((noh_kind)answer->kind, answer->type, request_answer(request));
  request->has_value = false;
  if (UNLIKELY(request->reason))
    noh__buffer_release(request->reason);
  request->reason = NULL;
}

void noh__request_free(struct request *request) {
  noh__request_drop_outcome(request);
  pool_free(request, request_size(request->message.behaviour));
}
