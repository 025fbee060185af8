/* On Windows libuv's error codes are its own, and the C library has no words for those of sockets.
 */
#include "io/system.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#define BOTH(name) \
  { UV_##name, name }

static const struct {
  int code;
  int error;
} errors[] = {
    BOTH(E2BIG),           BOTH(EACCES),      BOTH(EADDRINUSE),   BOTH(EADDRNOTAVAIL),
    BOTH(EAFNOSUPPORT),    BOTH(EAGAIN),      BOTH(EALREADY),     BOTH(EBADF),
    BOTH(EBUSY),           BOTH(ECANCELED),   BOTH(ECONNABORTED), BOTH(ECONNREFUSED),
    BOTH(ECONNRESET),      BOTH(EEXIST),      BOTH(EFAULT),       BOTH(EFBIG),
    BOTH(EHOSTUNREACH),    BOTH(EINVAL),      BOTH(EISCONN),      BOTH(EISDIR),
    BOTH(ELOOP),           BOTH(EMFILE),      BOTH(EMSGSIZE),     BOTH(ENAMETOOLONG),
    BOTH(ENETDOWN),        BOTH(ENETUNREACH), BOTH(ENOBUFS),      BOTH(ENOENT),
    BOTH(ENOMEM),          BOTH(ENOPROTOOPT), BOTH(ENOSPC),       BOTH(ENOSYS),
    BOTH(ENOTCONN),        BOTH(ENOTDIR),     BOTH(ENOTEMPTY),    BOTH(ENOTSOCK),
    BOTH(ENOTSUP),         BOTH(EPERM),       BOTH(EPIPE),        BOTH(EPROTONOSUPPORT),
    BOTH(EROFS),           BOTH(ESRCH),       BOTH(ETIMEDOUT),    BOTH(EXDEV),
    {UV_ECHARSET, EILSEQ}, {UV_EOF, EPIPE}, /* the latter for a write to a broken pipe */
};

int noh__errno_of(int result) {
  if (result >= 0)
    return 0;
  for (size_t i = 0; i < ARRAYSIZE(errors); i++)
    if (errors[i].code == result)
      return errors[i].error;
  return EIO;
}

const char *noh__error_words(int error, char *buffer, size_t size) {
  for (size_t i = 0; error > EILSEQ && i < ARRAYSIZE(errors); i++) {
    if (errors[i].error == error) {
      uv_strerror_r(errors[i].code, buffer, size);
      *buffer = (char)toupper(*buffer);
      return buffer;
    }
  }
  return strerror(error); /* each thread has its own buffer */
}
