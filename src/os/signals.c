#include "os/signals.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

_Atomic uint32_t noh__os_signal_bell;

static _Atomic uint32_t arrivals[NSIG];

int noh__os_signal_named(const char *name) {
  name += strncmp(name, "SIG", 3) == 0 ? 3 : 0;
  for (const struct signal_name *each = noh__os_signal_names; each->name; each++)
    if (strcmp(name, each->name) == 0)
      return each->number;
  return 0;
}

bool noh__os_signal_has_name(int signal) {
  for (const struct signal_name *each = noh__os_signal_names; each->name; each++)
    if (signal == each->number)
      return true;
  return false;
}

void noh__os_signal_ring(void) {
  /* [bell] release: whoever sees it rung sees why. */
  atomic_fetch_add_explicit(&noh__os_signal_bell, 1, memory_order_release);
  noh__os_wake(&noh__os_signal_bell);
}

void noh__os_signal_arrive(int signal) {
  int error = errno;
  atomic_fetch_add_explicit(&arrivals[signal], 1, memory_order_relaxed); /* the bell publishes it */
  noh__os_signal_ring();
  errno = error;
}

uint32_t noh__os_signal_arrivals(int signal) {
  return atomic_load_explicit(&arrivals[signal], memory_order_relaxed); /* as above */
}
