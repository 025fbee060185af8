/* Exported names, and the lists of behaviours that may be called. */
#include "remote/gateway.h"

static void refuse(struct gateway *gateway, noh_reply *reply, const char *deed, noh_str what,
                   const char *why) {
  struct text shown = noh__shortened(text_of_str(what), NOH_MAX_REMOTE_NAME);
  const char *words = noh_str_data(
      noh_str_format("cannot %s \"%.*s\": %s", deed, (int)shown.size, shown.data, why));
  noh__gateway_log(gateway, "%s", words);
  noh_reply_refuse_(reply, NOH_INVALID, words);
}

static bool is_closing(struct gateway *gateway, noh_reply *reply) {
  if (gateway->closing)
    noh_reply_refuse_(reply, gateway->trouble, noh_str_data(gateway->trouble_words));
  return gateway->closing;
}

/* Returns what is wrong with one of them, or NULL. */
static const char *check_menu(struct gateway *gateway, noh_bytes menu) {
  codec_begin(&gateway->codec);
  for (size_t at = 0; at < noh_bytes_size(menu); at += sizeof(void *)) {
    const noh_behaviour *behaviour;
    memcpy(&behaviour, noh_bytes_data(menu) + at, sizeof behaviour);
    if (!behaviour)
      return "a behaviour is NULL";
    if (!noh__codec_check(&gateway->codec, behaviour))
      return noh__codec_fault(&gateway->codec);
  }
  return NULL;
}

static void extend_menu(struct growing *menu, noh_bytes more) {
  for (size_t at = 0; at < noh_bytes_size(more); at += sizeof(void *)) {
    size_t known = 0;
    while (known < menu->size &&
           memcmp(menu->data + known, noh_bytes_data(more) + at, sizeof(void *)) != 0)
      known += sizeof(void *);
    if (known == menu->size)
      growing_append(menu, noh_bytes_data(more) + at, sizeof(void *));
  }
}

void noh__export_add(struct gateway *gateway, noh_reply *reply, noh_str name, noh_actor *actor,
                     noh_bytes menu) {
  if (is_closing(gateway, reply))
    return;
  char text[SUBJECT_SIZE];
  const char *fault = noh__subject_of_name(noh_str_data(name), text);
  noh_str subject = noh_str_new(text);
  struct target *target = table_find(gateway->exports_by_subject, &subject);
  if (!fault)
    fault = noh__proxy_of(actor)               ? "the actor is a remote one"
            : target && target->actor != actor ? "this node exports another actor under that name"
                                               : check_menu(gateway, menu);
  if (fault) {
    refuse(gateway, reply, "export", name, fault);
    return;
  }
  if (!target) {
    target = noh__target_new(gateway, actor, noh__remote_calloc(sizeof(struct growing)));
    NOH_SET(target->subject, subject);
    target->subscription = noh__line_subscribe(gateway->line, text, target);
    target->users++;
    *noh__table_by_text(&gateway->exports_by_subject, subject) = target;
  }
  extend_menu(target->menu, menu);
  noh__waiters_add(gateway, &target->exported, reply);
  if (target->attached)
    noh__waiters_dismiss(gateway, &target->exported, NOH_OK, NULL);
}

void noh__export_attached(struct gateway *gateway, struct target *target, const char *refusal) {
  target->attached = true;
  noh__waiters_dismiss(gateway, &target->exported, refusal ? NOH_IO_ERROR : NOH_OK, refusal);
  if (!refusal || target->cause != 0)
    return;
  noh__gateway_log(gateway, "cannot export \"%s\": %s",
                   noh_str_data(target->subject) + strlen(NAME_PREFIX), refusal);
  noh__target_withdraw(gateway, target, NOH_CAUSE_LOST, refusal);
}

void noh__export_detached(struct gateway *gateway, struct target *target) {
  noh__target_close_further(gateway, target, true);
  noh__target_release(gateway, target);
}

void noh__export_remove(struct gateway *gateway, noh_reply *reply, noh_str name) {
  if (is_closing(gateway, reply))
    return;
  char text[SUBJECT_SIZE];
  const char *fault = noh__subject_of_name(noh_str_data(name), text);
  const noh_str subject = noh_str_new(text);
  struct target *target = table_find(gateway->exports_by_subject, &subject);
  if (!target) {
    refuse(gateway, reply, "withdraw", name, fault ? fault : "this node does not export it");
    return;
  }
  noh__waiters_add(gateway, &target->withdrawn, reply);
  noh__target_withdraw(gateway, target, NOH_CAUSE_LOST, "it is no longer exported");
}

void noh__export_allow(struct gateway *gateway, noh_reply *reply, noh_str type, noh_bytes menu) {
  const char *fault = check_menu(gateway, menu);
  if (fault) {
    refuse(gateway, reply, "allow", type, fault);
    return;
  }
  void **known = noh__table_by_text(&gateway->menus_by_type, type);
  if (!*known)
    *known = noh__remote_calloc(sizeof(struct growing));
  extend_menu(*known, menu);
  noh_reply_send(reply, NULL);
}
