/* A node's line to its NATS server. Calls into NATS can block, so the line's own thread makes
 * them, but for L5. The node's gateway, an actor, gives it orders and takes its events, each
 * through a queue.
 *
 * L1. NATS's own reconnecting is off: it may write a message again that had already gone out. The
 *     thread makes a new connection instead, and nothing is ever handed to two of them.
 * L2. Orders are carried out, and events come, in order. So no message of a subscription follows
 *     its EVENT_DETACHED, and EVENT_CLOSED is the last of all.
 * L3. What a lost connection had sent may yet arrive, after what the next one sends. So each call
 *     bears the gateway's count of losses, its epoch, and the line sends none of an earlier one.
 * L4. The thread waits for the server to confirm each batch, and the next one grows meanwhile.
 * L5. Waking the thread costs more than a write. So while it rests after a confirmation, it allows
 *     the gateway to write some bytes itself: too few to fill the socket, so that cannot block. */
#ifndef NOH_REMOTE_LINE_H
#define NOH_REMOTE_LINE_H

#include "remote/subject.h"

#include <nats/nats.h>
#include <noh/detail/outside.h>
#include <noh/remote.h>

struct line;
struct subscription;

enum event_kind {
  EVENT_MESSAGE,  /* `owner` is its subscription's, or NULL for the node's own subjects */
  EVENT_UP,       /* `number` is the server's limit on a message */
  EVENT_DOWN,     /* what was sent may or may not have arrived */
  EVENT_UNSENT,   /* `number` is the ticket of a message that never left */
  EVENT_ATTACHED, /* a subscription has begun, unless there are `words` */
  EVENT_DETACHED,
  EVENT_FAILED, /* the first attempt to connect, and no other will follow */
  EVENT_CLOSED
};

struct event {
  enum event_kind kind;
  void *owner;
  uint64_t number;
  natsMsg *message;
  char *words;
};

static inline struct text payload_of(const natsMsg *message) {
  return (struct text){natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message)};
}

/* The bytes of its subjects and headers, which NATS keeps in one block, before the payload. It has
 * no function for this. tests/remote/strangers.c pins it. */
static inline size_t head_size(const natsMsg *message) {
  return (size_t)((uintptr_t)natsMsg_GetData(message) - (uintptr_t)natsMsg_GetSubject(message));
}

/* NATS takes quadratic time to read many headers, and its own notice has only one. */
static inline bool means_no_responders(natsMsg *message) {
  return head_size(message) < 2 * SUBJECT_SIZE && natsMsg_IsNoResponders(message);
}

/* A message's ticket is its ask's number, or one of these. */
#define TICKET_TELL UINT64_MAX
#define TICKET_REPLY (UINT64_MAX - 1)
#define TICKET_PROBE (UINT64_MAX - 2)

/* Counts that the line keeps. Each call takes them, and leaves zeros. */
struct losses {
  uint64_t refused, dropped;
};

/* All of these are the gateway's. */

/* Connects, and subscribes to all under `inbox`. NULL if the system refuses the thread. */
struct line *noh__line_open(noh_service_ *service, const noh_node_options *options,
                            struct text inbox);

/* `reply` may be empty, and both end in a zero. `more` says that another is about to follow.
 * Returns false if too much is waiting, or if a reply has met a broken connection. */
bool noh__line_send(struct line *line, struct text subject, struct text reply, struct text payload,
                    uint64_t ticket, bool more);

/* Each needs one noh__line_unsubscribe, unless the line closes first, also if it did not begin. */
struct subscription *noh__line_subscribe(struct line *line, const char *subject, void *owner);
void noh__line_unsubscribe(struct line *line, struct subscription *subscription);

/* Due for each EVENT_DOWN. Until then, the line gives all messages back. */
void noh__line_resume(struct line *line);

/* Carries out the orders so far, and closes. Give it none after this. */
void noh__line_close(struct line *line);

/* Swaps the empty `events` for those that have come. If none has, it returns false, and keeps
 * `waiter` to wake it once one does. That is a lent outside operation, or NULL. */
bool noh__line_take(struct line *line, struct growing *events, void *waiter, struct losses *losses);

/* Closes the line if need be, and gives it up. Returns true if it had the waiter still. */
bool noh__line_leave(struct line *line);

void noh__event_destroy(struct event *event);

/* service.c: the current runtime's, which joins the lines' threads. NULL once it has stopped. */
noh_service_ *noh__remote_service(void);

#endif
