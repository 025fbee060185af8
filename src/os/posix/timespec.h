/* Nanoseconds in the form that the kernel takes. For this folder only. */
#ifndef NOH_OS_TIMESPEC_H
#define NOH_OS_TIMESPEC_H

#include <stdint.h>
#include <time.h>

#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)

static inline struct timespec timespec_of(uint64_t nanoseconds) {
  uint64_t seconds = nanoseconds / NANOSECONDS_PER_SECOND;
  if (sizeof(time_t) < sizeof seconds && seconds > INT32_MAX)
    seconds = INT32_MAX;
  return (struct timespec){.tv_sec = (time_t)seconds,
                           .tv_nsec = (long)(nanoseconds % NANOSECONDS_PER_SECOND)};
}

#endif
