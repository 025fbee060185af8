#include "runtime/inspection.h"

#include "inspect/dump.h"
#include "inspect/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_EVENTS = 200000, MOST_EVENTS = 10000000, LONGEST_WATCHDOG_MS = 24 * 3600 * 1000 };

/* The thread that looks at a runtime from outside. */
struct inspector {
  os_thread *thread;
  _Atomic bool leaving;
  uint32_t signals; /* the arrivals that it has answered */
  char dump_file[];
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

static bool read_signal(noh_options *options) {
  const char *name = options->dump_signal == 0 ? noh__os_setting("NOH_DUMP_SIGNAL") : NULL;
  if (name) {
    char *end;
    long number = strtol(name, &end, 10);
    options->dump_signal = *end                              ? noh__os_signal_named(name)
                           : number > 0 && number <= INT_MAX ? (int)number
                                                             : 0;
  }
  if ((!name && options->dump_signal == 0) || noh__os_signal_is_catchable(options->dump_signal))
    return true;
  const char *choices = noh__os_signal_choices();
  if (name)
    noh__log(options, "NOH_DUMP_SIGNAL is \"%.64s\", but must be %s", name, choices);
  else
    noh__log(options, "dump_signal is %d, but must be %s", options->dump_signal, choices);
  return false;
}

static bool read_environment(noh_options *options, int64_t *events) {
  int64_t watchdog = 0;
  if (!read_number(options, "NOH_WATCHDOG", 0, LONGEST_WATCHDOG_MS, &watchdog) ||
      !read_number(options, "NOH_TRACE_EVENTS", 1, MOST_EVENTS, events) ||
      !read_switch(options, "NOH_TYPE_STATS", &options->type_stats) ||
      !read_switch(options, "NOH_SPAWN_SITES", &options->spawn_sites) || !read_signal(options))
    return false;
  if (!options->dump_file)
    options->dump_file = noh__os_setting("NOH_DUMP_FILE");
  if (options->watchdog == 0)
    options->watchdog = NOH_MS(watchdog);
  if (options->watchdog < 0 || options->watchdog == NOH_FOREVER)
    options->watchdog = 0;
  return true;
}

static void dump_to_file(noh_runtime *runtime, const char *path) {
  const char *extension = strrchr(path, '.');
  struct text text = {0};
  noh__dump(&text, runtime, extension && strcmp(extension, ".json") == 0);
  int file = noh__os_file_open(path);
  bool written = file >= 0 && noh__os_file_write(file, text.data, text.size);
  if ((file >= 0 && !noh__os_file_close(file)) || !written)
    noh__log(&runtime->options, "cannot write the dump to %s: %s", path, strerror(errno));
  else
    noh__log(&runtime->options, "dump: written to %s", path);
  free(text.data);
}

static void dump_to_log(noh_runtime *runtime) {
  struct text text = {0};
  noh__dump(&text, runtime, false);
  noh__text_log(&text, &runtime->options, "dump", SIZE_MAX);
  free(text.data);
}

static void answer_signals(noh_runtime *runtime, struct inspector *inspector) {
  uint32_t arrivals = noh__os_signal_arrivals(runtime->options.dump_signal);
  if (arrivals == inspector->signals)
    return;
  inspector->signals = arrivals;
  if (*inspector->dump_file)
    dump_to_file(runtime, inspector->dump_file);
  else
    dump_to_log(runtime);
}

static void inspect(void *argument) {
  noh_runtime *runtime = argument;
  for (;;) {
    /* [bell] acquire: pairs with noh__os_signal_ring. */
    uint32_t bell = atomic_load_explicit(&noh__os_signal_bell, memory_order_acquire);
    if (atomic_load_explicit(&runtime->inspector->leaving, memory_order_relaxed)) /* by the bell */
      return;
    answer_signals(runtime, runtime->inspector);
    noh__os_wait(&noh__os_signal_bell, bell,
                 runtime->options.watchdog != 0 ? noh__watchdog_look(runtime) : OS_NEVER);
  }
}

/* A simulated runtime has no thread but the one that runs it. */
static noh_status start_inspector(noh_runtime *runtime) {
  const noh_options *options = &runtime->options;
  if ((options->watchdog == 0 && options->dump_signal == 0) || runtime->sched.seam)
    return NOH_OK;
  const char *path = options->dump_file ? options->dump_file : "";
  struct inspector *inspector = noh__calloc(sizeof *inspector + strlen(path) + 1);
  memcpy(inspector->dump_file, path, strlen(path) + 1);
  inspector->signals = noh__os_signal_arrivals(options->dump_signal);
  runtime->inspector = inspector;
  int refusal = noh__os_thread_start(&inspector->thread, inspect, runtime, 0, "noh-inspector");
  if (refusal == 0 && options->dump_signal != 0)
    noh__os_signal_catch(options->dump_signal, true);
  if (refusal == 0)
    return NOH_OK;
  noh__log(options, "the thread for the watchdog and dumps could not start: %s", strerror(refusal));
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
    noh_status status = errno == ENOMEM ? NOH_NO_RESOURCES : NOH_INVALID;
    noh__log(&runtime->options, "NOH_TRACE is \"%.200s\", which cannot be written: %s", path,
             strerror(errno));
    return status;
  }
  return start_inspector(runtime);
}

void noh__inspection_stop(noh_runtime *runtime) {
  struct inspector *inspector = runtime->inspector;
  if (inspector) {
    atomic_store_explicit(&inspector->leaving, true, memory_order_relaxed); /* by the bell */
    noh__os_signal_ring();
    noh__os_thread_join(inspector->thread);
    if (runtime->options.dump_signal != 0)
      noh__os_signal_catch(runtime->options.dump_signal, false);
  }
  noh__trace_close(runtime);
}

void noh__inspection_free(noh_runtime *runtime) {
  free(runtime->inspector);
  noh__observer_free(runtime->observer);
}

void noh__inspection_at_exit(void) { noh__traces_close(); }
void noh__inspection_after_fork(void) { noh__traces_after_fork(); }
