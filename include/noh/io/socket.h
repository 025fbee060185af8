/* Streams of bytes: TCP connections, Unix sockets, pipes and the standard streams. */
#ifndef NOH_IO_SOCKET_H
#define NOH_IO_SOCKET_H

#include "endpoint.h"

NOH_EXTERN_C_BEGIN_

/* One end of a stream of bytes, and a source of connections. */
NOH_RESOURCE_TYPE_(noh_socket, noh_channel_destroy_);
NOH_RESOURCE_TYPE_(noh_listener, noh_channel_destroy_);

/* The most that one read gives. */
#define NOH_MAX_READ 65536

/* Set fields by name. A field left zero takes its default. Accepted sockets take their listener's.
 * Wherever these are taken, NULL gives the defaults. */
typedef struct noh_socket_options {
  unsigned backlog;       /* connections that may wait for an accept; default: the system's most */
  noh_duration keepalive; /* silence before TCP probes its peer, 1 s to 9 h; default: no probes */
  bool nagle;             /* TCP may delay small writes; default: it sends them at once */
  bool ipv6_only;         /* "::" does not also stand for every IPv4 address */
  uint64_t reserved[5];
} noh_socket_options;

/* Each of these, and of the next two, opens what its first argument points to, and goes on if its
 * future is let go. Port 0 takes a free port. A Unix listener makes `path`, and removes it when it
 * closes.
 *
 * Errors: EADDRINUSE if `path` exists, as it does after a crash: noh_path_remove removes it. EAGAIN
 *         from noh_unix_connect while the listener's backlog is full. */
NOH_API NOH_FUTURE_OF_(void)
    noh_tcp_listen(noh_listener *listener, noh_endpoint at, const noh_socket_options *options);
NOH_API NOH_FUTURE_OF_(void)
    noh_unix_listen(noh_listener *listener, const char *path, const noh_socket_options *options);
NOH_API NOH_FUTURE_OF_(void)
    noh_tcp_connect(noh_socket *socket, noh_endpoint to, const noh_socket_options *options);
NOH_API NOH_FUTURE_OF_(void) noh_unix_connect(noh_socket *socket, const char *path);

/* What is written to `writer` is read from `reader`. */
NOH_API NOH_FUTURE_OF_(void) noh_pipe_open(noh_socket *reader, noh_socket *writer);

/* Opens a copy of a descriptor, which stays yours: 0, 1 and 2 are the standard streams. It may be a
 * pipe, a terminal, a stream socket or a file. A file is read and written in the caller's step. Its
 * other users still block, unless the system will not open the pipe or terminal a second time. */
NOH_API NOH_FUTURE_OF_(void) noh_socket_open(noh_socket *socket, int descriptor);

/* Makes `socket` the next connection. If the accept fails or is cancelled, it takes none. If
 * `socket` is closed meanwhile, that cancels the accept.
 *
 * Errors: EMFILE or ENFILE while no descriptor is free. The listener stays good: sleep for a
 *         moment, and accept again. */
NOH_API NOH_FUTURE_OF_(void) noh_listener_accept(noh_listener *listener, noh_socket *socket);

/* From 1 to `most` bytes, as soon as there are any. A read that times out or is cancelled has taken
 * none. A waiting read holds no buffer.
 *
 * Order:  reads complete in the order in which they were made.
 * Errors: NOH_CLOSED at the end of the stream. Panics if `most` is 0. */
NOH_API NOH_FUTURE_OF_(noh_bytes) noh_socket_read(noh_socket *socket, size_t most);

/* Completes when the system has taken all the bytes, which waits for a slow peer. If its future is
 * let go it goes on, and keeps its actor alive. The second form copies what cannot be sent at once.
 *
 * Order:  writes are sent whole, in the order in which they were made.
 * Errors: EPIPE or ECONNRESET if the peer has gone; there is never a SIGPIPE. A write that times
 *         out or is cancelled may have been sent in part, so all later ones fail with EPIPE. */
NOH_API NOH_FUTURE_OF_(void) noh_socket_write(noh_socket *socket, noh_bytes bytes);
NOH_API NOH_FUTURE_OF_(void)
    noh_socket_write_from(noh_socket *socket, const void *data, size_t size);

/* Bytes of pending writes that the system has yet to take. Whoever does not await each write can
 * bound its memory by this. */
NOH_API size_t noh_socket_unsent(const noh_socket *socket);

/* Ends the output after the writes before it, and is otherwise like them. The peer then reads the
 * end of the stream, and a socket can still be read. A pipe or anything else is closed. */
NOH_API NOH_FUTURE_OF_(void) noh_socket_shutdown(noh_socket *socket);

/* Its own endpoint, or its peer's. There is none unless it is open and TCP. */
NOH_API noh_endpoint noh_socket_local(const noh_socket *socket);
NOH_API noh_endpoint noh_socket_peer(const noh_socket *socket);
NOH_API noh_endpoint noh_listener_local(const noh_listener *listener);

/* Pending writes are cancelled too, so await the last one first. An empty slot does nothing. */
NOH_API void noh_socket_close(noh_socket *socket);
NOH_API void noh_listener_close(noh_listener *listener);

NOH_EXTERN_C_END_

#endif
