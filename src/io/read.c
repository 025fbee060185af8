/* Reading a stream of bytes. */
#include "io/read.h"

static NEVER_INLINE int read_now(struct channel *channel, struct reading *reading) {
  char buffer[NOH_MAX_READ];
  size_t size = reading->most;
  int error = channel_take_error(channel);
  if (error || (error = channel->backend->network->receive(channel, buffer, &size, NULL)))
    return error;
  if (size == 0)
    return END_OF_STREAM;
  if (has_drained(channel, size, reading->most))
    channel->ready &= (uint8_t)~NOH_READABLE;
  noh_outside_bytes_(&reading->operation.value.bytes, buffer, size);
  return 0;
}

/* For a read that may want less than the cancelled one for which the bytes came. */
static NEVER_INLINE void take_part(struct channel *channel, struct reading *reading) {
  size_t left = noh_bytes_size(channel->ahead) - channel->ahead_taken;
  noh_outside_bytes_(&reading->operation.value.bytes,
                     noh_bytes_data(channel->ahead) + channel->ahead_taken,
                     left < reading->most ? left : reading->most);
  if (left > reading->most)
    channel->ahead_taken = (uint16_t)(channel->ahead_taken + reading->most);
  else
    channel_drop_ahead(channel);
}

static int try_read(struct operation *operation) {
  struct reading *reading = (struct reading *)operation;
  struct channel *channel = operation->channel;
  if (!channel->ahead.noh_ref_)
    return read_now(channel, reading);
  if (LIKELY(channel->ahead_taken == 0 &&
             (reading->most == NOH_MAX_READ || reading->most >= noh_bytes_size(channel->ahead)))) {
    operation->value.bytes.noh_ref_ = channel->ahead.noh_ref_;
    channel->ahead.noh_ref_ = NULL;
  } else {
    take_part(channel, reading);
  }
  if (channel->ahead_is_all && !channel->ahead.noh_ref_)
    channel->ready &= (uint8_t)~NOH_READABLE;
  return 0;
}

const struct operation_type noh__read_type = {
    .name = "read", .events = NOH_READABLE, .has_bytes = true, .attempt = try_read};

noh_future(noh_bytes) noh_socket_read(noh_socket *socket, size_t most) {
  if (UNLIKELY(most == 0))
    noh_panic("noh_socket_read was asked for 0 bytes");
  struct reading *reading = noh__operation_new(&noh__read_type, sizeof *reading);
  reading->most = most < NOH_MAX_READ ? most : NOH_MAX_READ;
  return noh__operation_submit(&reading->operation, socket->pointer);
}
