/* The processors that the process may use, and unguessable bytes. */
#include "os/os.h"

#include <stdlib.h>
#include <windows.h>

#include <bcrypt.h> /* needs windows.h */

enum { WHOLE_MACHINE = 10000 }; /* as a job's rate */

/* A mask describes one group of 64 processors. With none left out, every group is open. */
static unsigned cpus_in_affinity_mask(unsigned all) {
  DWORD_PTR own, system;
  if (!GetProcessAffinityMask(GetCurrentProcess(), &own, &system) || own == system || own == 0)
    return all;
  return (unsigned)__builtin_popcountll(own);
}

/* A job's hard cap is how containers limit processor time. It is rounded up. */
static unsigned cpus_under_cap(unsigned all) {
  const DWORD capped = JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP;
  JOBOBJECT_CPU_RATE_CONTROL_INFORMATION control;
  if (!QueryInformationJobObject(NULL, JobObjectCpuRateControlInformation, &control, sizeof control,
                                 NULL) ||
      (control.ControlFlags & capped) != capped)
    return all;
  return (unsigned)((all * control.CpuRate + WHOLE_MACHINE - 1) / WHOLE_MACHINE);
}

unsigned noh__os_cpu_count(void) {
  unsigned all = (unsigned)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  unsigned in_mask = cpus_in_affinity_mask(all), under_cap = cpus_under_cap(all);
  unsigned count = in_mask < under_cap ? in_mask : under_cap;
  return count > 0 ? count : 1;
}

void noh__os_entropy(void *buffer, size_t size) {
  for (unsigned char *bytes = buffer; size > 0;) {
    ULONG part = size < ULONG_MAX ? (ULONG)size : ULONG_MAX;
    /* It refuses only bad arguments, and guessable bytes would be worse than none. */
    if (!BCRYPT_SUCCESS(BCryptGenRandom(NULL, bytes, part, BCRYPT_USE_SYSTEM_PREFERRED_RNG)))
      abort();
    bytes += part;
    size -= part;
  }
}
