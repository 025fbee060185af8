/* The life of an actor that others may call, and the loan of a handle that was sent away. */
#include "remote/gateway.h"

#include <stdlib.h>

/* More than these learn of its end from their next probe, without the cause. */
enum { MOST_WATCHERS = 256 };

static struct target *target_at(struct link *link) {
  return CONTAINER_OF(link, struct target, link);
}

static uint64_t key_of(const noh_actor *actor) { return (uintptr_t)actor; }

static void take_notice(void *state, const void *args) {
  struct gateway *gateway = state;
  const noh_end_notice *notice = args;
  struct target *target = table_find(gateway->targets_by_token, &notice->tag);
  if (target && notice->cause != NOH_CAUSE_RESTART)
    noh__target_withdraw(gateway, target, notice->cause, noh_str_data(notice->reason));
  noh__gateway_settle(gateway);
}

static noh_address notices(struct gateway *gateway) {
  static const noh_field reason = {
      "reason", NULL, NOH_KIND_STR, offsetof(noh_end_notice, reason), sizeof(noh_str), 0};
  static const noh_behaviour behaviour = {
      take_notice,
      .args = {"ended", &reason, sizeof(noh_end_notice), 1, .traits = NOH_TRAIT_COUNTED}};
  return noh_address_of(noh_actor_of(gateway), &behaviour, true);
}

struct target *noh__target_new(struct gateway *gateway, noh_actor *actor, struct growing *menu) {
  struct target *target = noh__remote_calloc(sizeof *target);
  do
    target->token = noh__remote_random();
  while (table_find(gateway->targets_by_token, &target->token));
  *noh__table_by_number(&gateway->targets_by_token, target->token) = target;
  noh_set(NOH_KIND_ACTOR, NULL, &target->actor, &actor);
  target->menu = menu;
  target->users = 1;
  list_append(&gateway->targets, &target->link);
  list_init(&target->loan);
  noh_monitor(actor, notices(gateway), target->token);
  return target;
}

static void menu_free(struct growing *menu) {
  free(menu->data);
  free(menu);
}

static void target_free(struct gateway *gateway, struct target *target) {
  noh__waiters_dismiss(gateway, &target->exported, NOH_CLOSED, "the node is closed");
  noh__waiters_dismiss(gateway, &target->withdrawn, NOH_CLOSED, "the node is closed");
  list_remove(&target->link);
  if (target_is_export(target))
    menu_free(target->menu);
  noh_release(NOH_KIND_ACTOR, NULL, &target->actor);
  noh_release(NOH_KIND_VECTOR, NULL, &target->watchers);
  NOH_RELEASE(target->subject);
  NOH_RELEASE(target->reason);
  free(target);
}

void noh__target_release(struct gateway *gateway, struct target *target) {
  if (--target->users == 0)
    target_free(gateway, target);
}

void noh__target_close_further(struct gateway *gateway, struct target *target, bool happened) {
  if (!happened || --target->closing == 0)
    noh__waiters_dismiss(gateway, &target->withdrawn, happened ? NOH_OK : NOH_CLOSED,
                         "the node is closed");
}

void noh__target_add_watcher(struct target *target, struct text subject) {
  static const noh_field field = {"item", .kind = NOH_KIND_STR, .size = sizeof(noh_str)};
  static const noh_type type = {"watchers", &field, sizeof(noh_str), 1,
                                .traits = NOH_TRAIT_COUNTED};
  const noh_str added = str_of(subject), *known = noh_vector_items(target->watchers);
  size_t size = noh_vector_size(target->watchers);
  for (size_t i = 0; i < size; i++)
    if (noh_str_equal(known[i], added))
      return;
  if (size == MOST_WATCHERS)
    noh_vector_remove(&target->watchers, 0, NULL);
  noh_vector_push(&target->watchers, &type, &added);
}

