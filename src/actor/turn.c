/* A turn: an actor's runner takes its messages until the batch is used up or none is left. */
#include "actor/call.h"

void noh__step_finish(struct step *step) {
  for (;;) {
    step_release_borrows(step);
    if (UNLIKELY(step->actor->flags & ACTOR_STOPPING))
      noh__actor_end(step, true);
    if (list_empty(&step->ready))
      return;
    notify_next(step);
  }
}

void noh__step_take_in(struct step *step, struct message *message) {
  uint32_t flags = message->behaviour->flags;
  if (LIKELY(flags & NOH_BEHAVIOUR_ANSWERS)) {
    struct request *request = request_of(message);
    noh__future_return(step, &request->future, (noh_status)request->outcome);
  } else if (flags & (SYSTEM_NOTICE | SYSTEM_NUDGE)) {
    if (flags & SYSTEM_NOTICE) {
      INVARIANT(!(step->actor->flags & ACTOR_ORPHAN)); /* there is one last count */
      step->actor->flags |= ACTOR_ORPHAN;
    }
    pool_free(message, sizeof *message);
  } else if (flags & SYSTEM_YIELD) {
    noh__future_return(step, &CONTAINER_OF(message, struct yield, message)->future, NOH_OK);
  } else {
    noh__alarm_take_in(step, message);
  }
}

static bool begins_behaviour(struct message *message) {
  uint32_t flags = message->behaviour->flags;
  return flags == 0 ||
         (flags == NOH_BEHAVIOUR_ANSWERS && request_of(message)->outcome == NOH_PENDING);
}

static bool is_unwanted(struct message *message) {
  /* Relaxed: a cancellation that is missed here counts as one that came after the beginning. */
  return message->behaviour->flags == NOH_BEHAVIOUR_ANSWERS &&
         atomic_load_explicit(&request_of(message)->unwanted, memory_order_relaxed);
}

static void drop(noh_actor *actor, struct message *message) {
  struct buffer *reason = NULL;
  noh_status outcome = actor_alive(actor) ? NOH_CANCELLED : noh__actor_fate(actor, &reason);
  tally(actor->runtime, TALLY_DROPPED);
  message_end(message, outcome, reason);
}

/* Relaxed, in both: the backlog is the runner's alone. */
static void backlog_push(noh_actor *actor, struct message *message) {
  struct actor_extra *extra = actor_extra(actor);
  atomic_store_explicit(&message->next, NULL, memory_order_relaxed);
  if (extra->backlog)
    atomic_store_explicit(&extra->backlog_last->next, message, memory_order_relaxed);
  else
    extra->backlog = message;
  extra->backlog_last = message;
  actor->flags |= ACTOR_BACKLOG;
}

static struct message *backlog_take(noh_actor *actor) {
  struct actor_extra *extra = actor_extra(actor);
  struct message *message = extra->backlog;
  extra->backlog = atomic_load_explicit(&message->next, memory_order_relaxed);
  if (!extra->backlog)
    actor->flags &= ~(uint32_t)ACTOR_BACKLOG;
  return message;
}

/* Handles any message, once it is out of the mailbox. */
static void handle(struct step *step, struct message *message) {
  noh_actor *actor = step->actor;
  if (!begins_behaviour(message)) {
    noh__step_take_in(step, message);
  } else if (UNLIKELY(!actor_alive(actor) || is_unwanted(message))) {
    drop(actor, message);
  } else if (UNLIKELY(actor->flags & ACTOR_HELD)) {
    backlog_push(actor, message);
  } else {
    struct call call = {.message = message};
    tally(actor->runtime, TALLY_MESSAGES);
    call_run(step, &call);
    noh__call_finish(step, &call);
  }
  noh__step_finish(step);
}

/* The quick path: a tell runs where it lies in the mailbox, so that one exchange can both take it
 * out and mark the actor idle. Returns true if it did. */
static ALWAYS_INLINE bool handle_tell(struct step *step, struct station *station, noh_actor *actor,
                                      struct message *message) {
  struct call call = {.message = message, .in_mailbox = true};
  counter_add(&station->tallies[TALLY_MESSAGES], 1);
  call_run(step, &call);
  if (UNLIKELY(!call.in_mailbox)) {
    noh__call_finish(step, &call);
    noh__step_finish(step);
    return false;
  }
  const noh_behaviour *behaviour = message->behaviour;
  fields_release(&behaviour->args, message_args(message));
  step_release_borrows(step);
  bool done = actor->flags == ACTOR_ALIVE && list_empty(&step->ready);
  bool last = mailbox_remove(&actor->mailbox, message, done ? MAILBOX_IDLE : 0);
  pool_free(message, tell_size(behaviour));
  if (UNLIKELY(!done))
    noh__step_finish(step);
  return done && last;
}

