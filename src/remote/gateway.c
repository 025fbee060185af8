/* A gateway's life: its phases, its timer, and those who wait for it. */
#include "remote/gateway.h"
#include "remote/dial.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define WAIT_FOR_RECEIPTS NOH_SECONDS(1) /* those of lost tells never come */
#define PAUSE_WHEN_BEHIND NOH_MS(10)

static const char closed_words[] = "the node is closed";

void noh__gateway_log(struct gateway *gateway, const char *format, ...) {
  char line[2 * LONGEST_REASON] = "node: ";
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(line + strlen(line), sizeof line - strlen(line), format, arguments);
  va_end(arguments);
  noh_service_log_(gateway->service, line);
}

void noh__waiters_add(struct gateway *gateway, waiters *slot, noh_reply *reply) {
  static const noh_field field = {"item", .kind = NOH_KIND_REPLY, .size = sizeof reply};
  static const noh_type type = {"waiters", &field, sizeof reply, 1, .traits = NOH_TRAIT_COUNTED};
  noh_vector_push(slot, &type, &reply);
  gateway->waiter_count++;
}

void noh__waiters_dismiss(struct gateway *gateway, waiters *slot, noh_status status,
                          const char *words) {
  noh_reply *const *replies = noh_vector_items(*slot);
  for (size_t i = 0; i < noh_vector_size(*slot); i++) {
    if (status == NOH_OK)
      noh_reply_send(replies[i], NULL);
    else
      noh_reply_refuse_(replies[i], status, words);
  }
  gateway->waiter_count -= noh_vector_size(*slot);
  noh_drop(NOH_KIND_VECTOR, NULL, slot);
}

static void enter_phase(struct gateway *gateway, enum phase phase) {
  count(gateway, COUNT_CONNECTED, (uint64_t)((phase == PHASE_UP) - (gateway->phase == PHASE_UP)));
  gateway->phase = phase;
}

static void set_trouble(struct gateway *gateway, noh_status status, const char *words) {
  gateway->trouble = status;
  NOH_SET(gateway->trouble_words, noh_str_new(words));
}

static void dismiss_ready(struct gateway *gateway) {
  noh__waiters_dismiss(gateway, &gateway->ready, gateway->trouble,
                       noh_str_data(gateway->trouble_words));
}

const char *noh__gateway_send(struct gateway *gateway, const struct packer *message,
                              struct text subject, struct text reply, uint64_t ticket) {
  /* A call can come on a new connection before EVENT_UP, so only the line can refuse a reply. */
  if (gateway->phase > (ticket == TICKET_REPLY ? PHASE_DOWN : PHASE_UP))
    return noh_str_data(gateway->trouble_words);
  struct text payload = {message->bytes.data, message->bytes.size};
  /* Relaxed: it only chooses who writes. */
  bool more = atomic_load_explicit(&gateway->queued, memory_order_relaxed) > 0;
  return noh__line_send(gateway->line, subject, reply, payload, ticket, more)
             ? NULL
             : "the node has more waiting to be sent than its `buffer_limit`";
}

void noh__gateway_begin_closing(struct gateway *gateway, noh_status status, const char *words) {
  if (gateway->closing)
    return;
  gateway->closing = true;
  set_trouble(gateway, status, words);
  dismiss_ready(gateway);
  noh__targets_withdraw(gateway, NOH_CAUSE_LOST, "its node has closed");
}

static void shut(struct gateway *gateway) {
  noh__serve_give_up(gateway);
  noh__peers_lose(gateway);
  enter_phase(gateway, PHASE_SHUT);
  noh__line_close(gateway->line);
}

static void dismiss_closed(struct gateway *gateway) {
  noh__waiters_dismiss(gateway, &gateway->closed, gateway->overdue ? NOH_TIMED_OUT : NOH_OK,
                       "the node was closed with calls unfinished");
}