void noh__target_withdraw(struct gateway *gateway, struct target *target, noh_cause cause,
                          const char *reason) {
  target->cause = cause;
  NOH_SET(target->reason, noh_str_new(reason));
  noh_map_remove(&gateway->targets_by_token, &target->token);
  noh_unmonitor(target->actor, notices(gateway), target->token);
  if (target_is_export(target)) {
    noh_map_remove(&gateway->exports_by_subject, &target->subject);
    if (!gateway->ending) /* else the line is about to close */
      noh__line_unsubscribe(gateway->line, target->subscription);
    target->closing++;
  } else {
    noh_map_remove(&gateway->loans_by_actor, &(uint64_t){key_of(target->actor)});
    list_remove(&target->loan);
    count(gateway, COUNT_HANDLES, (uint64_t)-1);
  }
  if (!gateway->ending && (target_is_export(target) || gateway->closing || target->unsounded > 0)) {
    target->closing++;
    noh__serve_sound(gateway, target);
  }
  const noh_str *watchers = noh_vector_items(target->watchers);
  for (size_t i = 0; i < noh_vector_size(target->watchers); i++)
    noh__serve_reply(gateway, text_of_str(watchers[i]),
                     (struct notice){VERDICT_GONE, reason, .cause = cause});
  noh__target_release(gateway, target);
}

void noh__target_renew(struct gateway *gateway, struct target *target) {
  if (target_is_export(target))
    return;
  target->expires = noh_now() + gateway->options.lease;
  list_remove(&target->loan);
  list_append(&gateway->loans, &target->loan);
  noh__gateway_wake_by(gateway, target->expires);
}

static struct target *loan_new(struct gateway *gateway, noh_actor *actor) {
  const char *type = noh_actor_type_(actor)->state.name;
  const noh_str key = noh_str_new(type);
  struct growing *menu = table_find(gateway->menus_by_type, &key);
  if (noh__proxy_of(actor))
    noh__codec_fail(&gateway->codec,
                    "a remote handle can go only through the node that it came by");
  else if (!menu)
    noh__codec_fail(&gateway->codec, "a handle of type %s needs a NOH_ALLOW on this node first",
                    type);
  else if (gateway->closing)
    noh__codec_fail(&gateway->codec, "a node that is closing sends no handle");
  else if (noh_map_size(gateway->loans_by_actor) >= NOH_MAX_REMOTE_HANDLES)
    noh__codec_fail(&gateway->codec, "this node has sent out %d handles that are still in use",
                    NOH_MAX_REMOTE_HANDLES);
  else {
    count(gateway, COUNT_HANDLES, 1);
    struct target *target = noh__target_new(gateway, actor, menu);
    return *noh__table_by_number(&gateway->loans_by_actor, key_of(actor)) = target;
  }
  return NULL;
}

bool noh__target_lend(struct codec *codec, noh_actor *actor, struct wire_handle *handle) {
  struct gateway *gateway = codec->context;
  struct proxy *proxy = noh__proxy_of(actor);
  if (proxy && proxy->gateway == noh_actor_of(gateway)) {
    noh__peer_pass_on(gateway, proxy);
    *handle = (struct wire_handle){text_of_str(proxy->subject), proxy->lease_ms};
    return true;
  }
  struct target *target = table_find(gateway->loans_by_actor, &(uint64_t){key_of(actor)});
  if (!target && !(target = loan_new(gateway, actor)))
    return false;
  noh__target_renew(gateway, target);
  char subject[SUBJECT_SIZE];
  noh_str kept = str_of(noh__subject_of_slot(gateway->inbox, SLOT_HANDLE, target->token, subject));
  *handle = (struct wire_handle){text_of_str(kept), (uint64_t)(gateway->options.lease / NOH_MS(1))};
  return true;
}

noh_duration noh__targets_tick(struct gateway *gateway, noh_duration now) {
  while (!list_empty(&gateway->loans)) {
    struct target *target = CONTAINER_OF(gateway->loans.next, struct target, loan);
    if (target->expires > now)
      return target->expires;
    noh__target_withdraw(gateway, target, NOH_CAUSE_LOST, "its handle's lease has run out");
  }
  return NEVER;
}

void noh__targets_withdraw(struct gateway *gateway, noh_cause cause, const char *reason) {
  for (struct link *link = gateway->targets.next; link != &gateway->targets;) {
    struct target *target = target_at(link);
    link = link->next;
    if (target->cause == 0)
      noh__target_withdraw(gateway, target, cause, reason);
  }
}

void noh__targets_free(struct gateway *gateway) {
  while (!list_empty(&gateway->targets))
    target_free(gateway, target_at(list_take_first(&gateway->targets)));
  for (size_t i = 0; i < noh_map_size(gateway->menus_by_type); i++)
    menu_free(((const struct text_entry *)noh_map_at(gateway->menus_by_type, i))->value);
  table_free(&gateway->targets_by_token);
  table_free(&gateway->exports_by_subject);
  table_free(&gateway->loans_by_actor);
  table_free(&gateway->menus_by_type);
}
