/* A worker's loop, with quick paths for a tell, a request, a call and an answer to an actor that
 * has no flag or signal to attend to. All else goes to turn.c, which could serve these too.
 *
 * The worker's step is its thread's outermost, so whatever the thread has borrowed is the step's.
 */
#include "actor/exclusion.h"
#include "actor/port.h"
#include "sched/hosted.h"

enum { CALLS_AS_ONE = 16 };

static bool is_plain(const noh_actor *actor) {
  return (actor->flags | ACTOR_ORPHAN) == (ACTOR_ALIVE | ACTOR_ORPHAN);
}

static ALWAYS_INLINE void finish(struct step *step, const noh_actor *actor) {
  if (UNLIKELY(borrows_and_scopes() || !is_plain(actor) || !list_empty(&step->ready)))
    noh__step_finish(step);
}

static ALWAYS_INLINE enum progress finish_and_try_idle(struct step *step, noh_actor *actor) {
  finish(step, actor);
  bool idle = actor->flags == ACTOR_ALIVE && !mailbox_peek(&actor->mailbox) &&
              mailbox_try_idle(&actor->mailbox, MAILBOX_IDLE);
  return idle ? TURN_DONE : TURN_GOES_ON;
}

static ALWAYS_INLINE enum progress remove_tell(struct step *step, noh_actor *actor,
                                               struct message *message) {
  size_t size = tell_size(message->behaviour);
  bool may_idle = actor->flags == ACTOR_ALIVE && list_empty(&step->ready);
  bool last = mailbox_remove(&actor->mailbox, message, may_idle ? MAILBOX_IDLE : 0);
  pool_free(message, size);
  if (LIKELY(may_idle))
    return last ? TURN_DONE : TURN_GOES_ON;
  finish(step, actor);
  return TURN_GOES_ON;
}

/* For a tell that had counted arguments, borrowed, or called for a frame or a helper. */
static NEVER_INLINE enum progress finish_tell(struct step *step, struct call *call) {
  struct call ended = *call;
  call_check_scopes(step, call);
  *call = (struct call){.in_mailbox = true};
  if (!ended.in_mailbox) {
    noh__call_finish(step, &ended);
    step_finish(step);
    return TURN_GOES_ON;
  }
  fields_release(&ended.message->behaviour->args, message_args(ended.message));
  step_release_borrows(step);
  return remove_tell(step, step->actor, ended.message);
}

/* A tell runs where it lies in the mailbox, so that one exchange can both take it out and mark the
 * actor idle. `call` is reused while it has no family, since nothing has then changed in it. */
static ALWAYS_INLINE enum progress run_tell(struct step *step, noh_actor *actor, struct call *call,
                                            struct message *message) {
  const noh_behaviour *behaviour = message->behaviour;
  call->message = message;
  step->call = call;
  behaviour->run(actor_state(actor), message_args(message));
  step->call = NULL;
  if (call->family | behaviour->args.traits | borrows_and_scopes())
    return finish_tell(step, call);
  return remove_tell(step, actor, message);
}

static ALWAYS_INLINE void run_request(struct step *step, struct request *request) {
  struct call call = {.message = &request->message};
  call_run(step, &call);
  if (UNLIKELY(call.record || call.message != &request->message ||
               request->message.behaviour->args.traits || !request_is_answered(request))) {
    noh__call_finish(step, &call);
    return;
  }
  request->outcome = NOH_OK;
  post_answer(request);
}

/* The behaviour that waits for `future`, if nothing else does; or NULL. */
static ALWAYS_INLINE struct record *sole_awaiter(const noh_future *future) {
  struct watch *watch = CONTAINER_OF(future->watches.next, struct watch, link);
  if (UNLIKELY(list_empty(&future->watches) || future->watches.prev != &watch->link ||
               watch->notify != noh__record_resume))
    return NULL;
  return CONTAINER_OF(watch, struct record, watch);
}

/* Resumes at once a behaviour that is alone in waiting for a plain future. */
static ALWAYS_INLINE void take_answer(struct step *step, struct request *request) {
  noh_future *future = &request->future;
  struct record *record = sole_awaiter(future);
  if (UNLIKELY(!record || future->alarm || future->abroad)) {
    noh__future_return(step, future, (noh_status)request->outcome);
    return;
  }
  future->status = request->outcome;
  future->away = false;
  step->actor->away--;
  list_init(&future->watches);
  list_init(&record->watch.link);
  record->view.value = LIKELY(request->outcome == NOH_OK) ? request_answer(request) : NULL;
  record_run(step, record);
}

/* Files the oldest message, a call, and those that follow it. No code of the actor runs for them,
 * so a run of them counts as one message of its batch. */
static NEVER_INLINE enum progress dispatch_calls(struct step *step, struct message *message) {
  noh_actor *actor = step->actor;
  struct ports *ports = ports_of(actor);
  if (!ports || alts_are_parked(ports) || !call_try_file(actor, ports, request_of(message)))
    return noh__turn_advance(step, false);
  for (unsigned left = CALLS_AS_ONE;; left--) {
    mailbox_remove(&actor->mailbox, message, 0);
    message = mailbox_peek(&actor->mailbox);
    if (!message || left == 1 || !is_on_its_way(message, PORT_FLAGS) ||
        !call_try_file(actor, ports, request_of(message)))
      return TURN_GOES_ON;
  }
}

static NEVER_INLINE enum progress dispatch_request(struct step *step, struct worker *worker,
                                                   struct request *request) {
  noh_actor *actor = step->actor;
  if (UNLIKELY(request->outcome == NOH_PENDING && request_is_unwanted(request)))
    return noh__turn_advance(step, false);
  mailbox_remove(&actor->mailbox, &request->message, 0);
  if (request->outcome != NOH_PENDING) {
    take_answer(step, request);
  } else {
    counter_add(&worker->messages, 1);
    run_request(step, request);
  }
  return finish_and_try_idle(step, actor);
}

