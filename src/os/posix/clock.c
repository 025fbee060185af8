/* The monotonic clock, and giving up the processor. */
#include "os/os.h"
#include "os/posix/timespec.h"

#include <errno.h>
#include <sched.h>
#include <time.h>

uint64_t noh__os_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void noh__os_sleep(uint64_t nanoseconds) {
  uint64_t now = noh__os_now();
  struct timespec end = timespec_of(nanoseconds < OS_NEVER - now ? now + nanoseconds : OS_NEVER);
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR) {
  }
}

void noh__os_yield(void) { sched_yield(); }
