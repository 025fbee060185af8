/* Looking at a runtime whose workers are all idle or gone. */
#ifndef NOH_INSPECT_INSPECT_H
#define NOH_INSPECT_INSPECT_H

#include "actor/future.h"

struct census {
  noh_actor **actors; /* the living, by rising number; the caller frees the array */
  size_t count;
};

struct census noh__census_take(noh_runtime *runtime);

/* Logs who waits for whom, and returns how many behaviours wait. */
size_t noh__report_waits(noh_runtime *runtime, const struct census *census);

/* Logs what a plain thread waits for. */
void noh__report_thread_wait(noh_runtime *runtime, const struct census *census,
                             const noh_future *future);

#endif
