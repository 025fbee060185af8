#include "mem/stock.h"

#include "base/lock.h"
#include "os/os.h"

enum { MOST_SLABS = 48 };

static struct {
  struct lock lock; /* guards the rest */
  size_t count;
  void *slabs[MOST_SLABS];
} stock;

void *noh__stock_take(void) {
  lock_take(&stock.lock);
  void *slab = stock.count > 0 ? stock.slabs[--stock.count] : NULL;
  lock_give(&stock.lock);
  return slab;
}

void noh__stock_give(void *slab) {
  lock_take(&stock.lock);
  bool fits = stock.count < MOST_SLABS;
  if (fits)
    stock.slabs[stock.count++] = slab;
  lock_give(&stock.lock);
  if (!fits)
    noh__os_unmap(slab, SLAB_SIZE);
}

void noh__stock_clear(void) {
  for (void *slab; (slab = noh__stock_take());)
    noh__os_unmap(slab, SLAB_SIZE);
}

void noh__stock_abandon(void) {
  stock.count = 0;
  lock_give(&stock.lock);
}
