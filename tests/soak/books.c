/* Each thread counts on a page of its own. A shared counter would be a fence at every message.
 *
 * All atomics here are relaxed: the runtime under test must supply whatever order there is. */
#include "books.h"

#include "base/check.h"

#include <string.h>

enum { PAGES = 4096, TICKETS = 1 << 22 };

static struct page { _Alignas(CACHE_LINE) _Atomic uint64_t entries[ENTRIES]; } pages[PAGES];

static atomic_size_t pages_used, tickets_used;
static atomic_uint edition = 1;
static atomic_bool punched[TICKETS];

static size_t take_one(atomic_size_t *used, size_t most) {
  size_t index = atomic_fetch_add_explicit(used, 1, memory_order_relaxed);
  if (index >= most)
    noh_panic("the round is too large for its books");
  return index;
}

void count(enum entry entry) {
  static _Thread_local struct page *page;
  static _Thread_local unsigned page_edition;
  unsigned now = atomic_load_explicit(&edition, memory_order_relaxed);
  if (page_edition != now) {
    page = &pages[take_one(&pages_used, PAGES)];
    page_edition = now;
  }
  counter_add(&page->entries[entry], 1);
}

uint64_t counted(enum entry entry) {
  uint64_t sum = 0;
  for (size_t i = atomic_load_explicit(&pages_used, memory_order_relaxed); i-- > 0;)
    sum += counter_read(&pages[i].entries[entry]);
  return sum;
}

void books_clear(void) {
  for (size_t i = atomic_exchange_explicit(&pages_used, 0, memory_order_relaxed); i-- > 0;)
    for (size_t entry = 0; entry < ENTRIES; entry++)
      atomic_store_explicit(&pages[i].entries[entry], 0, memory_order_relaxed);
  memset(punched, 0, atomic_exchange_explicit(&tickets_used, 0, memory_order_relaxed));
  atomic_fetch_add_explicit(&edition, 1, memory_order_relaxed);
}

void books_audit(const noh_stats *stats) {
  CHECK_EQUAL(stats->messages + stats->calls + stats->dropped, counted(SENT));
  CHECK_EQUAL(stats->messages - counted(STREAM_CLOSES), counted(HANDLED));
  CHECK(stats->calls >= counted(ACCEPTED));
  CHECK(stats->calls <= counted(ACCEPTED) + counted(STREAM_CALLS));
  CHECK_EQUAL(counted(HANDLED_FAR), counted(SENT_FAR));

  CHECK_EQUAL(stats->spawned, counted(SPAWNED));
  CHECK_EQUAL(stats->finalized, counted(SPAWNED));
  CHECK_EQUAL(counted(ENDED), counted(BORN));
  CHECK_EQUAL(counted(DESTROYED), counted(MADE));
  CHECK_EQUAL(counted(TOLD), counted(WATCHED));
}

size_t ticket_new(void) { return take_one(&tickets_used, TICKETS); }

void ticket_punch(size_t ticket) {
  bool punched_twice = atomic_exchange_explicit(&punched[ticket], true, memory_order_relaxed);
  CHECK(!punched_twice);
}

bool ticket_is_punched(size_t ticket) {
  return atomic_load_explicit(&punched[ticket], memory_order_relaxed);
}
