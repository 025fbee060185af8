/* A worker's loop, with quick paths for a tell, a request, a call, an answer and an outside event
 * to an actor that has no flag or signal to attend to. All else goes to turn.c, which could serve
 * these too.
 *
 * The worker's step is its thread's outermost, so whatever the thread has borrowed is the step's.
 */
#include "actor/alt.h"
#include "actor/exclusion.h"
#include "actor/outside.h"
#include "sched/hosted.h"

enum { CALLS_AS_ONE = 16, CALLS_PAST_A_MARKER = 256 };

static bool is_plain(const noh_actor *actor) {
  return (actor->flags | ACTOR_ORPHAN) == (ACTOR_ALIVE | ACTOR_ORPHAN);
}

/* Whether the step that has just run leaves nothing to do, given that `dirt` is 0 too. */
static ALWAYS_INLINE bool ended_cleanly(const struct step *step, const noh_actor *actor,
                                        uint64_t dirt) {
  uint32_t flags = (actor->flags | ACTOR_ORPHAN) ^ (ACTOR_ALIVE | ACTOR_ORPHAN);
  return LIKELY((dirt | flags | borrows_and_scopes()) == 0 && list_empty(&step->ready));
}

/* A message runs where it lies in the mailbox, so that one exchange can both take it out and mark
 * the actor idle. `call` is reused while it has no family, since nothing has then changed in it. */
static ALWAYS_INLINE bool run_in_place(struct step *step, struct worker *worker, noh_actor *actor,
                                       struct call *call, struct message *message) {
  counter_add(&worker->messages, 1);
  call->message = message;
  step->call = call;
  message->behaviour->run(actor_state(actor), message_args(message));
  step->call = NULL;
  return ended_cleanly(step, actor, call->family) && LIKELY(message->behaviour->args.traits == 0);
}

/* Returns true if the actor is now idle: it may then end, and its descriptors go. An orphan must
 * first find out whether it is to end. */
static ALWAYS_INLINE bool take_out(noh_actor *actor, struct message *message) {
  unsigned marks = actor->flags == ACTOR_ALIVE ? MAILBOX_IDLE : 0;
  return mailbox_remove(&actor->mailbox, message, marks) && marks;
}

/* For a message that had counted arguments, borrowed, deferred, or got a frame or a helper. */
static NEVER_INLINE enum progress finish_in_place(struct step *step, struct call *call) {
  noh_actor *actor = step->actor;
  struct call ended = *call;
  call_check_scopes(step, call);
  *call = (struct call){.in_mailbox = true};
  struct message *message = ended.message;
  if (ended.in_mailbox && message->behaviour->flags == 0) {
    fields_release(&message->behaviour->args, message_args(message));
    step_release_borrows(step);
    size_t size = tell_size(message->behaviour);
    bool idle = list_empty(&step->ready) ? take_out(actor, message)
                                         : (mailbox_remove(&actor->mailbox, message, 0), false);
    pool_free(message, size);
    if (idle)
      return TURN_DONE;
  } else {
    if (ended.in_mailbox)
      mailbox_remove(&actor->mailbox, message, 0);
    noh__call_finish(step, &ended);
  }
  step_finish(step);
  return TURN_GOES_ON;
}

/* The behaviour that waits for `future`, if nothing else does; or NULL. */
static ALWAYS_INLINE struct record *sole_awaiter(const noh_future *future) {
  struct watch *watch = CONTAINER_OF(future->watches.next, struct watch, link);
  if (UNLIKELY(list_empty(&future->watches) || future->watches.prev != &watch->link ||
               watch->notify != noh__record_resume))
    return NULL;
  return CONTAINER_OF(watch, struct record, watch);
}

/* For a plain actor whose behaviour has just parked on a future. That keeps an orphan in use: only
 * an alt would make it depend on its handles. */
static ALWAYS_INLINE bool idle_parked(noh_actor *actor) {
  return (LIKELY(actor->flags == ACTOR_ALIVE) || !ports_of(actor)) &&
         mailbox_try_idle(&actor->mailbox, MAILBOX_IDLE);
}

