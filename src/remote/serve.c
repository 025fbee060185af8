/* Calls that come in.
 *
 * A tell stays a plain tell, so nothing comes back when it begins. To bound how many wait at an
 * actor, a sounding follows each run of them through its mailbox. */
#include "remote/gateway.h"

#include <noh/limit.h>
#include <stdlib.h>

#define RECEIPT_DELAY NOH_MS(20)

enum { MOST_UNSOUNDED = 256, MOST_RECEIPTS = 1024, MOST_EPOCHS = 65536, LONGEST_ECHO = 64 };

/* An ask or a sounding that is with its actor. */
struct served {
  noh_watch_ watch;
  struct link link;
  struct gateway *gateway;
  struct target *target;
  const noh_behaviour *behaviour; /* NULL for a sounding */
  size_t calls, bytes;
  bool is_last; /* the sounding of a target that is withdrawn */
  size_t reply_size;
  char reply[];
};

/* A message that is being looked at. */
struct incoming {
  struct target *target;
  struct text reply; /* may be empty */
  bool is_bundled;
  struct envelope envelope;
};

static void send_reply(struct gateway *gateway, const struct packer *reply, struct text subject) {
  if (subject.size > 0 &&
      noh__gateway_send(gateway, reply, subject, (struct text){0}, TICKET_REPLY))
    count(gateway, COUNT_DROPPED, 1);
}

void noh__serve_reply(struct gateway *gateway, struct text subject, struct notice notice) {
  noh__envelope_notice(next_notice(gateway), notice);
  send_reply(gateway, &gateway->notice, subject);
}

static void file_receipt(struct gateway *gateway) {
  if (gateway->receipt_count == 0)
    return;
  void **tells = noh__table_by_text(&gateway->receipts, noh_str_new(gateway->receipt_subject));
  *tells = (void *)((uintptr_t)*tells + gateway->receipt_count);
  gateway->receipt_count = 0;
}

static void send_receipts(struct gateway *gateway) {
  file_receipt(gateway);
  for (size_t i = 0; i < noh_map_size(gateway->receipts); i++) {
    const struct text_entry *entry = noh_map_at(gateway->receipts, i);
    noh__serve_reply(gateway, text_of_str(entry->key),
                     (struct notice){.count = (uintptr_t)entry->value});
  }
  table_free(&gateway->receipts);
  gateway->receipts_due = NEVER;
}

static void owe_receipt(struct gateway *gateway, struct text subject) {
  if (subject.size == 0)
    return;
  if (memcmp(gateway->receipt_subject, subject.data, subject.size + 1) != 0) {
    file_receipt(gateway);
    if (noh_map_size(gateway->receipts) >= MOST_RECEIPTS)
      send_receipts(gateway);
    memcpy(gateway->receipt_subject, subject.data, subject.size + 1);
  }
  gateway->receipt_count++;
  if (gateway->receipts_due == NEVER) {
    gateway->receipts_due = noh_now() + RECEIPT_DELAY;
    noh__gateway_wake_by(gateway, gateway->receipts_due);
  }
}

noh_duration noh__serve_tick(struct gateway *gateway, noh_duration now) {
  if (now >= gateway->receipts_due)
    send_receipts(gateway);
  return gateway->receipts_due;
}

static struct text reply_of(const struct served *served) {
  return (struct text){served->reply, served->reply_size};
}

static void end_with(const struct served *served, enum verdict verdict, const char *reason) {
  noh__serve_reply(served->gateway, reply_of(served), (struct notice){verdict, .reason = reason});
}

static void served_end(struct served *served, bool happened) {
  struct target *target = served->target;
  target->waiting -= served->calls;
  target->waiting_bytes -= served->bytes;
  if (served->is_last)
    noh__target_close_further(served->gateway, target, happened);
  list_remove(&served->link);
  noh_watch_stop_(&served->watch);
  noh__target_release(served->gateway, target);
  free(served);
}

static void send_answer(struct served *served, noh_future *future) {
  struct gateway *gateway = served->gateway;
  noh_status status = noh_future_status(future);
  if (status != NOH_OK) {
    enum verdict verdict = status == NOH_FAILED       ? VERDICT_FAILED
                           : status == NOH_STOPPED    ? VERDICT_STOPPED
                           : status == NOH_UNANSWERED ? VERDICT_UNANSWERED
                                                      : VERDICT_UNKNOWN;
    end_with(served, verdict, noh_future_reason(future));
  } else if (noh__envelope_answer(&gateway->codec, next_message(gateway),
                                  &served->behaviour->answer, noh_future_value(future))) {
    send_reply(gateway, &gateway->out, reply_of(served));
  } else {
    noh_str words = noh_str_format("it has run, but its answer cannot be sent: %s",
                                   noh__codec_fault(&gateway->codec));
    count(gateway, COUNT_DROPPED, 1);
    end_with(served, VERDICT_UNKNOWN, noh_str_data(words));
  }
}

static void take_outcome(noh_watch_ *watch, noh_future *future) {
  struct served *served = (struct served *)watch;
  struct gateway *gateway = served->gateway;
  if (served->behaviour)
    send_answer(served, future);
  served_end(served, true);
  noh__gateway_settle(gateway);
}

