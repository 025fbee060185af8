/* The monotonic clock, and waiting. Windows counts waits in milliseconds. */
#include "os/os.h"

#include <windows.h>

#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)
#define NANOSECONDS_PER_MILLISECOND UINT64_C(1000000)

uint64_t noh__os_now(void) {
  LARGE_INTEGER counter, frequency;
  QueryPerformanceCounter(&counter);
  QueryPerformanceFrequency(&frequency);
  uint64_t ticks = (uint64_t)counter.QuadPart, rate = (uint64_t)frequency.QuadPart;
  return ticks / rate * NANOSECONDS_PER_SECOND + ticks % rate * NANOSECONDS_PER_SECOND / rate;
}

/* Rounded up, so that a short wait does not become a spin. */
static DWORD milliseconds_until(uint64_t deadline) {
  if (deadline == OS_NEVER)
    return INFINITE;
  uint64_t now = noh__os_now();
  if (deadline <= now)
    return 0;
  uint64_t left = (deadline - now - 1) / NANOSECONDS_PER_MILLISECOND + 1;
  return left < INFINITE ? (DWORD)left : INFINITE - 1;
}

/* Sleep goes by the system's tick, and may end early by this clock. */
void noh__os_sleep(uint64_t nanoseconds) {
  uint64_t now = noh__os_now();
  uint64_t end = nanoseconds < OS_NEVER - now ? now + nanoseconds : OS_NEVER;
  for (DWORD left; (left = milliseconds_until(end)) > 0;)
    Sleep(left);
}

void noh__os_yield(void) { SwitchToThread(); }

void noh__os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t deadline) {
  WaitOnAddress((void *)word, &expected, sizeof expected, milliseconds_until(deadline));
}

/* The address is only a key into a table of waiters. */
void noh__os_wake(_Atomic uint32_t *word) { WakeByAddressAll((void *)word); }
