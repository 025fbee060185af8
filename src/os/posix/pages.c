/* Aligned memory straight from the kernel. */
#include "os/compiler.h"
#include "os/os.h"

#include <sys/mman.h>
#include <unistd.h>

/* Maps enough to hold an aligned block anywhere, and keeps the highest one. The kernel places a
 * mapping just below the one before, so the top is usually aligned already: one trim is enough,
 * and neighbouring blocks share a map entry. A trim that fails costs only address space. */
void *noh__os_map(size_t size, size_t alignment, bool huge) {
  size_t slack = alignment - (size_t)sysconf(_SC_PAGESIZE);
  if (size > SIZE_MAX - slack)
    return NULL;
  char *mapped =
      mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED)
    return NULL;

  size_t above = ((uintptr_t)mapped + slack) & (alignment - 1);
  size_t below = slack - above;
  char *start = mapped + below;
  if (below)
    munmap(mapped, below);
  if (above)
    munmap(start + size, above);
  if (huge)
    madvise(start, size, MADV_HUGEPAGE);
  return start;
}

void noh__os_unmap(void *start, size_t size) {
  /* AddressSanitizer would hold its marks against whoever maps these addresses next. */
  unpoison(start, size);
  /* A hole splits a map entry in two, which fails at vm.max_map_count. The memory can still go. */
  if (munmap(start, size) != 0)
    madvise(start, size, MADV_DONTNEED);
}

void noh__os_populate(void *start, size_t size) { madvise(start, size, MADV_POPULATE_WRITE); }
