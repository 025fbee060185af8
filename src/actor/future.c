/* The life of a future: completing it, reading it and destroying it. */
#include "actor/call.h"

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
  }
}

void noh__future_complete(struct step *step, noh_future *future, noh_status status) {
  INVARIANT(future->status == NOH_PENDING && status != NOH_PENDING);
  future->status = (uint8_t)status;
  list_splice(&step->ready, &future->watches);
  if (future->kind == FUTURE_REQUEST && future->away) /* Relaxed: a hint that it may miss. */
    atomic_store_explicit(&((struct request *)future)->unwanted, true, memory_order_relaxed);
  if (UNLIKELY(future->alarm || future->abroad || future->kind >= FUTURE_ALL))
    detach(step, future);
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
  case FUTURE_YIELD:
    pool_free(future, sizeof(struct yield));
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
  }
}

static NEVER_INLINE void discard(struct step *step, noh_future *future) {
  if (future->away) {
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

void noh__future_unused(struct step *step, noh_future *future) {
  struct request *request = (struct request *)future;
  if (UNLIKELY(future->kind != FUTURE_REQUEST || future->away))
    discard(step, future);
  else if (LIKELY(!request->reason && answer_is_plain(request->message.behaviour)))
    pool_free(request, request_size(request->message.behaviour));
  else /* an answer that was sent holds no future, so this does not recurse */
    noh__request_free(request);
}

void noh__future_return(struct step *step, noh_future *future, noh_status outcome) {
  future->away = false;
  step->actor->away--;
  if (future->count == 0)
    noh__future_unused(step, future);
  else if (LIKELY(future->status == NOH_PENDING))
    noh__future_complete(step, future, outcome);
  else if (future->kind != FUTURE_YIELD) /* a late answer goes now, not with the future */
    noh__request_drop_outcome((struct request *)future);
}

noh_future *noh__future_settled(struct step *step, noh_status status) {
  noh_future *future = pool_alloc(sizeof(struct sleep));
  future_init(future, step->actor, FUTURE_SLEEP);
  future->status = (uint8_t)status;
  return future;
}

noh_future *noh_after(noh_duration duration) {
  noh_future *future = noh__future_settled(owner_step(), NOH_PENDING);
  struct sleep *sleep = (struct sleep *)future;
  sleep->until = noh__alarm_deadline(future, duration);
  noh__alarm_set(future, sleep->until, false);
  return future;
}

noh_future *noh_yield(void) {
  static const noh_behaviour behaviour = {.flags = SYSTEM_YIELD};
  noh_actor *actor = owner_step()->actor;
  struct yield *yield = pool_alloc(sizeof *yield);
  future_init(&yield->future, actor, FUTURE_YIELD);
  future_leave(&yield->future);
  yield->message.behaviour = &behaviour;
  actor->flags |= ACTOR_YIELDED;
  post(actor, &yield->message);
  return &yield->future;
}

noh_future *noh_future_within(noh_future *future, noh_duration limit) {
  future_step(future);
  if (future->status != NOH_PENDING)
    return future;
  if (future->alarm)
    noh__alarm_clear(future);
  uint64_t deadline = noh__alarm_deadline(future, limit);
  uint64_t until = future->kind == FUTURE_SLEEP ? ((struct sleep *)future)->until : OS_NEVER;
  noh__alarm_set(future, deadline < until ? deadline : until, deadline < until);
  return future;
}

bool noh_future_cancel(noh_future *future) {
  struct step *step = future_step(future);
  if (future->status != NOH_PENDING)
    return false;
  noh__future_complete(step, future, NOH_CANCELLED);
  return true;
}

noh_status noh_future_status(const noh_future *future) {
  future_step(future);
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
  return future->status == NOH_FAILED && is_request(future)
             ? ((const struct request *)future)->reason
             : NULL;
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
  return future->kind == FUTURE_ANY ? &((const struct combination *)future)->value : NULL;
}

const void *noh_future_value(const noh_future *future) {
  const struct step *step = noh__thread.step;
  if (LIKELY(step && future && future->owner == step->actor && future->status == NOH_OK &&
             is_request(future)))
    return request_answer((struct request *)(uintptr_t)future);
  return value_of(future);
}
