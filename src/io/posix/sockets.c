/* The system calls behind sockets and pipes. */
#include "io/channel.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

struct socket_file {
  dev_t device;
  ino_t inode;
  char path[];
};

static int error_of(long result) { return result < 0 ? errno : 0; }

int noh__socket_error(int result) { return error_of(result); }

int noh__socket_new(int family, int type, int *handle) {
  return error_of(*handle = socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

int noh__socket_tune(int handle, bool listens, int keepalive_seconds) {
  int error = listens ? noh__socket_set(handle, SOL_SOCKET, SO_REUSEADDR, 1) : 0;
  if (!error && keepalive_seconds != 0)
    error = noh__socket_set(handle, SOL_SOCKET, SO_KEEPALIVE, 1);
  if (!error && keepalive_seconds != 0)
    error = noh__socket_set(handle, IPPROTO_TCP, TCP_KEEPIDLE, keepalive_seconds);
  return error;
}

int noh__socket_connect(int handle, const struct sockaddr *address, socklen_t size) {
  int error = error_of(connect(handle, address, size));
  return error == EINTR ? EINPROGRESS : error;
}

int noh__unix_address(const char *path, struct sockaddr_storage *address, socklen_t *size) {
  struct sockaddr_un local = {.sun_family = AF_UNIX};
  size_t length = strlen(path);
  if (length >= sizeof local.sun_path)
    return ENAMETOOLONG;
  memcpy(local.sun_path, path, length);
  memcpy(address, &local, *size = sizeof local);
  return 0;
}

void noh__note_socket_file(struct channel *channel, const char *path) {
  struct stat status;
  if (lstat(path, &status) != 0)
    return;
  size_t size = strlen(path) + 1;
  struct socket_file *file = channel->socket_file = noh__io_alloc(sizeof *file + size);
  file->device = status.st_dev;
  file->inode = status.st_ino;
  memcpy(file->path, path, size);
}

/* An error that comes after the test for one is an event of its own. */
static int connected(struct channel *channel) {
  int error;
  socklen_t size = sizeof error;
  if (getsockopt(channel->handle, SOL_SOCKET, SO_ERROR, &error, &size) != 0)
    return errno;
  return error ? error : noh__system_endpoint(channel, true).version != 0 ? 0 : EAGAIN;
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
    .open = noh__system_open,
    .connected = connected,
    .accept = accept_next,
    .discard = discard,
    .receive = receive,
    .send = send_some,
    .shutdown = end_output,
    .endpoint = noh__system_endpoint,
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
  if (file && lstat(file->path, &status) == 0 && status.st_dev == file->device &&
      status.st_ino == file->inode)
    (void)unlink(file->path);
  free(file);
  channel->socket_file = NULL;
}
