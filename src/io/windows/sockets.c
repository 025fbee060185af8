/* Winsock's calls behind sockets. libuv's poll tells when they can go on. */
#include "io/windows/internal.h"

#include <afunix.h>
#include <mstcpip.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Windows takes a whole send if it has any room at all, so only a bound makes a writer wait. */
enum { LARGEST_SEND = 256 << 10, PROBE_INTERVAL_MS = 1000 };

struct socket_file {
  char *path;
};

const struct backend *const noh__native_backend = &noh__portable_backend;
int noh__epoller_start(struct io *io) { return (void)io, 0; }
void noh__epoller_free(struct epoller *epoller) { (void)epoller; }

int noh__socket_error(int result) { return result < 0 ? errno_of_code(GetLastError()) : 0; }

static void discard(int handle) { closesocket((SOCKET)handle); }

/* Takes a socket that a call has just returned, or its error. */
static int adopt(SOCKET made, int *handle) {
  if (made == INVALID_SOCKET)
    return errno_of_code(GetLastError());
  int error = noh__socket_error(ioctlsocket(made, (long)FIONBIO, &(u_long){1}));
  if (error) {
    closesocket(made);
    return error;
  }
  SetHandleInformation((HANDLE)made, HANDLE_FLAG_INHERIT, 0);
  *handle = (int)made;
  return 0;
}

static int control(int handle, DWORD code, void *input, DWORD size) {
  DWORD unused;
  return noh__socket_error(
      WSAIoctl((SOCKET)handle, code, input, size, NULL, 0, &unused, NULL, NULL));
}

enum { SOCKET_FLAGS = WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT };

int noh__socket_new(int family, int type, int *handle) {
  int error = adopt(WSASocketW(family, type, 0, NULL, 0, SOCKET_FLAGS), handle);
  if (error == 0 && type == SOCK_DGRAM) /* or a send that nobody takes would fail a receive */
    (void)control(*handle, SIO_UDP_CONNRESET, &(BOOL){FALSE}, sizeof(BOOL));
  return error;
}

/* A port is free again without SO_REUSEADDR, which here would let others take it over. */
int noh__socket_tune(int handle, bool listens, int keepalive_seconds) {
  (void)listens;
  struct tcp_keepalive probes = {1, (u_long)keepalive_seconds * 1000, PROBE_INTERVAL_MS};
  return keepalive_seconds ? control(handle, SIO_KEEPALIVE_VALS, &probes, sizeof probes) : 0;
}

int noh__socket_connect(int handle, const struct sockaddr *address, socklen_t size) {
  int error = noh__socket_error(connect((SOCKET)handle, address, size));
  return error == EAGAIN ? EINPROGRESS : error;
}

int noh__unix_address(const char *path, struct sockaddr_storage *address, socklen_t *size) {
  struct sockaddr_un local = {.sun_family = AF_UNIX};
  if (snprintf(local.sun_path, sizeof local.sun_path, "%s", path) >= UNIX_PATH_MAX)
    return ENAMETOOLONG;
  memcpy(address, &local, sizeof local);
  *size = sizeof local;
  return 0;
}

void noh__note_socket_file(struct channel *channel, const char *path) {
  channel->socket_file = noh__io_alloc(sizeof *channel->socket_file);
  channel->socket_file->path = noh__io_copy_text(path);
}

void noh__system_tidy(struct channel *channel) {
  struct socket_file *file = channel->socket_file;
  if (!file)
    return;
  wchar_t *path = noh__widen(file->path);
  if (path) /* uv_fs_unlink refuses such a file */
    DeleteFileW(path);
  free(path);
  free(file->path);
  free(file);
  channel->socket_file = NULL;
}

int noh__poll_init(uv_loop_t *loop, uv_poll_t *poll, int handle) {
  return noh__errno_of(uv_poll_init_socket(loop, poll, (SOCKET)handle));
}

int noh__copy_for_polling(int descriptor, int *handle) {
  WSAPROTOCOL_INFOW copy;
  if (descriptor < 0)
    return EBADF;
  if (WSADuplicateSocketW((SOCKET)descriptor, GetCurrentProcessId(), &copy) != 0)
    return ENOTSOCK;
  return adopt(WSASocketW(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, &copy, 0,
                          SOCKET_FLAGS),
               handle);
}

/* Unlike WSAPoll, select has always told of a connection that failed: in its third set. */
int noh__poll_now(int handle, unsigned events, unsigned *ready) {
  fd_set input = {1, {(SOCKET)handle}}, output = input, failed = input;
  int error = noh__socket_error(select(0, &input, &output, &failed, &(struct timeval){0}));
  *ready = events & (failed.fd_count ? events
                                     : (input.fd_count ? NOH_READABLE : 0U) |
                                           (output.fd_count ? NOH_WRITABLE : 0U));
  return error;
}

static int connected(struct channel *channel) {
  unsigned ready;
  int error = noh__poll_now(channel->handle, NOH_WRITABLE, &ready);
  if (error || !ready)
    return error ? error : EAGAIN;
  DWORD code;
  int size = sizeof code;
  error = noh__socket_error(
      getsockopt((SOCKET)channel->handle, SOL_SOCKET, SO_ERROR, (char *)&code, &size));
  return error ? error : errno_of_code(code);
}

static int accept_next(struct channel *listener, int *handle) {
  int error = adopt(accept((SOCKET)listener->handle, NULL, NULL), handle);
  return error == ECONNRESET || error == ECONNABORTED ? EINTR : error; /* it has gone again */
}

/* Windows calls it an abort if a write has drawn the peer's reset. */
static int moved(int result, size_t *size) {
  int error = noh__socket_error(result);
  if (error == 0)
    *size = (size_t)result;
  return error == ECONNABORTED ? ECONNRESET : error;
}

static int receive(struct channel *channel, void *data, size_t *size, noh_endpoint *from) {
  SOCKET own = (SOCKET)channel->handle;
  if (!from)
    return moved(recv(own, data, (int)*size, 0), size);
  struct sockaddr_storage address = {0};
  int length = sizeof address;
  int error = moved(recvfrom(own, data, (int)*size, 0, (struct sockaddr *)&address, &length), size);
  *from = noh__endpoint_from((struct sockaddr *)&address);
  return error == ECONNRESET ? EINTR : error;
}

static int send_some(struct channel *channel, const void *data, size_t *size,
                     const noh_endpoint *to) {
  SOCKET own = (SOCKET)channel->handle;
  int part = *size < LARGEST_SEND ? (int)*size : LARGEST_SEND; /* as a datagram, still too large */
  if (!to)
    return moved(send(own, data, part, 0), size);
  struct sockaddr_storage address;
  int length = (int)noh__endpoint_to(*to, &address);
  if (length == 0)
    return EINVAL;
  return moved(sendto(own, data, part, 0, (struct sockaddr *)&address, length), size);
}

static int end_output(struct channel *channel) {
  int error = noh__socket_error(shutdown((SOCKET)channel->handle, SD_SEND));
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
