/* Finding a ring of holding awaits while the rest of the program runs.
 *
 * An actor whose hold has kept asks in its backlog for a while sends a probe to each asker, saying
 * "this request is stuck while I hold". The asker finds the behaviours that wait for it with no
 * time limit, and passes the probe on to whoever waits for those. If it comes to a holding await of
 * the actor where it began, that hold waits for itself. The actor then refuses the ask.
 *
 * R1. A probe goes only to the owner of a request that its sender has. It arrives before that comes
 *     back, so neither the owner nor the request has been freed.
 * R2. Each link was stuck for as long as the one before it, when the probe passed. So the ring is
 *     real if the first ask has not moved since, though no two actors were ever seen at once.
 * R3. A holder that sorts after the probe's chief becomes the chief for its own backlog. So of the
 *     actors in a ring only the last breaks it.
 *
 * No lock or table is shared, and a hold that shuts out no ask costs nothing. */
#include "actor/ring.h"

#include "actor/backlog.h"
#include "actor/combine.h"
#include "actor/limit.h"

#include <stdio.h>
#include <stdlib.h>

#define DELAY NOH_MS(10)

/* The probes that one ask may cause. It also ends a search that runs into some other ring. */
enum { BUDGET = 65536 };

/* An actor has one from the first ask that it shuts out until its backlog is empty. */
struct suspicion {
  struct watch delay;
  noh_duration pause; /* after DELAY they double, and no longer hold the program open */
  uint64_t moves;     /* extra->backlog_moves when the delay began */
  size_t probed;      /* of the backlog's first messages */
};

/* "`future` stays pending while the chief holds." Constant once it is posted. */
struct probe {
  struct message message;
  _Atomic size_t count;
  struct probe *cause; /* counted; NULL for the first of a search */
  _Atomic int *budget; /* the first's */
  _Atomic int own_budget;
  const struct probe *chief; /* the one for the ask in the chief's backlog; among the causes */
  uint64_t moves;            /* the chief's, then */
  noh_future *future;
  noh_actor *actor;           /* that has the future's request, or its source; with a weak count */
  const char *behaviour;      /* in which that waits for the cause's future; or NULL */
  const noh_await_site *site; /* and where */
  struct probe *next;         /* of those that stay in one actor */
};

/* One actor's work on a probe. */
struct visit {
  struct step *step;
  struct probe *local;
  const struct probe *closed; /* the probe that has found a ring, counted */
  const struct record *closer;
};

static void take_in(struct step *step, struct message *message);

static const struct system_behaviour probing = {{.flags = SYSTEM_CUSTOM}, take_in};

static struct probe *probe_retain(struct probe *probe) {
  /* Relaxed: the caller's own count keeps it, and the increment publishes nothing. */
  atomic_fetch_add_explicit(&probe->count, 1, memory_order_relaxed);
  return probe;
}

static void probe_release(struct probe *probe) {
  /* Release and acquire: the last holder comes after every other's use. */
  while (probe && atomic_fetch_sub_explicit(&probe->count, 1, memory_order_acq_rel) == 1) {
    struct probe *cause = probe->cause;
    noh__weak_release(probe->actor);
    pool_free(probe, sizeof *probe);
    probe = cause;
  }
}

/* Passes on that `future` is stuck, as `waiter` waits for that of `cause`. The last two may be
 * NULL. With `as_chief`, the future is that of an ask in the backlog. */
