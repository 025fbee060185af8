/* A runtime's watchdog, dumps, statistics by type and trace: switching them on and off. */
#ifndef NOH_RUNTIME_INSPECTION_H
#define NOH_RUNTIME_INSPECTION_H

#include "runtime/runtime.h"

/* For a runtime that has no actor yet. Fills in the options that the environment gives. On an
 * error, which it has logged, nothing is left to stop. */
noh_status noh__inspection_start(noh_runtime *runtime);

/* For one whose actors have all ended. */
void noh__inspection_stop(noh_runtime *runtime);

void noh__inspection_free(noh_runtime *runtime);

/* For the end of the process, and for the child of a fork. */
void noh__inspection_at_exit(void);
void noh__inspection_after_fork(void);

#endif
