/* Monitors. Each travels to its actor as a message, and then belongs to that actor's runner. */
#include "actor/address.h"
#include "actor/proxy.h"
#include "actor/tree.h"

enum { FIRST_PRUNING = 16 };

struct monitor {
  struct message message;
  struct link link;
  noh_address watcher; /* counted */
  uint64_t tag;
};

static struct monitor *monitor_at(struct link *link) {
  return CONTAINER_OF(link, struct monitor, link);
}

static void monitor_free(struct monitor *monitor) {
  noh_release(NOH_KIND_ADDRESS, NULL, &monitor->watcher);
  pool_free(monitor, sizeof *monitor);
}

static void monitor_remove(struct tree_node *node, struct monitor *monitor) {
  list_remove(&monitor->link);
  node->monitor_count--;
  monitor_free(monitor);
}

/* It posts, since the watcher's runtime may be stopping, where a send would panic. It takes the
 * count on `reason`. */
static void post_notice(noh_address address, uint64_t tag, noh_cause cause, struct buffer *reason) {
  noh_actor *watcher = target_actor(address.target_);
  if (runtime_inherited(watcher->runtime) || !noh__weak_upgrade(watcher)) {
    noh__buffer_release(reason);
    return;
  }
  void *args = noh_message_new(address.behaviour);
  memcpy(args, &(noh_end_notice){tag, cause, {reason}}, sizeof(noh_end_notice));
  post(watcher, message_of(args));
  noh__actor_release(watcher);
}

void noh_monitor_tell_(noh_address watcher, uint64_t tag, noh_cause cause, const char *words) {
  post_notice(watcher, tag, cause, noh__buffer_from(words, strlen(words)));
}

static void tell(const struct monitor *monitor, const noh_actor *ended, noh_cause cause) {
  struct buffer *reason = buffer_retain(noh__actor_reason(ended));
  if (reason)
    post_notice(monitor->watcher, monitor->tag, cause, reason);
  else
    noh_monitor_tell_(monitor->watcher, monitor->tag, cause, noh_cause_name(cause));
}

void noh__monitors_tell(struct tree_node *node, noh_cause cause) {
  for (struct link *link = node->monitors.next; link != &node->monitors;) {
    struct monitor *monitor = monitor_at(link);
    link = link->next;
    tell(monitor, node->actor, cause);
    if (cause != NOH_CAUSE_RESTART)
      monitor_remove(node, monitor);
  }
}

/* Each time that the list has doubled, so a long-lived actor does not gather its past watchers. */
static void prune(struct tree_node *node) {
  for (struct link *link = node->monitors.next; link != &node->monitors;) {
    struct monitor *monitor = monitor_at(link);
    link = link->next;
    if (noh__actor_has_ended(target_actor(monitor->watcher.target_)))
      monitor_remove(node, monitor);
  }
  node->prune_at = 2 * node->monitor_count + FIRST_PRUNING;
}

static void take_monitor(struct step *step, struct message *message) {
  struct monitor *monitor = CONTAINER_OF(message, struct monitor, message);
  if (!actor_alive(step->actor)) {
    tell(monitor, step->actor, actor_cause(step->actor));
    monitor_free(monitor);
    return;
  }
  struct tree_node *node = noh__node_need(step->actor);
  list_append(&node->monitors, &monitor->link);
  if (++node->monitor_count > node->prune_at)
    prune(node);
}

static void take_unmonitor(struct step *step, struct message *message) {
  struct monitor *like = CONTAINER_OF(message, struct monitor, message);
  struct tree_node *node = tree_node_of(step->actor);
  for (struct link *link = node ? node->monitors.prev : NULL; link && link != &node->monitors;
       link = link->prev) {
    struct monitor *monitor = monitor_at(link);
    if (monitor->tag == like->tag && noh_address_equal(monitor->watcher, like->watcher)) {
      monitor_remove(node, monitor);
      break;
    }
  }
  monitor_free(like);
}

static bool takes_notices(const noh_behaviour *behaviour) {
  const noh_type *args = &behaviour->args;
  return behaviour->flags == 0 && args->size == sizeof(noh_end_notice) && args->field_count > 0 &&
         args->fields[args->field_count - 1].kind == NOH_KIND_STR &&
         args->fields[args->field_count - 1].offset == offsetof(noh_end_notice, reason);
}

static void send_monitor(const struct system_behaviour *kind, noh_actor *actor, noh_address watcher,
                         uint64_t tag) {
  if (!actor || !watcher.target_)
    noh_panic("a monitor was given a null %s", actor ? "address" : "handle");
  if (!takes_notices(watcher.behaviour))
    noh_panic("%s cannot take a monitor's notice, whose arguments are a noh_end_notice",
              watcher.behaviour->args.name);
  noh__runtime_check_fork(actor->runtime);
  if (is_living_proxy(actor)) {
    proxy_hooks(actor)->monitor(actor_state(actor), watcher, tag, kind->take_in == take_monitor);
    return;
  }
  struct monitor *monitor = pool_alloc(sizeof *monitor);
  *monitor =
      (struct monitor){.message.behaviour = &kind->behaviour, .watcher = watcher, .tag = tag};
  noh_retain(NOH_KIND_ADDRESS, NULL, &watcher);
  post(actor, &monitor->message);
}

void noh_monitor(noh_actor *actor, noh_address watcher, uint64_t tag) {
  static const struct system_behaviour kind = {{.flags = SYSTEM_CUSTOM}, take_monitor};
  send_monitor(&kind, actor, watcher, tag);
}

void noh_unmonitor(noh_actor *actor, noh_address watcher, uint64_t tag) {
  static const struct system_behaviour kind = {{.flags = SYSTEM_CUSTOM}, take_unmonitor};
  send_monitor(&kind, actor, watcher, tag);
}
