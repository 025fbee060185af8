/* The small parts of system.h. sockets.c has the rest. */
#include "io/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

int noh__errno_of(int result) { return result < 0 ? -result : 0; }

const char *noh__error_words(int error, char *buffer, size_t size) {
  return strerror_r(error, buffer, size);
}

/* libuv's first loop aborts the process if it cannot make a pipe, and a later one that fails
 * leaks a descriptor. */
static int check_for_descriptors(void) {
  uv_file ends[3][2];
  int error = 0, made = 0;
  while (made < 3 && (error = -uv_pipe(ends[made], 0, 0)) == 0)
    made++;
  while (made-- > 0) {
    close(ends[made][0]);
    close(ends[made][1]);
  }
  return error;
}

/* libuv aborts when it closes a descriptor of its own that has a standard stream's number. And what
 * the program prints must not go to a socket that has taken one. */
static void plug_closed_streams(void) {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
    int plug = fcntl(stream, F_GETFD) < 0 ? open("/dev/null", O_RDWR) : -1;
    if (plug > STDERR_FILENO) /* another thread was first */
      close(plug);
  }
}

int noh__system_prepare(void) {
  plug_closed_streams();
  return check_for_descriptors();
}

int noh__system_look_up(const char *host, struct addrinfo **list) {
  int result = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, list);
  if (result == EAI_SYSTEM && errno != 0)
    return errno;
  return result == 0 ? 0 : result == EAI_AGAIN ? EAGAIN : result == EAI_MEMORY ? ENOMEM : ENOENT;
}

int noh__poll_init(uv_loop_t *loop, uv_poll_t *poll, int handle) {
  int flags = fcntl(handle, F_GETFL);
  int error = -uv_poll_init(loop, poll, handle);
  if (flags >= 0 && !(flags & O_NONBLOCK)) /* libuv has changed that for all its users */
    (void)fcntl(handle, F_SETFL, flags);
  return error;
}

int noh__copy_for_polling(int descriptor, int *handle) {
  *handle = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  return *handle < 0 ? errno : 0;
}

int noh__poll_now(int handle, unsigned events, unsigned *ready) {
  struct pollfd asked = {.fd = handle,
                         .events = (short)((events & NOH_READABLE ? POLLIN : 0) |
                                           (events & NOH_WRITABLE ? POLLOUT : 0))};
  if (poll(&asked, 1, 0) < 0)
    return errno;
  *ready = asked.revents & (POLLERR | POLLHUP | POLLNVAL)
               ? events
               : (asked.revents & POLLIN ? NOH_READABLE : 0U) |
                     (asked.revents & POLLOUT ? NOH_WRITABLE : 0U);
  return 0;
}

int noh__pipe_new(uv_file ends[2], int read_flags, int write_flags) {
  return -uv_pipe(ends, read_flags, write_flags);
}

/* A pipe is polled as a socket is, uv_fs_open knows every flag, and libuv refuses bad signals. */

void noh__system_expect_pipe(struct channel *channel) { (void)channel; }

int noh__before_opening(const char *path, unsigned *flags) { return (void)path, (void)flags, 0; }

bool noh__signal_can_come(int number) { return (void)number, true; }
