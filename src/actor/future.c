/* The life of a future: completing it, reading it and destroying it. */
#include "actor/combine.h"
#include "actor/limit.h"
#include "actor/outside.h"
#include "actor/port.h"

#include <stdio.h>
#include <string.h>

void noh__future_misused(const noh_future *future) {
  if (!future)
    noh_panic("the future is null");
  noh_panic("a future is Local: only the actor or thread that made it may use it%s",
            noh__forks > 0 ? ", and not in the child of a fork" : "");
}

/* Ends all that only a pending future that somebody wants has need of. */
static void detach(struct step *step, noh_future *future) {
  if (future->alarm)
    noh__alarm_clear(future);
  if (future->abroad) {
    future->abroad = false;
    /* [abroad] release: publishes the start of this activation to a thread that waits for idle. */
    atomic_fetch_sub_explicit(&future->owner->runtime->abroad, 1, memory_order_release);
  }
  if (future->kind == FUTURE_ALL || future->kind == FUTURE_ANY) {
    future_retain(future); /* a member may hold its last count, through a group */
    noh__combination_detach(step, (struct combination *)future);
    future_release(step, future);
  } else if (future->kind == FUTURE_NEXT) {
    noh__taker_detach(step, (struct taker *)future);
  } else if (future->kind == FUTURE_OUTSIDE) {
    noh__outside_detach(step, (struct outside *)future);
  }
}

void noh__future_complete(struct step *step, noh_future *future, noh_status status) {
  INVARIANT(future->status == NOH_PENDING && status != NOH_PENDING);
  future->status = (uint8_t)status;
  list_splice(&step->ready, &future->watches);
  if (UNLIKELY(future->alarm || future->abroad || future->kind >= FUTURE_ALL))
    detach(step, future);
}

static bool is_port_call(const noh_future *future) {
  return future->kind == FUTURE_REQUEST &&
         ((const struct request *)future)->message.behaviour->flags == PORT_FLAGS;
}

/* For a pending future. */
static bool call_off(noh_future *future) {
  flush_if_simulated();
  if (future->kind == FUTURE_ROOM)
    return noh__waiter_withdraw((struct waiter *)future);
  if (future->kind == FUTURE_OUTSIDE)
    return ((struct outside *)future)->type->cancel(outside_operation(future));
  if (is_port_call(future))
    return noh__call_withdraw((struct request *)future);
  if (future->kind == FUTURE_REQUEST) /* Relaxed: a hint that the callee may miss. */
    atomic_store_explicit(&((struct request *)future)->claim, CLAIM_UNWANTED, memory_order_relaxed);
  return true;
}

bool noh__future_abort(struct step *step, noh_future *future, noh_status status) {
  if (!call_off(future))
    return false;
  noh__future_complete(step, future, status);
  return true;
}

static void destroy(struct step *step, noh_future *future) {
  switch ((enum future_kind)future->kind) {
  case FUTURE_REQUEST:
  case FUTURE_HELPER:
    noh__request_free((struct request *)future);
    break;
  case FUTURE_SLEEP:
    pool_free(future, sizeof(struct sleep));
    break;
  case FUTURE_ROOM:
    noh__waiter_free((struct waiter *)future);
    break;
  case FUTURE_MARKER:
    pool_free(future, sizeof(struct marker));
    break;
  case FUTURE_ALL:
  case FUTURE_ANY:
    noh__combination_detach(step, (struct combination *)future);
    noh__combination_free(step, (struct combination *)future);
    break;
  case FUTURE_NEXT:
    noh__taker_detach(step, (struct taker *)future);
    if (((struct taker *)future)->source)
      future_release(step, ((struct taker *)future)->source);
    pool_free(future, sizeof(struct taker));
    break;
  case FUTURE_OUTSIDE:
    noh__outside_free((struct outside *)future);
    break;
  }
}