static NEVER_INLINE bool finish_resume(struct step *step, struct call *call) {
  call_check_scopes(step, call);
  if (call->parked) {
    step_release_borrows(step);
    if (ended_cleanly(step, step->actor, 0))
      return idle_parked(step->actor);
  }
  noh__call_finish(step, call);
  step_finish(step);
  return false;
}

/* For a plain actor. `call` has no more than a message, a record and `parked`. Returns true if the
 * actor is now idle. */
static ALWAYS_INLINE bool resume(struct step *step, noh_actor *actor, struct call *call,
                                 struct record *record) {
  call->message = record->message;
  call->record = record;
  call->parked = false;
  step->call = call;
  record->run(actor_state(actor), message_args(record->message));
  step->call = NULL;
  if (UNLIKELY(!call->parked) || !ended_cleanly(step, actor, 0))
    return finish_resume(step, call);
  return idle_parked(actor);
}

static NEVER_INLINE void take_answer_slowly(struct step *step, struct request *request) {
  noh__future_return(step, &request->future, (noh_status)request->outcome);
  step_finish(step);
}

/* For a plain actor: resumes at once a behaviour that is alone in waiting for a plain future.
 * Returns true if it is now idle. */
static ALWAYS_INLINE bool take_answer(struct step *step, noh_actor *actor, struct call *call,
                                      struct request *request) {
  noh_future *future = &request->future;
  struct record *record = sole_awaiter(future);
  if (UNLIKELY(!record || future->alarm || future->abroad || request->outcome != NOH_OK)) {
    take_answer_slowly(step, request);
    return false;
  }
  future->status = NOH_OK;
  future->away = false;
  actor->away--;
  list_init(&future->watches);
  list_init(&record->watch.link);
  record->view.value_ = request_answer(request);
  return resume(step, actor, call, record);
}

/* Takes in a library's operation that has been woken. If that completes it, the one behaviour that
 * waits for it resumes at once. */
static NEVER_INLINE enum progress dispatch_outside(struct step *step, struct call *resumed,
                                                   struct message *message) {
  noh_actor *actor = step->actor;
  noh_future *future = &CONTAINER_OF(message, struct outside, message)->future;
  struct record *record = sole_awaiter(future);
  mailbox_remove(&actor->mailbox, message, 0);
  noh__outside_take_in(step, message);
  if (UNLIKELY(!record || step->ready.next != &record->watch.link ||
               step->ready.prev != &record->watch.link || !is_plain(actor) ||
               actor_signals(actor) || borrows_and_scopes())) {
    step_finish(step);
    return TURN_GOES_ON;
  }
  list_init(&step->ready);
  list_init(&record->watch.link);
  if (LIKELY(future->status == NOH_OK))
    record->view.value_ = outside_operation(future);
  return resume(step, actor, resumed, record) ? TURN_DONE : TURN_GOES_ON;
}

/* Files calls while they are the oldest messages. Returns whether it has filed any. */
static bool file_calls(noh_actor *actor, unsigned most) {
  struct ports *ports = ports_of(actor);
  if (!ports || alts_are_parked(ports))
    return false;
  unsigned left = most;
  for (struct message *message; left > 0 && (message = mailbox_peek(&actor->mailbox)); left--) {
    if (!is_on_its_way(message, PORT_FLAGS) || !call_try_file(actor, ports, request_of(message)))
      break;
    mailbox_remove(&actor->mailbox, message, 0);
  }
  return left < most;
}

/* No code of the actor runs for calls, so a run of them counts as one message of its batch. */
static NEVER_INLINE enum progress dispatch_calls(struct step *step) {
  return file_calls(step->actor, CALLS_AS_ONE) ? TURN_GOES_ON : noh__turn_advance(step, false);
}

static bool is_for_a_waiting_alt(struct message *marker) {
  const struct record *record = sole_awaiter(&CONTAINER_OF(marker, struct marker, message)->future);
  return record && record->alt && record->alt->choosing && record->alt->deadline != 0;
}

/* A server that has yielded finds its callers' next calls behind its marker. Filing them first
 * spares its next alt a second marker. An alt that does not wait may take only earlier calls. */
static NEVER_INLINE enum progress dispatch_marker(struct step *step, struct message *marker) {
  mailbox_remove(&step->actor->mailbox, marker, 0);
  if (is_for_a_waiting_alt(marker))
    file_calls(step->actor, CALLS_PAST_A_MARKER);
  noh__step_take_in(step, marker);
  step_finish(step);
  return TURN_GOES_ON;
}

