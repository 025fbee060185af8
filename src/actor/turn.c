/* A turn: an actor's runner takes its messages until the batch is used up or none is left.
 * This is the way that serves every case; dispatch.c has shorter ones for the common cases. */
#include "actor/turn.h"
#include "actor/backlog.h"
#include "actor/collector.h"
#include "actor/exclusion.h"
#include "actor/limit.h"
#include "actor/tree.h"
#include "base/hooks.h"

static bool is_signalled(const noh_actor *actor) {
  return actor_signals(actor) & ~(unsigned)SIGNAL_EXCLUSIVE;
}

void noh__step_finish(struct step *step) {
  for (bool stepped = true;;) {
    step_release_borrows(step);
    if (UNLIKELY(step->actor->flags & ACTOR_REGION_USED))
      noh__collector_attend(step);
    if (UNLIKELY(step->actor->flags & ACTOR_STOPPING))
      noh__actor_end(step, NOH_CAUSE_QUIT);
    if (UNLIKELY(step->actor->flags & ACTOR_LOOPING)) {
      list_splice(&actor_extra(step->actor)->after_loops, &step->ready);
      return;
    }
    if (list_empty(&step->ready) && LIKELY(!(step->actor->flags & ACTOR_GUARDED)))
      return;
    if (UNLIKELY(is_signalled(step->actor))) {
      noh__demise_take_signals(step);
    } else if (!list_empty(&step->ready)) {
      notify_next(step);
      stepped = true;
    } else if (noh__alts_recheck(step, stepped)) {
      stepped = false;
    } else {
      return;
    }
  }
}

static void become_orphan(noh_actor *actor) {
  INVARIANT(!(actor->flags & ACTOR_ORPHAN)); /* there is one last count */
  actor->flags |= ACTOR_ORPHAN;
}

void noh__step_take_in(struct step *step, struct message *message) {
  uint32_t flags = message->behaviour->flags;
  if (LIKELY(flags & NOH_BEHAVIOUR_ANSWERS)) {
    struct request *request = request_of(message);
    noh__future_return(step, &request->future, (noh_status)request->outcome);
  } else if (flags & (SYSTEM_NOTICE | SYSTEM_NUDGE | SYSTEM_VACANCY)) {
    pool_free(message, sizeof *message);
    if (flags & SYSTEM_NOTICE)
      become_orphan(step->actor);
    if (flags & SYSTEM_VACANCY)
      noh__limit_vacate(step, true);
  } else if (flags & SYSTEM_MARKER) {
    noh__future_return(step, &CONTAINER_OF(message, struct marker, message)->future, NOH_OK);
  } else if (flags & SYSTEM_WAITER) {
    struct waiter *waiter = CONTAINER_OF(message, struct waiter, message);
    if (step->actor->flags & ACTOR_JAMMED)
      noh__jam_clear(step);
    noh__future_return(step, &waiter->future, waiter->outcome);
  } else if (flags & SYSTEM_WITHDRAWAL) {
    noh__call_take_in_withdrawal(step->actor, message);
  } else if (flags & SYSTEM_PORT_UNUSED) {
    noh__port_take_in_unused(message);
  } else if (flags & SYSTEM_CUSTOM) {
    ((const struct system_behaviour *)message->behaviour)->take_in(step, message);
  } else {
    noh__alarm_take_in(step, message);
  }
}

static void drop(noh_actor *actor, struct message *message) {
  struct buffer *reason = NULL;
  noh_status outcome = actor_takes_work(actor) ? NOH_CANCELLED : noh__actor_fate(actor, &reason);
  tally(actor->runtime, TALLY_DROPPED);
  if (actor_is_observed(actor))
    noh__observe(actor, FACT_DROPPED);
  message_end(message, outcome, reason);
}

static void count_message(noh_runtime *runtime) {
  struct worker *worker = worker_in(runtime);
  if (worker)
    counter_add(&worker->messages, 1);
  else
    tally(runtime, TALLY_MESSAGES);
}

static void begin(struct step *step, struct message *message) {
  noh_actor *actor = step->actor;
  if (UNLIKELY(actor->flags & ACTOR_LIMITED))
    noh__limit_vacate(step, false);
  if (UNLIKELY(!actor_takes_work(actor) || message_is_unwanted(message))) {
    drop(actor, message);
    return;
  }
  struct call call = {.message = message};
  count_message(actor->runtime);
  collector_note_step(actor);
  if (actor_is_observed(actor)) {
    noh__call_run_observed(step, &call);
    return;
  }
  call_run(step, &call);
  noh__call_finish(step, &call);
}

/* Handles any message that need not wait. */
static void handle(struct step *step, struct message *message) {
  noh_actor *actor = step->actor;
  if (begins_behaviour(message)) {
    begin(step, message);
  } else {
    if (actor_is_observed(actor))
      noh__observe_arrival(actor, message);
    if (is_on_its_way(message, PORT_FLAGS))
      noh__call_file(actor, request_of(message));
    else
      noh__step_take_in(step, message);
  }
  step_finish(step);
}

