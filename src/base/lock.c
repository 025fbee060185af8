#include "base/lock.h"

#include "os/os.h"

enum { SPINS = 64, YIELDS = 16, SLEEP_NS = 50 * 1000 };

void noh__back_off(unsigned *round) {
  if (*round >= SPINS + YIELDS) {
    noh__os_sleep(SLEEP_NS); /* a yield does nothing for a thread of lower priority */
    return;
  }
  if ((*round)++ < SPINS)
    cpu_relax();
  else
    noh__os_yield();
}

void noh__lock_contended(struct lock *lock) {
  unsigned round = 0;
  while (!lock_try_politely(lock))
    noh__back_off(&round);
}