/* The mailbox looks empty. Returns true if the actor is now idle or freed. */
static bool settle(struct step *step) {
  noh_actor *actor = step->actor;
  if (UNLIKELY(actor->flags & ACTOR_ALARMED)) {
    noh__alarms_ring(step);
    noh__step_finish(step);
    return false;
  }
  bool unreachable = (actor->flags & ACTOR_ORPHAN) && noh__orphan_is_alone(actor);
  bool unemployed = actor_alive(actor) ? !actor->records : actor->away == 0;
  if (unreachable && unemployed) {
    if (noh__orphan_seal(actor)) {
      if (actor_alive(actor)) {
        noh__actor_end(step, true); /* its finalizer may hand out new handles */
        return false;
      }
      noh__orphan_retire(actor);
      return true;
    }
  } else if (mailbox_try_idle(&actor->mailbox, MAILBOX_IDLE)) {
    return true;
  }
  if (!mailbox_empty(&actor->mailbox))
    mailbox_await_link(&actor->mailbox.first);
  return false;
}

static bool backlog_is_open(const noh_actor *actor) {
  return (actor->flags & (ACTOR_BACKLOG | ACTOR_HELD)) == ACTOR_BACKLOG;
}

/* Takes the backlog's oldest message, or else the mailbox's, which may be NULL. */
static struct message *take_message(noh_actor *actor, struct message *oldest) {
  if (UNLIKELY(backlog_is_open(actor)))
    return backlog_take(actor);
  if (oldest)
    mailbox_remove(&actor->mailbox, oldest, 0);
  return oldest;
}

/* Returns true if the actor has more to do. `station` is NULL off the actor's own workers. */
static ALWAYS_INLINE bool turn(struct step *step, struct station *station, unsigned batch) {
  noh_actor *actor = step->actor;
  if (UNLIKELY(actor->flags & ACTOR_ALARMED)) {
    noh__alarms_ring(step);
    noh__step_finish(step);
  }
  for (unsigned left = batch;;) {
    struct message *message = mailbox_peek(&actor->mailbox);
    if (UNLIKELY(left == 0) && (message || backlog_is_open(actor))) {
      if (actor->away > 0) /* it is behind, so let its alarms pass the backlog */
        actor->flags |= ACTOR_ALARMED;
      actor->flags &= ~(uint32_t)ACTOR_YIELDED;
      return true;
    }
    if (station && message && message->behaviour->flags == 0 &&
        (actor->flags & ~(uint32_t)ACTOR_ORPHAN) == ACTOR_ALIVE) {
      counter_add(&station->worker->ops, 1);
      if (handle_tell(step, station, actor, message))
        return false;
    } else if (UNLIKELY(actor->flags & ACTOR_YIELDED)) {
      actor->flags &= ~(uint32_t)ACTOR_YIELDED;
      return true;
    } else if ((message = take_message(actor, message))) {
      if (station)
        counter_add(&station->worker->ops, 1);
      handle(step, message);
    } else if (settle(step)) {
      return false;
    } else {
      continue;
    }
    left--;
  }
}

static void run_turns(struct step *step, const void *unused) {
  (void)unused;
  struct station *station = noh__thread.station;
  struct worker *worker = station->worker;
  unsigned batch = station->runtime->options.batch;
  while ((step->actor = worker_next(worker))) {
    if (turn(step, station, batch))
      noh__worker_queue(worker, step->actor, false);
    else
      worker_end_activations(worker, 1);
  }
}

void noh__worker_main(struct station *station) {
  noh__thread.direct = station->runtime;
  noh__thread.station = station;
  noh__thread.worker = station->worker;
  struct step step;
  step_enter(&step, NULL);
  noh__worker_first(station->worker);
  /* The landing for failures is set once, not for each message. */
  while (!noh__step_guard(&step, run_turns, NULL)) {
    noh__actor_end(&step, true);
    noh__worker_queue(station->worker, step.actor, false);
  }
  step_leave(&step);
  noh__thread = (struct thread){0};
}

static void run_until_idle(struct step *step, const void *unused) {
  (void)unused;
  while (turn(step, NULL, UINT32_MAX)) {
  }
}

void noh__actor_run_here(noh_actor *actor) {
  struct step step;
  step_enter(&step, actor);
  while (!noh__step_guard(&step, run_until_idle, NULL))
    noh__actor_end(&step, true);
  step_leave(&step);
}
