#include "gc/space.h"

#include "mem/pool.h"
#include "os/os.h"
#include "os/seal.h"

#include <stdlib.h>
#include <string.h>

enum {
  SMALLEST_CHUNK = 512,      /* a space doubles from here, so that a small graph stays small */
  LARGEST_CHUNK = 28 * 1024, /* a size class that leaves little of a slab unused */
  FEW_OBJECTS = 8,
  SEALED_PAGES = 64 * 1024,
  GRAVES_KEPT = 256,  /* or all that the last collection gave up */
  MOST_SEALING = 4096 /* spaces at once: each takes a few of the process's 65,530 map entries */
};

static _Atomic unsigned sealing_spaces; /* relaxed: only a tally */

enum guard noh__space_claim_guard(void) {
  if (ADDRESS_SANITIZER) /* it guards freed chunks by itself, and tells more */
    return GUARD_NONE;
  if (atomic_fetch_add_explicit(&sealing_spaces, 1, memory_order_relaxed) < MOST_SEALING)
    return GUARD_SEAL;
  atomic_fetch_sub_explicit(&sealing_spaces, 1, memory_order_relaxed);
  return GUARD_POISON;
}

size_t noh__space_next_size(const struct space *space, size_t span, size_t most) {
  size_t wanted = space->held < most ? space->held : most;
  if (wanted >= LARGEST_CHUNK)
    return LARGEST_CHUNK;
  size_t size = SMALLEST_CHUNK;
  while (2 * size <= wanted)
    size *= 2;
  /* A chunk for a few objects is cut to fit them, or up to half of it would go unused. */
  size_t objects = (size - CHUNK_HEAD) / span;
  return objects >= FEW_OBJECTS ? size : CHUNK_HEAD + (objects ? objects : 1) * span;
}

void noh__space_grow(struct space *space, size_t size) {
  struct chunk *chunk = space->guard == GUARD_SEAL ? noh__os_map(SEALED_PAGES, SEALED_PAGES, false)
                                                   : pool_alloc(size);
  if (!chunk)
    noh__out_of_memory(size);
  *chunk = (struct chunk){.size = size};
  space->filled = space_used(space);
  *(space->last ? &space->last->next : &space->first) = chunk;
  space->last = chunk;
  space->held += size;
  space->room = (noh_gc_room_){chunk_start(chunk), (uintptr_t)chunk + size};
}

static void forget_oldest(struct graveyard *graveyard, size_t count) {
  for (size_t i = 0; i < count; i++)
    noh__os_unmap(graveyard->chunks[i], SEALED_PAGES);
  graveyard->count -= count;
  if (count > 0)
    memmove(graveyard->chunks, graveyard->chunks + count, graveyard->count * sizeof(void *));
}

static void bury(struct chunk *chunks, struct graveyard *graveyard) {
  size_t count = 0;
  for (const struct chunk *chunk = chunks; chunk; chunk = chunk->next)
    count++;
  size_t kept = count < GRAVES_KEPT ? GRAVES_KEPT - count : 0;
  if (graveyard->count > kept)
    forget_oldest(graveyard, graveyard->count - kept);
  graveyard->chunks = noh__realloc(graveyard->chunks, (kept + count) * sizeof(void *));
  for (struct chunk *chunk = chunks; chunk; chunk = chunks) {
    chunks = chunk->next;
    graveyard->chunks[graveyard->count++] = chunk;
    noh__os_seal(chunk, SEALED_PAGES);
  }
}

void noh__space_free(struct space *space, struct graveyard *graveyard) {
  if (space->guard == GUARD_SEAL) {
    bury(space->first, graveyard);
  } else {
    for (struct chunk *chunk = space->first, *next; chunk; chunk = next) {
      next = chunk->next;
      if (space->guard == GUARD_POISON)
        memset(chunk + 1, POISON, chunk->size - sizeof *chunk);
      pool_free(chunk, chunk->size);
    }
  }
  *space = (struct space){.guard = space->guard};
}

void noh__space_end(struct space *space, struct graveyard *graveyard) {
  noh__space_free(space, graveyard);
  if (space->guard != GUARD_SEAL)
    return;
  atomic_fetch_sub_explicit(&sealing_spaces, 1, memory_order_relaxed);
  forget_oldest(graveyard, graveyard->count);
  free(graveyard->chunks);
}
