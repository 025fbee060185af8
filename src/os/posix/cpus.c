/* How many processors the process may use. */
#include "os/os.h"

#include <errno.h>
#include <sched.h>
#include <unistd.h>

enum { MOST_CPUS = 1 << 20 };

/* The processors in the calling thread's mask, which the threads it starts inherit; 0 if unknown.
 * The kernel refuses a buffer smaller than its own mask, and does not say how large that is. */
static unsigned cpus_in_affinity_mask(void) {
  for (size_t capacity = CPU_SETSIZE; capacity <= MOST_CPUS; capacity *= 2) {
    cpu_set_t *mask = CPU_ALLOC(capacity);
    if (!mask)
      break;
    size_t size = CPU_ALLOC_SIZE(capacity);
    int error = sched_getaffinity(0, size, mask) == 0 ? 0 : errno;
    int count = error ? 0 : CPU_COUNT_S(size, mask);
    CPU_FREE(mask);
    if (error != EINVAL)
      return (unsigned)count;
  }
  return 0;
}

unsigned noh__os_cpu_count(void) {
  unsigned count = cpus_in_affinity_mask();
  if (count == 0) {
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    count = online > 0 ? (unsigned)online : 1;
  }
  return noh__os_cpus_under_quota("", count);
}
