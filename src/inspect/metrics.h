/* Statistics by type, and Prometheus's text format. */
#ifndef NOH_INSPECT_METRICS_H
#define NOH_INSPECT_METRICS_H

#include "inspect/text.h"

#include <noh/inspect.h>

struct type_table {
  noh_type_stats *types; /* by name; the caller frees it, and the names last as the runtime does */
  size_t count;
};

struct type_table noh__type_table(noh_runtime *runtime);
void noh__metrics_write(struct text *text, noh_runtime *runtime, const noh_stats *totals);

#endif
