/* The end of an actor that has no child left; demise.c brings one that has children to this point.
 */
#include "actor/backlog.h"
#include "actor/collector.h"
#include "actor/limit.h"
#include "actor/port.h"
#include "actor/tree.h"

static void run_finalizer(struct step *step, const void *unused) {
  (void)unused;
  noh_actor *actor = step->actor;
  struct span span;
  bool observed = actor_is_observed(actor);
  if (observed) {
    span = span_of(actor, SPAN_FINALIZER);
    noh__span_begin(&span);
  }
  actor->type->finalize(actor_state(actor));
  if (observed)
    noh__span_end(&span);
  if (UNLIKELY(borrows_in_scope()))
    noh_panic("a finalizer returned with a scope still open");
}

static ALWAYS_INLINE void mark_dead(noh_actor *actor, noh_cause cause) {
  actor->flags &=
      ~(uint32_t)(ACTOR_ALIVE | ACTOR_STOPPING | ACTOR_CLOSING | ACTOR_FROZEN | ACTOR_CAUSE);
  actor->flags |= (uint32_t)cause << ACTOR_CAUSE_SHIFT;
}

static ALWAYS_INLINE void destroy_contents(struct step *step) {
  noh_actor *actor = step->actor;
  step->abandoning = true;
  if (UNLIKELY(borrows_since(&step->borrows) || noh__borrows.depth != step->borrows.depth))
    noh__borrows_end(&step->borrows);
  if (actor->type->finalize && !(actor->flags & ACTOR_UNBORN)) {
    step->failure_owned = false;
    step->abandoning = false;
    (void)noh__step_guard(step, run_finalizer, NULL);
    noh__borrows_end(&step->borrows);
    step->abandoning = true;
  }
  fields_release(&actor->type->state, actor_state(actor));
  while (actor->records)
    noh__record_abandon(step, actor->records);
  if (UNLIKELY(actor_extra(actor)) && actor_extra(actor)->collector)
    noh__collector_end(step);
  step->abandoning = false;
  if (UNLIKELY(ports_of(actor)))
    noh__ports_end(actor);
}

void noh__actor_tear_down(struct step *step, noh_cause cause) {
  mark_dead(step->actor, cause);
  destroy_contents(step);
  step->actor->flags &= ~(uint32_t)ACTOR_CAUSE;
}

static NEVER_INLINE void tell_of_end(struct step *step, struct tree_node *node, noh_cause cause) {
  if (node->care)
    noh__care_end(step, node);
  noh__monitors_tell(node, cause);
  noh__tree_report(node, NEWS_ENDED);
  noh__waiters_answer(step, node);
}

void noh__actor_finish(struct step *step, noh_cause cause) {
  noh_actor *actor = step->actor;
  mark_dead(actor, cause);
  noh__counts_mark_ended(actor);
  if (UNLIKELY(actor->flags & (ACTOR_LIMITED | ACTOR_OBSERVED))) {
    if (actor->flags & ACTOR_LIMITED)
      noh__limit_end(step);
    if (actor->flags & ACTOR_OBSERVED)
      noh__observe(actor, FACT_ENDED);
  }
  destroy_contents(step);
  tally(actor->runtime, TALLY_FINALIZED);
  if (UNLIKELY(tree_node_of(actor)))
    tell_of_end(step, tree_node_of(actor), cause);
  if (actor->flags & ACTOR_HELD)
    noh__hold_end(step);
  step_finish(step);
}

void noh__actor_end(struct step *step, noh_cause cause) {
  INVARIANT(actor_alive(step->actor) && !step->call);
  if (UNLIKELY(tree_node_of(step->actor)))
    noh__demise_begin(step, cause);
  else
    noh__actor_finish(step, cause);
}

noh_status noh__actor_fate(const noh_actor *actor, struct buffer **reason) {
  *reason = buffer_retain(actor_failure(actor));
  return *reason ? NOH_FAILED : NOH_STOPPED;
}

struct buffer *noh__actor_reason(const noh_actor *actor) {
  if (actor_failure(actor))
    return actor_failure(actor);
  return tree_node_of(actor) ? tree_node_of(actor)->elsewhere : NULL;
}

void noh_quit(void) {
  noh_actor *actor = noh__running_step("noh_quit")->actor;
  if (actor_alive(actor))
    actor->flags |= ACTOR_STOPPING;
}

static const noh_actor *finalizing_actor(const char *what) {
  const noh_actor *actor = noh__running_step(what)->actor;
  if (actor_alive(actor))
    noh_panic("%s is only for a finalizer that runs at its actor's end", what);
  return actor;
}

noh_cause noh_end_cause(void) { return actor_cause(finalizing_actor("noh_end_cause")); }

const char *noh_end_reason(void) {
  const noh_actor *actor = finalizing_actor("noh_end_reason");
  const struct buffer *reason = noh__actor_reason(actor);
  return reason ? reason->data : noh_cause_name(actor_cause(actor));
}

const char *noh_cause_name(noh_cause cause) {
  switch (cause) {
  case NOH_CAUSE_UNUSED:
    return "it had no handle left";
  case NOH_CAUSE_QUIT:
    return "it quit";
  case NOH_CAUSE_FAILED:
    return "it failed";
  case NOH_CAUSE_STOPPED:
    return "it was stopped";
  case NOH_CAUSE_OVERDUE:
    return "it did not stop in time";
  case NOH_CAUSE_KILLED:
    return "it was killed";
  case NOH_CAUSE_OWNER:
    return "its owner ended it";
  case NOH_CAUSE_RESTART:
    return "it is being restarted";
  case NOH_CAUSE_SHUTDOWN:
    return "its runtime stopped";
  case NOH_CAUSE_LOST:
    return "it is out of reach";
  }
  return "unknown cause";
}