static void await_outcome(struct served like, struct text reply, noh_future *future) {
  struct served *served = noh__remote_realloc(NULL, sizeof *served + reply.size + 1);
  *served = like;
  served->reply_size = reply.size;
  memcpy(served->reply, reply.data, reply.size + 1);
  served->watch.done = take_outcome;
  served->target->users++;
  list_append(&served->gateway->served, &served->link);
  noh_watch_start_(&served->watch, future);
}

void noh__serve_sound(struct gateway *gateway, struct target *target) {
  await_outcome((struct served){.gateway = gateway,
                                .target = target,
                                .calls = target->unsounded,
                                .bytes = target->unsounded_bytes,
                                .is_last = target->cause != 0},
                text_of(""), noh_drained_(target->actor));
  target->unsounded = target->unsounded_bytes = 0;
}

void noh__serve_give_up(struct gateway *gateway) {
  while (!list_empty(&gateway->served)) {
    struct served *served = CONTAINER_OF(list_take_first(&gateway->served), struct served, link);
    end_with(served, VERDICT_UNKNOWN, "its node closed before the answer came");
    served_end(served, false);
  }
  send_receipts(gateway);
}

static void reject(struct gateway *gateway, const struct incoming *call, const char *reason) {
  count(gateway, COUNT_REJECTED, 1);
  noh__serve_reply(gateway, call->reply,
                   (struct notice){VERDICT_REJECTED, reason, .count = call->is_bundled});
}

static void refuse(struct gateway *gateway, const struct incoming *call, enum verdict verdict,
                   const char *reason, noh_cause cause) {
  count(gateway, COUNT_REFUSED, call->envelope.purpose != FOR_PROBE);
  noh__serve_reply(gateway, call->reply, (struct notice){verdict, reason, cause, call->is_bundled});
}

/* Whether less than 1/`share` of what may wait at the actor does. */
static bool has_room(const struct gateway *gateway, const struct target *target, size_t share) {
  return target->waiting <= (gateway->options.queue_limit - 1) / share &&
         target->waiting_bytes <= (gateway->options.buffer_limit - 1) / share;
}

/* A sender that was refused is let in again only at half the limit, so that it does not flutter. */
static void take_probe(struct gateway *gateway, const struct incoming *probe) {
  struct target *target = probe->target;
  if (probe->envelope.probe & PROBE_HOLD)
    noh__target_renew(gateway, target);
  if ((probe->envelope.probe & PROBE_WATCH) && probe->reply.size > 0)
    noh__target_add_watcher(target, probe->reply);
  if (target->full_at > 0 && noh_actor_load(target->actor).queued <= target->full_at / 2)
    target->full_at = 0;
  bool room = target->full_at == 0 && has_room(gateway, target, 2);
  noh__serve_reply(gateway, probe->reply,
                   (struct notice){.verdict = room ? VERDICT_OK : VERDICT_FULL});
}

/* Gives NULL, with the cause in the codec, unless the call may be made. */
static const noh_behaviour *find_behaviour(struct codec *codec, const struct incoming *call) {
  const struct envelope *envelope = &call->envelope;
  const char *type = noh_actor_type_(call->target->actor)->state.name;
  if (envelope->type.size > 0 && !text_is(envelope->type, type)) {
    struct text shown = noh__shortened(envelope->type, LONGEST_ECHO);
    noh__codec_fail(codec, "the actor's type is %s, not %.*s", type, (int)shown.size, shown.data);
    return NULL;
  }
  const noh_behaviour *const *menu = (void *)call->target->menu->data;
  for (size_t i = 0; i < call->target->menu->size / sizeof *menu; i++) {
    if (!text_is(envelope->behaviour, menu[i]->args.name))
      continue;
    bool answers = menu[i]->flags & NOH_BEHAVIOUR_ANSWERS;
    if (answers == (envelope->purpose == FOR_ASK))
      return menu[i];
    noh__codec_fail(codec, "%s.%s %s", type, menu[i]->args.name,
                    answers ? "answers, so it must be asked" : "has no answer, so it must be told");
    return NULL;
  }
  struct text shown = noh__shortened(envelope->behaviour, LONGEST_ECHO);
  noh__codec_fail(codec, "%s offers no behaviour \"%.*s\"", type, (int)shown.size, shown.data);
  return NULL;
}

static void deliver(struct gateway *gateway, const struct incoming *call,
                    const noh_behaviour *behaviour, const void *args, size_t bytes) {
  struct target *target = call->target;
  count(gateway, COUNT_RECEIVED, 1);
  target->waiting++;
  target->waiting_bytes += bytes;
  void *message = memcpy(noh_message_new(behaviour), args, behaviour->args.size);
  if (call->envelope.purpose == FOR_ASK) {
    struct served ask = {
        .gateway = gateway, .target = target, .behaviour = behaviour, .calls = 1, .bytes = bytes};
    await_outcome(ask, call->reply, noh_post_request_(target->actor, message));
    return;
  }
  noh_post_(target->actor, message);
  owe_receipt(gateway, call->reply);
  target->unsounded++;
  target->unsounded_bytes += bytes;
  if (target->unsounded >= MOST_UNSOUNDED || target->unsounded > gateway->options.queue_limit / 4 ||
      target->unsounded_bytes > gateway->options.buffer_limit / 4)
    noh__serve_sound(gateway, target);
}

