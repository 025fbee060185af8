/* A stream: an actor that alts over a put and a get, and the two ends that refer to it. */
#include "actor/stream.h"

#include "actor/port.h"

#include <stdlib.h>
#include <string.h>

enum { PUT, GET };

struct noh_stream_end {
  _Atomic size_t count;
  _Atomic(struct buffer *) failure; /* of the first holder that failed */
  noh_actor *stream;                /* counted */
  const noh_behaviour *port;
  bool sends;
};

/* The ring grows on demand, so a generous capacity costs nothing. */
struct stream {
  const noh_behaviour *arms[2];
  noh_alt_site site;
  char *ring;
  size_t slots, first, count, capacity;
  bool senders_gone;
  struct buffer *failure;
};

struct stream_args {
  const noh_stream_type *type;
  size_t capacity;
};

struct closing {
  struct buffer *failure; /* as a noh_str */
  bool sends;
};

static const noh_field *item_of(const struct stream *stream) { return &stream->arms[GET]->answer; }

static char *item_at(const struct stream *stream, size_t index) {
  size_t slot = stream->first + index;
  return stream->ring +
         (slot < stream->slots ? slot : slot - stream->slots) * item_of(stream)->size;
}

static void grow(struct stream *stream) {
  size_t size = item_of(stream)->size;
  size_t slots = 2 * stream->slots + 8;
  slots = slots < stream->capacity ? slots : stream->capacity;
  char *ring = noh__realloc(NULL, slots * size + 1); /* an item may have no size */
  for (size_t i = 0; i < stream->count; i++)
    memcpy(ring + i * size, item_at(stream, i), size);
  free(stream->ring);
  stream->ring = ring;
  stream->slots = slots;
  stream->first = 0;
}

static void push(struct stream *stream, const void *item) {
  if (stream->count == stream->slots)
    grow(stream);
  void *kept = memcpy(item_at(stream, stream->count++), item, item_of(stream)->size);
  noh_retain((noh_kind)item_of(stream)->kind, item_of(stream)->type, kept);
}

static void drop_oldest(struct stream *stream) {
  noh_release((noh_kind)item_of(stream)->kind, item_of(stream)->type, item_at(stream, 0));
  stream->first = stream->first + 1 < stream->slots ? stream->first + 1 : 0;
  stream->count--;
}

static void close_port(struct stream *stream, int arm) {
  noh__port_close(noh_port_fixed(stream->arms[arm]), stream->failure ? NOH_FAILED : NOH_CLOSED,
                  buffer_retain(stream->failure));
}

/* Puts that were waiting when the senders went are let in past the capacity, since their items are
 * in memory anyway. */
static void take_waiting_puts(struct stream *stream) {
  noh_port *port = noh_port_fixed(stream->arms[PUT]);
  struct ports *ports = ports_of(port->owner);
  stream->capacity += port_callers(ports, port);
  while (port_callers(ports, port) > 0) {
    struct request *call = port_caller(ports, port, 0);
    if (!noh__call_take(ports, port, call))
      continue;
    push(stream, message_args(&call->message));
    tally(port->owner->runtime, TALLY_CALLS);
    message_end(&call->message, NOH_OK, NULL);
  }
}

static void run_serve(void *state, const void *args) {
  static const noh_type no_fields = {.name = "frame"};
  (void)args;
  struct stream *stream = state;
  const noh_frame *frame = noh_frame_get(&no_fields);
  for (;;) {
    bool has_room = stream->count < stream->capacity;
    uint64_t open_arms = (has_room ? 1U << PUT : 0) | (stream->count > 0 ? 1U << GET : 0);
    if (noh_alt(frame, &stream->site, NOH_FOREVER, open_arms, NULL))
      return;
    const noh_accepted *call = noh_alt_accepted();
    if (call->arm == PUT) {
      push(stream, call->args);
      noh_alt_answer(call, call->behaviour, NULL);
      continue;
    }
    noh_alt_answer(call, call->behaviour, item_at(stream, 0));
    drop_oldest(stream);
    if (stream->senders_gone && stream->count == 0)
      close_port(stream, GET);
  }
}

static void run_close(void *state, const void *args) {
  struct stream *stream = state;
  const struct closing *closing = args;
  if (!stream->failure && !stream->senders_gone)
    stream->failure = buffer_retain(closing->failure);
  stream->senders_gone = true;
  if (closing->sends)
    take_waiting_puts(stream);
  while (!closing->sends && stream->count > 0)
    drop_oldest(stream);
  close_port(stream, PUT);
  if (stream->count == 0)
    close_port(stream, GET);
}

