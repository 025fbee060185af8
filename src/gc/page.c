#include "gc/page.h"

#include "mem/pool.h"

#include <stdlib.h>
#include <string.h>

_Static_assert((int)PAGE_BYTES > CACHED_MAX, "a freed frame must not be taken for a cached block");

enum { WORD = sizeof(void *), ENTRIES_PER_PAGE = 4 /* at least, so that few collide */ };

static size_t record_size(size_t words) {
  return sizeof(struct page) + 2 * words * sizeof(uint64_t);
}

static void enter(struct pages *pages, struct page *page) {
  *entry_for(pages, frame_of(page->start)) = (struct page_entry){frame_of(page->start), page};
}

static void make_map(struct pages *pages) {
  free(pages->map);
  pages->map_bits = highest_bit(ENTRIES_PER_PAGE * pages->count) + 1;
  pages->map = noh__calloc(sizeof *pages->map << pages->map_bits);
  for (struct page *page = pages->first; page; page = page->next)
    enter(pages, page);
}

static void unmark(struct page *page) {
  size_t used = page_used(page), whole = used / MARKS_PER_WORD;
  memset(page->marks, 0, whole * sizeof(uint64_t));
  memset(page->marks + whole, 0xff, (page->words - whole) * sizeof(uint64_t));
  page->marks[whole] = ~(bit_of(used) - 1);
  page->unreached = (uint32_t)used;
  page->expected = 0;
}

void noh__pages_unmark(struct pages *pages) {
  if (!pages->first)
    return;
  make_map(pages);
  for (struct page *page = pages->first; page; page = page->next)
    unmark(page);
}

/* A type whose size is no multiple of 16 cannot need that alignment. The marks have a bit to spare,
 * which ends every run. */
struct page *noh__page_new(struct pages *pages, const noh_type *type, struct plan *plan) {
  uint32_t stride = type->size > WORD ? (type->size + WORD - 1) / WORD * WORD : WORD;
  uint32_t words = PAGE_BYTES / stride / MARKS_PER_WORD + 1;
  uintptr_t start = (uintptr_t)noh__pool_alloc_frame();
  struct page *page = pool_alloc(record_size(words));
  *page = (struct page){
      .next = pages->first,
      .type = type,
      .room = {start, start + PAGE_BYTES - WORD},
      .start = start,
      .stride = stride,
      .reciprocal = UINT32_MAX / stride + 1,
      .words = words,
      .plan = plan,
  };
  unmark(page);
  memset(page_grays(page), 0, words * sizeof(uint64_t));
  pages->first = page;
  pages->count++;
  pages->held += PAGE_BYTES + record_size(words);
  if (!pages->map || (ENTRIES_PER_PAGE * pages->count) >> pages->map_bits)
    make_map(pages);
  else
    enter(pages, page);
  return page;
}

static void free_at(struct pages *pages, struct page **link) {
  struct page *page = *link;
  *link = page->next;
  pages->count--;
  pages->held -= PAGE_BYTES + record_size(page->words);
  pool_free((void *)page->start, PAGE_BYTES);
  pool_free(page, record_size(page->words));
}

void noh__pages_sweep(struct pages *pages) {
  free(pages->map);
  pages->map = NULL;
  for (struct page **link = &pages->first, *page; (page = *link);)
    if (page->moving || page->unreached == page_used(page))
      free_at(pages, link);
    else
      link = &page->next;
}

void noh__pages_end(struct pages *pages) {
  while (pages->first)
    free_at(pages, &pages->first);
}