static NEVER_INLINE enum progress dispatch_notice(struct step *step, struct message *notice) {
  noh_actor *actor = step->actor;
  if (!noh__actor_end_plainly(step, notice))
    return noh__turn_take_notice(step, notice);
  if (UNLIKELY(borrows_and_scopes() || !list_empty(&step->ready) || actor->away > 0 ||
               actor_extra(actor))) { /* a field's destructor has been busy */
    noh__step_finish(step);
    return TURN_GOES_ON;
  }
  noh__orphan_retire(actor);
  return TURN_DONE;
}

static NEVER_INLINE enum progress dispatch_answer(struct step *step, struct call *resumed,
                                                  struct request *request) {
  mailbox_remove(&step->actor->mailbox, &request->message, 0);
  return take_answer(step, step->actor, resumed, request) ? TURN_DONE : TURN_GOES_ON;
}

/* For whatever has no path of its own in `serve_turn`. */
static NEVER_INLINE enum progress dispatch_other(struct step *step, struct call *resumed) {
  noh_actor *actor = step->actor;
  struct message *message = mailbox_peek(&actor->mailbox);
  if (!message || actor_signals(actor) || !is_plain(actor))
    return noh__turn_advance(step, false);
  uint32_t flags = message->behaviour->flags;
  if (flags == SYSTEM_MARKER)
    return dispatch_marker(step, message);
  if (!(flags & NOH_BEHAVIOUR_ANSWERS))
    return message->behaviour == &noh__outside_behaviour ? dispatch_outside(step, resumed, message)
                                                         : noh__turn_advance(step, false);
  if (request_of(message)->outcome == NOH_PENDING)
    return flags == PORT_FLAGS ? dispatch_calls(step) : noh__turn_advance(step, false);
  return dispatch_answer(step, resumed, request_of(message));
}

/* For an answer that has woken an actor which has something else to attend to. */
static NEVER_INLINE void take_answer_late(struct step *step, struct request *request) {
  if (actor_signals(step->actor)) {
    mailbox_put_back(&step->actor->mailbox, &request->message);
    return;
  }
  noh__step_take_in(step, &request->message);
  noh__step_finish(step);
}

/* For an answer that has woken its actor. Returns true if that is idle again. */
static ALWAYS_INLINE bool begin_with_answer(struct step *step, struct call *resumed,
                                            struct request *request) {
  noh_actor *actor = step->actor = request->future.owner;
  if (LIKELY(!actor_signals(actor) && is_plain(actor)))
    return take_answer(step, actor, resumed, request);
  take_answer_late(step, request);
  return false;
}

static ALWAYS_INLINE bool is_wanted_ask(struct message *message) {
  return is_on_its_way(message, NOH_BEHAVIOUR_ANSWERS) && !request_is_unwanted(request_of(message));
}

static NEVER_INLINE bool answer_through_mailbox(noh_actor *actor, struct request *request) {
  mailbox_remove(&actor->mailbox, &request->message, 0);
  post(request->future.owner, &request->message);
  return actor->flags == ACTOR_ALIVE && mailbox_try_idle(&actor->mailbox, MAILBOX_IDLE);
}

struct calls {
  struct call fresh, resumed;
};

/* Handles at most `left` messages of step->actor. If that goes idle on answering an idle asker, and
 * nothing else is to run next, the asker's turn follows here and takes the activation over. So
 * step->actor may change. */
