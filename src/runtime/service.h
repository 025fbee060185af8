/* What the rest of the runtime asks of its services. */
#ifndef NOH_RUNTIME_SERVICE_H
#define NOH_RUNTIME_SERVICE_H

#include "actor/runtime.h"

/* For the thread that closes the runtime, once its last actor has ended. */
void noh__services_stop(noh_runtime *runtime);

unsigned noh__services_threads(noh_runtime *runtime);

#endif
