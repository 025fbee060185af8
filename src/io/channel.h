/* A channel is a socket, a listener, a watched signal or a child process. Operations stand in one
 * of its two queues, and only the first of each is tried.
 *
 * C1. Only its owner tries or completes an operation. Other threads only wake one that is parked,
 *     which brings it back through the owner's mailbox, and what they read for it stays in the
 *     channel. So a cancelled read has taken nothing.
 * C2. A try and the clearing of `ready` after it are one section under the lock. An event that
 *     comes in between thus sets `ready` afterwards, and no edge is lost.
 * C3. Every section ends by waking whatever can now move.
 * C4. A channel's memory stays a channel until its `io` goes. A poller may thus still hold an event
 *     for one that has been freed or used again, which costs one try in vain. */
#ifndef NOH_IO_CHANNEL_H
#define NOH_IO_CHANNEL_H

#include "base/lock.h"
#include "io/backend.h"

enum channel_state { CHANNEL_OPENING, CHANNEL_OPEN, CHANNEL_FAILED, CHANNEL_CLOSED };
enum medium { MEDIUM_OTHER, MEDIUM_PIPE, MEDIUM_SOCKET, MEDIUM_TCP };

/* Beside NOH_READABLE and NOH_WRITABLE: a short read no longer shows that nothing is left. */
enum { EVENT_IRREGULAR = 4 };

enum { NO_HANDLE = -1 };

struct channel {
  struct io *io;
  struct lock lock; /* guards the rest */
  const struct backend *backend;
  struct link queues[2]; /* for input and for output */
  union {
    struct attachment *attachment;
    struct channel *next_spare; /* under io->lock */
  };
  union {
    struct socket_file *socket_file; /* with a handle: what a Unix listener has made */
    struct channel *listener;        /* without one: where an accept for it may wait; see C4 */
  };
  size_t unsent;
  noh_bytes ahead; /* what a poller has read; while it is there, `ready` has NOH_READABLE */
  unsigned count;  /* its slot, its operations and its attachment; 0 while it is spare */
  int handle;
  int error; /* why it failed; while it is open, what a poller's read has met */
  uint16_t ahead_taken;
  bool ahead_is_all;     /* nothing was left behind it, and no event has come since */
  _Atomic uint8_t state; /* an accept reads its socket's without the lock */
  uint8_t medium;
  uint8_t ready;   /* events that may hold */
  uint8_t watched; /* events for which the backend's `watch` need not be called */
  uint8_t streak;  /* operations that have completed since one last waited */
  bool output_ended;
  bool was_blocking; /* for its other users, until this channel changed that */
  bool claims;       /* a port or a signal, which must be free once it is closed */
};

/* Relaxed: exact under the lock, and elsewhere a hint. */
static inline enum channel_state channel_state(const struct channel *channel) {
  return (enum channel_state)atomic_load_explicit(&channel->state, memory_order_relaxed);
}

/* Makes one that is opening, with one count. A NULL `backend` stands for the runtime's own, for
 * sockets. Returns 0 or an errno value; with an error, *channel has failed or is NULL. */
int noh__channel_new(struct io *io, const struct backend *backend, struct channel **channel);

/* A section may hold system calls, but none waits for a peer. A mutex would end it with an atomic
 * exchange, which stalls until all that the kernel has just written has reached the cache. */
static inline void channel_lock(struct channel *channel) {
  if (UNLIKELY(!lock_try(&channel->lock)))
    noh_outside_await_lock_(&channel->lock);
}

void noh__channel_unlock(struct channel *channel);

/* For a section that has changed nothing that could let an operation move. */
static inline void channel_unlock_quietly(struct channel *channel) { lock_give(&channel->lock); }

/* Gives up a count too. */
void noh__channel_unlock_and_release(struct channel *channel);

/* Under the lock: 0 ends the opening, and an error fails the channel even after that. */
void noh__channel_settle(struct channel *channel, int error);

/* Under the lock, all three. */
static inline void channel_note_events(struct channel *channel, unsigned events) {
  channel->ready |= (uint8_t)events;
  channel->ahead_is_all = false;
}

/* What the system would have told the next read or write, had a poller not come first; or 0. */
static inline int channel_take_error(struct channel *channel) {
  int error = channel->error;
  channel->error = 0;
  return error;
}

static inline void channel_drop_ahead(struct channel *channel) {
  noh_release(NOH_KIND_BYTES, NULL, &channel->ahead);
  channel->ahead.noh_ref_ = NULL;
  channel->ahead_taken = 0;
}

/* Any thread that holds no lock. */
void noh__channel_ready(struct channel *channel, unsigned events);

struct channel_event {
  struct channel *channel;
  unsigned events;
};

/* ahead.c: the same for all that a poller has found, which may also read for them, through a buffer
 * of NOH_MAX_READ bytes. With NULL it reads nothing. */
void noh__channels_ready(const struct channel_event *events, size_t count, char *buffer);

/* Empties a slot, and closes what it held. */
void noh__channel_close_slot(void **slot);