void noh__gateway_leave_line(struct gateway *gateway) {
  if (noh__line_leave(gateway->line))
    noh_outside_take_back_(gateway->listener);
  noh_future_cancel(gateway->listening);
  noh_drop(NOH_KIND_FUTURE, NULL, &gateway->listening);
  gateway->line = NULL;
  for (; gateway->next_event < gateway->events.size; gateway->next_event += sizeof(struct event))
    noh__event_destroy((void *)(gateway->events.data + gateway->next_event));
  gateway->heard_until = NEVER;
  enter_phase(gateway, PHASE_CLOSED);
  noh__calls_give_up(gateway, "the node was closed before the answer came");
  dismiss_closed(gateway);
}

void noh__gateway_close(struct gateway *gateway, noh_reply *reply, noh_duration limit) {
  noh__waiters_add(gateway, &gateway->closed, reply);
  if (!gateway->closing && gateway->tells_out > 0) {
    gateway->receipts_by = noh_now() + WAIT_FOR_RECEIPTS;
    noh__gateway_wake_by(gateway, gateway->receipts_by);
  }
  noh__gateway_begin_closing(gateway, NOH_CLOSED, closed_words);
  if (gateway->phase == PHASE_CLOSED) {
    dismiss_closed(gateway);
    return;
  }
  gateway->close_by = sooner(gateway->close_by, later_by(noh_now(), limit > 0 ? limit : 0));
  noh__gateway_wake_by(gateway, gateway->close_by);
}

void noh__gateway_when_ready(struct gateway *gateway, noh_reply *reply) {
  noh__waiters_add(gateway, &gateway->ready, reply);
  if (gateway->phase != PHASE_CONNECTING || gateway->closing)
    dismiss_ready(gateway);
}

static void hold(struct gateway *gateway, bool runtime, bool itself) {
  noh_actor *actor = noh_actor_of(gateway);
  if (runtime != gateway->holds_runtime)
    (runtime ? noh_service_hold_ : noh_service_unhold_)(gateway->service);
  if (itself != gateway->holds_itself)
    (itself ? noh_retain : noh_release)(NOH_KIND_ACTOR, NULL, &actor);
  gateway->holds_runtime = runtime;
  gateway->holds_itself = itself;
}

void noh__gateway_settle(struct gateway *gateway) {
  bool asks = !list_empty(&gateway->asks), serves = !list_empty(&gateway->targets);
  bool tells = gateway->receipts_by > 0 && gateway->tells_out > 0 && gateway->phase < PHASE_DOWN;
  if (gateway->closing && gateway->phase < PHASE_SHUT && !asks && !serves && !tells)
    shut(gateway);
  bool awaited = asks || gateway->waiter_count > 0;
  hold(gateway, awaited, awaited || serves || gateway->watched_peers > 0);
}

static void tick(void *state, const void *args) {
  (void)args;
  struct gateway *gateway = state;
  noh_duration now = noh_now();
  gateway->timer_due = NEVER;
  if (gateway->phase < PHASE_SHUT && now >= gateway->close_by) {
    gateway->overdue = !list_empty(&gateway->asks) || !list_empty(&gateway->served);
    shut(gateway);
  }
  noh_duration due = gateway->phase < PHASE_SHUT ? gateway->close_by : NEVER;
  gateway->receipts_by = now < gateway->receipts_by ? gateway->receipts_by : 0;
  due = gateway->receipts_by > 0 ? sooner(due, gateway->receipts_by) : due;
  due = sooner(due, noh__calls_tick(gateway, now));
  /* A renewal or a probe's reply may be among the events that it has yet to read. */
  noh_duration heard = sooner(now, gateway->heard_until);
  noh_duration by_hearing =
      sooner(noh__targets_tick(gateway, heard), noh__peers_tick(gateway, now, heard));
  due = sooner(due, by_hearing > now ? by_hearing : now + PAUSE_WHEN_BEHIND);
  due = sooner(due, noh__serve_tick(gateway, now));
  noh__gateway_wake_by(gateway, due);
  noh__gateway_settle(gateway);
}