static ALWAYS_INLINE enum progress serve_turn(struct step *step, struct worker *worker,
                                              struct calls *calls, unsigned left, bool hands_over) {
  for (noh_actor *actor = step->actor; left > 0; left--) {
    struct message *message = mailbox_peek(&actor->mailbox);
    bool quick = LIKELY(message && !actor_signals(actor) && is_plain(actor));
    enum progress progress;
    if (quick && LIKELY(message->behaviour->flags == 0)) {
      if (run_in_place(step, worker, actor, &calls->fresh, message)) {
        size_t size = tell_size(message->behaviour);
        bool idle = take_out(actor, message);
        pool_free(message, size);
        if (idle)
          return TURN_DONE;
        continue;
      }
      progress = finish_in_place(step, &calls->fresh);
    } else if (quick && is_wanted_ask(message)) {
      struct request *request = request_of(message);
      if (run_in_place(step, worker, actor, &calls->fresh, message) &&
          request_is_answered(request)) {
        request->outcome = NOH_OK;
        /* Woken first, so that nothing which the actor sends later passes the answer. */
        if (UNLIKELY(!wake_asker(request))) {
          if (answer_through_mailbox(actor, request))
            return TURN_DONE;
          continue;
        }
        bool idle = take_out(actor, message);
        if (UNLIKELY(!idle || !hands_over || !worker_take_turn(worker))) {
          worker_activate(worker, runnable_of_answer(request), false);
          if (idle)
            return TURN_DONE;
          continue;
        }
        if (begin_with_answer(step, &calls->resumed, request))
          return TURN_DONE;
        actor = step->actor;
        continue;
      }
      progress = finish_in_place(step, &calls->fresh);
    } else if (quick && message->behaviour->flags == SYSTEM_NOTICE) {
      progress = dispatch_notice(step, message);
    } else {
      progress = dispatch_other(step, &calls->resumed);
    }
    if (progress != TURN_GOES_ON)
      return progress;
  }
  return TURN_GOES_ON;
}

static NEVER_INLINE void end_turn_slowly(struct step *step, struct worker *worker,
                                         enum progress progress) {
  while (progress == TURN_GOES_ON)
    progress = noh__turn_advance(step, true);
  if (progress == TURN_DONE)
    worker_end_activations(worker, 1);
  else
    noh__worker_requeue(worker, step->actor);
}

static ALWAYS_INLINE void end_turn(struct step *step, struct worker *worker,
                                   enum progress progress) {
  if (LIKELY(progress == TURN_DONE))
    worker_end_activations(worker, 1);
  else
    end_turn_slowly(step, worker, progress);
  step->actor = NULL; /* a loop may let values go before the next turn */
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
    prefetch_for_write(&record->view.value_);
    prefetch_for_write(message_args(record->message));
  }
}

static void run_as_worker(struct step *step, const void *unused) {
  (void)unused;
  struct worker *worker = noh__thread.worker;
  unsigned batch = noh__thread.station->runtime->options.batch;
  struct calls calls = {.fresh.in_mailbox = true};
  for (void *runnable; (runnable = worker_next(worker));) {
    unsigned left = batch;
    if (!runnable_is_answer(runnable)) {
      step->actor = runnable;
    } else {
      fetch_later_answers(worker);
      if (begin_with_answer(step, &calls.resumed, answer_in(runnable))) {
        end_turn(step, worker, TURN_DONE);
        continue;
      }
      left--;
    }
    end_turn(step, worker, serve_turn(step, worker, &calls, left, true));
  }
}

/* A visit's time may end between any two messages. */
static void run_as_visitor(struct step *step, const void *unused) {
  (void)unused;
  struct worker *worker = noh__thread.worker;
  unsigned batch = noh__thread.station->runtime->options.batch;
  struct calls calls = {.fresh.in_mailbox = true};
  for (void *runnable; (runnable = noh__hosted_next(worker));) {
    bool answered = runnable_is_answer(runnable);
    step->actor = answered ? answer_in(runnable)->future.owner : runnable;
    if (answered)
      mailbox_put_back(&step->actor->mailbox, &answer_in(runnable)->message);
    enum progress progress;
    unsigned left = batch;
    do
      progress = serve_turn(step, worker, &calls, 1, false);
    while (progress == TURN_GOES_ON && --left > 0 && !hosted_is_late(worker->sched));
    end_turn(step, worker, progress);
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
    step.actor = NULL; /* as in end_turn: another worker may free it now */
  }
  step_leave(&step);
  noh__thread.direct = NULL;
  noh__thread.station = NULL;
  noh__thread.generator = NULL;
  noh__thread.worker = NULL;
  region_close_cursor();
}

void noh__worker_main(struct station *station) {
  noh__worker_first(station->worker);
  serve(station, run_as_worker);
}

void noh__worker_visit(struct station *station) { serve(station, run_as_visitor); }
