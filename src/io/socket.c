/* Opening and closing sockets, listeners and pipes. */
#include "io/channel.h"

#include <unistd.h>

static int try_connect(struct operation *operation) {
  return operation->channel->backend->network->connected(operation->channel);
}

static void *refusal(int error, const char *name, const struct opening *opening) {
  const char *subject =
      opening->path ? opening->path : noh_str_data(noh_endpoint_text(opening->endpoint));
  return noh__io_settled(error, name, *subject ? subject : NULL);
}

void *noh__channel_open(struct channel *channel, int error, const char *name,
                        const struct opening *opening) {
  static const struct operation_type connecting = {.name = "connect",
                                                   .flags = NOH_OUTSIDE_GOES_ON_,
                                                   .events = NOH_WRITABLE,
                                                   .opens = true,
                                                   .attempt = try_connect,
                                                   .leave = noh__operation_end_opening};
  noh__io_check_reserved("noh_socket_options", opening->options.reserved,
                         sizeof opening->options.reserved);
  if (error == 0) {
    channel_lock(channel);
    error = channel_state(channel) == CHANNEL_OPENING
                ? channel->backend->network->open(channel, opening)
                : ECANCELED;
    if (error != EINPROGRESS)
      noh__channel_settle(channel, error);
    noh__channel_unlock(channel);
  }
  if (error == EINPROGRESS)
    return noh__operation_submit(noh__operation_new(&connecting, sizeof(struct operation)),
                                 channel);
  return error ? refusal(error, name, opening) : noh__io_settled(0, name, NULL);
}

static void *open_listener(noh_listener *listener, struct opening opening,
                           const noh_socket_options *options) {
  struct channel *channel;
  struct io *io = noh__io_here();
  int error = noh__channel_new(io, opening.path ? NULL : noh__backend_for_ip(io), &channel);
  NOH_ADOPT(*listener, channel);
  opening.purpose = TO_LISTEN;
  if (options)
    opening.options = *options;
  return noh__channel_open(channel, error, "listen", &opening);
}

noh_future(void)
    noh_tcp_listen(noh_listener *listener, noh_endpoint at, const noh_socket_options *options) {
  return open_listener(listener, (struct opening){.endpoint = at}, options);
}

noh_future(void)
    noh_unix_listen(noh_listener *listener, const char *path, const noh_socket_options *options) {
  return open_listener(listener, (struct opening){.path = path ? path : ""}, options);
}

static int fill(noh_socket *socket, struct io *io, const struct backend *backend) {
  struct channel *channel;
  int error = noh__channel_new(io, backend, &channel);
  NOH_ADOPT(*socket, channel);
  return error;
}

static void *open_connection(noh_socket *socket, struct opening opening) {
  struct io *io = noh__io_here();
  int error = fill(socket, io, opening.path ? NULL : noh__backend_for_ip(io));
  opening.purpose = TO_CONNECT;
  return noh__channel_open(socket->pointer, error, "connect", &opening);
}

noh_future(void)
    noh_tcp_connect(noh_socket *socket, noh_endpoint to, const noh_socket_options *options) {
  return open_connection(
      socket,
      (struct opening){.endpoint = to, .options = options ? *options : (noh_socket_options){0}});
}

noh_future(void) noh_unix_connect(noh_socket *socket, const char *path) {
  return open_connection(socket, (struct opening){.path = path ? path : ""});
}

/* Under the lock: ends an opening with a handle, or with an error and none. */
static void give_handle(struct channel *channel, int handle, uint8_t medium, int error) {
  if (error == 0 && channel_state(channel) != CHANNEL_OPENING) {
    channel->backend->network->discard(handle);
    return;
  }
  if (error == 0) {
    channel->handle = handle;
    channel->medium = medium;
  }
  noh__channel_settle(channel, error);
}

int noh__socket_take_pipe(noh_socket *socket, int handle, int error) {
  int refused = fill(socket, noh__io_here(), NULL);
  struct channel *channel = socket->pointer;
  if (channel) {
    channel_lock(channel);
    noh__system_expect_pipe(channel);
    give_handle(channel, handle, MEDIUM_PIPE, error);
    noh__channel_unlock(channel);
  } else if (error == 0) {
    close(handle);
  }
  return error ? error : refused;
}

noh_future(void) noh_pipe_open(noh_socket *reader, noh_socket *writer) {
  uv_file ends[2] = {NO_HANDLE, NO_HANDLE};
  int error = noh__pipe_new(ends, UV_NONBLOCK_PIPE, UV_NONBLOCK_PIPE);
  int first = noh__socket_take_pipe(reader, ends[0], error);
  int second = noh__socket_take_pipe(writer, ends[1], error);
  return noh__io_settled(first ? first : second, "open a pipe", NULL);
}

noh_future(void) noh_socket_open(noh_socket *socket, int descriptor) {
  int error = fill(socket, noh__io_here(), NULL);
  struct channel *channel = socket->pointer;
  if (error == 0) {
    channel_lock(channel);
    error = channel_state(channel) == CHANNEL_OPENING ? noh__system_copy(channel, descriptor)
                                                      : ECANCELED;
    noh__channel_settle(channel, error);
    noh__channel_unlock(channel);
  }
  return noh__io_settled(error, "open a descriptor", NULL);
}

struct acceptance {
  struct operation operation;
  int handle;
  uint8_t medium;
};

static int try_accept(struct operation *operation) {
  struct acceptance *acceptance = (struct acceptance *)operation;
  struct channel *listener = operation->channel;
  acceptance->medium = listener->medium;
  return listener->backend->network->accept(listener, &acceptance->handle);
}

static void end_accept(struct operation *operation, int outcome) {
  struct acceptance *acceptance = (struct acceptance *)operation;
  struct channel *socket = operation->value.socket;
  channel_lock(socket);
  socket->listener = NULL;
  give_handle(socket, acceptance->handle, acceptance->medium, outcome);
  noh__channel_unlock_and_release(socket);
}

noh_future(void) noh_listener_accept(noh_listener *listener, noh_socket *socket) {
  static const struct operation_type accepting = {.name = "accept",
                                                  .events = NOH_READABLE,
                                                  .accepts = true,
                                                  .attempt = try_accept,
                                                  .after = end_accept};
  struct channel *door = listener->pointer; /* its backend is constant while it is counted */
  int error = fill(socket, door ? door->io : NULL, door ? door->backend : NULL);
  if (!door || error)
    return noh__io_settled(door ? error : EBADF, accepting.name, NULL);
  struct acceptance *acceptance = noh__operation_new(&accepting, sizeof *acceptance);
  struct channel *channel = acceptance->operation.value.socket = socket->pointer;
  channel_lock(channel);
  channel->count++;
  channel->listener = door;
  noh__channel_unlock(channel);
  return noh__operation_submit(&acceptance->operation, door);
}

noh_endpoint noh_socket_local(const noh_socket *socket) {
  return noh__channel_endpoint(socket->pointer, false);
}

noh_endpoint noh_socket_peer(const noh_socket *socket) {
  return noh__channel_endpoint(socket->pointer, true);
}

noh_endpoint noh_listener_local(const noh_listener *listener) {
  return noh__channel_endpoint(listener->pointer, false);
}

void noh_socket_close(noh_socket *socket) { noh__channel_close_slot(&socket->noh_native_); }
void noh_listener_close(noh_listener *listener) { noh__channel_close_slot(&listener->noh_native_); }
