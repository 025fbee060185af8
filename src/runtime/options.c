#include "runtime/runtime.h"

#include "sim/sim.h"

#include <ctype.h>
#include <errno.h>
#include <noh/simulation.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  DEFAULT_BATCH = 100,
  SIMULATED_WORKERS = 4 /* what a simulation tells of, on any machine */
};

bool noh__options_check(const noh_options *options, char error[ERROR_SIZE]) {
  if (options->workers > NOH_MAX_WORKERS) {
    (void)snprintf(error, ERROR_SIZE, "%u workers were asked for, and the limit is %d",
                   options->workers, NOH_MAX_WORKERS);
    return false;
  }
  const char *conflict =
      options->polled && options->workers > 0
          ? "a polled runtime has no worker threads: leave `workers` 0"
      : options->wake && !options->polled     ? "`wake` is only for a runtime with `.polled = true`"
      : options->polled && options->simulated ? "a runtime cannot be both polled and simulated"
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

static bool default_workers(unsigned *workers, bool simulated, char error[ERROR_SIZE]) {
  const char *variable = noh__os_setting("NOH_WORKERS");
  const char *text = skip_spaces(variable ? variable : "");
  if (!*text) {
    unsigned cpus = simulated ? SIMULATED_WORKERS : noh__os_cpu_count();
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

static bool read_seed(struct sim_settings *settings, char error[ERROR_SIZE]) {
  const char *variable = noh__os_setting("NOH_SEED");
  const char *text = skip_spaces(variable ? variable : "");
  char *end;
  errno = 0;
  settings->seed = strtoull(text, &end, 10);
  settings->seeded = *text;
  if (!*text || (isdigit((unsigned char)*text) && errno == 0 && !*skip_spaces(end)))
    return true;
  (void)snprintf(error, ERROR_SIZE,
                 "NOH_SEED is \"%.64s\", but must be a whole number from 0 to 2^64 - 1", variable);
  return false;
}

/* 0 for a word that names none. */
static unsigned faults_named(const char *word, size_t length) {
  static const struct {
    const char *name;
    unsigned faults;
  } names[] = {{"crashes", NOH_FAULT_CRASHES},
               {"resets", NOH_FAULT_RESETS},
               {"partitions", NOH_FAULT_PARTITIONS}};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    size_t same = 0;
    while (same < length && tolower((unsigned char)word[same]) == names[i].name[same])
      same++;
    if (same == length && !names[i].name[same])
      return names[i].faults;
  }
  return 0;
}

static bool read_faults(struct sim_settings *settings, char error[ERROR_SIZE]) {
  static const char between[] = ", \t\r\n";
  const char *text = noh__os_setting("NOH_FAULTS");
  while (text && *(text += strspn(text, between))) {
    size_t length = strcspn(text, between);
    if (faults_named(text, length) == 0) {
      (void)snprintf(error, ERROR_SIZE,
                     "NOH_FAULTS names \"%.*s\", but the faults are crashes, resets and partitions",
                     length < 64 ? (int)length : 64, text);
      return false;
    }
    settings->faults |= faults_named(text, length);
    text += length;
  }
  return true;
}

bool noh__options_read_simulation(struct sim_settings *settings, char error[ERROR_SIZE]) {
  *settings = (struct sim_settings){0};
  int saved = errno;
  bool good = read_seed(settings, error) && (!settings->seeded || read_faults(settings, error));
  errno = saved;
  return good;
}

bool noh__options_resolve(noh_options *options, bool simulated, char error[ERROR_SIZE]) {
  if (options->batch == 0)
    options->batch = DEFAULT_BATCH;
  if (!noh__options_check(options, error))
    return false;
  bool hosted = options->polled || (simulated && !noh__thread.seam);
  if (hosted && (noh__thread.step || noh__thread.pass)) {
    (void)snprintf(error, ERROR_SIZE, "%s, and not in an actor or a pass",
                   options->polled
                       ? "a polled runtime must be made by the plain thread that is to poll it"
                       : "a simulated runtime must be made by the plain thread that is to run it");
    return false;
  }
  if (options->polled)
    options->workers = 1; /* which has no thread */
  return options->workers > 0 || default_workers(&options->workers, simulated, error);
}
