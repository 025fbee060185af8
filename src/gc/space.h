/* A space: a list of chunks, in which small objects lie side by side in the order made. */
#ifndef NOH_GC_SPACE_H
#define NOH_GC_SPACE_H

#include "base/check.h"
#include "gc/cursor.h"

/* Objects follow, from where a header leaves its value aligned. */
struct chunk {
  struct chunk *next;
  size_t size;
};

enum { CHUNK_HEAD = sizeof(struct chunk) + NOH_MAX_ALIGN - NOH_GC_HEADER_ };

/* What becomes of a chunk that is given up, so that a stale pointer into it shows. */
enum guard {
  GUARD_NONE,
  GUARD_POISON, /* it is overwritten */
  GUARD_SEAL    /* it is pages of its own, which fault from then on */
};

enum { POISON = 0xdb }; /* as a pointer, a word of these faults */

/* Zeroed, it is empty and holds no memory. */
struct space {
  noh_gc_room_ room; /* in the last chunk */
  struct chunk *first;
  struct chunk *last;
  size_t held;   /* bytes of all chunks */
  size_t filled; /* bytes of objects in all but the last */
  enum guard guard;
};

/* The addresses of sealed chunks, oldest first. Nothing else is mapped there meanwhile. */
struct graveyard {
  struct chunk **chunks;
  size_t count;
};

static inline uintptr_t chunk_start(const struct chunk *chunk) {
  return (uintptr_t)chunk + CHUNK_HEAD;
}

/* Bytes of objects. */
static inline size_t space_used(const struct space *space) {
  return space->last ? space->filled + (space->room.next - chunk_start(space->last)) : 0;
}

/* The size of the next chunk: one that has room for `span` bytes, and is otherwise at most `most`.
 */
size_t noh__space_next_size(const struct space *space, size_t span, size_t most);
void noh__space_grow(struct space *space, size_t size);

/* Gives up every chunk. */
void noh__space_free(struct space *space, struct graveyard *graveyard);

/* The best guard that a space under stress can have. noh__space_end gives it back. */
enum guard noh__space_claim_guard(void);
void noh__space_end(struct space *space, struct graveyard *graveyard);

#endif
