/* Handing messages to NATS.
 *
 * NATS spends more on a message than noh does on a call, so a long run of tells to one actor goes
 * in bundles. A pool's member gets a bundle whole, so a run is never cut into fewer than
 * LEAST_SHARES.
 */
#include "remote/line_state.h"

enum { LEAST_SHARES = 64, ARRAY_BYTES = 3, BINARY_BYTES = 3 };

/* Only calls have an epoch. */
static bool may_send(const struct line *line, uint64_t ticket) {
  return line->connection &&
         (line->unheeded_losses == 0 || ticket == TICKET_REPLY || ticket == TICKET_PROBE);
}

static void give_back(struct line *line, uint64_t ticket, const char *why) {
  if (ticket != TICKET_PROBE)
    noh__line_tell(line, (struct event){EVENT_UNSENT, .number = ticket}, why);
}

natsStatus noh__line_write(struct line *line, const char *subject, const char *reply,
                           struct text payload) {
  int size = (int)payload.size;
  return reply && reply[0]
             ? natsConnection_PublishRequest(line->connection, subject, reply, payload.data, size)
             : natsConnection_Publish(line->connection, subject, payload.data, size);
}

static natsStatus publish(struct line *line, const struct placed_order *first,
                          struct text payload) {
  line->is_confirmed = false;
  return noh__line_write(line, first->subject, first->reply, payload);
}

static natsStatus publish_alone(struct line *line, const struct placed_order *placed) {
  bool may = may_send(line, placed->order.ticket);
  if (may && placed->payload.size <= line->server_limit) {
    natsStatus status = publish(line, placed, placed->payload);
    if (status != NATS_OK && placed->order.ticket == TICKET_REPLY)
      give_back(line, TICKET_REPLY, "the connection is lost");
    return status;
  }
  give_back(line, placed->order.ticket,
            may ? "the message is over the NATS server's limit" : line->trouble);
  return NATS_OK;
}

/* Tells to one actor have one reply subject, which no other's have. */
static size_t run_length(const struct growing *batch, const struct placed_order *first) {
  size_t length = 1;
  for (size_t at = first->next; first->order.ticket == TICKET_TELL && at < batch->size; length++) {
    struct placed_order placed = order_at(batch, at);
    if (placed.order.kind != ORDER_PUBLISH || placed.order.ticket != TICKET_TELL ||
        strcmp(placed.reply, first->reply) != 0)
      break;
    at = placed.next;
  }
  return length;
}

/* Takes at least one of the run, and at most `most`. */
static natsStatus publish_share(struct line *line, const struct growing *batch, size_t *at,
                                size_t most, size_t *left) {
  const struct placed_order first = order_at(batch, *at);
  struct text envelopes[MOST_BUNDLED];
  envelopes[0] = first.payload;
  size_t count = 1, bytes = ARRAY_BYTES + BINARY_BYTES + first.payload.size;
  for (*at = first.next; count < most && count < *left; count++) {
    struct placed_order placed = order_at(batch, *at);
    bytes += BINARY_BYTES + placed.payload.size;
    if (bytes > BUNDLE_BYTES || bytes > line->server_limit)
      break;
    envelopes[count] = placed.payload;
    *at = placed.next;
  }
  *left -= count;
  if (count == 1)
    return publish_alone(line, &first);
  pack_begin(&line->bundle, BUNDLE_BYTES);
  noh__bundle_make(&line->bundle, envelopes, count);
  noh__subject_count_tells(first.reply + first.order.reply_size, count);
  return publish(line, &first, (struct text){line->bundle.bytes.data, line->bundle.bytes.size});
}

natsStatus noh__line_publish(struct line *line, const struct growing *batch, size_t *at) {
  const struct placed_order first = order_at(batch, *at);
  size_t left = run_length(batch, &first);
  size_t share = may_send(line, first.order.ticket) ? left / LEAST_SHARES : 1;
  natsStatus status = NATS_OK;
  while (left > 0 && status == NATS_OK)
    status = publish_share(line, batch, at, share < MOST_BUNDLED ? share : MOST_BUNDLED, &left);
  return status;
}
