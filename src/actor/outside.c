/* Futures that a library completes. A wake only brings the operation back through its owner's
 * mailbox. The owner decides how it ends, so a wake never races with a timeout or a cancellation.
 */
#include "actor/outside.h"

#include <string.h>

const noh_behaviour noh__outside_behaviour = {.flags = SYSTEM_ALARM};

_Atomic bool noh__background_timers_used;

static struct outside *outside_of(void *operation) { return (struct outside *)operation - 1; }

void *noh_outside_new_(const noh_outside_type_ *type, size_t size, unsigned flags) {
  struct step *step = owner_step();
  struct outside *outside = pool_alloc(sizeof *outside + size);
  future_init(&outside->future, step->actor, FUTURE_OUTSIDE);
  outside->type = type;
  outside->reason = NULL;
  outside->size = (uint32_t)size;
  outside->error = 0;
  outside->flags = (uint8_t)flags;
  outside->waiting = false;
  outside->message.behaviour = &noh__outside_behaviour;
  return memset(outside + 1, 0, size);
}

noh_future *noh_outside_done_(void) { return noh__future_settled(owner_step(), NOH_OK); }

noh_future *noh_outside_future_(void *operation) { return &outside_of(operation)->future; }

size_t noh_outside_size_(void *operation) { return outside_of(operation)->size; }

unsigned noh_outside_forks_(void) { return noh__forks; }

void noh_outside_await_lock_(void *lock) { noh__lock_contended(lock); }

static void start_waiting(struct outside *outside) {
  outside->waiting = true;
  noh_actor *owner = outside->future.owner;
  noh_runtime *runtime = owner->runtime;
  owner->away++;
  if (!runtime || !actor_alive(owner)) /* a plain thread may never come back to it */
    outside->flags &= (uint8_t)~NOH_OUTSIDE_HOLDS_;
  if (!runtime) {
    ++*noh__host_outside_waits(owner);
    return;
  }
  noh__sched_count_wait(&runtime->sched, worker_in(runtime), WAIT_FOREGROUND, 1);
  if (outside->flags & NOH_OUTSIDE_HOLDS_) {
    noh__actor_retain(owner);
    noh__sched_hold(&runtime->sched, worker_in(runtime));
  }
}

static void stop_waiting(struct outside *outside) {
  noh_actor *owner = outside->future.owner;
  noh_runtime *runtime = owner->runtime;
  outside->waiting = false;
  owner->away--;
  if (!runtime) {
    --*noh__host_outside_waits(owner);
    return;
  }
  noh__sched_count_wait(&runtime->sched, worker_in(runtime), WAIT_FOREGROUND, -1);
  if (outside->flags & NOH_OUTSIDE_HOLDS_) {
    noh__actor_release(owner);
    noh__sched_unhold(&runtime->sched, worker_in(runtime));
  }
}

void noh_outside_lend_(void *operation) {
  struct outside *outside = outside_of(operation);
  INVARIANT(!outside->future.away);
  if (!outside->waiting)
    start_waiting(outside);
  future_leave(&outside->future);
}

void noh_outside_take_back_(void *operation) {
  noh_future *future = &outside_of(operation)->future;
  INVARIANT(future->away);
  future->away = false;
  future->owner->away--;
}

void noh_outside_wake_(void *operation) {
  struct outside *outside = outside_of(operation);
  post(outside->future.owner, &outside->message);
}

void noh_outside_yield_(void *operation) {
  noh_outside_lend_(operation);
  outside_of(operation)->future.owner->flags |= ACTOR_YIELDED;
  noh_outside_wake_(operation);
}

void noh__outside_take_in(struct step *step, struct message *message) {
  struct outside *outside = CONTAINER_OF(message, struct outside, message);
  noh_outside_take_back_(outside + 1);
  if (LIKELY(outside->future.status == NOH_PENDING))
    outside->type->woken(outside + 1);
  else if (outside->future.count == 0)
    noh__future_unused(step, &outside->future);
}

void noh_outside_finish_(void *operation, noh_status status, int error, const char *words) {
  struct outside *outside = outside_of(operation);
  outside->error = (int16_t)error;
  if (words)
    outside->reason = noh__buffer_from(words, strlen(words));
  noh__future_complete(owner_step_as_is(), &outside->future, status);
}

void noh__outside_detach(struct step *step, struct outside *outside) {
  if (outside->waiting)
    stop_waiting(outside);
  if (outside->future.count == 0 && !outside->future.away)
    noh__future_unused(step, &outside->future);
}

void noh__outside_drop(struct step *step, struct outside *outside) {
  if (outside->flags & NOH_OUTSIDE_GOES_ON_)
    return; /* with its time limit, which may be all that can end it */
  if (outside->future.alarm)
    noh__alarm_clear(&outside->future);
  noh__future_abort(step, &outside->future, NOH_CANCELLED);
}

void noh__outside_free(struct outside *outside) {
  outside->type->destroy(outside + 1);
  if (outside->reason)
    noh__buffer_release(outside->reason);
  pool_free(outside, sizeof *outside + outside->size);
}

int noh_outside_error_(const noh_future *future) {
  future_step(future);
  future = noh__future_source(future);
  return future->kind == FUTURE_OUTSIDE ? ((const struct outside *)future)->error : 0;
}

void noh_outside_bytes_(noh_bytes *slot, const void *data, size_t size) {
  slot->noh_ref_ = noh__buffer_from(data, size);
}
