#include "runtime/inspection.h"

#include "inspect/metrics.h"
#include "inspect/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_EVENTS = 50000, MOST_EVENTS = 10000000, LONGEST_WATCHDOG_MS = 24 * 3600 * 1000 };

/* The thread that looks at a runtime from outside. */
struct inspector {
  os_thread *thread;
  _Atomic bool leaving;
};

/* Leaves *number as it is if the variable is not set. */
static bool read_number(const noh_options *options, const char *name, int64_t least, int64_t most,
                        int64_t *number) {
  const char *text = noh__os_setting(name);
  if (!text)
    return true;
  char *end;
  *number = strtoll(text, &end, 10);
  if (end != text && !end[strspn(end, " \t\r\n")] && *number >= least && *number <= most)
    return true;
  noh__log(options, "%s is \"%.64s\", but must be a whole number from %" PRId64 " to %" PRId64,
           name, text, least, most);
  return false;
}

static bool read_switch(const noh_options *options, const char *name, bool *on) {
  int64_t number = 0;
  bool good = read_number(options, name, 0, 1, &number);
  *on = *on || number == 1;
  return good;
}

static bool read_environment(noh_options *options, int64_t *events) {
  int64_t watchdog = 0;
  if (!read_number(options, "NOH_WATCHDOG", 0, LONGEST_WATCHDOG_MS, &watchdog) ||
      !read_number(options, "NOH_TRACE_EVENTS", 1, MOST_EVENTS, events) ||
      !read_switch(options, "NOH_TYPE_STATS", &options->type_stats))
    return false;
  if (options->watchdog == 0)
    options->watchdog = NOH_MS(watchdog);
  if (options->watchdog < 0 || options->watchdog == NOH_FOREVER)
    options->watchdog = 0;
  return true;
}

static void inspect(void *argument) {
  noh_runtime *runtime = argument;
  for (;;) {
    /* [bell] acquire: pairs with noh__os_signal_ring. */
    uint32_t bell = atomic_load_explicit(&noh__os_signal_bell, memory_order_acquire);
    if (atomic_load_explicit(&runtime->inspector->leaving, memory_order_relaxed)) /* by the bell */
      return;
    noh__os_wait(&noh__os_signal_bell, bell, noh__watchdog_look(runtime));
  }
}

/* A simulated runtime has no thread but the one that runs it. */
static noh_status start_inspector(noh_runtime *runtime) {
  if (runtime->options.watchdog == 0 || runtime->sched.seam)
    return NOH_OK;
  runtime->inspector = noh__calloc(sizeof *runtime->inspector);
  int refusal =
      noh__os_thread_start(&runtime->inspector->thread, inspect, runtime, 0, "noh-inspector");
  if (refusal == 0)
    return NOH_OK;
  noh__log(&runtime->options, "the thread for the watchdog could not start: %s", strerror(refusal));
  free(runtime->inspector);
  runtime->inspector = NULL;
  noh__trace_close(runtime);
  return NOH_NO_RESOURCES;
}

noh_status noh__inspection_start(noh_runtime *runtime) {
  int64_t events = DEFAULT_EVENTS;
  if (!read_environment(&runtime->options, &events))
    return NOH_INVALID;
  const char *path = noh__os_setting("NOH_TRACE");
  if (!path) {
    noh__observer_new(runtime, NULL);
  } else if (!noh__trace_open(runtime, path, (size_t)events)) {
    noh__log(&runtime->options, "NOH_TRACE is \"%.200s\", which cannot be written: %s", path,
             strerror(errno));
    return NOH_INVALID;
  }
  return start_inspector(runtime);
}

void noh__inspection_stop(noh_runtime *runtime) {
  struct inspector *inspector = runtime->inspector;
  if (inspector) {
    atomic_store_explicit(&inspector->leaving, true, memory_order_relaxed); /* by the bell */
    noh__os_signal_ring();
    noh__os_thread_join(inspector->thread);
  }
  noh__trace_close(runtime);
}

void noh__inspection_free(noh_runtime *runtime) {
  free(runtime->inspector);
  noh__observer_free(runtime->observer);
}

void noh__inspection_at_exit(void) { noh__traces_close(); }
void noh__inspection_after_fork(void) { noh__traces_after_fork(); }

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
    noh_stats totals = noh_runtime_stats(runtime);
    noh__metrics_write(&text, runtime, &totals);
    noh__runtime_unpin(runtime);
  }
  return lend(&text);
}