static void pass_on(struct visit *visit, noh_future *future, bool as_chief, struct probe *cause,
                    const struct record *waiter) {
  noh_actor *actor = visit->step->actor;
  /* No actor waits for a plain thread, nor for the copy that a deferring behaviour keeps. */
  if (!future->owner || !future->owner->runtime)
    return;
  /* Relaxed: it only bounds the work. */
  if (cause && atomic_fetch_sub_explicit(cause->budget, 1, memory_order_relaxed) <= 0)
    return;
  struct probe *probe = pool_alloc(sizeof *probe);
  *probe = (struct probe){
      .message.behaviour = &probing.behaviour,
      .count = 1,
      .cause = cause ? probe_retain(cause) : NULL,
      .budget = cause ? cause->budget : &probe->own_budget,
      .own_budget = BUDGET,
      .chief = as_chief ? probe : cause->chief,
      .moves = as_chief ? actor_extra(actor)->backlog_moves : 0,
      .future = future,
      .actor = actor,
      .behaviour = waiter ? waiter->message->behaviour->args.name : NULL,
      .site = waiter ? waiter->site : NULL,
  };
  noh__weak_retain(actor);
  if (future->kind == FUTURE_REQUEST) {
    post(future->owner, &probe->message);
  } else {
    probe->next = visit->local;
    visit->local = probe;
  }
}

static void pass_to_asker(struct visit *visit, struct message *message, bool as_chief,
                          struct probe *cause, const struct record *waiter) {
  if (is_on_its_way(message, NOH_BEHAVIOUR_ANSWERS) && !message_is_unwanted(message))
    pass_on(visit, &request_of(message)->future, as_chief, cause, waiter);
}

/* `holder` is in a holding await, which the probe says is stuck. So is all else of its actor. */
static void reach_hold(struct visit *visit, struct probe *probe, const struct record *holder) {
  noh_actor *actor = visit->step->actor;
  struct actor_extra *extra = actor_extra(actor);
  if (probe->chief->actor == actor) {
    if (probe->chief->moves == extra->backlog_moves && !visit->closed) {
      visit->closed = probe_retain(probe);
      visit->closer = holder;
    }
    return;
  }
  bool takes_over = noh_actor_compare(actor, probe->chief->actor) > 0;
  for (struct message *held = extra->backlog; held; held = mailbox_follow(&held->next))
    pass_to_asker(visit, held, takes_over, probe, holder);
  for (const struct record *record = actor->records; record; record = record->next)
    if (record == holder || record->family != extra->holder)
      pass_to_asker(visit, record->message, false, probe, holder);
}

static void follow(struct visit *visit, struct probe *probe) {
  noh_future *future = probe->future;
  if (future->status != NOH_PENDING || future->alarm)
    return;
  for (struct link *link = future->watches.next; link != &future->watches; link = link->next) {
    struct watch *watch = CONTAINER_OF(link, struct watch, link);
    struct combination *whole = noh__combination_watching(watch);
    if (whole && (whole->future.kind == FUTURE_ALL || whole->count == 1))
      pass_on(visit, &whole->future, false, probe, NULL);
    if (watch->notify != noh__record_resume)
      continue;
    const struct record *record = CONTAINER_OF(watch, struct record, watch);
    if (record->site->flags & NOH_AWAIT_SITE_HOLDING)
      reach_hold(visit, probe, record);
    else
      pass_to_asker(visit, record->message, false, probe, record);
  }
}

/* As snprintf. From the closing await, the causes lead the way that the waits do. */
static size_t write_ring(const struct visit *visit, char *text, size_t size) {
  struct probe start = {.actor = visit->step->actor,
                        .behaviour = visit->closer->message->behaviour->args.name,
                        .site = visit->closer->site,
                        .cause = (struct probe *)(uintptr_t)visit->closed};
  size_t used = (size_t)snprintf(text, size, "a ring of holding awaits: ");
  for (const struct probe *probe = &start;; probe = probe->cause) {
    char who[200];
    noh__actor_describe(probe->actor, who, sizeof who);
    char *end = size > 0 ? text + used : NULL;
    size_t room = size > 0 ? size - used : 0;
    if (probe == visit->closed->chief)
      return used + (size_t)snprintf(end, room, "%s", who);
    if (probe->site)
      used += (size_t)snprintf(end, room, "%s, in %s at %s:%u, waits for ", who, probe->behaviour,
                               probe->site->file, probe->site->line);
  }
}