void noh__gateway_wake_by(struct gateway *gateway, noh_duration time) {
  static const noh_behaviour behaviour = {tick, .args = {"tick", .size = sizeof(uint64_t)}};
  if (time >= gateway->timer_due || gateway->ending)
    return;
  gateway->timer_due = time;
  noh_tick to = {noh_address_of(noh_actor_of(gateway), &behaviour, true)};
  noh_duration after = time - noh_now();
  noh_timer_start(&gateway->timer, to,
                  &(noh_timer_options){.after = after > 0 ? after : 1, .background = true});
}

void noh__gateway_come_up(struct gateway *gateway, uint64_t server_limit) {
  if (gateway->phase >= PHASE_SHUT)
    return;
  enter_phase(gateway, PHASE_UP);
  size_t own = gateway->options.message_limit;
  gateway->message_limit = server_limit < own ? (size_t)server_limit : own;
  if (!gateway->closing)
    set_trouble(gateway, NOH_OK, NULL);
  dismiss_ready(gateway);
}

void noh__gateway_go_down(struct gateway *gateway, const char *words) {
  count(gateway, COUNT_DISCONNECTS, 1);
  gateway->epoch++;
  if (gateway->phase < PHASE_SHUT) {
    enter_phase(gateway, PHASE_DOWN);
    noh__line_resume(gateway->line);
  }
  if (!gateway->closing)
    set_trouble(gateway, NOH_IO_ERROR, words);
  noh__calls_give_up(gateway, words);
}

void noh__gateway_start(struct gateway *gateway, const noh_node_options *given) {
  struct link *const lists[] = {&gateway->asks,    &gateway->idle_peers, &gateway->probed_peers,
                                &gateway->targets, &gateway->loans,      &gateway->served};
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
    list_init(lists[i]);
  gateway->timer_due = gateway->close_by = gateway->peers_due = gateway->receipts_due = NEVER;
  gateway->heard_until = NEVER;
  gateway->codec.lend = noh__target_lend;
  gateway->codec.receive = noh__peer_receive;
  gateway->codec.context = gateway;
  gateway->service = noh__remote_service();
  gateway->runtime = gateway->service->runtime;
  gateway->options = *given;

  const char *fault = noh__node_options_resolve(&gateway->options);
  fault = fault ? fault : noh__subject_of_inbox(given->group, gateway->inbox_text);
  if (!fault && noh_service_simulator_(gateway->service))
    fault = "a simulated run cannot reach NATS, whose timing no seed decides";
  gateway->message_limit = gateway->options.message_limit;
  gateway->most_queued = gateway->options.buffer_limit / CALL_COST + 1;
  if (!fault)
    noh__gateway_open_line(gateway, &gateway->options);
  if (gateway->line)
    return;
  gateway->phase = PHASE_CLOSED;
  noh__gateway_begin_closing(gateway, fault ? NOH_INVALID : NOH_NO_RESOURCES,
                             fault ? fault : "the system refused the node its thread");
  noh__gateway_log(gateway, "%s", noh_str_data(gateway->trouble_words));
}

void noh__gateway_end(struct gateway *gateway) {
  gateway->ending = true;
  noh__targets_withdraw(gateway,
                        noh_end_cause() == NOH_CAUSE_SHUTDOWN ? NOH_CAUSE_SHUTDOWN : NOH_CAUSE_LOST,
                        "its node has closed");
  noh__gateway_begin_closing(gateway, NOH_CLOSED, closed_words);
  if (gateway->phase < PHASE_SHUT)
    shut(gateway);
  if (gateway->line)
    noh__gateway_leave_line(gateway);
  noh__targets_free(gateway);
  noh__peers_free(gateway);
  table_free(&gateway->asks_by_number);
  table_free(&gateway->epochs);
  NOH_DROP(gateway->trouble_words);
  noh_timer_stop(&gateway->timer);
  free(gateway->events.data);
  free(gateway->out.bytes.data);
  free(gateway->notice.bytes.data);
  hold(gateway, false, false);
}
