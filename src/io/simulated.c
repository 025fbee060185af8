/* TCP and UDP sockets of a simulated runtime, on the network of wire.h. */
#include "io/wire.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_DATAGRAM_4 = 65507, LARGEST_DATAGRAM_6 = 65527, SHORT_ODDS = 4 };

static struct end *end_of(const struct channel *channel) {
  if (!noh_service_simulator_(&channel->io->service))
    noh_panic(
        "a simulated socket was used on another thread than the one that runs its simulation");
  return noh__end_of(channel->handle);
}

static bool is_endpoint(noh_endpoint endpoint) {
  return endpoint.version == 4 || endpoint.version == 6;
}

/* Whoever is at that address is outside the program, and is not reached. */
static struct end *find_or_name(const struct end *from, enum purpose purpose, noh_endpoint to) {
  struct end *end = noh__end_at(purpose, to);
  if (!end)
    from->simulator->refuse(&from->io->service, noh_str_data(noh_endpoint_text(to)));
  return end;
}

static int open_socket(struct channel *channel, const struct opening *opening) {
  noh_endpoint endpoint = opening->endpoint;
  if (!is_endpoint(endpoint))
    return EINVAL;
  struct end *end = noh__end_new(channel->io, opening->purpose);
  end->simulator->flush();
  end->ipv6_only = opening->options.ipv6_only;
  channel->handle = end->handle;
  channel->medium = MEDIUM_SOCKET; /* a short read here shows nothing, unlike the system's TCP */
  if (opening->purpose != TO_CONNECT)
    return noh__end_bind(end, endpoint);
  end->peer = noh__wire_source(endpoint, endpoint);
  (void)noh__end_bind(end, noh__wire_source((noh_endpoint){0}, endpoint));
  noh__end_call(end, find_or_name(end, TO_LISTEN, endpoint));
  return EINPROGRESS;
}

static int take_error(struct end *end, int otherwise) {
  int error = end->error ? end->error : otherwise;
  end->error = 0;
  return error;
}

static int connected(struct channel *channel) {
  struct end *end = end_of(channel);
  return end->connected ? 0 : take_error(end, EAGAIN);
}

static int accept_next(struct channel *listener, int *handle) {
  struct packet *call = take_packet(&end_of(listener)->arrived);
  if (!call)
    return EAGAIN;
  *handle = call->callee->handle;
  free(call);
  return 0;
}

static void discard(int handle) { noh__end_close(noh__end_of(handle)); }

/* Now and then a read or a write moves less than it could, and half of those times very little. */
static size_t maybe_shortened(const struct end *end, size_t size) {
  uint32_t (*below)(uint32_t) = end->simulator->below;
  if (below(SHORT_ODDS) > 0)
    return size;
  return 1 + below((uint32_t)(size > 8 && below(2) == 0 ? 8 : size));
}

static int receive(struct channel *channel, void *data, size_t *size, noh_endpoint *from) {
  struct end *end = end_of(channel);
  struct packet *packet = first_packet(&end->arrived);
  if (!packet) {
    *size = 0;
    return take_error(end, end->input_ended ? 0 : EAGAIN);
  }
  size_t most = from ? *size : maybe_shortened(end, *size);
  *size = 0;
  do { /* a stream joins packets, and a datagram is one */
    size_t part =
        packet->size - packet->taken < most - *size ? packet->size - packet->taken : most - *size;
    memcpy((char *)data + *size, packet->data + packet->taken, part);
    *size += part;
    if (from) {
      *from = packet->from;
      end->buffered -= packet->size;
    } else if ((packet->taken += part) < packet->size) {
      break;
    }
    free(take_packet(&end->arrived));
  } while (!from && *size < most && (packet = first_packet(&end->arrived)));
  if (!from)
    noh__end_send(end, noh__packet_new(PACKET_ROOM, NULL, *size));
  return 0;
}

static int send_datagram(struct end *end, const void *data, size_t size, noh_endpoint to) {
  if (!is_endpoint(to))
    return EINVAL;
  if (to.version > end->local.version)
    return EAFNOSUPPORT;
  if (size > (to.version == 4 ? LARGEST_DATAGRAM_4 : LARGEST_DATAGRAM_6))
    return EMSGSIZE;
  struct packet *packet = noh__packet_new(PACKET_DATA, data, size);
  packet->from = noh__wire_source(end->local, to);
  noh__end_send_datagram(end, find_or_name(end, FOR_DATAGRAMS, to), packet);
  return 0;
}

static int send_some(struct channel *channel, const void *data, size_t *size,
                     const noh_endpoint *to) {
  struct end *end = end_of(channel);
  if (to)
    return send_datagram(end, data, *size, *to);
  if (end->output_ended)
    return take_error(end, EPIPE);
  if (end->room == 0)
    return EAGAIN;
  *size = maybe_shortened(end, *size < end->room ? *size : end->room);
  end->room -= *size;
  noh__end_send(end, noh__packet_new(PACKET_DATA, data, *size));
  return 0;
}

static int end_output(struct channel *channel) {
  struct end *end = end_of(channel);
  if (end->output_ended)
    return EPIPE;
  end->output_ended = true;
  noh__end_send(end, noh__packet_new(PACKET_FINISH, NULL, 0));
  return 0;
}

static noh_endpoint endpoint_of(struct channel *channel, bool of_peer) {
  return of_peer ? end_of(channel)->peer : end_of(channel)->local;
}

static int watch(struct channel *channel, unsigned events) {
  (void)events;
  end_of(channel)->channel = channel;
  return 0;
}

static void close_socket(struct channel *channel) {
  if (channel->handle != NO_HANDLE)
    noh__end_close(end_of(channel));
}

static const struct network network = {
    .open = open_socket,
    .connected = connected,
    .accept = accept_next,
    .discard = discard,
    .receive = receive,
    .send = send_some,
    .shutdown = end_output,
    .endpoint = endpoint_of,
};

const struct backend noh__simulated_backend = {
    .network = &network, .watch = watch, .close = close_socket};

const struct backend *noh__backend_for_ip(const struct io *io) {
  return io && noh_service_simulator_(&io->service) ? &noh__simulated_backend : NULL;
}
