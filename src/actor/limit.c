/* Limits, as the limited actor sees them. */
#include "actor/limit.h"

#include "actor/backlog.h"

void noh__limit_new(noh_actor *actor, const noh_spawn_options *options) {
  struct limit *limit = pool_alloc(sizeof *limit);
  *limit = (struct limit){
      .most_queued = options->mailbox_limit ? options->mailbox_limit : SIZE_MAX,
      .most_parked = options->parked_limit ? options->parked_limit : SIZE_MAX,
  };
  list_init(&limit->line);
  noh__actor_need_extra(actor)->limit = limit;
  actor->gated = true;
  actor->flags |= ACTOR_LIMITED;
}

static struct waiter *take_waiter(struct limit *limit) {
  limit->load.waiting--;
  return CONTAINER_OF(list_take_first(&limit->line), struct waiter, in_line);
}

static void send_back(struct waiter *waiter, noh_status outcome, struct buffer *reason) {
  waiter->outcome = outcome;
  waiter->reason = reason;
  post(waiter->future.owner, &waiter->message);
}

void noh__limit_vacate(struct step *step, bool vacancy) {
  noh_actor *actor = step->actor;
  struct limit *limit = limit_of(actor);
  struct waiter *waiter = NULL;
  if (actor->flags & ACTOR_JAMMED)
    noh__jam_clear(step);
  lock_take(&limit->lock);
  limit->vacancies -= vacancy;
  if (--limit->load.queued < limit->most_queued && !list_empty(&limit->line)) {
    waiter = take_waiter(limit);
    for (struct message *message; (message = waiter->held); limit->load.queued++) {
      waiter->held = mailbox_follow(&message->next);
      noh__post_admitted(actor, message);
    }
  }
  lock_give(&limit->lock);
  if (waiter)
    send_back(waiter, NOH_OK, NULL);
}

void noh__limit_count_parked(struct step *step, bool more) {
  noh_actor *actor = step->actor;
  struct limit *limit = limit_of(actor);
  lock_take(&limit->lock);
  size_t parked = more ? ++limit->load.parked : --limit->load.parked;
  lock_give(&limit->lock);
  actor->flags &= ~(uint32_t)ACTOR_CAPPED;
  if (parked < limit->most_parked)
    return;
  actor->flags |= ACTOR_CAPPED;
  noh__backlog_pass_markers(step);
}

void noh__limit_drop_held(noh_actor *to, struct message *held) {
  while (held) {
    struct message *message = held;
    held = mailbox_follow(&message->next);
    tally(to->runtime, TALLY_DROPPED);
    if (to->runtime->observer)
      noh__observe(to, FACT_DROPPED);
    message_end(message, NOH_CANCELLED, NULL);
  }
}

void noh__limit_end(struct step *step) {
  noh_actor *actor = step->actor;
  struct limit *limit = limit_of(actor);
  if (limit->jam)
    noh__jam_clear(step);
  for (;;) {
    lock_take(&limit->lock);
    limit->ended = true;
    struct waiter *waiter = list_empty(&limit->line) ? NULL : take_waiter(limit);
    lock_give(&limit->lock);
    if (!waiter)
      return;
    noh__limit_drop_held(actor, waiter->held);
    struct buffer *reason;
    noh_status fate = noh__actor_fate(actor, &reason);
    send_back(waiter, fate, reason);
  }
}

noh_load noh_actor_load(const noh_actor *actor) {
  if (!actor || !actor_is_limited(actor))
    return (noh_load){0};
  noh__runtime_check_fork(actor->runtime);
  flush_if_simulated();
  struct limit *limit = limit_of(actor);
  lock_take(&limit->lock);
  noh_load load = limit->load;
  lock_give(&limit->lock);
  return load;
}
