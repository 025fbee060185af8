/* Looking into the runtimes while they run. */
#include "soak/agent.h"

#include <noh/inspect.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static bool has(noh_str text, const char *part) { return strstr(noh_str_data(text), part) != NULL; }

NOH_ASYNC(Agent, void, inspect, (uint64_t, seed)) {
  CHECK(has(noh_dump(NULL, seed % 2 ? NOH_DUMP_JSON : NOH_DUMP_TEXT), "Agent"));
  CHECK(has(noh_metrics(stages[MAIN_STAGE]), "noh_messages_total"));
  if (plan.options[MAIN_STAGE].dump_signal)
    kill(getpid(), plan.options[MAIN_STAGE].dump_signal);
  noh_type_stats first;
  CHECK_EQUAL(noh_get_type_stats(stages[MAIN_STAGE], &first, 1) > 0,
              plan.options[MAIN_STAGE].type_stats);
}
