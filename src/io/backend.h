/* Where a channel's bytes and its readiness come from. The owner of an operation makes these calls,
 * or a poller that reads ahead, under the channel's lock, and none of them waits. Each returns 0 or
 * an errno value: EAGAIN if the channel is not ready, and EINTR to be called again. */
#ifndef NOH_IO_BACKEND_H
#define NOH_IO_BACKEND_H

#include "io/service.h"

struct channel;

enum purpose { TO_LISTEN, TO_CONNECT, FOR_DATAGRAMS };

struct opening {
  enum purpose purpose;
  const char *path; /* of a Unix socket; else `endpoint` counts */
  noh_endpoint endpoint;
  noh_socket_options options;
};

struct network {
  /* Sets the channel's handle. It may give EINPROGRESS, and `connected` then tells the rest. */
  int (*open)(struct channel *channel, const struct opening *opening);
  int (*connected)(struct channel *channel);
  int (*accept)(struct channel *listener, int *handle);
  void (*discard)(int handle); /* one that no channel has taken; it needs no lock */

  /* *size is the most, and then what was moved. Only datagrams have an endpoint. */
  int (*receive)(struct channel *channel, void *data, size_t *size, noh_endpoint *from);
  int (*send)(struct channel *channel, const void *data, size_t *size, const noh_endpoint *to);
  int (*shutdown)(struct channel *channel);
  noh_endpoint (*endpoint)(struct channel *channel, bool of_peer);
};

struct backend {
  const struct network *network; /* NULL for signals and processes, as is `watch` */

  /* Asks for noh__channel_ready once any of `events` holds. More calls than that do no harm. This
   * is not called while the channel's `watched` has all the events. */
  int (*watch)(struct channel *channel, unsigned events);

  /* Called once, even if nothing was opened. */
  void (*close)(struct channel *channel);
};

/* The one for sockets, where a runtime has workers: posix/epoll.c, in which they poll. On Windows
 * it is the portable one, and the two functions do nothing. */
extern HIDDEN const struct backend *const noh__native_backend;
int noh__epoller_start(struct io *io); /* under io->lock */
void noh__epoller_free(struct epoller *epoller);

/* portable.c: the I/O thread polls, through libuv. */
extern HIDDEN const struct backend noh__portable_backend;

/* simulated.c: TCP and UDP in memory. The function gives that backend, or NULL outside a
 * simulation. */
extern HIDDEN const struct backend noh__simulated_backend;
const struct backend *noh__backend_for_ip(const struct io *io);

/* The system's own sockets, which both of the first two use. */
extern HIDDEN const struct network noh__system_network;

/* opening.c: the parts of that which every system has in common. */
int noh__system_open(struct channel *channel, const struct opening *opening);
noh_endpoint noh__system_endpoint(struct channel *channel, bool of_peer);
int noh__socket_set(int handle, int level, int name, int value);

/* endpoint.c */
noh_endpoint noh__endpoint_from(const struct sockaddr *address);
size_t noh__endpoint_to(noh_endpoint endpoint, struct sockaddr_storage *address); /* 0 if bad */

#endif
