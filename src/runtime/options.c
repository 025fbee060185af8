#include "runtime/runtime.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_BATCH = 100 };

bool noh__options_check(const noh_options *options, char error[ERROR_SIZE]) {
  if (options->workers > NOH_MAX_WORKERS) {
    (void)snprintf(error, ERROR_SIZE, "%u workers were asked for, and the limit is %d",
                   options->workers, NOH_MAX_WORKERS);
    return false;
  }
  const char *conflict = options->polled && options->workers > 0
                             ? "a polled runtime has no worker threads: leave `workers` 0"
                         : options->wake && !options->polled
                             ? "`wake` is only for a runtime with `.polled = true`"
                             : NULL;
  if (conflict) {
    (void)snprintf(error, ERROR_SIZE, "%s", conflict);
    return false;
  }
  static const noh_options none;
  if (memcmp(options->reserved, none.reserved, sizeof none.reserved) != 0) {
    (void)snprintf(error, ERROR_SIZE,
                   "noh_options has a reserved field set: zero the struct, or use a later noh");
    return false;
  }
  return true;
}

static const char *skip_spaces(const char *text) {
  while (isspace((unsigned char)*text))
    text++;
  return text;
}

static bool default_workers(unsigned *workers, char error[ERROR_SIZE]) {
  const char *variable = getenv("NOH_WORKERS");
  const char *text = skip_spaces(variable ? variable : "");
  if (!*text) {
    unsigned cpus = noh__os_cpu_count();
    *workers = cpus < NOH_MAX_WORKERS ? cpus : NOH_MAX_WORKERS;
    return true;
  }
  char *end;
  long long count = strtoll(text, &end, 10);
  if (*skip_spaces(end) || count < 1 || count > NOH_MAX_WORKERS) {
    (void)snprintf(error, ERROR_SIZE,
                   "NOH_WORKERS is \"%.64s\", but must be a whole number from 1 to %d", variable,
                   NOH_MAX_WORKERS);
    return false;
  }
  *workers = (unsigned)count;
  return true;
}

bool noh__options_resolve(noh_options *options, char error[ERROR_SIZE]) {
  if (options->batch == 0)
    options->batch = DEFAULT_BATCH;
  if (!noh__options_check(options, error))
    return false;
  if (!options->polled)
    return options->workers > 0 || default_workers(&options->workers, error);
  options->workers = 1; /* which has no thread */
  if (!noh__thread.step && !noh__thread.pass)
    return true;
  (void)snprintf(error, ERROR_SIZE,
                 "a polled runtime must be made by the plain thread that is to poll it, and not "
                 "in an actor or a pass");
  return false;
}
