/* A node is an actor, its gateway. All that the node knows is that actor's state, so it needs no
 * lock. Whatever goes out passes through its one mailbox, which keeps the order of sending.
 *
 *   node.c      the public functions                   gateway.c  its life, from start to close
 *   proxy.c     the handles of remote actors           export.c   names, and lists of behaviours
 *   call.c      calls that go out                      target.c   the actors that others may call
 *   peer.c      probing for monitors, leases and room  serve.c    calls that come in
 *   listen.c    taking its line's events
 *
 * Each of its steps ends in noh__gateway_settle. */
#ifndef NOH_REMOTE_GATEWAY_H
#define NOH_REMOTE_GATEWAY_H

#include "base/check.h"
#include "base/list.h"
#include "remote/envelope.h"
#include "remote/line.h"
#include "remote/table.h"

#include <noh/detail/proxy.h>
#include <noh/timer.h>
#include <stdatomic.h>

#define NEVER NOH_FOREVER /* as a time */

enum { CALL_COST = 64 }; /* bytes that a waiting call counts for, beside its values */

enum phase {
  PHASE_CONNECTING,
  PHASE_UP,
  PHASE_DOWN,
  PHASE_SHUT, /* its line takes no more orders */
  PHASE_CLOSED
};

enum count {
  COUNT_SENT,
  COUNT_DELIVERED,
  COUNT_NOT_DELIVERED,
  COUNT_RECEIVED,
  COUNT_REFUSED,
  COUNT_REJECTED,
  COUNT_DROPPED,
  COUNT_HANDLES,
  COUNT_DISCONNECTS,
  COUNT_CONNECTED,
  COUNTS
};

/* A vector of the noh_reply * of those who wait for one of the public functions. */
typedef noh_vector *waiters;

struct gateway {
  /* Other threads use these five, also after its end. */
  _Atomic uint64_t counts[COUNTS];
  _Atomic uint64_t shed; /* calls that were turned away before they reached it */
  _Atomic size_t queued; /* calls in its mailbox */
  size_t most_queued;
  noh_runtime *runtime;

  noh_service_ *service;
  noh_node_options options; /* but for the strings */
  struct line *line;
  void *listener; /* the outside operation that the line wakes, and its future */
  noh_future *listening;
  struct growing events; /* taken from the line */
  size_t next_event;
  noh_duration fetched_at;
  /* It has read all that had come by then. NEVER while it waits for more. */
  noh_duration heard_until;
  unsigned errands;
  size_t work; /* events and calls in this turn */
  char inbox_text[INBOX_SIZE];
  struct text inbox;

  enum phase phase;
  noh_status trouble; /* why there is no connection, and the same in words */
  noh_str trouble_words;
  size_t message_limit; /* its own or the server's */
  bool closing;
  bool overdue; /* it was closed at its limit */
  bool ending;  /* its finalizer runs */
  noh_duration close_by;
  noh_duration receipts_by; /* a close waits for them until then; 0 once that has passed */
  waiters ready, closed;
  size_t waiter_count;
  bool holds_runtime, holds_itself;

  noh_timer timer;
  noh_duration timer_due;
  noh_duration quiet_until; /* it logs a lost tell once a second at most */
  struct packer out, notice;
  struct codec codec;

  /* call.c */
  noh_map *asks_by_number;
  struct link asks; /* oldest first */
  uint64_t last_ask;
  uint64_t epoch;
  uint64_t tells_out; /* of which it has heard nothing */

  /* peer.c */
  noh_map *peers_by_number, *peers_by_subject;
  struct link idle_peers, probed_peers;
  noh_duration peers_due;
  uint64_t last_peer;
  size_t watched_peers;

  /* export.c and target.c */
  noh_map *targets_by_token, *exports_by_subject, *loans_by_actor, *menus_by_type;
  struct link targets;
  struct link loans; /* by when they run out */

  /* serve.c */
  struct link served;
  noh_map *epochs;   /* the newest of each node that has had more than one, by its inbox */
  noh_map *receipts; /* counts of tells, by where their receipt is to go */
  char receipt_subject[SUBJECT_SIZE]; /* the newest such subject, which the table leaves out */
  uint64_t receipt_count;
  noh_duration receipts_due;
};

/* The state of a handle's actor. All but the last two are constant. */
struct proxy {
  noh_actor *gateway;
  noh_str subject; /* empty if it leads nowhere */
  noh_str type;
  const char *trouble; /* why it leads nowhere */
  uint64_t lease_ms;
  _Atomic bool shedding; /* its actor had no room, so calls are turned away at once */
  struct peer *peer;     /* the gateway's, and read at last by the finalizer */
};