static void ring_alarms(struct step *step) {
  noh__alarms_ring(step);
  noh__step_finish(step);
}

/* For a sealed orphan that is alive. Returns true if it can be freed now. */
static bool end_unused(struct step *step) {
  noh_actor *actor = step->actor;
  if (UNLIKELY(newest_child(actor)))
    noh__demise_close(step, NOH_CAUSE_UNUSED);
  else
    noh__actor_end(step, NOH_CAUSE_UNUSED);
  /* A finalizer, also a collected object's, may hand out new handles. */
  return !actor->type->finalize && !actor_extra(actor) && actor->away == 0;
}

/* The mailbox looks empty. Returns true if the actor is now idle or freed. */
static bool settle(struct step *step) {
  noh_actor *actor = step->actor;
  if (UNLIKELY(actor->flags & ACTOR_ALARMED)) {
    ring_alarms(step);
    return false;
  }
  if (UNLIKELY(actor->flags & ACTOR_LIMITED) && (actor->flags & ACTOR_SHUT))
    noh__jam_suspect(step);
  bool unreachable = (actor->flags & ACTOR_ORPHAN) && noh__orphan_is_alone(actor);
  if (unreachable && !(actor->flags & (ACTOR_CLOSING | ACTOR_FROZEN)) && is_unemployed(actor)) {
    if (noh__orphan_seal(actor)) {
      if (actor_alive(actor) && !end_unused(step))
        return false;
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
  return UNLIKELY(actor->flags & ACTOR_BACKLOG) && noh__backlog_is_open(actor);
}

/* Deals with the backlog's oldest message, or else the mailbox's. Returns false if there is none.
 */
static bool take_message(struct step *step) {
  noh_actor *actor = step->actor;
  if (backlog_is_open(actor)) {
    struct message *held = actor_extra(actor)->backlog;
    noh__backlog_remove(step, held);
    handle(step, held);
    return true;
  }
  struct message *oldest = mailbox_peek(&actor->mailbox);
  if (!oldest)
    return false;
  mailbox_remove(&actor->mailbox, oldest, 0);
  if (!(actor->flags & ACTOR_SHUT) || !noh__backlog_offer(step, oldest))
    handle(step, oldest);
  return true;
}

enum progress noh__turn_advance_latched(struct step *step, bool batch_is_used) {
  noh_actor *actor = step->actor;
  if (UNLIKELY(is_signalled(actor) ||
               (actor->flags & (ACTOR_BEHIND | ACTOR_LOOPING | ACTOR_CLOSING)))) {
    if ((actor->flags & (ACTOR_BEHIND | ACTOR_LOOPING)) == ACTOR_BEHIND)
      ring_alarms(step);
    if (is_signalled(actor)) {
      noh__demise_take_signals(step);
      step_finish(step);
    }
    if (actor->flags & ACTOR_LOOPING)
      return noh__loops_take_turn(step) ? TURN_DONE : TURN_GOES_ON;
    if (actor->flags & ACTOR_CLOSING)
      noh__demise_close_further(step);
  }
  if (UNLIKELY(batch_is_used) && (mailbox_peek(&actor->mailbox) || backlog_is_open(actor))) {
    if (actor->away > 0) /* let its alarms pass the backlog */
      actor->flags |= ACTOR_BEHIND;
    actor->flags |= ACTOR_YIELDED;
  }
  if (UNLIKELY(actor->flags & ACTOR_YIELDED)) {
    actor->flags &= ~(uint32_t)ACTOR_YIELDED;
    return TURN_AGAIN_LATER;
  }
  return !take_message(step) && settle(step) ? TURN_DONE : TURN_GOES_ON;
}

enum progress noh__turn_advance(struct step *step, bool batch_is_used) {
  enum progress progress = UNLIKELY(actor_signals(step->actor) & SIGNAL_EXCLUSIVE)
                               ? noh__latch_advance(step, batch_is_used)
                               : noh__turn_advance_latched(step, batch_is_used);
  /* Also an actor that has got its latch only just now, by spawning an exclusive child. */
  if (progress != TURN_GOES_ON && UNLIKELY(step->latch))
    noh__latch_leave(step);
  return progress;
}

enum progress noh__turn_take_notice(struct step *step, struct message *notice) {
  bool last = mailbox_remove(&step->actor->mailbox, notice, 0);
  pool_free(notice, sizeof *notice);
  become_orphan(step->actor);
  return last && settle(step) ? TURN_DONE : TURN_GOES_ON;
}

static void run_until_idle(struct step *step, const void *unused) {
  (void)unused;
  while (noh__turn_advance(step, false) != TURN_DONE) {
  }
}

void noh__actor_run_here(noh_actor *actor) {
  struct step step;
  step_enter(&step, actor);
  while (!noh__step_guard(&step, run_until_idle, NULL))
    noh__actor_end(&step, NOH_CAUSE_FAILED);
  step_leave(&step);
}
