#include "mem/cache.h"

/* Bytes of one class that a cache takes in before it spills. */
enum { BIN_BYTES = 64 * 1024 };

static bool is_cached(size_t size) { return size_is_pooled(size) && size <= CACHED_MAX; }

static size_t bin_limit(size_t class_index) { return 1 + BIN_BYTES / class_size(class_index); }

void *noh__cache_alloc(struct cache *cache, size_t size) {
  if (!is_cached(size))
    return noh__heap_alloc(cache->heap, size);
  size_t class_index = size_class(size);
  struct block *block = bin_take(&cache->bins[class_index]);
  if (block)
    return block;
  block = noh__heap_take(cache->heap, class_index);
  cache->bins[class_index] = (struct bin){.free = block->next, .room = bin_limit(class_index)};
  return block;
}

void noh__cache_free(struct cache *cache, void *block, size_t size) {
  if (!is_cached(size)) {
    noh__heap_free(block, size);
    return;
  }
  size_t class_index = size_class(size);
  struct bin *bin = &cache->bins[class_index];
  if (bin_put(bin, block))
    return;
  noh__heap_return(bin->free);
  *bin = (struct bin){.free = block, .room = bin_limit(class_index)};
  bin->free->next = NULL;
}

void noh__cache_trim(struct cache *cache) {
  for (unsigned i = 0; i < CACHED_CLASSES; i++) {
    noh__heap_return(cache->bins[i].free);
    cache->bins[i] = (struct bin){0};
  }
  noh__heap_trim(cache->heap);
}
