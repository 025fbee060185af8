/* The links between owners and children, and the reports and commands that travel along them. */
#include "actor/tree.h"

#include "actor/exclusion.h"

struct tree_node *noh__node_need(noh_actor *actor) {
  struct tree_node *node = tree_node_of(actor);
  if (node)
    return node;
  node = pool_alloc(sizeof *node);
  *node = (struct tree_node){.actor = actor};
  list_init(&node->children);
  list_init(&node->waiters);
  list_init(&node->monitors);
  list_init(&node->sibling);
  /* [node] release: publishes the lock and the owner. */
  atomic_store_explicit(&noh__actor_need_extra(actor)->node, node, memory_order_release);
  return node;
}

void noh__node_free(struct tree_node *node) {
  noh__buffer_release(node->elsewhere);
  noh__buffer_release(node->story);
  noh__buffer_release(node->command_reason);
  if (node->care)
    noh__care_free(node->care);
  pool_free(node, sizeof *node);
}

static void check_supervision(const noh_actor_type *type, const noh_supervision *supervision) {
  static const noh_supervision none;
  if (supervision->policy > NOH_RESTART_ALL ||
      memcmp(supervision->reserved, none.reserved, sizeof none.reserved) != 0)
    noh_panic("noh_supervision has an unknown policy or a reserved field set: zero the struct, or "
              "use a later noh");
  if (supervision->policy >= NOH_RESTART_ONE && type->args &&
      (type->args->traits & (NOH_TRAIT_LIMITED | NOH_TRAIT_BOXED)))
    noh_panic("a %s cannot be restarted, since its init takes a limited value or a box: a "
              "restartable actor takes only copyable parameters",
              type->state.name);
}

static void check_options(const noh_actor_type *type, const noh_spawn_options *options) {
  const char *name = type->state.name;
  const struct step *step = noh__thread.step;
  if (!options->owner)
    noh_panic("a %s that is exclusive or supervised needs an owner: set `.owner = self`", name);
  if (!step || actor_state(step->actor) != options->owner)
    noh_panic("the owner of a new %s must be the running actor, given as `self`", name);
  if (!actor_alive(step->actor))
    noh_panic("an actor that is ending cannot own a new %s", name);
  if (options->runtime && options->runtime != step->actor->runtime)
    noh_panic("a %s that has an owner must live in the owner's runtime", name);
  if (options->supervision)
    check_supervision(type, options->supervision);
}

void noh__tree_link(noh_actor *actor, const noh_spawn_options *options, const void *args) {
  check_options(actor->type, options);
  struct tree_node *node = noh__node_need(actor);
  node->owner = noh__thread.step->actor;
  node->owned = true;
  list_append(&noh__node_need(node->owner)->children, &node->sibling);
  if (options->supervision) {
    node->policy = options->supervision->policy;
    node->quiet = options->supervision->quiet;
  }
  if (node->policy >= NOH_RESTART_ONE)
    noh__care_new(node, options->supervision, args);
  if (options->exclusive)
    noh__latch_link(noh__thread.step, actor);
}

void noh__tree_unlink(struct tree_node *child) {
  list_remove(&child->sibling);
  latch_unlink(child->actor);
  lock_take(&child->lock);
  child->owner = NULL;
  lock_give(&child->lock);
}

void noh__tree_hand_over(struct tree_node *child, noh_actor *next) {
  list_remove(&child->sibling);
  list_append(&noh__node_need(next)->children, &child->sibling);
  lock_take(&child->lock);
  if (child->posted && !child->stray) {
    child->stray = true;
    child->owner->away++;
  }
  child->owner = next;
  lock_give(&child->lock);
}

noh_actor *noh__tree_owner(struct tree_node *node) {
  lock_take(&node->lock);
  noh_actor *owner = node->owner;
  lock_give(&node->lock);
  return owner;
}

/* Each lock is held until the next one up is taken, which by T1 keeps that node. */
bool noh__tree_is_within(const noh_actor *actor, const noh_actor *ancestor) {
  struct tree_node *node = tree_node_of(actor);
  struct tree_node *top = tree_node_of(ancestor);
  if (actor == ancestor || !node || !top || noh__tree_owner(top) == actor)
    return actor == ancestor;
  lock_take(&node->lock);
  while (node->owner && node->owner != ancestor) {
    struct tree_node *below = node;
    node = tree_node_of(node->owner);
    lock_take(&node->lock);
    lock_give(&below->lock);
  }
  bool within = node->owner != NULL;
  lock_give(&node->lock);
  return within;
}

static void take_back_report(struct step *step, struct message *message) {
  (void)message;
  step->actor->away--;
}

static void take_report(struct step *step, struct message *message) {
  static const struct system_behaviour returned = {{.flags = SYSTEM_CUSTOM}, take_back_report};
  struct tree_node *child = CONTAINER_OF(message, struct tree_node, report);
  lock_take(&child->lock);
  if (child->stray) {
    child->stray = false;
    step->actor->away--;
    post(child->owner, message);
    lock_give(&child->lock);
    return;
  }
  unsigned news = child->news;
  struct failure failure = child->failure;
  child->news = 0;
  child->failure = (struct failure){0};
  child->posted = false;
  lock_give(&child->lock);

  if (news & NEWS_ENDED)
    noh__tree_unlink(child);
  noh__supervise(step, child, news, failure);
  if (news & NEWS_ENDED) {
    message->behaviour = &returned.behaviour;
    post(child->actor, message);
    noh__demise_go_on(step);
  }
}

void noh__tree_report_locked(struct tree_node *node, unsigned news) {
  static const struct system_behaviour report = {{.flags = SYSTEM_CUSTOM}, take_report};
  if (!node->owner) /* at shutdown */
    return;
  node->news |= (uint8_t)news;
  node->actor->away += (news & NEWS_ENDED) != 0;
  if (node->story) {
    INVARIANT(!node->failure.story); /* no restart comes before the owner has read the last */
    node->failure = (struct failure){buffer_retain(actor_failure(node->actor)), node->story};
    node->story = NULL;
  }
  if (node->posted)
    return;
  node->posted = true;
  node->report.behaviour = &report.behaviour;
  post(node->owner, &node->report);
}

void noh__tree_report(struct tree_node *node, unsigned news) {
  lock_take(&node->lock);
  noh__tree_report_locked(node, news);
  lock_give(&node->lock);
}

void noh__tree_command(struct tree_node *child, enum command command, struct buffer *reason,
                       uint64_t start_at) {
  lock_take(&child->lock);
  struct buffer *unread = child->command_reason;
  child->command = command;
  child->command_reason = buffer_retain(reason);
  child->start_at = start_at;
  if (command == COMMAND_START) /* a halt that found it down has been answered a second time */
    child->news &= (uint8_t)~NEWS_DOWN;
  lock_give(&child->lock);
  noh__buffer_release(unread);
  noh__signal(child->actor, SIGNAL_COMMAND);
}
