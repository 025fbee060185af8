/* How an actor ends: by losing its last handle, by stopping, by failing, or at shutdown. */
#include "actor/backlog.h"
#include "actor/collector.h"
#include "actor/limit.h"
#include "actor/port.h"

#include "base/hooks.h"
#include "value/value.h"

bool noh__step_guard(struct step *step, void (*body)(struct step *, const void *),
                     const void *argument) {
  jump_buffer landing;
  jump_buffer *outer = step->on_failure;
  step->on_failure = &landing;
  if (JUMP_SET(landing)) {
    step->on_failure = outer;
    return false;
  }
  body(step, argument);
  step->on_failure = outer;
  return true;
}

static void run_finalizer(struct step *step, const void *unused) {
  (void)unused;
  step->actor->type->finalize(actor_state(step->actor));
  if (UNLIKELY(borrows_in_scope()))
    noh_panic("a finalizer returned with a scope still open");
}

void noh__actor_end(struct step *step, bool finalize) {
  noh_actor *actor = step->actor;
  INVARIANT(actor_alive(actor) && !step->call);
  actor->flags &= ~(uint32_t)(ACTOR_ALIVE | ACTOR_STOPPING);
  noh__counts_mark_ended(actor);
  if (UNLIKELY(actor->flags & ACTOR_LIMITED))
    noh__limit_end(step);
  step->abandoning = true;
  if (UNLIKELY(borrows_since(&step->borrows) || noh__borrows.depth != step->borrows.depth))
    noh__borrows_end(&step->borrows);
  if (finalize && actor->type->finalize) {
    step->failure_owned = false;
    step->abandoning = false;
    (void)noh__step_guard(step, run_finalizer, NULL);
    noh__borrows_end(&step->borrows);
    step->abandoning = true;
  }
  tally(actor->runtime, TALLY_FINALIZED);
  fields_release(&actor->type->state, actor_state(actor));
  while (actor->records)
    noh__record_abandon(step, actor->records);
  if (UNLIKELY(actor_extra(actor)) && actor_extra(actor)->collector)
    noh__collector_end(step);
  step->abandoning = false;
  if (UNLIKELY(ports_of(actor)))
    noh__ports_end(actor);
  if (actor->flags & ACTOR_HELD)
    noh__hold_end(step);
  step_finish(step);
}

noh_status noh__actor_fate(const noh_actor *actor, struct buffer **reason) {
  const struct actor_extra *extra = actor_extra(actor);
  *reason = extra ? buffer_retain(extra->failure) : NULL;
  return *reason ? NOH_FAILED : NOH_STOPPED;
}

void noh__actor_end_at_shutdown(noh_actor *actor) {
  struct step step;
  step_enter(&step, actor);
  noh__actor_end(&step, true);
  step_leave(&step);
  if (actor->flags & (ACTOR_ORPHAN | ACTOR_BACKLOG)) /* it needs a turn, to be freed or drained */
    noh__post_bare(actor, SYSTEM_NUDGE);
}

static struct step *running_step(const char *what) {
  struct step *step = noh__thread.step;
  noh__refuse_in_pass(what);
  if (!step)
    noh_panic("%s was called outside an actor", what);
  return step;
}

static void log_failure(const struct step *step, const char *reason, const char *detail) {
  char where[256];
  noh__step_describe(where, sizeof where);
  tally(step->actor->runtime, TALLY_FAILURES);
  noh__log(&step->actor->runtime->options, "failure in %s%s: %s", where, detail, reason);
}

void noh__fail(struct buffer *reason, const char *detail) {
  noh__offers_abandon();
  if (in_pass())
    noh__pass_fail(reason);
  struct step *step = running_step("noh_fail");
  if (!step->failure_owned)
    log_failure(step, reason->data, detail);
  if (actor_alive(step->actor))
    noh__actor_need_extra(step->actor)->failure = reason;
  else
    noh__buffer_release(reason); /* in the finalizer: the actor's fate is already settled */
  /* The calls' stack frames are about to go. As records they are destroyed with the actor. */
  for (; step->call; step->call = step->call->caller)
    if (!step->call->record)
      noh__record_new(step, NULL);
  JUMP_TO(*step->on_failure);
}

void noh_fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  struct buffer *reason = noh__buffer_format(format, arguments);
  va_end(arguments);
  noh__fail(reason, "");
}

void noh_quit(void) {
  noh_actor *actor = running_step("noh_quit")->actor;
  if (actor_alive(actor))
    actor->flags |= ACTOR_STOPPING;
}
