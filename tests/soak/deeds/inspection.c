/* Looking into the runtimes while they run. */
#include "soak/agent.h"

#include <noh/inspect.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

static bool has(noh_str text, const char *part) { return strstr(noh_str_data(text), part) != NULL; }

static atomic_uint signalled_dumps;

bool take_dump_notice(const char *line) {
  if (!strstr(line, "dump: written to"))
    return false;
  /* [dumped] release: the file was closed before a tour goes on. libuv closes descriptors where
   * ThreadSanitizer cannot see it, which would take the reuse of a number for a race. */
  atomic_fetch_add_explicit(&signalled_dumps, 1, memory_order_release);
  return true;
}

static unsigned dumps_so_far(void) {
  return atomic_load_explicit(&signalled_dumps, memory_order_acquire); /* [dumped] */
}

void raise_here(int number) {
  sigset_t only, before;
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, &before);
  raise(number);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

NOH_ASYNC(Agent, void, inspect, (uint64_t, seed)) {
  NOH_BEGIN(f, (unsigned, dumps));
  CHECK(has(noh_dump(NULL, seed % 2 ? NOH_DUMP_JSON : NOH_DUMP_TEXT), "Agent"));
  CHECK(has(noh_metrics(stages[MAIN_STAGE]), "noh_messages_total"));

  CHECK_EQUAL(noh_get_type_stats(stages[MAIN_STAGE], NULL, 0) > 0,
              plan.options[MAIN_STAGE].type_stats);
  if (plan.options[MAIN_STAGE].dump_signal == 0)
    return;
  f->dumps = dumps_so_far();
  raise_here(plan.options[MAIN_STAGE].dump_signal);
  while (dumps_so_far() == f->dumps)
    NOH_SLEEP(NOH_MS(1));
  NOH_END;
}