static void init(void *state, const void *args) {
  static const noh_behaviour serve = {
      .run = run_serve, .flags = NOH_BEHAVIOUR_ANSWERS, .args.name = "serve"};
  struct stream *stream = state;
  const struct stream_args *given = args;
  stream->arms[PUT] = given->type->put;
  stream->arms[GET] = given->type->get;
  stream->capacity = given->capacity;
  stream->site =
      (noh_alt_site){.await = {.file = "stream", .point = 1}, .arms = stream->arms, .arm_count = 2};
  noh_async(state, noh_message_new(&serve));
}

static void finalize(void *state) {
  struct stream *stream = state;
  while (stream->count > 0)
    drop_oldest(stream);
  free(stream->ring);
  noh__buffer_release(stream->failure);
}

static noh_stream_end *end_new(noh_actor *stream, const noh_behaviour *port, bool sends) {
  noh_stream_end *end = pool_alloc(sizeof *end);
  *end = (noh_stream_end){.count = 1, .stream = stream, .port = port, .sends = sends};
  noh__actor_retain(stream);
  borrow_made(NOH_KIND_STREAM, end);
  return end;
}

void noh_stream_new(const noh_stream_type *type, size_t capacity, noh_stream_end **sender,
                    noh_stream_end **receiver) {
  static const noh_actor_type actor_type = {
      .state = {.name = "stream", .size = sizeof(struct stream)},
      .init = init,
      .finalize = finalize,
  };
  if (capacity < 1 || capacity > UINT32_MAX)
    noh_panic("a stream's capacity is from 1 to 2^32 - 1, not %zu", capacity);
  noh_actor *stream = noh_spawn(&actor_type, &(noh_spawn_options){.name = type->name},
                                &(struct stream_args){type, capacity});
  *sender = end_new(stream, type->put, true);
  *receiver = end_new(stream, type->get, false);
}

noh_future *noh_stream_put(noh_stream_end *sender, const void *item) {
  if (!sender || !sender->sends)
    noh_panic("a put needs the sending end of a stream, and was given %s",
              sender ? "the other" : "a null one");
  void *args = noh_message_new(sender->port);
  memcpy(args, item, sender->port->args.size);
  return noh_ask(sender->stream, args);
}

noh_future *noh_stream_get(noh_stream_end *receiver) {
  if (!receiver || receiver->sends)
    noh_panic("a get needs the receiving end of a stream, and was given %s",
              receiver ? "the other" : "a null one");
  return noh_ask(receiver->stream, noh_message_new(receiver->port));
}

static struct buffer *failure_of(noh_stream_end *end) {
  /* [stream-failure] acquire: pairs with note_failure. */
  return atomic_load_explicit(&end->failure, memory_order_acquire);
}

/* It is posted, not sent, since an end may be let go after its runtime has stopped. */
void noh_stream_close(noh_stream_end *end, const char *reason) {
  static const noh_field failure = {"failure", NULL, NOH_KIND_STR, 0, sizeof(void *), 0};
  static const noh_behaviour close = {
      .run = run_close,
      .args = {"close", &failure, sizeof(struct closing), 1, NOH_TRAIT_COUNTED, NULL},
  };
  if (!end)
    noh_panic("a null end of a stream was closed");
  struct closing *args = noh_message_new(&close);
  *args = (struct closing){reason ? noh__buffer_from(reason, strlen(reason))
                                  : buffer_retain(failure_of(end)),
                           end->sends};
  post(end->stream, message_of(args));
}

void noh__stream_end_retain(noh_stream_end *end) {
  /* Relaxed: the caller's own count keeps the end, and the increment publishes nothing. */
  atomic_fetch_add_explicit(&end->count, 1, memory_order_relaxed);
}

static void note_failure(noh_stream_end *end, const noh_actor *holder) {
  struct buffer *reason;
  struct buffer *none = NULL;
  /* [stream-failure] release: publishes the reason. Relaxed on failure: nothing is read. */
  if (noh__actor_fate(holder, &reason) == NOH_FAILED &&
      !atomic_compare_exchange_strong_explicit(&end->failure, &none, reason, memory_order_release,
                                               memory_order_relaxed))
    noh__buffer_release(reason);
}

void noh__stream_end_release(noh_stream_end *end) {
  flush_if_simulated();
  if (ending_actor())
    note_failure(end, ending_actor());
  /* Release and acquire: the last holder comes after every other's puts and gets. */
  if (atomic_fetch_sub_explicit(&end->count, 1, memory_order_acq_rel) > 1)
    return;
  noh_stream_close(end, NULL);
  noh__actor_release(end->stream);
  noh__buffer_release(failure_of(end));
  pool_free(end, sizeof *end);
}
