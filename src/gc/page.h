/* Pages: where a large region's survivors settle. A page holds objects of one type, which so need
 * no header, in the order traced. While most of them live they stay there, and a collection only
 * reads them and sets their marks. */
#ifndef NOH_GC_PAGE_H
#define NOH_GC_PAGE_H

#include "gc/space.h"
#include "mem/heap.h"

enum { PAGE_BYTES = FRAME_BYTES, MARKS_PER_WORD = 64 };

struct page {
  struct page *next;
  const noh_type *type;
  noh_gc_room_ room; /* `next` is where an object goes */
  uintptr_t start;
  uint32_t stride;
  uint32_t reciprocal; /* of the stride, times 2 to the 32 */
  uint32_t unreached;  /* objects, by this collection so far or else by the last */
  uint32_t words;      /* in each of the two bitmaps */

  /* The rest is a collection's. */
  bool moving; /* the page will be freed, and a marked object's first word is its copy's address */
  bool listed; /* as one with gray objects */
  uint32_t expected; /* the index after the last that was marked */
  struct page *next_gray;
  struct plan *plan;
  uint64_t marks[]; /* set for all places that were unused when it began; then the gray bits */
};

/* Zeroed, there are none. */
struct pages {
  struct page *first;
  size_t count;
  size_t held;

  /* During a collection: a hash table of them, by frame. */
  struct page_entry *map;
  unsigned map_bits;
};

struct page_entry {
  uintptr_t frame; /* 0 in an empty entry */
  struct page *page;
};

static inline uintptr_t frame_of(uintptr_t address) { return address / FRAME_SPACING; }

static inline bool page_has(const struct page *page, const void *object) {
  return (uintptr_t)object - page->start < PAGE_BYTES;
}

static inline size_t page_index(const struct page *page, uintptr_t address) {
  return (size_t)((uint64_t)(address - page->start) * page->reciprocal >> 32);
}

static inline size_t page_used(const struct page *page) {
  return page_index(page, page->room.next);
}

static inline bool page_has_room(const struct page *page) {
  return page->stride <= page->room.end - page->room.next;
}

static inline uint64_t bit_of(size_t index) { return (uint64_t)1 << index % MARKS_PER_WORD; }

static inline bool page_is_marked(const struct page *page, size_t index) {
  return page->marks[index / MARKS_PER_WORD] & bit_of(index);
}

static inline uint64_t *page_grays(struct page *page) { return page->marks + page->words; }

/* The entry that has the frame, or else the empty one that would. */
static ALWAYS_INLINE struct page_entry *entry_for(const struct pages *pages, uintptr_t frame) {
  size_t place = (size_t)(frame * UINT64_C(0x9e3779b97f4a7c15) >> (64 - pages->map_bits));
  while (pages->map[place].frame != frame && pages->map[place].frame != 0)
    place = (place + 1) & (((size_t)1 << pages->map_bits) - 1);
  return &pages->map[place];
}

/* The page that an object lies in, or NULL if it has a header instead. */
static ALWAYS_INLINE struct page *page_of(const struct pages *pages, const void *object) {
  return pages->map ? entry_for(pages, frame_of((uintptr_t)object))->page : NULL;
}

/* A collection begins with the first, which clears the marks, and ends with the second, which frees
 * the pages that were moving or unreached. */
void noh__pages_unmark(struct pages *pages);
void noh__pages_sweep(struct pages *pages);

/* For a collection to copy into. A copy may spill one word past its end. */
struct page *noh__page_new(struct pages *pages, const noh_type *type, struct plan *plan);

void noh__pages_end(struct pages *pages);

#endif
