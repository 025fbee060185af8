/* One thread's free blocks, in front of a heap. Taking or freeing one is a list operation with no
 * atomic. A block freed here may be from any heap: the surplus goes home in batches. */
#ifndef NOH_MEM_CACHE_H
#define NOH_MEM_CACHE_H

#include "mem/heap.h"

/* Larger blocks go straight to their heap: the lock costs little beside filling one, and each in a
 * cache would keep a slab from being used again. */
enum { CACHED_MAX = 2048, CACHED_CLASSES = SMALL_CLASSES + 12 };

struct bin {
  struct block *free;
  size_t room; /* frees left before the bin spills */
};

/* Zeroed, with a heap, it is empty. */
struct cache {
  struct bin bins[CACHED_CLASSES];
  struct heap *heap;
};

/* The halves of cache_alloc and cache_free that are not inlined. */
void *noh__cache_alloc(struct cache *cache, size_t size);
void noh__cache_free(struct cache *cache, void *block, size_t size);

/* Sends every block home, and trims the heap. */
void noh__cache_trim(struct cache *cache);

static ALWAYS_INLINE void *bin_take(struct bin *bin) {
  struct block *block = bin->free;
  if (LIKELY(block)) {
    bin->free = block->next;
    bin->room++;
  }
  return block;
}

static ALWAYS_INLINE bool bin_put(struct bin *bin, void *block) {
  if (UNLIKELY(bin->room == 0))
    return false;
  bin->room--;
  ((struct block *)block)->next = bin->free;
  bin->free = block;
  return true;
}

/* NULL unless the size is small and the cache has such a block at hand. */
static ALWAYS_INLINE void *cache_try_alloc(struct cache *cache, size_t size) {
  return LIKELY(size_is_small(size)) ? bin_take(&cache->bins[size_class(size)]) : NULL;
}

static ALWAYS_INLINE bool cache_try_free(struct cache *cache, void *block, size_t size) {
  return LIKELY(size_is_small(size)) && bin_put(&cache->bins[size_class(size)], block);
}

static inline void *cache_alloc(struct cache *cache, size_t size) {
  void *block = cache_try_alloc(cache, size);
  return LIKELY(block) ? block : noh__cache_alloc(cache, size);
}

static inline void cache_free(struct cache *cache, void *block, size_t size) {
  if (UNLIKELY(!cache_try_free(cache, block, size)))
    noh__cache_free(cache, block, size);
}

#endif
