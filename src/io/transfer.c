/* Reading and writing streams of bytes. */
#include "io/channel.h"

struct reading {
  struct operation operation;
  size_t most;
};

static int try_read(struct operation *operation) {
  struct channel *channel = operation->channel;
  char buffer[NOH_MAX_READ];
  size_t most = ((struct reading *)operation)->most, size = most;
  int error = channel->backend->network->receive(channel, buffer, &size, NULL);
  if (error || size == 0)
    return error ? error : END_OF_STREAM;
  /* This spares the next read a call that would find nothing. Other media stop short at more than
   * the end of their data, and TCP does at urgent data or with its end yet to be read. */
  if (size < most && channel->medium == MEDIUM_TCP && !(channel->ready & EVENT_IRREGULAR))
    channel->ready &= (uint8_t)~NOH_READABLE;
  noh_outside_bytes_(&operation->value.bytes, buffer, size);
  return 0;
}

noh_future(noh_bytes) noh_socket_read(noh_socket *socket, size_t most) {
  static const struct operation_type type = {
      .name = "read", .events = NOH_READABLE, .has_bytes = true, .attempt = try_read};
  if (UNLIKELY(most == 0))
    noh_panic("noh_socket_read was asked for 0 bytes");
  struct reading *reading = noh__operation_new(&type, sizeof *reading);
  reading->most = most < NOH_MAX_READ ? most : NOH_MAX_READ;
  return noh__operation_submit(&reading->operation, socket->pointer);
}

/* While it waits, its value keeps the bytes. */
struct writing {
  struct operation operation;
  const uint8_t *data; /* what is left */
  size_t size;
  const noh_bytes *whole; /* the caller's, or NULL; good only during the call */
  int tried;              /* what came of send_at_once, which stands for the first attempt; or 0 */
};

static void count_unsent(struct operation *operation) {
  operation->channel->unsent += ((struct writing *)operation)->size;
}

static int try_write(struct operation *operation) {
  struct writing *writing = (struct writing *)operation;
  struct channel *channel = operation->channel;
  size_t size = writing->size;
  int tried = writing->tried;
  writing->tried = 0;
  if (tried)
    return tried;
  if (channel->output_ended || size == 0)
    return channel->output_ended ? EPIPE : 0;
  int error = channel->backend->network->send(channel, writing->data, &size, NULL);
  if (error)
    return error;
  writing->data += size;
  writing->size -= size;
  channel->unsent -= size;
  return writing->size > 0 ? PARTLY_DONE : 0;
}

static void keep_rest(struct operation *operation) {
  struct writing *writing = (struct writing *)operation;
  if (writing->whole) {
    noh_retain(NOH_KIND_BYTES, NULL, writing->whole);
    operation->value.bytes.noh_ref_ = writing->whole->noh_ref_;
  } else {
    noh_outside_bytes_(&operation->value.bytes, writing->data, writing->size);
    writing->data = noh_bytes_data(operation->value.bytes);
  }
}

/* What follows a gap in the stream must not be sent. */
static void end_write(struct operation *operation, int outcome) {
  operation->channel->unsent -= ((struct writing *)operation)->size;
  operation->ends_output |= outcome != 0;
}

/* Most writes find nothing ahead of them, and room for all. Returns the bytes sent. It changes
 * nothing that could let an operation move, so its section wakes nobody. Only the socket's owner
 * writes, so nothing gets between this and an operation for the rest. */
static size_t send_at_once(struct channel *channel, const void *data, size_t size, int *error) {
  noh__io_refuse_inherited(channel->io);
  channel_lock(channel);
  bool is_free = channel_state(channel) == CHANNEL_OPEN && list_empty(&channel->queues[1]) &&
                 (channel->ready & NOH_WRITABLE) && !channel->output_ended &&
                 channel->streak + 1 < LONGEST_STREAK;
  *error = is_free ? channel->backend->network->send(channel, data, &size, NULL) : EAGAIN;
  channel->streak = (uint8_t)(channel->streak + is_free);
  uv_mutex_unlock(&channel->lock);
  return *error ? 0 : size;
}

static void *write_all(noh_socket *socket, const void *data, size_t size, const noh_bytes *whole) {
  static const struct operation_type type = {.name = "write",
                                             .flags = NOH_OUTSIDE_GOES_ON_ | NOH_OUTSIDE_HOLDS_,
                                             .events = NOH_WRITABLE,
                                             .has_bytes = true,
                                             .attempt = try_write,
                                             .enter = count_unsent,
                                             .keep = keep_rest,
                                             .leave = end_write};
  int error = 0;
  size_t sent = socket->pointer && size > 0 ? send_at_once(socket->pointer, data, size, &error) : 0;
  if (LIKELY(sent == size && size > 0))
    return noh_outside_done_();
  struct writing *writing = noh__operation_new(&type, sizeof *writing);
  writing->data = sent ? (const uint8_t *)data + sent : data;
  writing->size = size - sent;
  writing->tried = sent ? PARTLY_DONE : error == EAGAIN ? 0 : error;
  writing->whole = whole;
  return noh__operation_submit(&writing->operation, socket->pointer);
}

noh_future(void) noh_socket_write(noh_socket *socket, noh_bytes bytes) {
  return write_all(socket, noh_bytes_data(bytes), noh_bytes_size(bytes), &bytes);
}

noh_future(void) noh_socket_write_from(noh_socket *socket, const void *data, size_t size) {
  if (UNLIKELY(!data && size > 0))
    noh_panic("noh_socket_write_from was given NULL for %zu bytes", size);
  return write_all(socket, data, size, NULL);
}

size_t noh_socket_unsent(const noh_socket *socket) {
  struct channel *channel = socket->pointer;
  if (!channel)
    return 0;
  noh__io_refuse_inherited(channel->io);
  channel_lock(channel);
  size_t unsent = channel->unsent;
  noh__channel_unlock(channel);
  return unsent;
}

static int try_shutdown(struct operation *operation) {
  struct channel *channel = operation->channel;
  if (channel->output_ended)
    return EPIPE;
  if (channel->medium >= MEDIUM_SOCKET)
    return channel->backend->network->shutdown(channel);
  noh__channel_settle(channel, EPIPE); /* only closing ends a pipe */
  return 0;
}

static void end_shutdown(struct operation *operation, int outcome) {
  (void)outcome;
  operation->ends_output = true;
}

noh_future(void) noh_socket_shutdown(noh_socket *socket) {
  static const struct operation_type type = {.name = "shut down",
                                             .flags = NOH_OUTSIDE_GOES_ON_ | NOH_OUTSIDE_HOLDS_,
                                             .events = NOH_WRITABLE,
                                             .attempt = try_shutdown,
                                             .leave = end_shutdown};
  return noh__operation_submit(noh__operation_new(&type, sizeof(struct operation)),
                               socket->pointer);
}
