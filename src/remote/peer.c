/* Probing remote actors: to tell monitors, to renew leases, and to find room again. */
#include "remote/gateway.h"

#include <stdlib.h>

/* Silence is counted in probes, not in time, so a gateway that was kept from running blames nobody.
 */
enum { PROBES_OF_PATIENCE = 5 };

#define SHORTEST_HOLD_PERIOD NOH_MS(100)
#define FIRST_ROOM_PAUSE NOH_MS(1)
#define LONGEST_ROOM_PAUSE NOH_MS(64)
#define SECOND_LOOK NOH_MS(10)  /* for other members of a pool */
#define REST_PER_PEER NOH_US(2) /* between looks at them all */

struct monitor {
  noh_address watcher; /* counted */
  uint64_t tag;
};

static struct peer *peer_at(struct link *link) { return CONTAINER_OF(link, struct peer, link); }
static struct monitor *monitors_of(struct peer *peer) { return (void *)peer->monitors.data; }
static size_t monitor_count(const struct peer *peer) {
  return peer->monitors.size / sizeof(struct monitor);
}

static bool is_name(const struct peer *peer) {
  return strncmp(noh_str_data(peer->subject), NAME_PREFIX, strlen(NAME_PREFIX)) == 0;
}

static noh_duration next_probe(const struct peer *peer) {
  return sooner(peer->watch_due, sooner(peer->hold_due, peer->room_due));
}

static void schedule(struct gateway *gateway, struct peer *peer, noh_duration *due,
                     noh_duration after) {
  if (next_probe(peer) == NEVER) {
    list_remove(&peer->link);
    list_append(&gateway->probed_peers, &peer->link);
  }
  *due = noh_now() + after;
  gateway->peers_due = sooner(gateway->peers_due, *due);
  noh__gateway_wake_by(gateway, *due);
}

static void probe(struct gateway *gateway, const struct peer *peer, unsigned purpose) {
  char reply[SUBJECT_SIZE];
  noh__envelope_probe(next_notice(gateway), purpose);
  noh__gateway_send(gateway, &gateway->notice, text_of_str(peer->subject),
                    noh__subject_of_slot(gateway->inbox, SLOT_PROBE, peer->number, reply),
                    TICKET_PROBE);
}

struct peer *noh__peer_of(struct gateway *gateway, struct proxy *proxy) {
  if (proxy->peer)
    return proxy->peer;
  struct peer *peer = proxy->peer = noh__remote_calloc(sizeof *peer);
  peer->number = ++gateway->last_peer;
  peer->watch_due = peer->hold_due = peer->room_due = NEVER;
  NOH_SET(peer->subject, proxy->subject);
  noh_set(NOH_KIND_WEAK, NULL, &peer->proxy, &(noh_weak *){noh_weak_of(noh_actor_of(proxy))});
  char subject[SUBJECT_SIZE];
  peer->receipt_subject_size =
      noh__subject_of_slot(gateway->inbox, SLOT_RECEIPT, peer->number << RECEIPT_SHIFT | 1, subject)
          .size;
  memcpy(peer->receipt_subject, subject, peer->receipt_subject_size + 1);
  list_append(&gateway->idle_peers, &peer->link);
  *noh__table_by_number(&gateway->peers_by_number, peer->number) = peer;
  return peer;
}

static void peer_free(struct gateway *gateway, struct peer *peer) {
  list_remove(&peer->link);
  noh_map_remove(&gateway->peers_by_number, &peer->number);
  if (table_find(gateway->peers_by_subject, &peer->subject) == peer)
    noh_map_remove(&gateway->peers_by_subject, &peer->subject);
  noh_release(NOH_KIND_WEAK, NULL, &peer->proxy);
  NOH_RELEASE(peer->subject);
  NOH_RELEASE(peer->farewell_words);
  free(peer->monitors.data);
  free(peer);
}

static void free_if_unused(struct gateway *gateway, struct peer *peer) {
  if (!peer->proxy && monitor_count(peer) == 0)
    peer_free(gateway, peer);
}

static void set_shedding(struct peer *peer, bool sheds) {
  struct proxy *proxy = peer->proxy ? noh_actor_state_((noh_actor *)(void *)peer->proxy) : NULL;
  if (proxy) /* Relaxed: see proxy_is_shedding. */
    atomic_store_explicit(&proxy->shedding, sheds, memory_order_relaxed);
  if (!sheds)
    peer->room_due = NEVER;
}

void noh__peer_forget_proxy(struct gateway *gateway, struct peer *peer) {
  noh_drop(NOH_KIND_WEAK, NULL, &peer->proxy);
  peer->hold_due = peer->room_due = NEVER;
  free_if_unused(gateway, peer);
}