/* No endpoint for NULL. */
noh_endpoint noh__channel_endpoint(struct channel *channel, bool of_peer);

/* For an `io` that stops, and one that goes. */
void noh__channels_close(struct io *io);
void noh__channels_free(struct io *io);

/* A channel's part on the I/O thread: the head of a block with a libuv handle. Its errand brings
 * that handle into line with the channel, and is posted after each change, under the lock. */
struct attachment {
  struct errand errand;
  struct channel *channel; /* counted */
};

/* Under the lock, both. The second suits a backend's `close`. */
void *noh__attachment_new(struct channel *channel, size_t size, void (*tend)(struct errand *));
void noh__attachment_post(struct channel *channel);

/* For the errand, under the lock, once the channel has failed or closed. Closes `handle`, unless
 * that was never set up, and frees the attachment. It ends the section. */
void noh__attachment_unlock_and_end(struct attachment *attachment, void *handle);

/* socket.c: opens a slot's channel as `opening` says, and gives the future of that. `error` is
 * what noh__channel_new gave. */
void *noh__channel_open(struct channel *channel, int error, const char *name,
                        const struct opening *opening);

/* socket.c: opens `socket` as one end of a pipe, whose handle it takes, or fails it. */
int noh__socket_take_pipe(noh_socket *socket, int handle, int error);

/* operation.c */

/* An attempt has done a part, and others should have a turn before the rest. */
enum { PARTLY_DONE = -2 };

/* An await of what is complete does not end the turn. So that a fast peer cannot keep a worker to
 * itself, one in this many such operations completes only after others have had a turn. */
enum { LONGEST_STREAK = 32 };

struct operation;

struct operation_type {
  const char *name;
  unsigned flags;   /* NOH_OUTSIDE_... */
  unsigned events;  /* that it waits for; NOH_WRITABLE alone puts it in the output queue */
  bool opens;       /* it is tried while the channel is opening */
  bool has_bytes;   /* its value begins with bytes, which go with it */
  bool has_subject; /* a string follows the operation, for an error to name */
  bool accepts;     /* its value is the socket, counted, whose closing cancels it */

  /* These run under the lock, and all but the first may be NULL. */
  int (*attempt)(struct operation *operation); /* an outcome, or as a backend's calls */
  void (*enter)(struct operation *operation);
  void (*keep)(struct operation *operation); /* it will outlast the call that made it */
  void (*leave)(struct operation *operation, int outcome);

  void (*after)(struct operation *operation, int outcome); /* it has left, and nothing is locked */
};

struct operation {
  union {
    noh_bytes bytes;
    noh_datagram datagram;
    noh_process_result exit;
    unsigned number;
    struct channel *socket;
  } value;
  const struct operation_type *type;
  struct channel *channel; /* counted; NULL once it has left the queue */
  struct link link;        /* these four are under the channel's lock */
  bool parked;
  bool watching;    /* it is first, and has found the channel not ready */
  bool ends_output; /* nothing behind it in the queue may be sent */
  int outcome;      /* once it has left */
};

static ALWAYS_INLINE struct operation *unpark_first(struct channel *channel, struct link *queue) {
  if (list_empty(queue))
    return NULL;
  struct operation *first = CONTAINER_OF(queue->next, struct operation, link);
  enum channel_state state = channel_state(channel);
  bool may_try = (state == CHANNEL_OPEN || first->type->opens) &&
                 (!first->watching || (channel->ready & first->type->events));
  if (!first->parked || !(may_try || state >= CHANNEL_FAILED))
    return NULL;
  first->parked = false;
  return first;
}

/* As noh__channel_unlock, but the caller is to wake those that can move, once it holds no lock.
 * Returns how many it has put in `movers`, which is at most 2. */
static ALWAYS_INLINE size_t channel_unlock_and_list(struct channel *channel,
                                                    struct operation **movers) {
  struct operation *output = unpark_first(channel, &channel->queues[1]);
  struct operation *input = unpark_first(channel, &channel->queues[0]);
  channel_unlock_quietly(channel);
  size_t count = 0;
  if (output)
    movers[count++] = output;
  if (input)
    movers[count++] = input;
  return count;
}

/* A zeroed block of `size` that begins with an operation. */
void *noh__operation_new(const struct operation_type *type, size_t size);

/* Returns its future. A NULL channel gives EBADF. */
void *noh__operation_submit(struct operation *operation, struct channel *channel);

/* In place of submitting it. */
void *noh__operation_refuse(struct operation *operation, int error);

/* For the type of an operation that waits until the I/O thread has opened its channel. */
#define OPENED_FIELDS(its_name)                                                                   \
  .name = (its_name), .flags = NOH_OUTSIDE_GOES_ON_ | NOH_OUTSIDE_HOLDS_, .events = NOH_WRITABLE, \
  .attempt = noh__operation_succeed, .leave = noh__operation_end_opening
int noh__operation_succeed(struct operation *operation);

/* A `leave` that settles the channel with the outcome. */
void noh__operation_end_opening(struct operation *operation, int outcome);

#endif
