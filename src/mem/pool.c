#include "mem/pool.h"

#include "base/check.h"
#include "base/hooks.h"
#include "mem/stock.h"

#include <stdlib.h>

static struct cache no_cache; /* never written */

THREAD_LOCAL struct cache *noh__pool = &no_cache;

static struct cache *own_cache(void) {
  if (noh__pool == &no_cache) {
    noh__thread_enrol();
    struct cache *cache = noh__calloc(sizeof *cache);
    cache->heap = noh__heap_new(NULL, NULL);
    if (!cache->heap)
      noh__out_of_memory(sizeof *cache);
    noh__pool = cache;
  }
  return noh__pool;
}

void *noh__pool_alloc_slowly(size_t size) {
  return size_is_pooled(size) ? noh__cache_alloc(own_cache(), size) : noh__realloc(NULL, size);
}

void *noh__pool_alloc_frame(void) {
  void *frame = size_is_pooled(FRAME_BYTES) ? noh__heap_alloc_frame(own_cache()->heap)
                                            : aligned_new(FRAME_SPACING, FRAME_SPACING);
  if (!frame)
    noh__out_of_memory(FRAME_SPACING);
  return frame;
}

void noh__pool_free_slowly(void *block, size_t size) {
  if (size_is_pooled(size))
    noh__cache_free(own_cache(), block, size);
  else
    free(block);
}

void noh__pool_trim(void) {
  if (noh__pool != &no_cache)
    noh__cache_trim(noh__pool);
}

void noh__pool_close(void) {
  if (noh__pool == &no_cache)
    return;
  noh__cache_trim(noh__pool);
  noh__heap_close(noh__pool->heap);
  free(noh__pool);
  noh__pool = &no_cache;
}

void noh__pool_abandon(void) {
  noh__pool = &no_cache;
  noh__stock_abandon();
}
