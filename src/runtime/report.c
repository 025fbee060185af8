/* The public calls that describe a runtime: dumps, statistics by type, and metrics. */
#include "runtime/runtime.h"

#include "inspect/dump.h"
#include "inspect/metrics.h"

#include <stdlib.h>

/* NULL if the default runtime is meant, and is not running. */
static noh_runtime *pin(noh_runtime *given) {
  noh_runtime *runtime = given ? given : noh__current_runtime();
  if (given)
    noh__runtime_pin(given);
  if (runtime)
    noh__runtime_check_fork(runtime);
  return runtime;
}

static noh_str lend(struct text *text) {
  noh_str lent = noh_str_from(text->data, text->size);
  free(text->data);
  return lent;
}

noh_str noh_dump(noh_runtime *runtime, noh_dump_format format) {
  if (format != NOH_DUMP_TEXT && format != NOH_DUMP_JSON)
    noh_panic("noh_dump was given a format that this version of noh does not know");
  struct text text = {0};
  runtime = pin(runtime);
  if (runtime && sched_phase(&runtime->sched) == SCHED_RUNNING)
    noh__require_simulators_thread(runtime, "noh_dump");
  noh__dump(&text, runtime, format == NOH_DUMP_JSON);
  if (runtime)
    noh__runtime_unpin(runtime);
  return lend(&text);
}

size_t noh_get_type_stats(noh_runtime *runtime, noh_type_stats *stats, size_t capacity) {
  if (!(runtime = pin(runtime)))
    return 0;
  struct type_table table = noh__type_table(runtime);
  for (size_t i = 0; i < table.count && i < capacity; i++) {
    stats[i] = table.types[i];
    stats[i].type = noh_str_data(noh_str_new(stats[i].type));
  }
  free(table.types);
  noh__runtime_unpin(runtime);
  return table.count;
}

noh_str noh_metrics(noh_runtime *runtime) {
  struct text text = {0};
  if ((runtime = pin(runtime))) {
    noh_stats totals = noh_runtime_get_stats(runtime);
    noh__metrics_write(&text, runtime, &totals);
    noh__runtime_unpin(runtime);
  }
  return lend(&text);
}
