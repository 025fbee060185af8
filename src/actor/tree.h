/* The ownership tree. An actor has a node if it owns, is owned, is watched or is being stopped.
 *
 * An actor with children cannot end in one go. It is first CLOSING, while it finishes its work and
 * stops them, or FROZEN, while those that it has killed end. A restartable actor stays FROZEN from
 * its failure until its next init; once its finalizer has run, it is `down`.
 *
 * T1. An owner does not end while a child is on its list, so a child can always post to it.
 * T2. A child's last report counts in its `away` until the owner returns it. So the owner can post
 *     to any child on its list, with no handle, and unused children still end by themselves.
 * T3. A node has one report message. What it is to say gathers in `news` until the owner reads it.
 */
#ifndef NOH_ACTOR_TREE_H
#define NOH_ACTOR_TREE_H

#include "actor/call.h"

#include <noh/tree.h>

/* A failure on its way up. Both are counted, or both NULL. */
struct failure {
  struct buffer *reason;
  struct buffer *story; /* where it began and why, for the log */
};

enum { NEWS_DOWN = 1, NEWS_ENDED = 2 };

enum command {
  COMMAND_NONE,
  COMMAND_START, /* again, at `start_at` */
  COMMAND_HALT,  /* go down, for a sibling's restart */
  COMMAND_END    /* no other follows */
};

struct tree_node {
  struct message report;
  noh_actor *actor;  /* constant, as are the next three */
  struct care *care; /* NULL unless it is restartable */
  bool owned;
  bool quiet;

  /* The runner's. */
  bool restarts; /* it is FROZEN, and will not end for good */
  bool down;
  noh_cause cause;          /* while it is CLOSING or FROZEN */
  struct buffer *elsewhere; /* the reason of another's failure that ends it */
  struct buffer *story;     /* of its own failure, until it is reported */
  struct link children;     /* oldest first */
  struct link waiters;      /* see stop.c */
  struct link monitors;
  size_t monitor_count;
  size_t prune_at;
  size_t halting;     /* children that have yet to go down before all are restarted */
  noh_duration pause; /* and the back-off that follows */

  /* The owner's runner's. */
  struct link sibling;
  noh_policy policy;
  bool in_slot;
  bool asked; /* to stop */
  bool doomed;

  struct lock lock; /* guards the rest */
  noh_actor *owner; /* NULL once its end has been taken in */
  uint8_t news;
  bool posted;
  bool stray; /* the report is on its way to a former owner, and counts in that one's `away` */
  enum command command;
  struct failure failure;
  struct buffer *command_reason;
  uint64_t start_at;
};

static inline struct tree_node *tree_node_of(const noh_actor *actor) {
  const struct actor_extra *extra = actor_extra(actor);
  /* [node] acquire: pairs with noh__node_need, for a thread that asks who the owner is. */
  return extra ? atomic_load_explicit(&extra->node, memory_order_acquire) : NULL;
}

static inline struct tree_node *sibling_node(struct link *link) {
  return CONTAINER_OF(link, struct tree_node, sibling);
}

/* NULL if there is none. */
static inline struct tree_node *newest_child(const noh_actor *actor) {
  struct tree_node *node = tree_node_of(actor);
  return node && !list_empty(&node->children) ? sibling_node(node->children.prev) : NULL;
}

/* tree.c: links, and what travels along them. */

struct tree_node *noh__node_need(noh_actor *actor);
void noh__node_free(struct tree_node *node);

/* Makes a new actor, whose init has yet to run, the running actor's child. Panics unless
 * the options allow that. */
void noh__tree_link(noh_actor *actor, const noh_spawn_options *options, const void *args);

/* For the owner's runner, or at shutdown. */
void noh__tree_unlink(struct tree_node *child);

/* For a thread that runs both the present owner and the next. */
void noh__tree_hand_over(struct tree_node *child, noh_actor *next);

/* Any thread. NULL if there is none, or no longer. */
noh_actor *noh__tree_owner(struct tree_node *node);
bool noh__tree_is_within(const noh_actor *actor, const noh_actor *ancestor);

/* For the child: passes on its story too. The second is for a caller that has the lock. */
void noh__tree_report(struct tree_node *node, unsigned news);
void noh__tree_report_locked(struct tree_node *node, unsigned news);

/* For the owner. `reason` is lent, and may be NULL. */
void noh__tree_command(struct tree_node *child, enum command command, struct buffer *reason,
                       uint64_t start_at);

/* demise.c: the stages of an actor's end. */

/* noh__actor_end, for an actor that has a node. */
void noh__demise_begin(struct step *step, noh_cause cause);

/* For an actor that has lost a child: goes on with its end, if that was waiting. */
void noh__demise_go_on(struct step *step);

/* Makes the actor CLOSING, and takes such an actor's next stage if it is ready for it. */
void noh__demise_close(struct step *step, noh_cause cause);
void noh__demise_close_further(struct step *step);

/* Acts on all signals but SIGNAL_EXCLUSIVE. The caller finishes the step. */
void noh__demise_take_signals(struct step *step);

/* For the owner: kills a child. `reason` is lent, and may be NULL. */
void noh__demise_doom(struct tree_node *child, noh_cause cause, struct buffer *reason);

/* supervise.c */

void noh__care_new(struct tree_node *node, const noh_supervision *supervision, const void *args);

/* For the child, at its last end, and when it is freed. */
void noh__care_end(struct step *step, struct tree_node *node);
void noh__care_free(struct care *care);

/* For a simulator, which is the owner's runner too: whether a failure now would be within the
 * actor's restart limit. */
bool noh__care_would_restart(const noh_actor *actor);

/* For a child that is down. */
void noh__care_start_at(struct step *step, uint64_t time);
void noh__care_call_off_start(struct step *step);

/* For the owner: acts on a child's news, and takes the counts in `failure`. */
void noh__supervise(struct step *step, struct tree_node *child, unsigned news,
                    struct failure failure);

/* stop.c */

/* Asks an actor to stop, with no deadline and no answer. */
void noh__stop_unawaited(noh_actor *actor);

/* For a report: the actor whose end a pending request waits for, or NULL if it is no such one. */
const noh_actor *noh__awaited_end(const struct request *request);

/* For an actor that has ended. */
void noh__waiters_answer(struct step *step, struct tree_node *node);

/* monitor.c. After any cause but NOH_CAUSE_RESTART, they are gone. */
void noh__monitors_tell(struct tree_node *node, noh_cause cause);

#endif
