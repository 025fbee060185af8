/* The stages by which an actor with a node ends: its children first, and then itself. Each stage
 * waits for reports, so a tree of any depth ends with no recursion. */
#include "actor/backlog.h"
#include "actor/exclusion.h"
#include "actor/limit.h"
#include "actor/own_thread.h"
#include "actor/port.h"
#include "actor/tree.h"
#include "actor/turn.h"

static void set_elsewhere(struct tree_node *node, struct buffer *reason) {
  noh__buffer_release(node->elsewhere);
  node->elsewhere = buffer_retain(reason);
}

/* A hold by a family that nobody is in: messages wait, and no behaviour resumes. */
static void freeze(struct step *step) {
  noh_actor *actor = step->actor;
  actor_extra(actor)->holder = UINT64_MAX;
  actor->flags &= ~(uint32_t)(ACTOR_STOPPING | ACTOR_CLOSING | ACTOR_REGION_USED);
  actor->flags |= ACTOR_FROZEN | ACTOR_HELD;
  region_close_cursor();
  if (actor->flags & ACTOR_JAMMED)
    noh__jam_clear(step);
  step->finalizing = false;
  step->abandoning = true;
  noh__borrows_end(&step->borrows);
  step->abandoning = false;
}

static void go_down(struct step *step, struct tree_node *node) {
  noh_actor *actor = step->actor;
  noh__actor_tear_down(step, node->cause);
  memset(actor_state(actor), 0, actor->type->state.size);
  actor->flags |= ACTOR_ALIVE | ACTOR_UNBORN;
  freeze(step);
  node->down = true;
  noh__tree_report(node, NEWS_DOWN);
}

void noh__demise_go_on(struct step *step) {
  struct tree_node *node = tree_node_of(step->actor);
  if (!(step->actor->flags & ACTOR_FROZEN) || !list_empty(&node->children))
    return;
  if (!node->restarts)
    noh__actor_finish(step, node->cause);
  else if (!node->down)
    go_down(step, node);
}

void noh__demise_begin(struct step *step, noh_cause cause) {
  noh_actor *actor = step->actor;
  struct tree_node *node = tree_node_of(actor);
  if (!(actor->flags & ACTOR_FROZEN)) {
    node->cause = cause;
    node->restarts = node->care && !(actor->flags & ACTOR_CLOSING) &&
                     (node->story || cause == NOH_CAUSE_RESTART);
    freeze(step);
    for (struct link *link = node->children.prev; link != &node->children;) {
      struct tree_node *child = sibling_node(link);
      link = link->prev;
      noh__demise_doom(child, NOH_CAUSE_OWNER, noh__actor_reason(actor));
    }
  } else if (cause != NOH_CAUSE_RESTART) {
    node->restarts = false;
    if (node->cause == NOH_CAUSE_RESTART)
      node->cause = cause;
  }
  noh__demise_go_on(step);
  step_finish(step); /* what a failed step left ready must not pass to the worker's next actor */
}

/* For a thread that holds a lock which keeps the child from running. An ended child has posted its
 * last report, so it can leave the list before that is read, and let its owner end at once too. */
static void end_here(struct tree_node *child, noh_cause cause, struct buffer *reason) {
  struct step step;
  step_enter(&step, child->actor);
  child->doomed = true;
  latch_unlink(child->actor);
  if (actor_alive(child->actor)) {
    set_elsewhere(child, reason);
    noh__demise_begin(&step, cause);
  }
  step_leave(&step);
  if (!actor_alive(child->actor))
    list_remove(&child->sibling);
  noh__post_bare(child->actor, SYSTEM_NUDGE); /* for its backlog */
}

/* From the leaves up, so that no actor finds an exclusive child left to end. */
static void end_at_once(struct tree_node *top, noh_cause cause, struct buffer *reason) {
  for (struct tree_node *node = top;;) {
    for (noh_actor *inner; (inner = latch_newest_inner(node->actor));)
      node = tree_node_of(inner);
    if (node == top)
      break;
    struct tree_node *above = tree_node_of(latch_owner(node->actor));
    end_here(node, NOH_CAUSE_OWNER, reason);
    node = above;
  }
  end_here(top, cause, reason);
}

