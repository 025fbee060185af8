/* The system calls behind sockets and pipes. */
#include "io/channel.h"

#include <fcntl.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define LONGEST_KEEPALIVE NOH_SECONDS(9 * 3600)

struct socket_file {
  dev_t device;
  ino_t inode;
  struct sockaddr_un address;
};

static int error_of(long result) { return result < 0 ? errno : 0; }

static int set_option(int handle, int level, int name, int value) {
  return error_of(setsockopt(handle, level, name, &value, sizeof value));
}

/* An accepted socket inherits these from its listener. */
static int set_tcp_options(int handle, const struct opening *opening) {
  noh_duration keepalive = opening->options.keepalive;
  if (keepalive != 0 && (keepalive < NOH_SECONDS(1) || keepalive > LONGEST_KEEPALIVE))
    return EINVAL;
  int error = set_option(handle, IPPROTO_TCP, TCP_NODELAY, !opening->options.nagle);
  if (!error && opening->purpose == TO_LISTEN)
    error = set_option(handle, SOL_SOCKET, SO_REUSEADDR, 1);
  if (!error && keepalive != 0)
    error = set_option(handle, SOL_SOCKET, SO_KEEPALIVE, 1);
  if (!error && keepalive != 0)
    error = set_option(handle, IPPROTO_TCP, TCP_KEEPIDLE, (int)(keepalive / NOH_SECONDS(1)));
  return error;
}

static int address_of(const struct opening *opening, struct sockaddr_storage *address,
                      socklen_t *size) {
  if (!opening->path) {
    *size = (socklen_t)noh__endpoint_to(opening->endpoint, address);
    return *size > 0 ? 0 : EINVAL;
  }
  struct sockaddr_un local = {.sun_family = AF_UNIX};
  size_t length = strlen(opening->path);
  if (length == 0 || length >= sizeof local.sun_path)
    return length == 0 ? ENOENT : ENAMETOOLONG;
  memcpy(local.sun_path, opening->path, length);
  memcpy(address, &local, *size = sizeof local);
  return 0;
}

static void note_socket_file(struct channel *channel, const struct sockaddr_storage *address) {
  struct socket_file file;
  struct stat status;
  memcpy(&file.address, address, sizeof file.address);
  if (lstat(file.address.sun_path, &status) != 0)
    return;
  file.device = status.st_dev;
  file.inode = status.st_ino;
  channel->socket_file = memcpy(noh__io_alloc(sizeof file), &file, sizeof file);
}

