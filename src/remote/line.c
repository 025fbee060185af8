/* A line's two queues. */
#include "remote/line_state.h"

#include <stdlib.h>

enum {
  MESSAGE_COST = 256, /* about what NATS and the queue add to one in memory */
  FRAME_BYTES = 64,   /* and NATS and TLS on the wire, at most */
  LONGEST_PROBE = 32
};

static struct growing canned(enum verdict verdict, const char *reason) {
  struct packer out = {.limit = SIZE_MAX};
  noh__envelope_notice(&out, (struct notice){verdict, .reason = reason});
  return out.bytes;
}

struct line *noh__line_open(noh_service_ *service, const noh_node_options *options,
                            struct text inbox) {
  struct line *line = noh__remote_calloc(sizeof *line);
  line->service = service;
  line->buffer_limit = options->buffer_limit;
  line->busy = canned(VERDICT_BUSY, NULL);
  line->full = canned(VERDICT_FULL, "the receiving node has too much left to read");
  pthread_mutex_init(&line->lock, NULL);
  pthread_condattr_t monotonic;
  pthread_condattr_init(&monotonic);
  pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
  pthread_cond_init(&line->stirred, &monotonic);
  pthread_condattr_destroy(&monotonic);
  noh__dial_init(&line->dial, options);
  memcpy(line->inbox.subject, inbox.data, inbox.size);
  line->inbox.subject[inbox.size] = '*';
  list_init(&line->subscriptions);
  if (noh__service_start_line(line))
    return line;
  noh__line_free(line);
  return NULL;
}

void noh__event_destroy(struct event *event) {
  natsMsg_Destroy(event->message);
  free(event->words);
}

static void destroy_events(struct growing *events) {
  for (size_t at = 0; at < events->size; at += sizeof(struct event))
    noh__event_destroy((void *)(events->data + at));
  free(events->data);
  *events = (struct growing){0};
}

void noh__line_free(struct line *line) {
  destroy_events(&line->events);
  free(line->orders.data);
  free(line->bundle.bytes.data);
  free(line->busy.data);
  free(line->full.data);
  noh__dial_free(&line->dial);
  pthread_cond_destroy(&line->stirred);
  pthread_mutex_destroy(&line->lock);
  free(line);
}

bool noh__line_is_spent(struct line *line) {
  pthread_mutex_lock(&line->lock);
  bool spent = line->ended && line->left;
  pthread_mutex_unlock(&line->lock);
  return spent;
}

static char *put(char *at, struct text text) {
  if (text.size > 0)
    memcpy(at, text.data, text.size);
  return at + text.size;
}

/* Under the lock. Returns whether the thread may be asleep. */
static bool add_order(struct line *line, struct order order, struct text subject, struct text reply,
                      struct text payload) {
  order.subject_size = (uint8_t)subject.size;
  order.reply_size = (uint8_t)reply.size;
  order.payload_size = (uint32_t)payload.size;
  size_t size = sizeof order + subject.size + reply.size + 2 + payload.size;
  char *at = put(growing_room(&line->orders, size), (struct text){(char *)&order, sizeof order});
  *(at = put(at, subject)) = '\0';
  *(at = put(at + 1, reply)) = '\0';
  put(at + 1, payload);
  line->orders.size += size;
  return line->orders.size == size;
}

bool noh__line_send(struct line *line, struct text subject, struct text reply, struct text payload,
                    uint64_t ticket, bool more) {
  size_t size = FRAME_BYTES + subject.size + reply.size + payload.size;
  pthread_mutex_lock(&line->lock);
  if (!more && line->orders.size == 0 && size <= line->allowance) {
    line->allowance -= size;
    bool failed = noh__line_write(line, subject.data, reply.data, payload) != NATS_OK;
    if (failed) {
      line->allowance = 0;
      line->lost = true; /* under this hold of the lock, while it is still that connection */
      pthread_cond_signal(&line->stirred);
    }
    pthread_mutex_unlock(&line->lock);
    return !failed || ticket != TICKET_REPLY; /* a call may have left all the same */
  }
  bool has_room = line->orders.size < line->buffer_limit;
  bool wakes =
      has_room && add_order(line, (struct order){.ticket = ticket}, subject, reply, payload);
  pthread_mutex_unlock(&line->lock);
  if (wakes)
    pthread_cond_signal(&line->stirred);
  return has_room;
}

