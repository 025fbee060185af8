/* A channel's `receive` and `send` for streams, as the paths of every request make them. */
#ifndef NOH_IO_TRANSFER_H
#define NOH_IO_TRANSFER_H

#include "io/channel.h"
#include "os/socket_calls.h"

#ifdef HAS_INLINE_SOCKET_CALLS
static ALWAYS_INLINE bool is_native_tcp(const struct channel *channel) {
  return LIKELY(channel->medium == MEDIUM_TCP && channel->backend == noh__native_backend);
}

static ALWAYS_INLINE int error_or_size(long result, size_t *size) {
  if (UNLIKELY(result < 0))
    return (int)-result;
  *size = (size_t)result;
  return 0;
}
#endif

static ALWAYS_INLINE int channel_receive(struct channel *channel, void *data, size_t *size) {
#ifdef HAS_INLINE_SOCKET_CALLS
  if (is_native_tcp(channel))
    return error_or_size(receive_inline(channel->handle, data, *size), size);
#endif
  return channel->backend->network->receive(channel, data, size, NULL);
}

static ALWAYS_INLINE int channel_send(struct channel *channel, const void *data, size_t *size) {
#ifdef HAS_INLINE_SOCKET_CALLS
  if (is_native_tcp(channel))
    return error_or_size(send_inline(channel->handle, data, *size), size);
#endif
  return channel->backend->network->send(channel, data, size, NULL);
}

#endif
