#include "mem/heap.h"

#include "base/check.h"
#include "base/list.h"
#include "base/lock.h"
#include "mem/stock.h"
#include "os/os.h"

#include <stdlib.h>
#include <string.h>

enum {
  SLAB_HEADER = FRAME_SPACING - FRAME_BYTES,
  FRAME_CLASS = CLASS_COUNT,
  CARVE_BYTES = 4096, /* a page at a time, so that a small program touches few */
  SPARE_SLABS = 8,    /* unused slabs that a busy heap keeps, or half as many as it uses */
  /* A heap this large takes a new slab's page faults in one. One larger still grows by huge pages,
   * whose first touch can take milliseconds in a virtual machine. */
  POPULATE_AFTER_SLABS = 32,
  HUGE_AFTER_SLABS = 1024
};

#define HUGE_PAGE ((size_t)2 * 1024 * 1024)

/* At a multiple of SLAB_SIZE, so that a block finds its slab by masking. */
struct slab {
  struct heap *home;
  struct link in_heap;  /* home->slabs, or home->spares while out == 0 */
  struct link in_class; /* home->open[], while it has a block to give */
  struct block *free;
  uint32_t class_index;
  uint32_t carved; /* blocks from here on have never been handed out */
  uint32_t capacity;
  uint32_t out; /* blocks in use or in a cache */
};

_Static_assert(sizeof(struct slab) <= SLAB_HEADER, "blocks follow the header");

/* Precedes a block that is too large for a slab. */
struct large {
  _Alignas(16) struct link in_heap;
  struct heap *home;
};

struct heap {
  unsigned forks; /* constant */
  void (*on_gone)(void *);
  void *argument;

  struct lock lock; /* guards the rest, and every slab's header and free blocks */
  bool closed;
  bool trimmed;
  size_t slab_count;
  size_t spare_count;
  struct link slabs;
  struct link spares;
  struct link large;
  struct link open[FRAME_CLASS + 1];
};

static struct slab *slab_of(void *block) {
  return (struct slab *)(void *)((char *)block - (uintptr_t)block % SLAB_SIZE);
}

static size_t spacing(size_t class_index) {
  return class_index == FRAME_CLASS ? FRAME_SPACING : class_size(class_index);
}

static size_t blocks_in_slab(size_t class_index) {
  return (class_index == FRAME_CLASS ? SLAB_SIZE : SLAB_SIZE - SLAB_HEADER) / spacing(class_index);
}

static char *slab_block(struct slab *slab, uint32_t index) {
  return (char *)slab + SLAB_HEADER + index * spacing(slab->class_index);
}

struct heap *noh__heap_new(void (*on_gone)(void *), void *argument) {
  struct heap *heap = calloc(1, sizeof *heap);
  if (!heap)
    return NULL;
  heap->forks = noh__forks;
  heap->on_gone = on_gone;
  heap->argument = argument;
  list_init(&heap->slabs);
  list_init(&heap->spares);
  list_init(&heap->large);
  for (unsigned i = 0; i <= FRAME_CLASS; i++)
    list_init(&heap->open[i]);
  return heap;
}

/* Ends a locked section that may have left slabs, or the whole heap, unused. */
static void unlock_and_shrink(struct heap *heap) {
  size_t keep = heap->slab_count / 2 > SPARE_SLABS ? heap->slab_count / 2 : SPARE_SLABS;
  bool resting = heap->closed || heap->trimmed;
  if (resting)
    keep = 0;
  struct link surplus;
  list_init(&surplus);
  for (; heap->spare_count > keep; heap->spare_count--) {
    struct link *coldest = heap->spares.prev;
    list_remove(coldest);
    list_append(&surplus, coldest);
  }
  bool gone = heap->closed && heap->slab_count == 0 && list_empty(&heap->large);
  lock_give(&heap->lock);

  while (!list_empty(&surplus)) {
    struct slab *slab = CONTAINER_OF(list_take_first(&surplus), struct slab, in_heap);
    if (resting)
      noh__os_unmap(slab, SLAB_SIZE);
    else
      noh__stock_give(slab);
  }
  if (gone) {
    if (heap->on_gone)
      heap->on_gone(heap->argument);
    free(heap);
  }
}

void noh__heap_close(struct heap *heap) {
  lock_take(&heap->lock);
  heap->closed = true;
  unlock_and_shrink(heap);
  noh__stock_clear();
}

void noh__heap_trim(struct heap *heap) {
  lock_take(&heap->lock);
  heap->trimmed = true;
  unlock_and_shrink(heap);
  noh__stock_clear();
}

/* For a heap that has `slabs` in use. */
static char *map_slabs(size_t slabs, size_t *size) {
  bool huge = slabs >= HUGE_AFTER_SLABS;
  *size = huge ? HUGE_PAGE : SLAB_SIZE;
  char *pages = noh__os_map(*size, *size, huge);
  if (!pages)
    noh__out_of_memory(*size);
  if (!huge && slabs >= POPULATE_AFTER_SLABS)
    noh__os_populate(pages, *size);
  return pages;
}

/* Adds spare slabs. The lock is open meanwhile, as this can take a long time. */
static void grow(struct heap *heap) {
  size_t slabs = heap->slab_count;
  lock_give(&heap->lock);
  size_t size = SLAB_SIZE;
  char *pages = noh__stock_take();
  if (!pages)
    pages = map_slabs(slabs, &size);
  struct link added;
  list_init(&added);
  for (size_t offset = 0; offset < size; offset += SLAB_SIZE)
    list_append(&added, &((struct slab *)(void *)(pages + offset))->in_heap);
  lock_take(&heap->lock);
  list_splice(&heap->spares, &added);
  heap->spare_count += size / SLAB_SIZE;
}