static void order_for(struct line *line, enum order_kind kind, struct subscription *subscription) {
  const struct text none = {0};
  pthread_mutex_lock(&line->lock);
  add_order(line, (struct order){.subscription = subscription, .kind = (uint8_t)kind}, none, none,
            none);
  pthread_mutex_unlock(&line->lock);
  pthread_cond_signal(&line->stirred);
}

struct subscription *noh__line_subscribe(struct line *line, const char *subject, void *owner) {
  struct subscription *subscription = noh__remote_calloc(sizeof *subscription);
  subscription->owner = owner;
  memcpy(subscription->subject, subject, strlen(subject));
  order_for(line, ORDER_SUBSCRIBE, subscription);
  return subscription;
}

void noh__line_unsubscribe(struct line *line, struct subscription *subscription) {
  order_for(line, ORDER_UNSUBSCRIBE, subscription);
}

void noh__line_resume(struct line *line) { order_for(line, ORDER_RESUME, NULL); }

void noh__line_flag(struct line *line, bool *flag) {
  pthread_mutex_lock(&line->lock);
  *flag = true;
  pthread_cond_signal(&line->stirred);
  pthread_mutex_unlock(&line->lock);
}

void noh__line_close(struct line *line) { noh__line_flag(line, &line->closing); }

bool noh__line_leave(struct line *line) {
  pthread_mutex_lock(&line->lock);
  bool had_waiter = line->waiter != NULL;
  line->waiter = NULL;
  line->closing = line->left = true;
  destroy_events(&line->events);
  pthread_cond_signal(&line->stirred);
  pthread_mutex_unlock(&line->lock);
  return had_waiter;
}

bool noh__line_take(struct line *line, struct growing *events, void *waiter,
                    struct losses *losses) {
  pthread_mutex_lock(&line->lock);
  struct growing taken = line->events;
  line->events = *events;
  line->event_bytes = 0;
  if (waiter && taken.size == 0)
    line->waiter = waiter;
  *losses = line->losses;
  line->losses = (struct losses){0};
  pthread_mutex_unlock(&line->lock);
  *events = taken;
  return taken.size > 0;
}

/* Ends a section under the lock. */
static void add_event_and_unlock(struct line *line, struct event event) {
  bool wanted = !line->left;
  if (wanted)
    growing_append(&line->events, &event, sizeof event);
  void *waiter = line->waiter;
  line->waiter = NULL;
  pthread_mutex_unlock(&line->lock);
  if (!wanted)
    noh__event_destroy(&event);
  if (waiter) {
    noh_service_feed_(line->service);
    noh_outside_wake_(waiter);
  }
}

void noh__line_tell(struct line *line, struct event event, const char *words) {
  if (words)
    event.words = memcpy(noh__remote_calloc(strlen(words) + 1), words, strlen(words));
  pthread_mutex_lock(&line->lock);
  add_event_and_unlock(line, event);
}

/* Under the lock. */
static void reply_for_gateway(struct line *line, natsMsg *message, struct growing reply) {
  const char *subject = natsMsg_GetReply(message);
  if (subject && noh__subject_takes_replies(text_of(subject)) && !line->closing &&
      line->orders.size < line->buffer_limit &&
      add_order(line, (struct order){.ticket = TICKET_PROBE}, text_of(subject), (struct text){0},
                (struct text){reply.data, reply.size}))
    pthread_cond_signal(&line->stirred);
}

static bool is_probe(struct text payload) {
  struct envelope envelope;
  return payload.size <= LONGEST_PROBE && !noh__envelope_read(payload, &envelope) &&
         envelope.purpose == FOR_PROBE;
}

/* Long behaviours may keep every worker from the gateway. Monitors must not take that for death. */
void noh__line_receive(struct line *line, void *owner, natsMsg *message) {
  struct text payload = payload_of(message);
  pthread_mutex_lock(&line->lock);
  if (line->event_bytes < line->buffer_limit) {
    if (line->events.size > 0 && is_probe(payload))
      reply_for_gateway(line, message, line->busy);
    line->event_bytes += MESSAGE_COST + head_size(message) + payload.size;
    add_event_and_unlock(line, (struct event){EVENT_MESSAGE, owner, .message = message});
    return;
  }
  struct text calls[MOST_BUNDLED];
  size_t count = noh__bundle_open(payload, calls);
  if (!natsMsg_GetReply(message) && !owner && count <= 1)
    line->losses.dropped++;
  else if (!is_probe(payload))
    line->losses.refused += count > 0 ? count : 1;
  reply_for_gateway(line, message, line->full);
  pthread_mutex_unlock(&line->lock);
  natsMsg_Destroy(message);
}
