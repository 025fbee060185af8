/* Limits, as a sender sees them. An offer reserves a place before its message is made. If there is
 * none and it waits, it holds the message, which then joins the line. */
#include "actor/limit.h"

enum offer_state {
  OFFER_SPENT,    /* sends to its actor are plain again */
  OFFER_RESERVED, /* the next has a place */
  OFFER_HOLDING,
  OFFER_WAITS = 4 /* with any of them */
};

static int state_of(const noh_offer *offer) { return offer->state_ & ~OFFER_WAITS; }

/* What a failure here would abandon. */
static const void *context(void) {
  return in_pass() ? (const void *)noh__thread.pass : noh__thread.step;
}

static bool has_room(const struct limit *limit) { return limit->load.queued < limit->most_queued; }

static enum offer_state reserve(noh_actor *to, bool waits) {
  noh__runtime_check_fork(to->runtime);
  flush_if_simulated();
  struct limit *limit = limit_of(to);
  lock_take(&limit->lock);
  /* A waiting offer to an ended actor goes the long way, to learn its fate. */
  bool room = limit->ended ? !waits : has_room(limit);
  limit->load.queued += room;
  limit->load.refused += !room && !waits;
  lock_give(&limit->lock);
  return room ? OFFER_RESERVED : OFFER_HOLDING;
}

bool noh_offer_begin(noh_offer *offer, noh_actor *to, bool waits) {
  if (gathering())
    noh_panic(
        "a send that refuses or waits cannot stand in a parallel loop that gathers its sends");
  enum offer_state state = to && actor_is_limited(to) ? reserve(to, waits) : OFFER_SPENT;
  if (state == OFFER_HOLDING && !waits) {
    tally(to->runtime, TALLY_REFUSED);
    return false;
  }
  *offer = (noh_offer){
      .to_ = to,
      .outer_ = noh__thread.offer,
      .step_ = context(),
      .state_ = (int)state | (waits ? OFFER_WAITS : 0),
  };
  noh__thread.offer = offer;
  return true;
}

/* Relaxed, both: the chain is this thread's until the lock publishes it. */
static void hold(noh_offer *offer, struct message *message) {
  atomic_store_explicit(&message->next, NULL, memory_order_relaxed);
  if (offer->last_)
    atomic_store_explicit(&((struct message *)offer->last_)->next, message, memory_order_relaxed);
  else
    offer->first_ = message;
  offer->last_ = message;
}

bool noh__offer_admit(noh_actor *to, struct message *message) {
  noh_offer *offer = noh__thread.offer;
  int state =
      offer && offer->to_ == to && offer->step_ == context() ? state_of(offer) : OFFER_SPENT;
  if (state == OFFER_HOLDING) {
    hold(offer, message);
    return false;
  }
  if (state == OFFER_RESERVED) {
    offer->state_ &= OFFER_WAITS;
    return true;
  }
  struct limit *limit = limit_of(to);
  lock_take(&limit->lock);
  bool overshoots = !has_room(limit);
  limit->load.queued++;
  limit->load.overshoots += overshoots;
  lock_give(&limit->lock);
  if (overshoots)
    tally(to->runtime, TALLY_OVERSHOOTS);
  return true;
}

/* Only the runner may let a sender into the place that an offer leaves unused; see L2. */
static void pop(noh_offer *offer) {
  noh__thread.offer = offer->outer_;
  if (state_of(offer) != OFFER_RESERVED)
    return;
  struct limit *limit = limit_of(offer->to_);
  lock_take(&limit->lock);
  bool wanted = !list_empty(&limit->line);
  limit->vacancies += wanted;
  limit->load.queued -= !wanted;
  lock_give(&limit->lock);
  if (wanted)
    noh__post_bare(offer->to_, SYSTEM_VACANCY);
}

void noh__offers_abandon(void) {
  for (noh_offer *offer; (offer = noh__thread.offer) && offer->step_ == context();) {
    pop(offer);
    noh__limit_drop_held(offer->to_, offer->first_);
  }
}

static struct waiter *waiter_new(struct step *step, const noh_offer *offer) {
  static const noh_behaviour behaviour = {.flags = SYSTEM_WAITER};
  struct waiter *waiter = pool_alloc(sizeof *waiter);
  *waiter =
      (struct waiter){.message.behaviour = &behaviour, .to = offer->to_, .held = offer->first_};
  list_init(&waiter->in_line);
  future_init(&waiter->future, step->actor, FUTURE_ROOM);
  future_leave(&waiter->future);
  noh__future_hold_if_abroad(&waiter->future, offer->to_);
  noh__weak_retain(offer->to_);
  return waiter;
}

static noh_future *join_line(struct step *step, const noh_offer *offer) {
  noh_actor *to = offer->to_;
  struct limit *limit = limit_of(to);
  struct waiter *waiter = waiter_new(step, offer);
  flush_if_simulated();
  lock_take(&limit->lock);
  bool ended = limit->ended;
  bool room = !ended && has_room(limit); /* it may have come since the offer began */
  if (room) {
    for (struct message *held = waiter->held; held; held = mailbox_follow(&held->next))
      limit->load.queued++;
  } else if (!ended) {
    list_append(&limit->line, &waiter->in_line);
    limit->load.waiting++;
  }
  lock_give(&limit->lock);
  if (room) {
    for (struct message *message; (message = waiter->held);) {
      waiter->held = mailbox_follow(&message->next);
      noh__post_admitted(to, message);
    }
    noh__future_return(step, &waiter->future, NOH_OK);
  } else if (ended) {
    noh__limit_drop_held(to, waiter->held);
    noh__future_return(step, &waiter->future, noh__actor_fate(to, &waiter->reason));
  }
  return &waiter->future;
}

noh_future *noh_offer_end(noh_offer *offer) {
  if (offer != noh__thread.offer || offer->step_ != context())
    noh_panic("offers end innermost first, once, in the step that began them");
  pop(offer);
  if (!(offer->state_ & OFFER_WAITS))
    return NULL;
  return offer->first_ ? join_line(owner_step(), offer) : noh__future_settled(owner_step(), NOH_OK);
}

noh_future *noh_refusal(void) { return noh__future_settled(owner_step(), NOH_FULL); }

bool noh__waiter_withdraw(struct waiter *waiter) {
  if (runtime_inherited(waiter->to->runtime))
    return false;
  struct limit *limit = limit_of(waiter->to);
  lock_take(&limit->lock);
  bool in_line = !list_empty(&waiter->in_line);
  list_remove(&waiter->in_line);
  limit->load.waiting -= in_line;
  lock_give(&limit->lock);
  if (in_line) {
    waiter->future.away = false;
    waiter->future.owner->away--;
    noh__limit_drop_held(waiter->to, waiter->held);
  }
  return in_line;
}

void noh__waiter_free(struct waiter *waiter) {
  noh__buffer_release(waiter->reason);
  noh__weak_release(waiter->to);
  pool_free(waiter, sizeof *waiter);
}