/* What a gateway knows of a remote actor. It outlives its proxy while it has monitors. */
struct peer {
  struct link link;
  uint64_t number;
  noh_str subject;
  noh_weak *proxy; /* NULL once that has ended */
  char receipt_subject[INBOX_SIZE];
  size_t receipt_subject_size;

  noh_duration watch_due, hold_due, room_due; /* when to probe, for each purpose */
  noh_duration hold_period, room_pause;
  bool room_asked; /* and not yet answered */
  struct growing monitors;
  unsigned silences;  /* probes in a row that had no answer */
  bool seen;          /* since it was last monitored */
  noh_cause farewell; /* the last word from a member of a pool, and the same in words */
  noh_str farewell_words;
};

/* An actor that others may call: under a name, or through a handle that is out on loan. */
struct target {
  struct link link, loan;
  uint64_t token; /* random, since it is all that guards a loan */
  noh_actor *actor;
  struct growing *menu;              /* of const noh_behaviour *; an export's own, or its type's */
  noh_str subject;                   /* of an export */
  struct subscription *subscription; /* the line's, which frees it; NULL for a loan */
  noh_duration expires;
  noh_vector *watchers; /* subjects that are to hear of its end */
  waiters exported, withdrawn;

  unsigned users;   /* its being callable, its subscription, and each `served` */
  unsigned closing; /* events until `withdrawn` is answered */
  bool attached;
  noh_cause cause; /* not 0 once it is withdrawn */
  noh_str reason;

  /* Asks that are not answered, and tells that are not known to have begun. */
  size_t waiting, waiting_bytes;
  size_t unsounded, unsounded_bytes; /* those of the tells that no sounding follows yet */
  size_t full_at;                    /* its mailbox's length when its own limit last refused one */
};

static inline struct text text_of_str(noh_str str) {
  return (struct text){noh_str_data(str), noh_str_size(str)};
}

static inline noh_str str_of(struct text text) { return noh_str_from(text.data, text.size); }

static inline noh_duration sooner(noh_duration a, noh_duration b) { return a < b ? a : b; }

static inline noh_duration later_by(noh_duration time, noh_duration by) {
  return by < NEVER - time ? time + by : NEVER;
}

static inline void count(struct gateway *gateway, enum count which, uint64_t more) {
  /* Relaxed: only the gateway writes it. [counts] release: a call is counted as sent before its
   * fate is. */
  uint64_t before = atomic_load_explicit(&gateway->counts[which], memory_order_relaxed);
  atomic_store_explicit(&gateway->counts[which], before + more, memory_order_release);
}

#define SHEDDING_WORDS "the actor had no room for an earlier call, and has not caught up yet"

static inline bool proxy_is_shedding(struct proxy *proxy) {
  /* Relaxed: a stale value only has one more call refused, here or there. */
  return atomic_load_explicit(&proxy->shedding, memory_order_relaxed);
}

static inline bool target_is_export(const struct target *target) { return target->subscription; }

static inline struct gateway *gateway_of(noh_actor *actor) { return noh_actor_state_(actor); }

/* Empties gateway->out for the next message. */
static inline struct packer *next_message(struct gateway *gateway) {
  pack_begin(&gateway->out, gateway->message_limit);
  codec_begin(&gateway->codec);
  return &gateway->out;
}

/* The same for a message with no value in it, which is short, and may go while another is encoded.
 */
static inline struct packer *next_notice(struct gateway *gateway) {
  pack_begin(&gateway->notice, SIZE_MAX);
  return &gateway->notice;
}

/* gateway.c */

void noh__gateway_start(struct gateway *gateway, const noh_node_options *given);
void noh__gateway_end(struct gateway *gateway);
void noh__gateway_settle(struct gateway *gateway);
void noh__gateway_close(struct gateway *gateway, noh_reply *reply, noh_duration limit);
void noh__gateway_when_ready(struct gateway *gateway, noh_reply *reply);

/* For the line's EVENT_UP, EVENT_DOWN, EVENT_FAILED and EVENT_CLOSED. */
void noh__gateway_come_up(struct gateway *gateway, uint64_t server_limit);
void noh__gateway_go_down(struct gateway *gateway, const char *words);
void noh__gateway_begin_closing(struct gateway *gateway, noh_status status, const char *words);
void noh__gateway_leave_line(struct gateway *gateway);

/* Has each part's tick called at `time`, or sooner. */
void noh__gateway_wake_by(struct gateway *gateway, noh_duration time);

/* Returns why it could not, or NULL. */
const char *noh__gateway_send(struct gateway *gateway, const struct packer *message,
                              struct text subject, struct text reply, uint64_t ticket);

