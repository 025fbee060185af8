/* Sleeping on a word. The kernel knows a private futex by its address alone, which is why a wake
 * needs no memory behind it. */
#include "os/os.h"
#include "os/posix/timespec.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

void noh__os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t deadline) {
  /* FUTEX_WAIT takes a duration; only the bitset form takes a time on the monotonic clock. */
  struct timespec end = timespec_of(deadline);
  syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, deadline == OS_NEVER ? NULL : &end,
          NULL, FUTEX_BITSET_MATCH_ANY);
}

void noh__os_wake(_Atomic uint32_t *word) {
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}