noh_actor *noh__peer_receive(struct codec *codec, const struct wire_handle *handle) {
  struct gateway *gateway = codec->context;
  noh_str subject = str_of(handle->subject);
  struct peer *known = table_find(gateway->peers_by_subject, &subject);
  noh_actor *actor = known ? noh_weak_upgrade(known->proxy) : NULL;
  if (actor)
    return actor;
  uint64_t day_ms = 86400000, lease_ms = handle->lease_ms < day_ms ? handle->lease_ms : day_ms;
  actor = noh__proxy_new(&(struct proxy){
      .gateway = noh_actor_of(gateway),
      .subject = subject,
      .trouble = handle->subject.size > 0 ? NULL : "the handle was null, or missing, in its call",
      .lease_ms = lease_ms});
  struct peer *peer = noh__peer_of(gateway, noh__proxy_of(actor));
  *noh__table_by_text(&gateway->peers_by_subject, subject) = peer;
  if (lease_ms > 0) {
    noh_duration third = NOH_MS((noh_duration)lease_ms) / 3;
    peer->hold_period = third > SHORTEST_HOLD_PERIOD ? third : SHORTEST_HOLD_PERIOD;
    schedule(gateway, peer, &peer->hold_due, peer->hold_period);
  }
  return actor;
}

/* Else a handle that is passed on quickly, from node to node, would be renewed by none of them. */
void noh__peer_pass_on(struct gateway *gateway, struct proxy *proxy) {
  struct peer *peer = proxy->peer;
  if (peer && peer->hold_due != NEVER)
    probe(gateway, peer, PROBE_HOLD);
}

void noh__peer_is_full(struct gateway *gateway, struct peer *peer) {
  if (!peer->proxy || peer->room_due != NEVER)
    return;
  set_shedding(peer, true);
  probe(gateway, peer, 0);
  peer->room_pause = FIRST_ROOM_PAUSE;
  schedule(gateway, peer, &peer->room_due, peer->room_pause);
}

static void remove_monitor(struct gateway *gateway, struct peer *peer, size_t index) {
  struct monitor *monitor = monitors_of(peer) + index;
  noh_release(NOH_KIND_ADDRESS, NULL, &monitor->watcher);
  peer->monitors.size -= sizeof *monitor;
  memmove(monitor, monitor + 1, peer->monitors.size - index * sizeof *monitor);
  if (monitor_count(peer) > 0)
    return;
  gateway->watched_peers--;
  peer->watch_due = NEVER;
  peer->seen = false;
  peer->silences = peer->farewell = 0;
}

static void tell_monitors(struct gateway *gateway, struct peer *peer, noh_cause cause,
                          const char *words) {
  for (size_t i = 0; i < monitor_count(peer); i++)
    noh_monitor_tell_(monitors_of(peer)[i].watcher, monitors_of(peer)[i].tag, cause, words);
  for (size_t i = monitor_count(peer); i-- > 0;)
    remove_monitor(gateway, peer, i);
}

static void watch(struct gateway *gateway, struct peer *peer) {
  peer->silences++;
  probe(gateway, peer, PROBE_WATCH);
  schedule(gateway, peer, &peer->watch_due, gateway->options.patience / PROBES_OF_PATIENCE);
}

void noh__peer_monitor(struct gateway *gateway, struct peer *peer, noh_address watcher,
                       uint64_t tag, bool begins) {
  if (!begins) {
    for (size_t i = monitor_count(peer); i-- > 0;) {
      if (monitors_of(peer)[i].tag == tag &&
          noh_address_equal(monitors_of(peer)[i].watcher, watcher)) {
        remove_monitor(gateway, peer, i);
        break;
      }
    }
    return;
  }
  const char *trouble = gateway->phase >= PHASE_SHUT
                            ? noh_str_data(gateway->trouble_words)
                            : noh__proxy_of((noh_actor *)(void *)peer->proxy)->trouble;
  if (trouble) {
    noh_monitor_tell_(watcher, tag, NOH_CAUSE_LOST, trouble);
    return;
  }
  noh_retain(NOH_KIND_ADDRESS, NULL, &watcher);
  growing_append(&peer->monitors, &(struct monitor){watcher, tag}, sizeof(struct monitor));
  if (monitor_count(peer) == 1) {
    gateway->watched_peers++;
    watch(gateway, peer);
  }
}

