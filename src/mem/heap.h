/* A heap: slabs of equal blocks, behind a lock of its own.
 *
 * Threads reach it through a cache (cache.h), a batch at a time. Any thread may bring blocks home,
 * so memory goes back to the system even while the thread that took it sleeps or has exited.
 *
 * Blocks are aligned to 16. A free block's first word is the heap's; it writes no other, except
 * that the second word of a block never yet handed out is zero. */
#ifndef NOH_MEM_HEAP_H
#define NOH_MEM_HEAP_H

#include "mem/size_class.h"

struct heap;

struct block {
  struct block *next;
};

/* `on_gone`, if not NULL, is called once the heap is closed and its last block has come home.
 * Returns NULL when out of memory. */
struct heap *noh__heap_new(void (*on_gone)(void *), void *argument);

/* Gives the heap up. Blocks still out stay valid, and may be freed at any time. */
void noh__heap_close(struct heap *heap);

/* Returns all unused slabs to the system, and keeps none until the next allocation. */
void noh__heap_trim(struct heap *heap);

/* A list of at least one block of the class. */
struct block *noh__heap_take(struct heap *heap, size_t class_index);

/* Brings a list of slab blocks home, whichever heaps they came from. */
void noh__heap_return(struct block *blocks);

/* One block of any size, with no cache. */
void *noh__heap_alloc(struct heap *heap, size_t size);
void noh__heap_free(void *block, size_t size);

/* A frame has FRAME_BYTES, and lies in an aligned stretch of FRAME_SPACING that holds nothing else.
 * So an address shows which frame it is in, if any. It is freed as a block of its size. */
enum { FRAME_SPACING = 32 * 1024, FRAME_BYTES = FRAME_SPACING - 128 };

void *noh__heap_alloc_frame(struct heap *heap);

/* Calls `visit` with every block that is in use, and with some that are free. It must not use the
 * heap. */
void noh__heap_visit(struct heap *heap, void (*visit)(void *block, void *context), void *context);

#endif