static void break_ring(const struct visit *visit) {
  struct step *step = visit->step;
  size_t size = write_ring(visit, NULL, 0);
  struct buffer *reason = noh__buffer_new(size);
  write_ring(visit, reason->data, size + 1);
  struct message *ask = &((struct request *)visit->closed->chief->future)->message;
  noh__backlog_remove(step, ask);
  if (step->actor->flags & ACTOR_LIMITED)
    noh__limit_vacate(step, false);
  tally(step->actor->runtime, TALLY_DROPPED);
  if (actor_is_observed(step->actor))
    noh__observe(step->actor, FACT_DROPPED);
  message_end(ask, NOH_DEADLOCK, reason);
}

static void take_in(struct step *step, struct message *message) {
  struct visit visit = {.step = step, .local = CONTAINER_OF(message, struct probe, message)};
  bool at_work = (step->actor->flags & (ACTOR_ALIVE | ACTOR_FROZEN)) == ACTOR_ALIVE;
  for (struct probe *probe; (probe = visit.local);) {
    visit.local = probe->next;
    if (at_work)
      follow(&visit, probe);
    probe_release(probe);
  }
  if (!visit.closed)
    return;
  break_ring(&visit);
  probe_release((struct probe *)(uintptr_t)visit.closed);
}

static bool holds(const noh_actor *actor) {
  return (actor->flags & (ACTOR_ALIVE | ACTOR_HELD | ACTOR_FROZEN)) == (ACTOR_ALIVE | ACTOR_HELD);
}

static void wait_for(struct step *step, struct suspicion *suspicion, noh_duration pause) {
  watch_stop(step, &suspicion->delay);
  suspicion->pause = pause;
  suspicion->moves = actor_extra(step->actor)->backlog_moves;
  watch_start(&suspicion->delay,
              pause == DELAY ? noh_after(DELAY) : noh__background_sleep(step, pause));
}

/* A ring is mostly closed by an ask, which its first look then finds. One that a late await closes
 * is found by the looks that follow. */
static void look(struct step *step, struct watch *watch) {
  struct suspicion *suspicion = CONTAINER_OF(watch, struct suspicion, delay);
  noh_actor *actor = step->actor;
  struct actor_extra *extra = actor_extra(actor);
  watch_stop(step, watch);
  if (!holds(actor) || !noh__sched_is_running(&actor->runtime->sched))
    return;
  if (suspicion->moves != extra->backlog_moves) {
    wait_for(step, suspicion, DELAY);
    return;
  }
  struct visit visit = {.step = step};
  size_t index = 0;
  for (struct message *held = extra->backlog; held; held = mailbox_follow(&held->next))
    if (index++ >= suspicion->probed || suspicion->pause > DELAY)
      pass_to_asker(&visit, held, true, NULL, NULL);
  suspicion->probed = index;
  if (suspicion->pause < NOH_FOREVER / 4)
    wait_for(step, suspicion, 2 * suspicion->pause);
}

void noh__ring_suspect(struct step *step, bool new_hold) {
  struct actor_extra *extra = actor_extra(step->actor);
  if (!extra->suspicion) {
    extra->suspicion = pool_alloc(sizeof *extra->suspicion);
    *extra->suspicion = (struct suspicion){.delay.notify = look};
  }
  struct suspicion *suspicion = extra->suspicion;
  if (new_hold)
    suspicion->probed = 0;
  if (holds(step->actor) && (!suspicion->delay.future || suspicion->pause > DELAY))
    wait_for(step, suspicion, DELAY);
}

/* An actor that is always behind keeps its delay running, and so sets no timer for each hold. */
void noh__ring_note_move(struct step *step) {
  struct actor_extra *extra = actor_extra(step->actor);
  struct suspicion *suspicion = extra->suspicion;
  suspicion->probed = 0;
  if (extra->backlog) {
    noh__ring_suspect(step, false);
    return;
  }
  watch_stop(step, &suspicion->delay);
  extra->suspicion = NULL;
  pool_free(suspicion, sizeof *suspicion);
}
