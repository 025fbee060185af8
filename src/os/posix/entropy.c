/* Unguessable bytes, for seeds. */
#include "os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

enum { NO_FILE = -1 };

/* Reads from `file`, or with NO_FILE from getrandom. Either may deliver in parts. */
static bool fill(int file, unsigned char *bytes, size_t size) {
  while (size > 0) {
    ssize_t got = file == NO_FILE ? getrandom(bytes, size, GRND_NONBLOCK) : read(file, bytes, size);
    if (got < 0 && errno == EINTR)
      continue;
    if (got <= 0)
      return false;
    bytes += got;
    size -= (size_t)got;
  }
  return true;
}

static bool fill_from_device(unsigned char *bytes, size_t size) {
  int file = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return false;
  bool filled = fill(file, bytes, size);
  close(file);
  return filled;
}

/* The last resort, in a sandbox that refuses both sources: the clock and the randomized layout of
 * the address space, stirred by Knuth's 64-bit linear congruential generator. */
static void fill_from_circumstances(unsigned char *bytes, size_t size) {
  uint64_t state = (uintptr_t)&size ^ (uint64_t)getpid() << 48;
  for (size_t i = 0; i < size; i++) {
    state = (state ^ noh__os_now()) * UINT64_C(6364136223846793005) + 1;
    bytes[i] = (unsigned char)(state >> 56);
  }
}

void noh__os_entropy(void *buffer, size_t size) {
  /* getrandom fails early in boot, and under system call filters that predate it. */
  if (!fill(NO_FILE, buffer, size) && !fill_from_device(buffer, size))
    fill_from_circumstances(buffer, size);
}
