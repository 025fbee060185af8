/* Failing an actor. A child leaves the story of its failure to its owner; any other actor logs it.
 */
#include "actor/limit.h"
#include "actor/tree.h"

#include "base/hooks.h"

NOH_PRINTF_(1, 2) static struct buffer *format_buffer(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  struct buffer *buffer = noh__buffer_format(format, arguments);
  va_end(arguments);
  return buffer;
}

/* NULL unless an owner will hear of a failure now. */
static struct tree_node *node_if_owned(const noh_actor *actor) {
  struct tree_node *node = tree_node_of(actor);
  return node && node->owned && actor_alive(actor) ? node : NULL;
}

static void tell_story(noh_actor *actor, const char *reason, const char *detail) {
  char where[256];
  noh__step_describe(where, sizeof where);
  struct tree_node *node = node_if_owned(actor);
  if (node) {
    node->story = format_buffer("%s%s: %s", where, detail, reason);
    return;
  }
  tally(actor->runtime, TALLY_FAILURES);
  noh__log(&actor->runtime->options, "failure in %s%s: %s", where, detail, reason);
}

void noh__fail(struct buffer *reason, const char *detail) {
  noh__offers_abandon();
  if (in_pass())
    noh__pass_fail(reason);
  struct step *step = noh__running_step("noh_fail");
  if (!step->failure_owned)
    tell_story(step->actor, reason->data, detail);
  if (actor_alive(step->actor))
    actor_set_failure(step->actor, reason);
  else
    noh__buffer_release(reason); /* in the finalizer: the actor's fate is already settled */
  if (actor_is_observed(step->actor)) {
    noh__spans_abandon(step);
    noh__observe(step->actor, FACT_FAILED);
  }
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

void noh__escalate(struct step *step, struct buffer *reason, struct buffer *story) {
  noh_actor *actor = step->actor;
  struct tree_node *node = node_if_owned(actor);
  if (node) {
    node->story = buffer_retain(story);
  } else {
    char who[200];
    noh__actor_describe(actor, who, sizeof who);
    tally(actor->runtime, TALLY_FAILURES);
    noh__log(&actor->runtime->options, "failure in %s, escalated from %s", who, story->data);
  }
  if (actor_is_observed(actor))
    noh__observe(actor, FACT_FAILED);
  actor_set_failure(actor, buffer_retain(reason));
  noh__actor_end(step, NOH_CAUSE_FAILED);
}
