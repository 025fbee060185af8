/* Opening the system's own sockets. */
#include "io/channel.h"

#include <limits.h>

#define LONGEST_KEEPALIVE NOH_SECONDS(9 * 3600)

static uv_os_sock_t socket_of(const struct channel *channel) {
  return (uv_os_sock_t)channel->handle;
}

int noh__socket_set(int handle, int level, int name, int value) {
  return noh__socket_error(
      setsockopt((uv_os_sock_t)handle, level, name, (const void *)&value, sizeof value));
}

/* An accepted socket inherits these from its listener. */
static int set_tcp_options(int handle, const struct opening *opening) {
  noh_duration keepalive = opening->options.keepalive;
  if (keepalive != 0 && (keepalive < NOH_SECONDS(1) || keepalive > LONGEST_KEEPALIVE))
    return EINVAL;
  int error = noh__socket_set(handle, IPPROTO_TCP, TCP_NODELAY, !opening->options.nagle);
  return error ? error
               : noh__socket_tune(handle, opening->purpose == TO_LISTEN,
                                  (int)(keepalive / NOH_SECONDS(1)));
}

static int address_of(const struct opening *opening, struct sockaddr_storage *address,
                      socklen_t *size) {
  if (opening->path)
    return *opening->path ? noh__unix_address(opening->path, address, size) : ENOENT;
  *size = (socklen_t)noh__endpoint_to(opening->endpoint, address);
  return *size > 0 ? 0 : EINVAL;
}

int noh__system_open(struct channel *channel, const struct opening *opening) {
  struct sockaddr_storage address;
  socklen_t size;
  bool stream = opening->purpose != FOR_DATAGRAMS;
  int handle, error = address_of(opening, &address, &size);
  if (error ||
      (error = noh__socket_new(address.ss_family, stream ? SOCK_STREAM : SOCK_DGRAM, &handle)))
    return error;
  channel->handle = handle;
  channel->medium = stream && !opening->path ? MEDIUM_TCP : MEDIUM_SOCKET;
  if (channel->medium == MEDIUM_TCP)
    error = set_tcp_options(handle, opening);
  if (!error && address.ss_family == AF_INET6)
    error = noh__socket_set(handle, IPPROTO_IPV6, IPV6_V6ONLY, opening->options.ipv6_only);
  if (error)
    return error;
  if (opening->purpose == TO_CONNECT)
    return noh__socket_connect(handle, (struct sockaddr *)&address, size);
  if ((error = noh__socket_error(bind(socket_of(channel), (struct sockaddr *)&address, size))))
    return error;
  channel->claims = true;
  if (opening->path)
    noh__note_socket_file(channel, opening->path);
  unsigned backlog = opening->options.backlog;
  int most = backlog - 1 < INT_MAX ? (int)backlog : INT_MAX;
  return stream ? noh__socket_error(listen(socket_of(channel), most)) : 0;
}

noh_endpoint noh__system_endpoint(struct channel *channel, bool of_peer) {
  struct sockaddr_storage address = {0};
  socklen_t size = sizeof address;
  int result = of_peer ? getpeername(socket_of(channel), (struct sockaddr *)&address, &size)
                       : getsockname(socket_of(channel), (struct sockaddr *)&address, &size);
  return result == 0 ? noh__endpoint_from((struct sockaddr *)&address) : (noh_endpoint){0};
}
