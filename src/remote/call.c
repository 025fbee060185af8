/* Calls that go out. Each is counted as sent, and later at most once as delivered or not. */
#include "remote/gateway.h"

#include <stdlib.h>

/* How soon an ask that its asker has given up stops holding the program open. */
#define LOOK_PERIOD NOH_MS(50)

struct ask {
  struct link link;
  uint64_t number;
  noh_duration deadline;
  void *message;
  noh_actor *proxy; /* counted */
};

static struct ask *oldest_ask(struct gateway *gateway) {
  return list_empty(&gateway->asks) ? NULL : CONTAINER_OF(gateway->asks.next, struct ask, link);
}

static void end_ask(struct gateway *gateway, struct ask *ask, noh_status status, const void *value,
                    const char *words) {
  if (status != NOH_OUTCOME_UNKNOWN)
    count(gateway, status == NOH_NOT_DELIVERED ? COUNT_NOT_DELIVERED : COUNT_DELIVERED, 1);
  noh_message_end_(ask->message, status, value, words);
  list_remove(&ask->link);
  noh_map_remove(&gateway->asks_by_number, &ask->number);
  noh_release(NOH_KIND_ACTOR, NULL, &ask->proxy);
  free(ask);
}

/* A tell has nobody to hear why. */
static void lose_tells(struct gateway *gateway, uint64_t lost, noh_str subject, const char *words) {
  noh_duration now = noh_now();
  if (now >= gateway->quiet_until) {
    gateway->quiet_until = now + NOH_SECONDS(1);
    noh__gateway_log(gateway, "a message%s%s was not delivered: %s",
                     noh_str_size(subject) > 0 ? " to " : "", noh_str_data(subject), words);
  }
  count(gateway, COUNT_NOT_DELIVERED, lost); /* last, so that whoever sees it finds the line */
}

/* Returns why it did not go, or NULL. */
static const char *send_call(struct gateway *gateway, struct proxy *proxy, void *message,
                             const noh_behaviour *behaviour, uint64_t ticket) {
  if (proxy->trouble)
    return proxy->trouble;
  if (gateway->closing || gateway->phase > PHASE_UP)
    return noh_str_data(gateway->trouble_words);
  if (proxy_is_shedding(proxy))
    return SHEDDING_WORDS;
  if (!noh_message_is_wanted_(message))
    return "it was cancelled";
  if (!noh__envelope_call(&gateway->codec, next_message(gateway), text_of_str(proxy->type),
                          gateway->epoch, behaviour, message)) {
    noh__codec_in_field(&gateway->codec, behaviour->args.name);
    return noh__codec_fault(&gateway->codec);
  }
  const struct peer *peer = noh__peer_of(gateway, proxy);
  char subject[SUBJECT_SIZE];
  struct text reply = ticket == TICKET_TELL
                          ? (struct text){peer->receipt_subject, peer->receipt_subject_size}
                          : noh__subject_of_slot(gateway->inbox, SLOT_ANSWER, ticket, subject);
  return noh__gateway_send(gateway, &gateway->out, text_of_str(proxy->subject), reply, ticket);
}

void noh__call_send(struct gateway *gateway, struct proxy *proxy, void *message) {
  const noh_behaviour *behaviour = noh_message_behaviour_(message);
  bool asks = behaviour->flags & NOH_BEHAVIOUR_ANSWERS;
  uint64_t ticket = asks ? ++gateway->last_ask : TICKET_TELL;
  count(gateway, COUNT_SENT, 1);
  const char *refusal = send_call(gateway, proxy, message, behaviour, ticket);
  if (refusal && asks)
    count(gateway, COUNT_NOT_DELIVERED, 1);
  else if (refusal)
    lose_tells(gateway, 1, proxy->subject, refusal);
  if (refusal || !asks) {
    gateway->tells_out += !refusal;
    noh_message_end_(message, refusal ? NOH_NOT_DELIVERED : NOH_OK, NULL, refusal);
    return;
  }
  noh_duration now = noh_now();
  struct ask *ask = noh__remote_realloc(NULL, sizeof *ask);
  *ask = (struct ask){.number = ticket,
                      .deadline = later_by(now, gateway->options.ask_timeout),
                      .message = message,
                      .proxy = noh_actor_of(proxy)};
  noh_retain(NOH_KIND_ACTOR, NULL, &ask->proxy);
  list_append(&gateway->asks, &ask->link);
  *noh__table_by_number(&gateway->asks_by_number, ticket) = ask;
  noh__gateway_wake_by(gateway, sooner(ask->deadline, now + LOOK_PERIOD));
}

