/* Shows the effect of the environment variable that its argument names. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include <noh/noh.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

static atomic_bool named_in_log;
static atomic_int starts;

static void read_log(const char *line, void *context) {
  (void)context;
  if (strstr(line, "Probe"))
    named_in_log = true;
}

static void nap(void) { nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL); }

static size_t count_in_file(const char *path, const char *word) {
  static char text[1 << 20];
  FILE *file = fopen(path, "r");
  if (!file)
    return 0;
  text[fread(text, 1, sizeof text - 1, file)] = 0;
  fclose(file);
  size_t count = 0;
  for (const char *at = text; (at = strstr(at, word)); at++)
    count++;
  return count;
}

NOH_GC_ARRAY(Cells, int);
NOH_ACTOR(Probe);
NOH_STATE(Probe, (Probe, child));
NOH_INIT(Probe, (bool, owns)) {
  static const noh_supervision plan = {.policy = NOH_RESTART_ONE, .back_off = -1, .quiet = true};
  starts++;
  if (owns)
    NOH_SET(self->child,
            NOH_SPAWN(Probe, &(noh_spawn_options){.owner = self, .supervision = &plan}, false));
}
NOH_ASK(Probe, Probe, child) { return self->child; }
NOH_ASK(Probe, bool, collected) {
  return Cells_new(self, 1) && noh_gc_get_stats(self).collections > 0;
}
NOH_ASK(Probe, void, hog) {
  while (!named_in_log)
    nap();
}

NOH_MAIN(argc, argv) {
  CHECK(argc == 2);
  const char *what = argv[1];
  noh_configure(&(noh_options){.log = read_log});
  Probe probe = Probe_new(true), child = {0};
  CHECK_OK(NOH_WAIT(child, Probe_child(probe)));
  bool collected = false;
  for (int i = 0; i < 100; i++)
    CHECK_OK(NOH_WAIT(collected, Probe_collected(probe)));

  uint64_t effect = 0;
  if (strcmp(what, "workers") == 0) {
    effect = noh_get_stats().workers;
  } else if (strcmp(what, "seed") == 0) {
    noh_simulated(&effect);
  } else if (strcmp(what, "faults") == 0) {
    for (int i = 0; i < 100000 && starts == 2; i++)
      NOH_WAIT(Probe_child(child));
    effect = starts > 2;
  } else if (strcmp(what, "stress") == 0) {
    effect = collected;
  } else if (strcmp(what, "types") == 0) {
    effect = noh_get_type_stats(NULL, NULL, 0);
  } else if (strcmp(what, "sites") == 0) {
    effect = strstr(noh_str_data(noh_dump(NULL, NOH_DUMP_JSON)), "+0x") != NULL;
  } else if (strcmp(what, "watchdog") == 0) {
    effect = NOH_WAIT(Probe_hog(probe)) == NOH_OK;
  } else if (strcmp(what, "dump") == 0) {
    CHECK(raise(SIGUSR1) == 0);
    while (!(effect = count_in_file("dump.json", "\"actors\"")))
      nap();
  } else if (strcmp(what, "trace") == 0) {
    CHECK_OK(noh_shutdown());
    effect = count_in_file("trace.json", "collected") >= 100;
    CHECK(count_in_file("trace.json", "traceEvents") == 1);
  }
  printf("%s %d\n", what, (int)effect);
}
