/* Describing a runtime while it runs. */
#ifndef NOH_INSPECT_DUMP_H
#define NOH_INSPECT_DUMP_H

#include "inspect/text.h"

#include <noh/runtime.h>

/* `runtime` may be NULL, for one that is not running. */
void noh__dump(struct text *text, noh_runtime *runtime, bool json);

/* For a stop that has missed its deadline: logs the actors that are not idle. */
void noh__report_lingerers(noh_runtime *runtime);

#endif