static void take_call(struct gateway *gateway, const struct incoming *call) {
  struct target *target = call->target;
  struct codec *codec = &gateway->codec;
  codec_begin(codec);
  const noh_behaviour *behaviour = find_behaviour(codec, call);
  if (!behaviour) {
    reject(gateway, call, codec->words);
    return;
  }
  if (!has_room(gateway, target, 1)) {
    refuse(gateway, call, VERDICT_FULL, "too many calls wait at the actor", 0);
    return;
  }
  size_t budget = codec->budget =
      decoding_budget(call->envelope.body.size, gateway->options.message_limit);
  codec->never_null = true;
  const noh_field field = field_of_struct(&behaviour->args);
  void *args = noh_slot_new(NOH_KIND_STRUCT, &behaviour->args);
  noh_offer offer;
  if (!noh__envelope_open(codec, &call->envelope, &field, args)) {
    noh__codec_in_field(codec, behaviour->args.name);
    reject(gateway, call, noh__codec_fault(codec));
  } else if (!noh_offer_begin(&offer, target->actor, false)) {
    target->full_at = noh_actor_load(target->actor).queued;
    refuse(gateway, call, VERDICT_FULL, "the actor's mailbox is full", 0);
  } else {
    deliver(gateway, call, behaviour, args, CALL_COST + field.size + budget - codec->budget);
    noh_offer_end(&offer);
    noh__target_renew(gateway, target);
  }
}

static const char *misplaced(const struct incoming *call) {
  enum purpose purpose = call->envelope.purpose;
  return purpose == FOR_REPLY                      ? "a reply came where a call belongs"
         : purpose != FOR_TELL && call->is_bundled ? "a bundle holds only tells"
         : purpose == FOR_ASK && !call->reply.size ? "an ask needs a subject for its reply"
                                                   : NULL;
}

/* Whether a call from a later connection of its sender has come before it; see L3 in line.h. */
static bool was_overtaken(struct gateway *gateway, const struct incoming *call) {
  uint64_t epoch = call->envelope.epoch;
  const char *dot = epoch > 0 || gateway->epochs ? strrchr(call->reply.data, '.') : NULL;
  if (!dot)
    return false;
  const noh_str inbox = noh_str_from(call->reply.data, (size_t)(dot - call->reply.data));
  uint64_t newest = (uintptr_t)table_find(gateway->epochs, &inbox);
  if (epoch > 0 && newest == 0 && noh_map_size(gateway->epochs) == MOST_EPOCHS)
    table_free(&gateway->epochs);
  if (epoch > newest)
    *noh__table_by_text(&gateway->epochs, inbox) = (void *)(uintptr_t)epoch;
  return epoch < newest;
}

static void take_envelope(struct gateway *gateway, struct incoming *call, struct text bytes) {
  const struct target *target = call->target;
  const char *fault = noh__envelope_read(bytes, &call->envelope);
  fault = fault ? fault : misplaced(call);
  if (fault)
    reject(gateway, call, fault);
  else if (!target)
    refuse(gateway, call, VERDICT_GONE, "the handle's actor has ended, or its lease has run out",
           0);
  else if (target->cause != 0)
    refuse(gateway, call, VERDICT_GONE, noh_str_data(target->reason), target->cause);
  else if (call->envelope.purpose == FOR_PROBE)
    take_probe(gateway, call);
  else if (was_overtaken(gateway, call))
    reject(gateway, call, "a later call of its sender has overtaken it, on a new connection");
  else
    take_call(gateway, call);
}

void noh__serve(struct gateway *gateway, struct target *target, natsMsg *message) {
  const char *reply = natsMsg_GetReply(message);
  struct incoming call = {target, .reply = text_of(reply ? reply : "")};
  /* Checking a subject takes a while, and most calls are tells that share the last one's. */
  if (reply && strcmp(reply, gateway->receipt_subject) != 0 &&
      !noh__subject_takes_replies(call.reply)) {
    count(gateway, COUNT_REJECTED, 1);
    return;
  }
  struct text payload = payload_of(message), envelopes[MOST_BUNDLED];
  size_t calls = noh__bundle_open(payload, envelopes), limit = gateway->options.message_limit;
  if (payload.size > limit || calls == 0) {
    noh_str too_large =
        noh_str_format("the message is over the receiver's limit of %zu bytes", limit);
    reject(gateway, &call,
           calls > 0 ? noh_str_data(too_large)
                     : "a bundle is an array of 1 to 64 envelopes, each as binary data");
    return;
  }
  call.is_bundled = envelopes[0].data != payload.data;
  gateway->work += calls - 1;
  for (size_t i = 0; i < calls; i++) {
    noh_scope scope = noh_scope_enter(); /* or what the refused have decoded would add up */
    take_envelope(gateway, &call, envelopes[i]);
    noh_scope_leave(scope);
  }
}