static noh_status status_of(const struct envelope *reply) {
  switch (reply ? reply->verdict : VERDICT_GONE) {
  case VERDICT_OK:
    return NOH_OK;
  case VERDICT_REJECTED:
  case VERDICT_FULL:
  case VERDICT_GONE:
    return NOH_NOT_DELIVERED;
  case VERDICT_FAILED:
    return NOH_FAILED;
  case VERDICT_STOPPED:
    return NOH_STOPPED;
  case VERDICT_UNANSWERED:
    return NOH_UNANSWERED;
  default:
    return NOH_OUTCOME_UNKNOWN;
  }
}

static const char *words_of(const struct envelope *reply) {
  return !reply                   ? "no node offers that actor"
         : reply->reason.size > 0 ? noh_str_data(str_of(reply->reason))
                                  : noh_status_name(status_of(reply));
}

static void take_value(struct gateway *gateway, struct ask *ask, const struct envelope *reply) {
  const noh_field *answer = &noh_message_behaviour_(ask->message)->answer;
  struct codec *codec = &gateway->codec;
  codec_begin(codec);
  codec->budget = decoding_budget(reply->body.size, gateway->options.message_limit);
  codec->never_null = false;
  uint64_t number = 0;
  void *slot = answer->kind == NOH_KIND_STRUCT || answer->kind >= NOH_KIND_STR
                   ? noh_slot_new((noh_kind)answer->kind, answer->type)
                   : &number;
  if (answer->kind == NOH_KIND_VOID ||
      (noh__codec_knows(codec, answer) && noh__envelope_open(codec, reply, answer, slot))) {
    end_ask(gateway, ask, NOH_OK, slot, NULL);
    return;
  }
  count(gateway, COUNT_REJECTED, 1);
  noh_str words =
      noh_str_format("it has run, but its answer cannot be read: %s", noh__codec_fault(codec));
  end_ask(gateway, ask, NOH_OUTCOME_UNKNOWN, NULL, noh_str_data(words));
}

void noh__call_take_answer(struct gateway *gateway, uint64_t number, const struct envelope *reply) {
  struct ask *ask = table_find(gateway->asks_by_number, &number);
  if (!ask)
    return;
  if (reply && reply->verdict == VERDICT_FULL)
    noh__peer_is_full(gateway, noh__proxy_of(ask->proxy)->peer);
  if (reply && status_of(reply) == NOH_OK)
    take_value(gateway, ask, reply);
  else
    end_ask(gateway, ask, status_of(reply), NULL, words_of(reply));
}

/* No receipt can claim more tells than are out. */
static uint64_t settle_tells(struct gateway *gateway, uint64_t claimed) {
  uint64_t settled = claimed < gateway->tells_out ? claimed : gateway->tells_out;
  gateway->tells_out -= settled;
  return settled;
}

void noh__call_take_receipt(struct gateway *gateway, uint64_t number,
                            const struct envelope *reply) {
  uint64_t tells = reply && reply->count > 0 ? reply->count : number % (1 << RECEIPT_SHIFT);
  if (status_of(reply) == NOH_OK)
    count(gateway, COUNT_DELIVERED, settle_tells(gateway, tells));
  if (status_of(reply) != NOH_NOT_DELIVERED)
    return;
  struct peer *peer = table_find(gateway->peers_by_number, &(uint64_t){number >> RECEIPT_SHIFT});
  if (peer && reply && reply->verdict == VERDICT_FULL)
    noh__peer_is_full(gateway, peer);
  lose_tells(gateway, settle_tells(gateway, tells), peer ? peer->subject : (noh_str){0},
             words_of(reply));
}

void noh__call_take_back(struct gateway *gateway, uint64_t ticket, const char *words) {
  struct ask *ask = table_find(gateway->asks_by_number, &ticket);
  if (ask)
    end_ask(gateway, ask, NOH_NOT_DELIVERED, NULL, words);
  else if (ticket == TICKET_TELL)
    lose_tells(gateway, settle_tells(gateway, 1), (noh_str){0}, words);
  else /* a reply, or an ask that has ended meanwhile */
    count(gateway, ticket == TICKET_REPLY ? COUNT_DROPPED : COUNT_NOT_DELIVERED, 1);
}

void noh__calls_give_up(struct gateway *gateway, const char *words) {
  for (struct ask *ask; (ask = oldest_ask(gateway));)
    end_ask(gateway, ask, NOH_OUTCOME_UNKNOWN, NULL, words);
}

/* One that is given up may wait behind an older one, which holds the program open anyway. */
noh_duration noh__calls_tick(struct gateway *gateway, noh_duration now) {
  for (struct ask *ask; (ask = oldest_ask(gateway));) {
    if (ask->deadline > now && noh_message_is_wanted_(ask->message))
      return sooner(ask->deadline, now + LOOK_PERIOD);
    end_ask(gateway, ask, NOH_OUTCOME_UNKNOWN, NULL, "no answer came within `ask_timeout`");
  }
  return NEVER;
}