static NEVER_INLINE void discard(struct step *step, noh_future *future) {
  if (future->kind == FUTURE_OUTSIDE && future->status == NOH_PENDING) {
    noh__outside_drop(step, (struct outside *)future); /* it comes here again when it completes */
    return;
  }
  if (future->away) {
    if (step->abandoning && future->status == NOH_PENDING && is_port_call(future))
      noh__call_withdraw((struct request *)future);
    detach(step, future);
    return;
  }
  if (future->alarm)
    noh__alarm_clear(future);
  future->next_trash = step->trash;
  step->trash = future;
  if (step->emptying_trash)
    return;
  step->emptying_trash = true;
  while ((future = step->trash)) {
    step->trash = future->next_trash;
    destroy(step, future);
  }
  step->emptying_trash = false;
}

/* A sleep, and what a library has completed, hold no future, and need no place in the trash. */
static NEVER_INLINE void discard_other(struct step *step, noh_future *future) {
  bool over = future->status != NOH_PENDING && !future->away && !future->alarm;
  if (over && future->kind == FUTURE_OUTSIDE)
    noh__outside_free((struct outside *)future);
  else if (over && future->kind == FUTURE_SLEEP)
    pool_free(future, sizeof(struct sleep));
  else
    discard(step, future);
}

void noh__future_unused(struct step *step, noh_future *future) {
  struct request *request = (struct request *)future;
  if (UNLIKELY(future->kind != FUTURE_REQUEST || future->away))
    discard_other(step, future);
  else if (LIKELY(!request->reason && answer_is_plain(request->message.behaviour)))
    pool_free(request, request_size(request->message.behaviour));
  else /* an answer that was sent holds no future, so this does not recurse */
    noh__request_free(request);
}

void noh__future_return(struct step *step, noh_future *future, noh_status outcome) {
  future->away = false;
  step->actor->away -= future->kind != FUTURE_HELPER;
  if (future->count == 0)
    noh__future_unused(step, future);
  else if (LIKELY(future->status == NOH_PENDING))
    noh__future_complete(step, future, outcome);
  else if (future->kind <= FUTURE_HELPER) /* a late answer goes now, not with the future */
    noh__request_drop_outcome((struct request *)future);
}

noh_future *noh__future_settled(struct step *step, noh_status status) {
  noh_future *future = pool_alloc(sizeof(struct sleep));
  future_init(future, step->actor, FUTURE_SLEEP);
  future->status = (uint8_t)status;
  ((struct sleep *)future)->until = 0;
  return future;
}

noh_future *noh__sleep_until(struct step *step, uint64_t deadline) {
  noh_future *future = noh__future_settled(step, NOH_PENDING);
  ((struct sleep *)future)->until = deadline;
  noh__alarm_set(future, deadline, false);
  return future;
}

noh_future *noh_after(noh_duration duration) {
  struct step *step = owner_step();
  return noh__sleep_until(step, noh__alarm_deadline(step->actor, duration));
}

noh_future *noh__marker_new(struct step *step, bool yields) {
  static const noh_behaviour behaviour = {.flags = SYSTEM_MARKER};
  struct marker *marker = pool_alloc(sizeof *marker);
  future_init(&marker->future, step->actor, FUTURE_MARKER);
  future_leave(&marker->future);
  marker->family = step->call ? noh__call_family(step, step->call) : 0;
  list_init(&marker->held);
  marker->message.behaviour = &behaviour;
  if (yields)
    step->actor->flags |= ACTOR_YIELDED;
  post(step->actor, &marker->message);
  return &marker->future;
}

noh_future *noh_yield(void) { return noh__marker_new(owner_step(), true); }

noh_future *noh_within(noh_duration limit, noh_future *future) {
  future_step(future);
  if (future->status != NOH_PENDING)
    return future;
  if (future->alarm)
    noh__alarm_clear(future);
  uint64_t deadline = noh__alarm_deadline(future->owner, limit);
  uint64_t until = future->kind == FUTURE_SLEEP ? ((struct sleep *)future)->until : OS_NEVER;
  noh__alarm_set(future, deadline < until ? deadline : until, deadline < until);
  return future;
}

