/* Writing a stream of bytes, and ending it. */
#include "io/transfer.h"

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
  int error = channel_take_error(channel);
  if (error || (error = channel->backend->network->send(channel, writing->data, &size, NULL)))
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

/* Most writes find nothing ahead of them, and room for all. Returns the bytes sent. Only the
 * socket's owner writes, so nothing gets between this and an operation for the rest. */
static ALWAYS_INLINE size_t send_at_once(struct channel *channel, const void *data, size_t size,
                                         int *error) {
  io_refuse_inherited(channel->io);
  channel_lock(channel);
  bool is_free = channel_state(channel) == CHANNEL_OPEN && list_empty(&channel->queues[1]) &&
                 (channel->ready & NOH_WRITABLE) && !channel->output_ended && !channel->error &&
                 channel->streak + 1 < LONGEST_STREAK;
  *error = LIKELY(is_free) ? channel_send(channel, data, &size) : EAGAIN;
  channel->streak = (uint8_t)(channel->streak + is_free);
  channel_unlock_quietly(channel);
  return *error ? 0 : size;
}

static NEVER_INLINE void *write_rest(noh_socket *socket, const void *data, size_t size,
                                     const noh_bytes *whole, int tried) {
  static const struct operation_type type = {.name = "write",
                                             .flags = NOH_OUTSIDE_GOES_ON_ | NOH_OUTSIDE_HOLDS_,
                                             .events = NOH_WRITABLE,
                                             .has_bytes = true,
                                             .attempt = try_write,
                                             .enter = count_unsent,
                                             .keep = keep_rest,
                                             .leave = end_write};
  struct writing *writing = noh__operation_new(&type, sizeof *writing);
  writing->data = data;
  writing->size = size;
  writing->whole = whole;
  writing->tried = tried;
  return noh__operation_submit(&writing->operation, socket->pointer);
}

static ALWAYS_INLINE void *write_all(noh_socket *socket, const void *data, size_t size,
                                     const noh_bytes *whole) {
  int error = 0;
  size_t sent = socket->pointer && size > 0 ? send_at_once(socket->pointer, data, size, &error) : 0;
  if (LIKELY(sent == size && size > 0))
    return noh_outside_done_();
  if (sent > 0)
    return write_rest(socket, (const uint8_t *)data + sent, size - sent, whole, PARTLY_DONE);
  return write_rest(socket, data, size, whole, error == EAGAIN ? 0 : error);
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
  io_refuse_inherited(channel->io);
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
