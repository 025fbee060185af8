/* stop-race: how long a process lives that starts the runtime, sends one message and ends. */
#include "harness/harness.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RUNS = 2500, HANG_SECONDS = 10 };

NOH_ACTOR(Brief);
NOH_STATE(Brief);
NOH_INIT(Brief) {}
NOH_DO(Brief, greet) {}

static void confine_to_one_cpu(void) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  CPU_SET((size_t)sched_getcpu(), &mask);
  require(sched_setaffinity(0, sizeof mask, &mask) == 0, "a process can be confined");
}

static noh_duration time_one_process(unsigned workers, bool confined) {
  noh_duration start = noh_now();
  pid_t child = fork();
  if (child == 0) {
    alarm(HANG_SECONDS);
    if (confined)
      confine_to_one_cpu();
    noh_configure(&(noh_options){.workers = workers});
    Brief_greet(Brief_new());
    exit(noh_shutdown() != NOH_OK || noh_get_stats().messages != 1);
  }
  int status;
  require(child > 0 && waitpid(child, &status, 0) == child && status == 0, "each run ends well");
  return noh_now() - start;
}

void stop_race(void) {
  static const unsigned worker_counts[] = {1, 2, 8, 64};
  static noh_duration lives[RUNS];
  for (size_t i = 0; i < sizeof worker_counts / sizeof *worker_counts; i++) {
    for (size_t run = 0; run < RUNS; run++)
      lives[run] = time_one_process(worker_counts[i], run % 2);
    char what[64];
    (void)snprintf(what, sizeof what, "from fork to exit, workers=%u, median", worker_counts[i]);
    report(what, in_ms(percentile(lives, RUNS, 50)), "ms");
    (void)snprintf(what, sizeof what, "from fork to exit, workers=%u, longest", worker_counts[i]);
    report_at_most(what, in_ms(percentile(lives, RUNS, 100)), 1000, "ms");
  }
}