static int open_socket(struct channel *channel, const struct opening *opening) {
  struct sockaddr_storage address;
  socklen_t size;
  int error = address_of(opening, &address, &size);
  if (error)
    return error;
  bool stream = opening->purpose != FOR_DATAGRAMS;
  int handle = socket(address.ss_family,
                      (stream ? SOCK_STREAM : SOCK_DGRAM) | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (handle < 0)
    return errno;
  channel->handle = handle;
  channel->medium = stream && !opening->path ? MEDIUM_TCP : MEDIUM_SOCKET;
  if (channel->medium == MEDIUM_TCP)
    error = set_tcp_options(handle, opening);
  if (!error && address.ss_family == AF_INET6)
    error = set_option(handle, IPPROTO_IPV6, IPV6_V6ONLY, opening->options.ipv6_only);
  if (error)
    return error;
  if (opening->purpose == TO_CONNECT) {
    error = error_of(connect(handle, (struct sockaddr *)&address, size));
    return error == EINTR ? EINPROGRESS : error;
  }
  if (bind(handle, (struct sockaddr *)&address, size) != 0)
    return errno;
  channel->claims = true;
  if (opening->path)
    note_socket_file(channel, &address);
  unsigned backlog = opening->options.backlog;
  return stream ? error_of(listen(handle, backlog - 1 < INT_MAX ? (int)backlog : INT_MAX)) : 0;
}

static noh_endpoint endpoint_of(struct channel *channel, bool of_peer) {
  struct sockaddr_storage address = {0};
  socklen_t size = sizeof address;
  int result = of_peer ? getpeername(channel->handle, (struct sockaddr *)&address, &size)
                       : getsockname(channel->handle, (struct sockaddr *)&address, &size);
  return result == 0 ? noh__endpoint_from((struct sockaddr *)&address) : (noh_endpoint){0};
}

/* An error that comes after the test for one is an event of its own. */
static int connected(struct channel *channel) {
  int error;
  socklen_t size = sizeof error;
  if (getsockopt(channel->handle, SOL_SOCKET, SO_ERROR, &error, &size) != 0)
    return errno;
  return error ? error : endpoint_of(channel, true).version != 0 ? 0 : EAGAIN;
}

static int accept_next(struct channel *listener, int *handle) {
  *handle = accept4(listener->handle, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
  int error = error_of(*handle);
  switch (error) { /* these are errors of a connection that has gone, and not of the listener */
  case ECONNABORTED:
  case EPROTO:
  case ENETDOWN:
  case ENETUNREACH:
  case EHOSTDOWN:
  case EHOSTUNREACH:
    return EINTR;
  default:
    return error;
  }
}

static void discard(int handle) { close(handle); }

static int moved(ssize_t result, size_t *size) {
  if (result >= 0)
    *size = (size_t)result;
  return error_of(result);
}

static int receive(struct channel *channel, void *data, size_t *size, noh_endpoint *from) {
  if (channel->medium < MEDIUM_SOCKET)
    return moved(read(channel->handle, data, *size), size);
  if (!from)
    return moved(recv(channel->handle, data, *size, MSG_DONTWAIT), size);
  struct sockaddr_storage address = {0};
  socklen_t length = sizeof address;
  int error = moved(
      recvfrom(channel->handle, data, *size, MSG_DONTWAIT, (struct sockaddr *)&address, &length),
      size);
  *from = noh__endpoint_from((struct sockaddr *)&address);
  return error;
}

/* A pipe has no MSG_NOSIGNAL. So the signal is blocked, and taken if this write has raised it,
 * which even one that wrote a part may have. */
static int write_quietly(int handle, const void *data, size_t *size) {
  sigset_t only_pipe, before, pending;
  sigemptyset(&only_pipe);
  sigaddset(&only_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &only_pipe, &before);
  sigpending(&pending);
  size_t wanted = *size;
  int error = moved(write(handle, data, wanted), size);
  if ((error == EPIPE || *size < wanted) && !sigismember(&pending, SIGPIPE))
    (void)sigtimedwait(&only_pipe, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

static int send_some(struct channel *channel, const void *data, size_t *size,
                     const noh_endpoint *to) {
  const int flags = MSG_DONTWAIT | MSG_NOSIGNAL;
  if (channel->medium < MEDIUM_SOCKET)
    return write_quietly(channel->handle, data, size);
  if (!to)
    return moved(send(channel->handle, data, *size, flags), size);
  struct sockaddr_storage address;
  socklen_t length = (socklen_t)noh__endpoint_to(*to, &address);
  if (length == 0)
    return EINVAL;
  return moved(sendto(channel->handle, data, *size, flags, (struct sockaddr *)&address, length),
               size);
}

static int end_output(struct channel *channel) {
  int error = error_of(shutdown(channel->handle, SHUT_WR));
  return error == ENOTCONN ? EPIPE : error;
}

const struct network noh__system_network = {
    .open = open_socket,
    .connected = connected,
    .accept = accept_next,
    .discard = discard,
    .receive = receive,
    .send = send_some,
    .shutdown = end_output,
    .endpoint = endpoint_of,
};

/* A duplicate shares O_NONBLOCK with the original, and so with stdio and the shell. Opening the
 * pipe or terminal again does not; but for a terminal's master it would make a new terminal. */
static int open_again(int descriptor, int flags, bool is_pipe) {
  char path[64];
  if (!is_pipe && (!isatty(descriptor) || ptsname_r(descriptor, path, sizeof path) == 0))
    return NO_HANDLE;
  (void)snprintf(path, sizeof path, "/proc/thread-self/fd/%d", descriptor);
  return open(path, (flags & O_ACCMODE) | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
}

int noh__system_copy(struct channel *channel, int descriptor) {
  struct stat status;
  int flags = fcntl(descriptor, F_GETFL);
  if (flags < 0 || fstat(descriptor, &status) != 0)
    return errno;
  bool is_pipe = S_ISFIFO(status.st_mode);
  channel->medium = is_pipe ? MEDIUM_PIPE : S_ISSOCK(status.st_mode) ? MEDIUM_SOCKET : MEDIUM_OTHER;
  if ((channel->handle = open_again(descriptor, flags, is_pipe)) >= 0)
    return 0;
  if ((channel->handle = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) < 0)
    return errno;
  channel->was_blocking =
      !(flags & O_NONBLOCK) && channel->medium != MEDIUM_SOCKET && !S_ISREG(status.st_mode);
  return channel->was_blocking ? error_of(fcntl(channel->handle, F_SETFL, flags | O_NONBLOCK)) : 0;
}

void noh__system_tidy(struct channel *channel) {
  if (channel->was_blocking)
    (void)fcntl(channel->handle, F_SETFL, fcntl(channel->handle, F_GETFL) & ~O_NONBLOCK);
  struct socket_file *file = channel->socket_file;
  struct stat status;
  if (file && lstat(file->address.sun_path, &status) == 0 && status.st_dev == file->device &&
      status.st_ino == file->inode)
    (void)unlink(file->address.sun_path);
  free(file);
  channel->socket_file = NULL;
}
