/* While something waits for I/O or a background timer, a quiet runtime could still move on. Then
 * only a chain of waits that is sure to be stuck counts as a deadlock. */
#ifndef NOH_INSPECT_CHAINS_H
#define NOH_INSPECT_CHAINS_H

#include "actor/call.h"
#include "inspect/inspect.h"

struct chains {
  struct possession *possessions; /* NULL if nothing waits outside; the caller frees it */
  size_t count;
};

struct chains noh__chains_take(noh_runtime *runtime, const struct census *census);

/* Whether the parked behaviour's wait may end by something from outside. */
bool noh__chains_lead_outside(struct chains *chains, const struct record *record);

#endif
