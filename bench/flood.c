/* peer-loss: how long calls to one remote actor take while a stalled one on the same connection is
 * flooded. remote.py drives it.
 *
 *   bench-flood serve URL    serves, until it is killed
 *   bench-flood drive URL    prints ns at p50, p99 and the most; then calls sent and not delivered
 */
#include "durations.h"

#include <inttypes.h>
#include <noh/remote.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CALLS = 2000, BURST = 1000 };

NOH_ACTOR(Sink);
NOH_STATE(Sink);
NOH_INIT(Sink) {}
NOH_DO(Sink, take) {}
NOH_ASK(Sink, void, ping) {}

NOH_DO(Sink, stall) {
  NOH_BEGIN(f);
  NOH_AWAIT_HOLDING(NOH_AFTER(NOH_SECONDS(3600)));
  NOH_END;
}

NOH_ACTOR(Flood);
NOH_STATE(Flood);
NOH_INIT(Flood) {}

NOH_DO(Flood, run, (Sink, sink)) {
  NOH_BEGIN(f);
  for (;;) {
    for (int i = 0; i < BURST; i++)
      Sink_take(sink);
    NOH_YIELD();
  }
  NOH_END;
}

NOH_ACTOR(Caller);
NOH_STATE(Caller, (noh_duration, times, CALLS));
NOH_INIT(Caller) {}

NOH_ASK(Caller, void, run, (Sink, sink)) {
  NOH_BEGIN(f, (int, i));
  for (f->i = 0; f->i < CALLS; f->i++) {
    self->times[f->i] = -noh_now();
    NOH_AWAIT(Sink_ping(sink));
    self->times[f->i] += noh_now();
    NOH_SLEEP(NOH_MS(1));
  }
  qsort(self->times, CALLS, sizeof *self->times, by_length);
  printf("%" PRId64 " %" PRId64 " %" PRId64, self->times[CALLS / 2], self->times[CALLS * 99 / 100],
         self->times[CALLS - 1]);
  NOH_END;
}

static void log_all_but_refusals(const char *line, void *context) {
  (void)context;
  if (!strstr(line, "noh.name.stalled was not delivered"))
    fprintf(stderr, "%s\n", line);
}

NOH_MAIN(argc, argv) {
  bool serves = argc == 3 && strcmp(argv[1], "serve") == 0;
  if (!serves && (argc != 3 || strcmp(argv[1], "drive") != 0)) {
    fputs("usage: bench-flood serve|drive URL\n", stderr);
    return 2;
  }
  noh_configure(&(noh_options){.log = log_all_but_refusals});
  noh_node node = noh_node_connect(&(noh_node_options){.url = argv[2]});
  if (serves) {
    Sink stalled = Sink_new();
    Sink_stall(stalled);
    NOH_EXPORT(node, "stalled", Sink, stalled, take);
    if (NOH_WAIT(NOH_EXPORT(node, "other", Sink, Sink_new(), ping)) == NOH_OK)
      puts("serving");
    fflush(stdout);
    noh_wait_until_idle();
    return 1;
  }
  if (NOH_WAIT(noh_node_ready(node)) != NOH_OK)
    return 1;
  Flood flood = Flood_new();
  Flood_run(flood, NOH_IMPORT(node, "stalled", Sink));
  NOH_WAIT(Caller_run(Caller_new(), NOH_IMPORT(node, "other", Sink)));
  NOH_WAIT(NOH_KILL(flood));
  noh_node_stats stats = noh_node_get_stats(node);
  printf(" %" PRIu64 " %" PRIu64 "\n", stats.sent, stats.not_delivered);
  return 0;
}