/* A name may have other exporters, so it is gone only when the server says that it has none. */
static void take_farewell(struct gateway *gateway, struct peer *peer,
                          const struct envelope *reply) {
  noh_str words =
      reply->reason.size > 0 ? str_of(reply->reason) : noh_str_new(noh_cause_name(reply->cause));
  if (!is_name(peer)) {
    peer->hold_due = NEVER;
    tell_monitors(gateway, peer, reply->cause, noh_str_data(words));
  } else if (monitor_count(peer) > 0) {
    peer->farewell = reply->cause;
    peer->silences = 0;
    NOH_SET(peer->farewell_words, words);
    schedule(gateway, peer, &peer->watch_due, SECOND_LOOK);
  }
}

/* Once an actor has been seen, nobody listening counts only as silence: its node may be connecting
 * again. */
void noh__peer_take_reply(struct gateway *gateway, uint64_t number, const struct envelope *reply) {
  struct peer *peer = table_find(gateway->peers_by_number, &number);
  if (!peer)
    return;
  peer->room_asked = false;
  if (!reply || (reply->verdict != VERDICT_FULL && reply->verdict != VERDICT_BUSY))
    set_shedding(peer, false);
  if (!reply && peer->farewell != 0) {
    tell_monitors(gateway, peer, peer->farewell, noh_str_data(peer->farewell_words));
  } else if (!reply && !peer->seen) {
    tell_monitors(gateway, peer, NOH_CAUSE_LOST, "no node offers that actor");
  } else if (reply && reply->verdict == VERDICT_GONE) {
    take_farewell(gateway, peer, reply);
  } else if (reply) {
    peer->seen = monitor_count(peer) > 0;
    peer->silences = 0;
    peer->farewell = reply->verdict == VERDICT_BUSY ? peer->farewell : 0;
  }
  free_if_unused(gateway, peer);
}

static void watch_further(struct gateway *gateway, struct peer *peer) {
  for (size_t i = monitor_count(peer); i-- > 0;)
    if (!noh_address_actor(monitors_of(peer)[i].watcher))
      remove_monitor(gateway, peer, i);
  if (peer->silences >= PROBES_OF_PATIENCE)
    tell_monitors(gateway, peer, NOH_CAUSE_LOST,
                  gateway->phase == PHASE_UP ? "its node has stopped answering"
                                             : "there is no connection to NATS");
  if (monitor_count(peer) > 0)
    watch(gateway, peer);
}

static void probe_if_due(struct gateway *gateway, struct peer *peer, noh_duration now) {
  if (peer->hold_due <= now) {
    probe(gateway, peer, PROBE_HOLD);
    peer->hold_due = now + peer->hold_period;
  }
  if (peer->room_due <= now && peer->room_asked && peer->room_pause == LONGEST_ROOM_PAUSE)
    set_shedding(peer, false); /* it may be a program that takes no probes */
  if (peer->room_due <= now) {
    peer->room_asked = true;
    probe(gateway, peer, 0);
    peer->room_pause = sooner(2 * peer->room_pause, LONGEST_ROOM_PAUSE);
    peer->room_due = now + peer->room_pause;
  }
}

noh_duration noh__peers_tick(struct gateway *gateway, noh_duration now, noh_duration heard) {
  if (now < gateway->peers_due)
    return gateway->peers_due;
  noh_duration due = NEVER, rest = 0;
  for (struct link *link = gateway->probed_peers.next; link != &gateway->probed_peers;) {
    struct peer *peer = peer_at(link);
    link = link->next;
    if (peer->watch_due <= heard)
      watch_further(gateway, peer);
    probe_if_due(gateway, peer, now);
    due = sooner(due, next_probe(peer));
    rest += REST_PER_PEER;
    if (next_probe(peer) == NEVER) {
      list_remove(&peer->link);
      list_append(&gateway->idle_peers, &peer->link);
      free_if_unused(gateway, peer);
    }
  }
  return gateway->peers_due = due <= now || due > now + rest ? due : now + rest;
}

void noh__peers_lose(struct gateway *gateway) {
  for (struct link *link = gateway->probed_peers.next; link != &gateway->probed_peers;
       link = link->next) {
    struct peer *peer = peer_at(link);
    tell_monitors(gateway, peer, NOH_CAUSE_LOST, noh_str_data(gateway->trouble_words));
    set_shedding(peer, false);
    peer->hold_due = NEVER;
  }
}

void noh__peers_free(struct gateway *gateway) {
  list_splice(&gateway->idle_peers, &gateway->probed_peers);
  while (!list_empty(&gateway->idle_peers))
    peer_free(gateway, peer_at(list_take_first(&gateway->idle_peers)));
  table_free(&gateway->peers_by_number);
  table_free(&gateway->peers_by_subject);
}
