#include "os/seal.h"

#include <sys/mman.h>

/* At vm.max_map_count this fails, and the pages stay as they are until they are unmapped. */
void noh__os_seal(void *start, size_t size) {
  (void)mmap(start, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}