/* For an answer that has woken its actor. */
static ALWAYS_INLINE enum progress dispatch_answer(struct step *step, noh_actor *actor,
                                                   struct request *request) {
  if (UNLIKELY(actor_signals(actor))) {
    mailbox_put_back(&actor->mailbox, &request->message);
    return TURN_GOES_ON;
  }
  if (LIKELY(is_plain(actor)))
    take_answer(step, request);
  else
    noh__step_take_in(step, &request->message);
  return finish_and_try_idle(step, actor);
}

static ALWAYS_INLINE enum progress dispatch(struct step *step, struct worker *worker,
                                            noh_actor *actor, struct call *call) {
  struct message *message = mailbox_peek(&actor->mailbox);
  if (UNLIKELY(!message || actor_signals(actor) || !is_plain(actor)))
    return noh__turn_advance(step, false);
  uint32_t flags = message->behaviour->flags;
  if (LIKELY(flags == 0)) {
    counter_add(&worker->messages, 1);
    return run_tell(step, actor, call, message);
  }
  if (flags == PORT_FLAGS && request_of(message)->outcome == NOH_PENDING)
    return dispatch_calls(step, message);
  if (flags & NOH_BEHAVIOUR_ANSWERS)
    return dispatch_request(step, worker, request_of(message));
  return flags == SYSTEM_NOTICE ? noh__turn_take_notice(step, message)
                                : noh__turn_advance(step, false);
}

static ALWAYS_INLINE void end_turn(struct step *step, struct worker *worker, noh_actor *actor,
                                   enum progress progress) {
  while (UNLIKELY(progress == TURN_GOES_ON))
    progress = noh__turn_advance(step, true);
  step->actor = NULL; /* a loop may let values go before the next turn */
  if (LIKELY(progress == TURN_DONE))
    worker_end_activations(worker, 1);
  else
    noh__worker_requeue(worker, actor);
}

/* A server with many callers leaves their answers side by side in the queue. Each leads through a
 * chain of cache misses, which this starts some turns ahead, a link at a time. Only a lone worker
 * may look so far: another could steal those askers, or end them as their owner. */
static ALWAYS_INLINE void fetch_later_answers(const struct worker *worker) {
  const struct deque *queue = &worker->queue;
  if (!worker->alone || queue->count < 4)
    return;
  char *far = *deque_at(queue, 3), *near = *deque_at(queue, 1), *next = *deque_at(queue, 0);
  if (!runnable_is_answer(far) || !runnable_is_answer(near) || !runnable_is_answer(next))
    return;
  prefetch_for_write(answer_in(far));
  prefetch_for_write(message_args(&answer_in(far)->message));

  const noh_future *future = &answer_in(near)->future;
  prefetch_for_write(&future->owner->flags);
  prefetch_for_write(future->watches.next);

  const struct record *record = sole_awaiter(&answer_in(next)->future);
  if (record) {
    prefetch_for_write(&record->view.value);
    prefetch_for_write(message_args(record->message));
  }
}

static void run_as_worker(struct step *step, const void *unused) {
  (void)unused;
  struct worker *worker = noh__thread.worker;
  unsigned batch = noh__thread.station->runtime->options.batch;
  struct call call = {.in_mailbox = true};
  for (void *runnable; (runnable = worker_next(worker));) {
    noh_actor *actor;
    enum progress progress = TURN_GOES_ON;
    unsigned left = batch;
    if (runnable_is_answer(runnable)) {
      fetch_later_answers(worker);
      actor = step->actor = answer_in(runnable)->future.owner;
      progress = dispatch_answer(step, actor, answer_in(runnable));
      left--;
    } else {
      actor = step->actor = runnable;
    }
    for (; progress == TURN_GOES_ON && left > 0; left--)
      progress = dispatch(step, worker, actor, &call);
    end_turn(step, worker, actor, progress);
  }
}

/* A visit's time may end between any two messages. */
static void run_as_visitor(struct step *step, const void *unused) {
  (void)unused;
  struct worker *worker = noh__thread.worker;
  unsigned batch = noh__thread.station->runtime->options.batch;
  struct call call = {.in_mailbox = true};
  for (void *runnable; (runnable = noh__hosted_next(worker));) {
    bool answered = runnable_is_answer(runnable);
    noh_actor *actor = step->actor = answered ? answer_in(runnable)->future.owner : runnable;
    if (answered)
      mailbox_put_back(&actor->mailbox, &answer_in(runnable)->message);
    enum progress progress;
    unsigned left = batch;
    do
      progress = dispatch(step, worker, actor, &call);
    while (progress == TURN_GOES_ON && --left > 0 && !hosted_is_late(worker->sched));
    end_turn(step, worker, actor, progress);
  }
}

static void serve(struct station *station, void (*run)(struct step *, const void *)) {
  noh__thread.direct = station->runtime;
  noh__thread.station = station;
  noh__thread.worker = station->worker;
  struct step step;
  step_enter(&step, NULL);
  /* The landing for failures is set once, not for each message. */
  while (!noh__step_guard(&step, run, NULL)) {
    noh__actor_end(&step, NOH_CAUSE_FAILED);
    if (step.latch)
      noh__latch_leave(&step);
    noh__worker_queue(station->worker, step.actor, false);
  }
  step_leave(&step);
  noh__thread.direct = NULL;
  noh__thread.station = NULL;
  noh__thread.worker = NULL;
  region_close_cursor();
}

void noh__worker_main(struct station *station) {
  noh__worker_first(station->worker);
  serve(station, run_as_worker);
}

void noh__worker_visit(struct station *station) { serve(station, run_as_visitor); }
