/* Takes the events of a gateway's line, and hands each to the part that it is for. */
#include "remote/gateway.h"

/* With a last bundle, this is below an actor's default batch. So an actor on the same worker keeps
 * up with its calls. */
enum { WORK_A_TURN = 32 };

/* A reply that cannot be read still ends its ask. */
static void take_reply(struct gateway *gateway, enum slot slot, uint64_t number, natsMsg *message) {
  struct text payload = payload_of(message);
  struct envelope envelope;
  const struct envelope *reply = means_no_responders(message) ? NULL : &envelope;
  const char *fault = !reply ? NULL
                      : payload.size > gateway->options.message_limit
                          ? "it is over `message_limit`"
                          : noh__envelope_read(payload, &envelope);
  if (reply && (fault || envelope.purpose != FOR_REPLY)) {
    count(gateway, COUNT_REJECTED, 1);
    if (slot != SLOT_ANSWER)
      return;
    noh_str words = noh_str_format("the reply cannot be read: %s", fault ? fault : "it is a call");
    envelope = (struct envelope){.verdict = VERDICT_UNKNOWN, .reason = text_of_str(words)};
  }
  if (slot == SLOT_ANSWER)
    noh__call_take_answer(gateway, number, reply);
  else if (slot == SLOT_RECEIPT)
    noh__call_take_receipt(gateway, number, reply);
  else
    noh__peer_take_reply(gateway, number, reply);
}

static void take_own_message(struct gateway *gateway, natsMsg *message) {
  const char *subject = natsMsg_GetSubject(message);
  enum slot slot = 0;
  uint64_t number;
  bool is_slot = strncmp(subject, gateway->inbox.data, gateway->inbox.size) == 0 &&
                 noh__subject_read_slot(subject + gateway->inbox.size, &slot, &number);
  if (is_slot && (slot == SLOT_ANSWER || slot == SLOT_RECEIPT || slot == SLOT_PROBE)) {
    take_reply(gateway, slot, number, message);
    return;
  }
  struct target *target =
      is_slot && slot == SLOT_HANDLE ? table_find(gateway->targets_by_token, &number) : NULL;
  noh__serve(gateway, target && !target_is_export(target) ? target : NULL, message);
}

static void take_event(struct gateway *gateway, const struct event *event) {
  switch (event->kind) {
  case EVENT_MESSAGE:
    if (event->owner)
      noh__serve(gateway, event->owner, event->message);
    else
      take_own_message(gateway, event->message);
    break;
  case EVENT_UP:
    noh__gateway_come_up(gateway, event->number);
    break;
  case EVENT_DOWN:
    noh__gateway_go_down(gateway, event->words);
    break;
  case EVENT_UNSENT:
    noh__call_take_back(gateway, event->number, event->words);
    break;
  case EVENT_ATTACHED:
    noh__export_attached(gateway, event->owner, event->words);
    break;
  case EVENT_DETACHED:
    noh__export_detached(gateway, event->owner);
    break;
  case EVENT_FAILED:
    noh__gateway_begin_closing(gateway, NOH_IO_ERROR, event->words);
    break;
  case EVENT_CLOSED:
    noh__gateway_leave_line(gateway);
    break;
  }
}

/* Returns false if there are none. The line then has `waiter`, unless that is NULL. */
static bool fetch_events(struct gateway *gateway, void *waiter) {
  if (gateway->next_event < gateway->events.size)
    return true;
  noh__growing_clear(&gateway->events);
  gateway->next_event = 0;
  if (waiter)
    noh_outside_lend_(waiter);
  struct losses losses;
  if (!noh__line_take(gateway->line, &gateway->events, waiter, &losses)) {
    gateway->heard_until = NEVER;
    return false;
  }
  noh_duration now = noh_now();
  gateway->heard_until = gateway->heard_until == NEVER ? now : gateway->fetched_at;
  gateway->fetched_at = now;
  if (waiter)
    noh_outside_take_back_(waiter);
  count(gateway, COUNT_REFUSED, losses.refused);
  count(gateway, COUNT_DROPPED, losses.dropped);
  return true;
}

/* Returns true if some are left. */
static bool take_events(struct gateway *gateway, void *waiter) {
  for (gateway->work = 0; gateway->line && fetch_events(gateway, waiter); gateway->work++) {
    if (gateway->work >= WORK_A_TURN)
      return true;
    struct event event = *(struct event *)(void *)(gateway->events.data + gateway->next_event);
    gateway->next_event += sizeof event;
    noh_scope scope = noh_scope_enter();
    take_event(gateway, &event);
    noh_scope_leave(scope);
    noh__event_destroy(&event);
  }
  return false;
}

static void listen_further(void *listener) {
  struct gateway *gateway = *(struct gateway **)listener;
  if (take_events(gateway, listener))
    noh_outside_yield_(listener);
  noh__gateway_settle(gateway);
}

/* Whatever it leaves, the listener comes for: the line woke that when the first of them came. */
void noh__gateway_glance(struct gateway *gateway) {
  if (++gateway->errands % WORK_A_TURN == 0)
    take_events(gateway, NULL);
}

static bool stop_listening(void *listener) { return (void)listener, true; }
static void forget_listener(void *listener) { (void)listener; }

void noh__gateway_open_line(struct gateway *gateway, const noh_node_options *options) {
  static const noh_outside_type_ type = {listen_further, stop_listening, forget_listener};
  gateway->inbox = text_of(gateway->inbox_text);
  gateway->line = noh__line_open(gateway->service, options, gateway->inbox);
  if (!gateway->line)
    return;
  gateway->listener = noh_outside_new_(&type, sizeof gateway, 0);
  *(struct gateway **)gateway->listener = gateway;
  noh_set(NOH_KIND_FUTURE, NULL, &gateway->listening,
          &(noh_future *){noh_outside_future_(gateway->listener)});
  noh_outside_yield_(gateway->listener);
}
