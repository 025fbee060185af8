/* Memory for messages, frames and values: each thread has a cache and a heap, made on first use.
 * A block may be freed on any thread, with the size that it was asked for. */
#ifndef NOH_MEM_POOL_H
#define NOH_MEM_POOL_H

#include "mem/cache.h"

/* Never NULL: before first use it is a shared cache with no block and no room. */
extern HIDDEN THREAD_LOCAL struct cache *noh__pool;

void *noh__pool_alloc_slowly(size_t size);
void noh__pool_free_slowly(void *block, size_t size);

/* See heap.h. pool_free takes it back. */
void *noh__pool_alloc_frame(void);

/* Gives the calling thread's unused memory back to the system. */
void noh__pool_trim(void);

/* For the thread's exit. A later allocation starts afresh. */
void noh__pool_close(void);

/* For the child of a fork, which must not touch the old heaps. */
void noh__pool_abandon(void);

/* Aligned to 16, not zeroed, never NULL. `size` is not 0. */
static ALWAYS_INLINE void *pool_alloc(size_t size) {
  void *block = cache_try_alloc(noh__pool, size);
  return LIKELY(block) ? block : noh__pool_alloc_slowly(size);
}

static ALWAYS_INLINE void pool_free(void *block, size_t size) {
  if (UNLIKELY(!cache_try_free(noh__pool, block, size)))
    noh__pool_free_slowly(block, size);
}

#endif
