/* Where a channel's bytes and its readiness come from. The owner of an operation makes these calls
 * itself, under the channel's lock, and none of them waits. Each returns 0 or an errno value:
 * EAGAIN if the channel is not ready, and EINTR to be called again. */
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

  /* Asks for noh__channel_ready once any of `events` holds. More calls than that do no harm. */
  int (*watch)(struct channel *channel, unsigned events);

  /* Called once, even if nothing was opened. */
  void (*close)(struct channel *channel);
};

/* epoll.c: the workers poll. */
extern HIDDEN const struct backend noh__epoll_backend;
int noh__epoller_start(struct io *io); /* under io->lock */
void noh__epoller_free(struct epoller *epoller);

/* portable.c: the I/O thread polls, through libuv. */
extern HIDDEN const struct backend noh__portable_backend;

/* simulated.c: TCP and UDP in memory. The function gives that backend, or NULL outside a
 * simulation. */
extern HIDDEN const struct backend noh__simulated_backend;
const struct backend *noh__backend_for_ip(const struct io *io);

/* system.c: the system's own sockets and pipes, which epoll.c and portable.c use. */
extern HIDDEN const struct network noh__system_network;

/* Makes a copy of the descriptor the channel's handle, for reading and writing. */
int noh__system_copy(struct channel *channel, int descriptor);

/* Undoes what opening did outside the process. It leaves the handle open. */
void noh__system_tidy(struct channel *channel);

/* endpoint.c */
noh_endpoint noh__endpoint_from(const struct sockaddr *address);
size_t noh__endpoint_to(noh_endpoint endpoint, struct sockaddr_storage *address); /* 0 if bad */

#endif
