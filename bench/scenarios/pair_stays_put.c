/* pair-stays-put: what spare workers cost two actors that only talk to each other. */
#include "harness/harness.h"

#include <stdlib.h>

enum { MESSAGES = 10000000, RUNS = 5 };

NOH_ACTOR(Player);
NOH_STATE(Player, (Player, partner));
NOH_INIT(Player) {}
NOH_DO(Player, meet, (Player, partner)) { NOH_SET(self->partner, partner); }
NOH_DO(Player, hit, (unsigned, left)) {
  if (left > 1)
    Player_hit(self->partner, left - 1);
}

static usage play(unsigned workers) {
  start_runtime(workers);
  Player first = Player_new(), second = Player_new();
  Player_meet(first, second);
  Player_meet(second, first);
  usage start = usage_now();
  Player_hit(first, MESSAGES);
  noh_wait_until_idle();
  usage used = usage_since(start);
  require(noh_get_stats().messages == MESSAGES + 2, "every message is handled");
  end_runtime();
  return used;
}

static int compare_walls(const void *first, const void *second) {
  noh_duration a = ((const usage *)first)->wall, b = ((const usage *)second)->wall;
  return (a > b) - (a < b);
}

static usage median(usage runs[RUNS]) {
  qsort(runs, RUNS, sizeof *runs, compare_walls);
  return runs[RUNS / 2];
}

void pair_stays_put(void) {
  usage with_one[RUNS], with_eight[RUNS];
  for (size_t run = 0; run < RUNS; run++) {
    with_one[run] = play(1);
    with_eight[run] = play(8);
  }
  usage one = median(with_one), eight = median(with_eight);
  report("a message, 1 worker", (double)one.wall / MESSAGES, "ns");
  report("a message, 8 workers", (double)eight.wall / MESSAGES, "ns");
  report_at_least("rate with 8 workers, of that with 1",
                  100 * (double)one.wall / (double)eight.wall, 80, "%");
  report_at_most("CPU, 8 workers", cores_used(eight), 1.3, "cores");
  report_at_most("futex calls per 100 messages", 100 * (double)eight.futex_calls / MESSAGES, 1, "");
}