void noh__gateway_log(struct gateway *gateway, const char *format, ...) NOH_PRINTF_(2, 3);

void noh__waiters_add(struct gateway *gateway, waiters *slot, noh_reply *reply);
void noh__waiters_dismiss(struct gateway *gateway, waiters *slot, noh_status status,
                          const char *words);

/* listen.c */

/* Leaves gateway->line NULL if the system refuses its thread. */
void noh__gateway_open_line(struct gateway *gateway, const noh_node_options *options);

/* After each errand. The listener waits in the mailbox like any message, so a flood of errands
 * would keep the gateway from hearing that it is refused. */
void noh__gateway_glance(struct gateway *gateway);

/* proxy.c */

/* Borrowed. Any thread. */
noh_actor *noh__proxy_new(const struct proxy *like);

/* NULL for any other actor. */
struct proxy *noh__proxy_of(noh_actor *actor);

/* call.c */

void noh__call_send(struct gateway *gateway, struct proxy *proxy, void *message);

/* `reply` is NULL if the server says that nobody listens. */
void noh__call_take_answer(struct gateway *gateway, uint64_t number, const struct envelope *reply);
void noh__call_take_receipt(struct gateway *gateway, uint64_t number, const struct envelope *reply);
void noh__call_take_back(struct gateway *gateway, uint64_t ticket, const char *words);

/* Ends all that wait, with NOH_OUTCOME_UNKNOWN. */
void noh__calls_give_up(struct gateway *gateway, const char *words);

/* This and the other ticks return when they are next due. */
noh_duration noh__calls_tick(struct gateway *gateway, noh_duration now);

/* peer.c */

struct peer *noh__peer_of(struct gateway *gateway, struct proxy *proxy);
void noh__peer_forget_proxy(struct gateway *gateway, struct peer *peer);
void noh__peer_monitor(struct gateway *gateway, struct peer *peer, noh_address watcher,
                       uint64_t tag, bool begins);
void noh__peer_is_full(struct gateway *gateway, struct peer *peer);
void noh__peer_take_reply(struct gateway *gateway, uint64_t number, const struct envelope *reply);

/* For a handle that has come, and for one that goes on to a third node. */
noh_actor *noh__peer_receive(struct codec *codec, const struct wire_handle *handle);
void noh__peer_pass_on(struct gateway *gateway, struct proxy *proxy);

noh_duration noh__peers_tick(struct gateway *gateway, noh_duration now, noh_duration heard);

/* Tells every monitor. The second also frees them all. */
void noh__peers_lose(struct gateway *gateway);
void noh__peers_free(struct gateway *gateway);

/* export.c */

/* `menu` holds pointers to behaviours. */
void noh__export_add(struct gateway *gateway, noh_reply *reply, noh_str name, noh_actor *actor,
                     noh_bytes menu);
void noh__export_remove(struct gateway *gateway, noh_reply *reply, noh_str name);
void noh__export_allow(struct gateway *gateway, noh_reply *reply, noh_str type, noh_bytes menu);

void noh__export_attached(struct gateway *gateway, struct target *target, const char *refusal);
void noh__export_detached(struct gateway *gateway, struct target *target);

/* target.c */

struct target *noh__target_new(struct gateway *gateway, noh_actor *actor, struct growing *menu);
void noh__target_withdraw(struct gateway *gateway, struct target *target, noh_cause cause,
                          const char *reason);

/* One of the events in target->closing has happened, or never will. */
void noh__target_close_further(struct gateway *gateway, struct target *target, bool happened);
void noh__target_release(struct gateway *gateway, struct target *target);
void noh__target_add_watcher(struct target *target, struct text subject);

bool noh__target_lend(struct codec *codec, noh_actor *actor, struct wire_handle *handle);
void noh__target_renew(struct gateway *gateway, struct target *target);

noh_duration noh__targets_tick(struct gateway *gateway, noh_duration now);
void noh__targets_withdraw(struct gateway *gateway, noh_cause cause, const char *reason);
void noh__targets_free(struct gateway *gateway);

/* serve.c */

/* `target` is NULL for a handle that is not on loan. It adds the calls to gateway->work. */
void noh__serve(struct gateway *gateway, struct target *target, natsMsg *message);

/* Finds out when the tells so far have begun. */
void noh__serve_sound(struct gateway *gateway, struct target *target);

void noh__serve_reply(struct gateway *gateway, struct text subject, struct notice notice);
noh_duration noh__serve_tick(struct gateway *gateway, noh_duration now);

/* Stops waiting for the actors, and sends all that it owes. */
void noh__serve_give_up(struct gateway *gateway);

#endif
