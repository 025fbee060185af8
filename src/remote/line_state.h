/* What the parts of a line share. */
#ifndef NOH_REMOTE_LINE_STATE_H
#define NOH_REMOTE_LINE_STATE_H

#include "base/check.h"
#include "base/list.h"
#include "remote/dial.h"
#include "remote/envelope.h"
#include "remote/line.h"

#include <pthread.h>

enum order_kind { ORDER_PUBLISH, ORDER_SUBSCRIBE, ORDER_UNSUBSCRIBE, ORDER_RESUME };

/* The subject and the reply subject follow, each with a zero, and then the payload. Orders are not
 * aligned. */
struct order {
  union {
    uint64_t ticket;
    struct subscription *subscription;
  };
  uint32_t payload_size;
  uint8_t kind;
  uint8_t subject_size;
  uint8_t reply_size;
};

/* All but `subject` and `owner`, which are constant, are the thread's. */
struct subscription {
  struct link link; /* in line->subscriptions, once its order has been carried out */
  natsSubscription *nats;
  void *pass;
  void *owner;
  char subject[SUBJECT_SIZE];
};

struct line {
  /* Constant. */
  noh_service_ *service;
  size_t buffer_limit;
  struct growing busy, full; /* replies that need no gateway */

  pthread_mutex_t lock; /* guards these */
  pthread_cond_t stirred;
  struct growing orders;
  struct growing events;
  size_t event_bytes;
  struct losses losses;
  void *waiter;
  size_t allowance; /* see L5; while it is not 0, the gateway may use the connection */
  bool closing;
  bool left;       /* by the gateway */
  bool ended;      /* its thread has nothing more to do */
  bool lost;       /* the connection has closed */
  bool complained; /* the server has sent an error */

  /* The thread's. */
  struct dial dial;
  natsConnection *connection; /* NULL while there is none */
  void *pass;
  unsigned unheeded_losses; /* see L3 */
  bool is_confirmed;        /* the server has all that was written */
  bool has_logged;
  size_t server_limit; /* on a message's bytes */
  struct packer bundle;
  struct subscription inbox;
  struct link subscriptions;
  char trouble[DIAL_WORDS]; /* why there is no connection */

  /* The service's. */
  struct line *next;
  void *thread;
};

/* line.c */

/* For the thread. `words` may be NULL, and is copied. */
void noh__line_tell(struct line *line, struct event event, const char *words);

/* For NATS's threads. */
void noh__line_receive(struct line *line, void *owner, natsMsg *message);
void noh__line_flag(struct line *line, bool *flag);

/* Whether the thread has ended and the gateway has left. */
bool noh__line_is_spent(struct line *line);
void noh__line_free(struct line *line);

/* carrier.c: the thread. */
void noh__line_main(void *argument);

/* publish.c */

/* An order where it lies in a batch. */
struct placed_order {
  struct order order;
  char *subject, *reply;
  struct text payload;
  size_t next; /* where the one after it begins */
};

static inline struct placed_order order_at(const struct growing *batch, size_t at) {
  struct placed_order placed;
  memcpy(&placed.order, batch->data + at, sizeof placed.order);
  placed.subject = batch->data + at + sizeof placed.order;
  placed.reply = placed.subject + placed.order.subject_size + 1;
  placed.payload =
      (struct text){placed.reply + placed.order.reply_size + 1, placed.order.payload_size};
  placed.next = (size_t)(placed.payload.data - batch->data) + placed.payload.size;
  return placed;
}

/* `reply` may be NULL or empty. */
natsStatus noh__line_write(struct line *line, const char *subject, const char *reply,
                           struct text payload);

/* Publishes the message at *at, and for a tell all that follow it to the same actor. Moves *at past
 * those that it has tried, or has given back for want of a connection. */
natsStatus noh__line_publish(struct line *line, const struct growing *batch, size_t *at);

/* service.c: starts the thread. Returns false if the system refuses. */
bool noh__service_start_line(struct line *line);

/* callback.c. NATS may call back after a subscription or a connection has been destroyed. So its
 * closure is a pass, which leads nowhere once it has been revoked. */

void *noh__pass_issue(struct line *line, void *owner);
void noh__pass_revoke(void *pass); /* waits for a callback that is under way */

void noh__on_message(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                     void *pass);
void noh__on_closed(natsConnection *connection, void *pass);
void noh__on_error(natsConnection *connection, natsSubscription *subscription, natsStatus error,
                   void *pass);

#endif