bool noh_future_cancel(noh_future *future) {
  struct step *step = future_step(future);
  return future->status == NOH_PENDING && noh__future_abort(step, future, NOH_CANCELLED);
}

noh_status noh_future_status(const noh_future *future) {
  struct step *step = future_step(future);
  /* At shutdown, a finalizer finds its actor's pending I/O cancelled. */
  if (UNLIKELY(future->kind == FUTURE_OUTSIDE) && future->status == NOH_PENDING &&
      noh__thread.closing && noh__thread.closing == step->actor->runtime)
    noh__future_abort(step, (noh_future *)(uintptr_t)future, NOH_CANCELLED);
  return (noh_status)future->status;
}

const noh_future *noh__future_source(const noh_future *future) {
  for (;;) {
    const noh_future *source = NULL;
    if (future->kind == FUTURE_ALL)
      source = ((const struct combination *)future)->source;
    else if (future->kind == FUTURE_NEXT)
      source = ((const struct taker *)future)->source;
    if (!source)
      return future;
    future = source;
  }
}

static bool is_request(const noh_future *future) { return future->kind <= FUTURE_HELPER; }

static struct buffer *reason_of(const noh_future *future) {
  future = noh__future_source(future);
  if (future->kind == FUTURE_OUTSIDE)
    return ((const struct outside *)future)->reason;
  if (future->away) /* it was completed early, or not at all */
    return NULL;
  if (future->kind == FUTURE_ROOM)
    return ((const struct waiter *)future)->reason;
  return is_request(future) ? ((const struct request *)future)->reason : NULL;
}

const char *noh_future_reason(const noh_future *future) {
  noh_status status = noh_future_status(future);
  const struct buffer *reason = reason_of(future);
  return reason ? reason->data : status == NOH_OK ? "" : noh_status_name(status);
}

static NEVER_INLINE _Noreturn void fail_for_want_of(const noh_future *future) {
  const char *words = noh_future_reason(future);
  if (future->status == NOH_PENDING)
    noh_panic("the value of a pending future was read: await it first");
  if (!noh__thread.step)
    noh_panic("the value of a future was read, but it has none: %s", words);

  const noh_future *source = noh__future_source(future);
  const struct call *call = noh__thread.step->call;
  const struct record *record = call ? call->record : NULL;
  char place[200] = "";
  if (record && record->watch.future == future)
    (void)snprintf(place, sizeof place, " at %s:%u", record->site->file, record->site->line);
  char detail[300];
  (void)snprintf(detail, sizeof detail, ": no value from %s%s",
                 is_request(source) ? ((const struct request *)source)->message.behaviour->args.name
                                    : "a future",
                 place);
  struct buffer *reason = buffer_retain(reason_of(future));
  noh__fail(reason ? reason : noh__buffer_from(words, strlen(words)), detail);
}

static NEVER_INLINE const void *value_of(const noh_future *future) {
  future_step(future);
  if (UNLIKELY(future->status != NOH_OK))
    fail_for_want_of(future);
  if (UNLIKELY(future->kind == FUTURE_NEXT))
    future = noh__future_source(future);
  if (LIKELY(is_request(future)))
    return request_answer((struct request *)(uintptr_t)future);
  if (future->kind == FUTURE_OUTSIDE)
    return outside_operation(future);
  return future->kind == FUTURE_ANY ? &((const struct combination *)future)->value : NULL;
}

const void *noh_future_value(const noh_future *future) {
  const struct step *step = noh__thread.step;
  if (LIKELY(step && future && future->owner == step->actor && future->status == NOH_OK &&
             is_request(future)))
    return request_answer((struct request *)(uintptr_t)future);
  return value_of(future);
}
