#include "io/channel.h"

noh_future(void) noh_udp_open(noh_udp *udp, noh_endpoint at, const noh_socket_options *options) {
  struct channel *channel;
  struct io *io = noh__io_here();
  int error = noh__channel_new(io, noh__backend_for_ip(io), &channel);
  NOH_ADOPT(*udp, channel);
  struct opening opening = {.purpose = FOR_DATAGRAMS, .endpoint = at};
  if (options)
    opening.options = *options;
  return noh__channel_open(channel, error, "bind", &opening);
}

static int try_receive(struct operation *operation) {
  struct channel *channel = operation->channel;
  noh_datagram *datagram = &operation->value.datagram;
  char buffer[NOH_MAX_READ];
  size_t size = sizeof buffer;
  int error = channel->backend->network->receive(channel, buffer, &size, &datagram->from);
  if (error == 0)
    noh_outside_bytes_(&datagram->bytes, buffer, size);
  return error;
}

noh_future(noh_datagram) noh_udp_receive(noh_udp *udp) {
  static const struct operation_type type = {
      .name = "receive", .events = NOH_READABLE, .has_bytes = true, .attempt = try_receive};
  return noh__operation_submit(noh__operation_new(&type, sizeof(struct operation)), udp->pointer);
}

/* A send keeps its bytes and their destination in its value. */
static int try_send(struct operation *operation) {
  const noh_datagram *datagram = &operation->value.datagram;
  size_t size = noh_bytes_size(datagram->bytes);
  return operation->channel->backend->network->send(
      operation->channel, noh_bytes_data(datagram->bytes), &size, &datagram->from);
}

noh_future(void) noh_udp_send(noh_udp *udp, noh_endpoint to, noh_bytes bytes) {
  static const struct operation_type type = {.name = "send",
                                             .flags = NOH_OUTSIDE_GOES_ON_ | NOH_OUTSIDE_HOLDS_,
                                             .events = NOH_WRITABLE,
                                             .has_bytes = true,
                                             .attempt = try_send};
  struct operation *operation = noh__operation_new(&type, sizeof *operation);
  noh_retain(NOH_KIND_BYTES, NULL, &bytes);
  operation->value.datagram.bytes.noh_ref_ = bytes.noh_ref_;
  operation->value.datagram.from = to;
  return noh__operation_submit(operation, udp->pointer);
}

noh_endpoint noh_udp_local(const noh_udp *udp) {
  return noh__channel_endpoint(udp->pointer, false);
}

void noh_udp_close(noh_udp *udp) { noh__channel_close_slot(&udp->noh_native_); }
