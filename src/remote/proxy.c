/* The local actor behind a remote one's handle. It runs nothing: whoever sends to it passes the
 * message on to the gateway, in an errand. */
#include "remote/gateway.h"

/* Its arguments have a destructor, since a gateway that has ended drops it unread. */
struct errand {
  noh_actor *proxy; /* counted, as is `watcher` */
  void *message;    /* NULL once the gateway has it, and for a monitor */
  noh_address watcher;
  uint64_t tag;
  bool begins;
};

static void turn_away(struct proxy *proxy, void *message, const char *words) {
  /* Relaxed: it is a count and no more. */
  atomic_fetch_add_explicit(&gateway_of(proxy->gateway)->shed, 1, memory_order_relaxed);
  noh_message_end_(message, NOH_NOT_DELIVERED, NULL, words);
}

/* Returns the count before. Relaxed: it only bounds a queue. */
static size_t count_queued(struct proxy *proxy, size_t more) {
  return atomic_fetch_add_explicit(&gateway_of(proxy->gateway)->queued, more, memory_order_relaxed);
}

static void run_errand(void *state, const void *args) {
  struct errand *errand = (struct errand *)(uintptr_t)args;
  struct proxy *proxy = noh_actor_state_(errand->proxy);
  if (errand->message) {
    count_queued(proxy, (size_t)-1);
    noh__call_send(state, proxy, errand->message);
  } else {
    noh__peer_monitor(state, noh__peer_of(state, proxy), errand->watcher, errand->tag,
                      errand->begins);
  }
  errand->message = NULL;
  errand->begins = false;
  noh__gateway_glance(state);
  noh__gateway_settle(state);
}

static void end_errand(void *args) {
  struct errand *errand = args;
  if (errand->message)
    turn_away(noh_actor_state_(errand->proxy), errand->message, "the node is closed");
  if (errand->begins)
    noh_monitor_tell_(errand->watcher, errand->tag, NOH_CAUSE_LOST, "the node is closed");
  noh_release(NOH_KIND_ADDRESS, NULL, &errand->watcher);
  noh_release(NOH_KIND_ACTOR, NULL, &errand->proxy);
}

static void send_errand(struct proxy *proxy, struct errand errand) {
  static const noh_type_hooks hooks = {.destroy = end_errand};
  static const noh_behaviour behaviour = {
      run_errand,
      .args = {"pass_on", .size = sizeof errand, .traits = NOH_TRAIT_COUNTED, .hooks = &hooks}};
  errand.proxy = noh_actor_of(proxy);
  noh_retain(NOH_KIND_ACTOR, NULL, &errand.proxy);
  noh_post_(proxy->gateway, memcpy(noh_message_new(&behaviour), &errand, sizeof errand));
}

static void take(void *state, void *message) {
  struct proxy *proxy = state;
  if (proxy_is_shedding(proxy)) {
    turn_away(proxy, message, SHEDDING_WORDS);
  } else if (count_queued(proxy, 1) < gateway_of(proxy->gateway)->most_queued) {
    send_errand(proxy, (struct errand){.message = message});
  } else {
    count_queued(proxy, (size_t)-1);
    turn_away(proxy, message,
              "the node has more calls waiting to be encoded than its `buffer_limit`");
  }
}

static void monitor(void *state, noh_address watcher, uint64_t tag, bool begins) {
  noh_retain(NOH_KIND_ADDRESS, NULL, &watcher);
  send_errand(state, (struct errand){.watcher = watcher, .tag = tag, .begins = begins});
}

static void init(void *state, const void *args) {
  struct proxy *proxy = state;
  const struct proxy *like = args;
  noh_set(NOH_KIND_ACTOR, NULL, &proxy->gateway, &like->gateway);
  NOH_SET(proxy->subject, like->subject);
  NOH_SET(proxy->type, like->type);
  proxy->trouble = like->trouble;
  proxy->lease_ms = like->lease_ms;
}

static void forget(void *state, const void *peer) {
  noh__peer_forget_proxy(state, *(struct peer *const *)peer);
  noh__gateway_settle(state);
}

/* The gateway wrote `peer` while it had a handle. If it has ended since, the message is dropped. */
static void finalize(void *state) {
  static const noh_behaviour behaviour = {forget, .args = {"forget", .size = sizeof(void *)}};
  struct proxy *proxy = state;
  if (proxy->peer)
    noh_post_(proxy->gateway, memcpy(noh_message_new(&behaviour), &proxy->peer, sizeof(void *)));
}

static const noh_field fields[] = {
    {"gateway", NULL, NOH_KIND_ACTOR, offsetof(struct proxy, gateway), sizeof(void *), 0},
    {"subject", NULL, NOH_KIND_STR, offsetof(struct proxy, subject), sizeof(noh_str), 0},
    {"type", NULL, NOH_KIND_STR, offsetof(struct proxy, type), sizeof(noh_str), 0}};

static const noh_proxy_hooks_ hooks = {take, monitor};

static const noh_actor_type type = {
    .state = {"noh_remote", fields, sizeof(struct proxy), 3, .traits = NOH_TRAIT_COUNTED},
    .init = init,
    .finalize = finalize,
    .reserved = {&hooks}};

noh_actor *noh__proxy_new(const struct proxy *like) {
  const noh_spawn_options options = {.runtime = gateway_of(like->gateway)->runtime,
                                     .name = noh_str_data(like->subject)};
  return noh_spawn(&type, &options, like);
}

struct proxy *noh__proxy_of(noh_actor *actor) {
  return noh_actor_type_(actor) == &type ? noh_actor_state_(actor) : NULL;
}
