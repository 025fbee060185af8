/* A lock for sections of a few dozen instructions: one exchange to take, one store to give back.
 * Zeroed memory is an open lock. */
#ifndef NOH_BASE_LOCK_H
#define NOH_BASE_LOCK_H

#include "os/compiler.h"

#include <stdatomic.h>

/* A word to itself: gcc merges the loads of neighbouring flags into one, which would cover it. */
struct lock {
  _Alignas(8) _Atomic bool taken;
};

/* One round of waiting for another thread's next few instructions. It spins at first; since that
 * thread may have lost its processor, it then yields, and at last sleeps. Start *round at 0. */
void noh__back_off(unsigned *round);

void noh__lock_contended(struct lock *lock);

static inline bool lock_try(struct lock *lock) {
  /* [lock] acquire: pairs with lock_give, and makes the last holder's writes visible. */
  return !atomic_exchange_explicit(&lock->taken, true, memory_order_acquire);
}

/* As lock_try, but it leaves the cache line alone while the lock is taken. */
static inline bool lock_try_politely(struct lock *lock) {
  /* Relaxed: only a hint; lock_try decides. */
  return !atomic_load_explicit(&lock->taken, memory_order_relaxed) && lock_try(lock);
}

static inline void lock_take(struct lock *lock) {
  if (UNLIKELY(!lock_try(lock)))
    noh__lock_contended(lock);
}

static inline void lock_give(struct lock *lock) {
  /* [lock] release: publishes the section's writes to the next holder. */
  atomic_store_explicit(&lock->taken, false, memory_order_release);
}

#endif