void noh__demise_doom(struct tree_node *child, noh_cause cause, struct buffer *reason) {
  if (child->doomed)
    return;
  child->doomed = true;
  if (latch_owner(child->actor))
    end_at_once(child, cause, reason);
  else
    noh__tree_command(child, COMMAND_END, reason, 0);
}

static void take_command(struct step *step, struct tree_node *node) {
  lock_take(&node->lock);
  enum command command = node->command;
  struct buffer *reason = node->command_reason;
  uint64_t start_at = node->start_at;
  node->command = COMMAND_NONE;
  node->command_reason = NULL;
  /* The owner may have ordered a start before this halt, and so waits to hear it again. */
  if (command == COMMAND_HALT && node->down)
    noh__tree_report_locked(node, NEWS_DOWN);
  lock_give(&node->lock);

  if (reason && (node->restarts || !(step->actor->flags & ACTOR_FROZEN)))
    set_elsewhere(node, reason);
  noh__buffer_release(reason);
  if (command == COMMAND_HALT && (step->actor->flags & ACTOR_CLOSING))
    command = COMMAND_END; /* it was not to come back */
  if (command == COMMAND_START)
    noh__care_start_at(step, start_at);
  else if (command == COMMAND_HALT && node->down)
    noh__care_call_off_start(step);
  else if (command != COMMAND_NONE)
    noh__demise_begin(step, command == COMMAND_HALT ? NOH_CAUSE_RESTART : NOH_CAUSE_OWNER);
}

void noh__demise_take_signals(struct step *step) {
  noh_actor *actor = step->actor;
  unsigned signals = actor_take_signals(actor);
  if (actor_alive(actor) && (signals & (SIGNAL_KILL | SIGNAL_OVERDUE)))
    noh__actor_end(step, signals & SIGNAL_KILL ? NOH_CAUSE_KILLED : NOH_CAUSE_OVERDUE);
  if (actor_alive(actor) && (signals & SIGNAL_COMMAND))
    take_command(step, tree_node_of(actor));
}

void noh__demise_close(struct step *step, noh_cause cause) {
  noh_actor *actor = step->actor;
  if (actor->flags & ACTOR_FROZEN) {
    noh__demise_begin(step, cause);
  } else if (!(actor->flags & ACTOR_CLOSING)) {
    noh__node_need(actor)->cause = cause;
    actor->flags |= ACTOR_CLOSING;
  }
}

void noh__demise_close_further(struct step *step) {
  noh_actor *actor = step->actor;
  if (!is_unemployed(actor))
    return;
  struct tree_node *child = newest_child(actor);
  if (!child) {
    noh__actor_end(step, tree_node_of(actor)->cause);
  } else if (!child->asked) {
    child->asked = true;
    noh__stop_unawaited(child->actor);
  }
}

static void end_for_shutdown(noh_actor *actor, const void *unused) {
  (void)unused;
  struct step step;
  step_enter(&step, actor);
  noh__actor_end(&step, NOH_CAUSE_SHUTDOWN);
  step_leave(&step);
}

void noh__actor_end_at_shutdown(noh_actor *top) {
  for (noh_actor *actor = top; actor && actor_alive(top);) {
    for (const struct tree_node *child; (child = newest_child(actor));)
      actor = child->actor;
    struct tree_node *node = tree_node_of(actor);
    noh_actor *owner = node ? noh__tree_owner(node) : NULL;
    if (owner)
      noh__tree_unlink(node);
    noh__own_thread_call(actor, end_for_shutdown, NULL);
    if (actor->flags & (ACTOR_ORPHAN | ACTOR_BACKLOG)) /* it needs a turn, to be freed or drained */
      noh__post_bare(actor, SYSTEM_NUDGE);
    actor = owner;
  }
}
