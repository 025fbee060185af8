/* The public functions, each of which is a message to the gateway. */
#include "remote/gateway.h"

NOH_ACTOR(noh__gateway);
NOH_STATE(noh__gateway, (struct gateway, it));
NOH_COUNTED_TYPE_(any_actor, NOH_KIND_ACTOR);

NOH_INIT(noh__gateway, (noh_unsafe(const noh_node_options *), options)) {
  noh__gateway_start(&self->it, NOH_UNWRAP(options));
}

NOH_FINAL(noh__gateway) { noh__gateway_end(&self->it); }

NOH_ASK(noh__gateway, void, on_ready) {
  noh__gateway_when_ready(&self->it, noh_defer());
  noh__gateway_settle(&self->it);
}

NOH_ASK(noh__gateway, void, on_close, (noh_duration, limit)) {
  noh__gateway_close(&self->it, noh_defer(), limit);
  noh__gateway_settle(&self->it);
}

NOH_ASK(noh__gateway, void, on_export, (noh_str, name), (any_actor, actor), (noh_bytes, menu)) {
  noh__export_add(&self->it, noh_defer(), name, actor.noh_ref_, menu);
  noh__gateway_settle(&self->it);
}

NOH_ASK(noh__gateway, void, on_unexport, (noh_str, name)) {
  noh__export_remove(&self->it, noh_defer(), name);
  noh__gateway_settle(&self->it);
}

NOH_ASK(noh__gateway, void, on_allow, (noh_str, type), (noh_bytes, menu)) {
  noh__export_allow(&self->it, noh_defer(), type, menu);
  noh__gateway_settle(&self->it);
}

static noh__gateway checked(noh_node node, const char *who) {
  if (!node.noh_ref_)
    noh_panic("%s was given a null node: make one with noh_node_connect", who);
  return (noh__gateway){node.noh_ref_};
}

static noh_bytes menu_of(const noh_behaviour *const *behaviours, size_t size) {
  return noh_bytes_from(behaviours, size * sizeof *behaviours);
}

noh_node noh_node_connect(const noh_node_options *options) {
  static const noh_node_options none;
  const noh_node_options *given = options ? options : &none;
  return (noh_node){noh__gateway_new(NOH_UNSAFE(given)).noh_ref_};
}

noh_future(void) noh_node_ready(noh_node node) {
  return noh__gateway_on_ready(checked(node, "noh_node_ready"));
}

noh_future(void) noh_node_close(noh_node node, noh_duration limit) {
  return noh__gateway_on_close(checked(node, "noh_node_close"), limit);
}

noh_future(void) noh_export(noh_node node, const char *name, noh_actor *actor,
                            const noh_behaviour *const *behaviours, size_t count) {
  if (!actor)
    noh_panic("noh_export was given a null handle");
  return noh__gateway_on_export(checked(node, "noh_export"), noh_str_new(name), (any_actor){actor},
                                menu_of(behaviours, count));
}

noh_future(void) noh_unexport(noh_node node, const char *name) {
  return noh__gateway_on_unexport(checked(node, "noh_unexport"), noh_str_new(name));
}

noh_future(void) noh_allow(noh_node node, const char *type, const noh_behaviour *const *behaviours,
                           size_t count) {
  return noh__gateway_on_allow(checked(node, "noh_allow"), noh_str_new(type),
                               menu_of(behaviours, count));
}

noh_actor *noh_import(noh_node node, const char *name, const char *type) {
  char subject[SUBJECT_SIZE];
  const char *trouble = noh__subject_of_name(name, subject);
  return noh__proxy_new(&(struct proxy){.gateway = checked(node, "noh_import").noh_ref_,
                                        .subject = noh_str_new(subject),
                                        .type = noh_str_new(type),
                                        .trouble = trouble});
}

noh_node_stats noh_node_get_stats(noh_node node) {
  struct gateway *gateway = gateway_of(checked(node, "noh_node_get_stats").noh_ref_);
  uint64_t counts[COUNTS];
  for (int i = COUNTS; i-- > 0;) /* [counts] acquire: so COUNT_SENT, read last, covers the fates. */
    counts[i] = atomic_load_explicit(&gateway->counts[i], memory_order_acquire);
  /* Relaxed: it stands on both sides of the sum. */
  uint64_t shed = atomic_load_explicit(&gateway->shed, memory_order_relaxed);
  return (noh_node_stats){
      .sent = counts[COUNT_SENT] + shed,
      .delivered = counts[COUNT_DELIVERED],
      .not_delivered = counts[COUNT_NOT_DELIVERED] + shed,
      .unconfirmed = counts[COUNT_SENT] - counts[COUNT_DELIVERED] - counts[COUNT_NOT_DELIVERED],
      .received = counts[COUNT_RECEIVED],
      .refused = counts[COUNT_REFUSED],
      .rejected = counts[COUNT_REJECTED],
      .dropped = counts[COUNT_DROPPED],
      .handles = counts[COUNT_HANDLES],
      .disconnects = counts[COUNT_DISCONNECTS],
      .connected = counts[COUNT_CONNECTED] != 0,
  };
}
