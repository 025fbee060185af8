/* Aligned memory straight from the kernel.
 *
 * Windows releases a reservation only as a whole. So unmapping a part gives back its memory, and
 * the addresses follow with the last part. */
#include "os/compiler.h"
#include "os/os.h"
#include "os/seal.h"

#include <windows.h>

enum { GRANULE = 64 << 10 }; /* every reservation starts at a multiple of this */

/* Two threads that unmap the last two parts must not both release the whole. */
static SRWLOCK unmapping = SRWLOCK_INIT;

/* Large pages take a privilege, and cannot be given back in parts. */
void *noh__os_map(size_t size, size_t alignment, bool huge) {
  (void)huge;
  size_t slack = alignment - GRANULE;
  char *reserved =
      size > SIZE_MAX - slack ? NULL : VirtualAlloc(NULL, size + slack, MEM_RESERVE, PAGE_NOACCESS);
  if (!reserved)
    return NULL;
  char *start = reserved + (-(uintptr_t)reserved & (alignment - 1));
  if (VirtualAlloc(start, size, MEM_COMMIT, PAGE_READWRITE))
    return start;
  VirtualFree(reserved, 0, MEM_RELEASE);
  return NULL;
}

static MEMORY_BASIC_INFORMATION run_of_pages_at(const void *address) {
  MEMORY_BASIC_INFORMATION run = {0};
  VirtualQuery(address, &run, sizeof run);
  return run;
}

static bool holds_no_memory(const char *reserved) {
  MEMORY_BASIC_INFORMATION run;
  for (const char *at = reserved; (run = run_of_pages_at(at)).AllocationBase == reserved;
       at += run.RegionSize)
    if (run.State == MEM_COMMIT)
      return false;
  return true;
}

void noh__os_unmap(void *start, size_t size) {
  AcquireSRWLockExclusive(&unmapping);
  char *reserved = run_of_pages_at(start).AllocationBase;
  VirtualFree(start, size, MEM_DECOMMIT);
  if (holds_no_memory(reserved))
    VirtualFree(reserved, 0, MEM_RELEASE);
  ReleaseSRWLockExclusive(&unmapping);
}

/* Windows can prefetch only pages that it has written out. */
void noh__os_populate(void *start, size_t size) { (void)start, (void)size; }

/* They stay committed, which is how noh__os_unmap knows that they are still wanted. */
void noh__os_seal(void *start, size_t size) {
  DWORD before;
  VirtualAlloc(start, size, MEM_RESET, PAGE_NOACCESS);
  VirtualProtect(start, size, PAGE_NOACCESS, &before);
}

void *noh__os_aligned_new(size_t alignment, size_t size) {
  return _aligned_malloc(size, alignment);
}