static void carve(struct slab *slab) {
  size_t size = spacing(slab->class_index);
  uint32_t count = (uint32_t)((CARVE_BYTES + size - 1) / size);
  if (count > slab->capacity - slab->carved)
    count = slab->capacity - slab->carved;
  char *first = slab_block(slab, slab->carved);
  slab->carved += count;
  while (count-- > 0) {
    struct block *block = (struct block *)(void *)(first + count * size);
    block->next = slab->free;
    memset(block + 1, 0, sizeof(uint64_t));
    slab->free = block;
  }
}

/* A slab of the class whose free list is not empty. */
static struct slab *open_slab(struct heap *heap, size_t class_index) {
  struct link *open = &heap->open[class_index];
  heap->trimmed = false;
  if (list_empty(open) && heap->spare_count == 0)
    grow(heap); /* meanwhile a block may come home, and open a slab */
  if (list_empty(open)) {
    struct slab *spare = CONTAINER_OF(list_take_first(&heap->spares), struct slab, in_heap);
    heap->spare_count--;
    heap->slab_count++;
    *spare = (struct slab){
        .home = heap,
        .class_index = (uint32_t)class_index,
        .capacity = (uint32_t)blocks_in_slab(class_index),
    };
    list_append(&heap->slabs, &spare->in_heap);
    list_append(open, &spare->in_class);
  }
  struct slab *slab = CONTAINER_OF(open->next, struct slab, in_class);
  if (!slab->free)
    carve(slab);
  return slab;
}

static void close_if_full(struct slab *slab) {
  if (slab->out == slab->capacity)
    list_remove(&slab->in_class);
}

struct block *noh__heap_take(struct heap *heap, size_t class_index) {
  lock_take(&heap->lock);
  struct slab *slab = open_slab(heap, class_index);
  struct block *blocks = slab->free;
  slab->free = NULL;
  slab->out = slab->carved;
  close_if_full(slab);
  lock_give(&heap->lock);
  return blocks;
}

static void put_back(struct heap *heap, struct block *block) {
  struct slab *slab = slab_of(block);
  if (slab->out == slab->capacity)
    list_append(&heap->open[slab->class_index], &slab->in_class);
  block->next = slab->free;
  slab->free = block;
  if (--slab->out > 0)
    return;
  list_remove(&slab->in_class);
  list_remove(&slab->in_heap);
  list_prepend(&heap->spares, &slab->in_heap);
  heap->slab_count--;
  heap->spare_count++;
}

/* A heap from before a fork may be locked by a thread that the child lacks. Its blocks are left
 * as they lie. */
static bool inherited(const struct heap *heap) { return heap->forks != noh__forks; }

void noh__heap_return(struct block *blocks) {
  while (blocks) {
    /* One pass over the list for each home, so that each lock is taken once. */
    struct heap *heap = slab_of(blocks)->home;
    struct block *mine = NULL;
    struct block *others = NULL;
    for (struct block *block = blocks; block; block = blocks) {
      struct block **list = slab_of(block)->home == heap ? &mine : &others;
      blocks = block->next;
      block->next = *list;
      *list = block;
    }
    blocks = others;
    if (inherited(heap))
      continue;
    lock_take(&heap->lock);
    for (struct block *block = mine; block; block = mine) {
      mine = block->next;
      put_back(heap, block);
    }
    unlock_and_shrink(heap);
  }
}

static void *take_one(struct heap *heap, size_t class_index) {
  lock_take(&heap->lock);
  struct slab *slab = open_slab(heap, class_index);
  struct block *block = slab->free;
  slab->free = block->next;
  slab->out++;
  close_if_full(slab);
  lock_give(&heap->lock);
  return block;
}

void *noh__heap_alloc(struct heap *heap, size_t size) {
  if (!size_is_pooled(size)) {
    struct large *large = noh__realloc(NULL, sizeof *large + size);
    large->home = heap;
    memset(large + 1, 0, 2 * sizeof(uint64_t));
    lock_take(&heap->lock);
    list_append(&heap->large, &large->in_heap);
    lock_give(&heap->lock);
    return large + 1;
  }
  return take_one(heap, size_class(size));
}

void *noh__heap_alloc_frame(struct heap *heap) { return take_one(heap, FRAME_CLASS); }

void noh__heap_free(void *block, size_t size) {
  if (size_is_pooled(size)) {
    ((struct block *)block)->next = NULL;
    noh__heap_return(block);
    return;
  }
  struct large *large = (struct large *)block - 1;
  struct heap *heap = large->home;
  if (inherited(heap))
    return;
  lock_take(&heap->lock);
  list_remove(&large->in_heap);
  unlock_and_shrink(heap);
  free(large);
}

void noh__heap_visit(struct heap *heap, void (*visit)(void *block, void *context), void *context) {
  lock_take(&heap->lock);
  for (struct link *link = heap->slabs.next; link != &heap->slabs; link = link->next) {
    struct slab *slab = CONTAINER_OF(link, struct slab, in_heap);
    for (uint32_t i = 0; i < slab->carved; i++)
      visit(slab_block(slab, i), context);
  }
  for (struct link *link = heap->large.next; link != &heap->large; link = link->next)
    visit(CONTAINER_OF(link, struct large, in_heap) + 1, context);
  lock_give(&heap->lock);
}
