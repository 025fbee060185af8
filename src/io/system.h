/* What libnoh-io asks of the operating system beyond libuv. posix/ and windows/ each implement it,
 * and the build takes one of them. A result is 0 or an errno value, unless it says otherwise. */
#ifndef NOH_IO_SYSTEM_H
#define NOH_IO_SYSTEM_H

#include <uv.h>

#include <stdbool.h>

struct channel;
struct opening;

/* Errors. */

/* For what a call of libuv's has returned: 0 unless that is negative. */
int noh__errno_of(int result);

/* The words for an errno value, in `buffer` or elsewhere. */
const char *noh__error_words(int error, char *buffer, size_t size);

/* Before a libuv loop is made. */
int noh__system_prepare(void);

/* Sockets. A handle is a descriptor, or on Windows a SOCKET, of which only 32 bits count. */

/* For what a call on a socket has just returned: 0 unless that is negative. */
int noh__socket_error(int result);

/* It does not block, and no child inherits it. */
int noh__socket_new(int family, int type, int *handle);

/* What a TCP socket needs that the systems spell differently. 0 seconds asks for no probes. */
int noh__socket_tune(int handle, bool listens, int keepalive_seconds);

/* May give EINPROGRESS. */
int noh__socket_connect(int handle, const struct sockaddr *address, socklen_t size);

int noh__unix_address(const char *path, struct sockaddr_storage *address, socklen_t *size);

/* Has noh__system_tidy remove the file that binding to `path` has made. */
void noh__note_socket_file(struct channel *channel, const char *path);

/* Undoes what opening did outside the process. It leaves the handle open. */
void noh__system_tidy(struct channel *channel);

/* The caller frees the list with freeaddrinfo. */
int noh__system_look_up(const char *host, struct addrinfo **list);

/* Readiness. */

int noh__poll_init(uv_loop_t *loop, uv_poll_t *poll, int handle);

/* For noh_descriptor_ready. The second sets *ready to those of `events` that hold now. */
int noh__copy_for_polling(int descriptor, int *handle);
int noh__poll_now(int handle, unsigned events, unsigned *ready);

/* Pipes and other descriptors. */

/* As uv_pipe. */
int noh__pipe_new(uv_file ends[2], int read_flags, int write_flags);

/* Under the lock of a new channel, before it is given one end of a pipe. */
void noh__system_expect_pipe(struct channel *channel);

/* Makes a copy of the descriptor the channel's handle, for reading and writing. */
int noh__system_copy(struct channel *channel, int descriptor);

/* Files and signals. */

/* Sees to those of *flags (NOH_FILE_...) that uv_fs_open would ignore, and may change them. */
int noh__before_opening(const char *path, unsigned *flags);

/* False if libuv would watch the signal in vain. */
bool noh__signal_can_come(int number);

#endif
