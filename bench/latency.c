/* The latency workload of peers/WORKLOADS.md: how long one ask takes. latency.py drives it.
 *
 *   bench-latency idle|flood WORKERS    prints ns at p50, p99 and p99.9
 */
#include "durations.h"

#include <inttypes.h>
#include <noh/noh.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARM_UP = 50, ASKS = 2000, PAIRS = 16, BALLS = 16 };

static atomic_bool over; /* relaxed: it publishes nothing */

NOH_ACTOR(Player);
NOH_STATE(Player, (Player, other));
NOH_INIT(Player) {}
NOH_DO(Player, meet, (Player, other)) { NOH_SET(self->other, other); }

NOH_DO(Player, hit, (uint64_t, ball)) {
  if (!atomic_load_explicit(&over, memory_order_relaxed))
    Player_hit(self->other, ball + 1);
}

static void start_pair(void) {
  Player a = Player_new(), b = Player_new();
  Player_meet(a, b);
  Player_meet(b, a);
  for (int i = 0; i < BALLS; i++)
    Player_hit(a, 0);
}

NOH_ACTOR(Server);
NOH_STATE(Server);
NOH_INIT(Server) {}
NOH_ASK(Server, int, twice, (int, value)) { return 2 * value; }

NOH_ACTOR(Client);
NOH_STATE(Client, (noh_duration, times, WARM_UP + ASKS));
NOH_INIT(Client) {}

static void report(noh_duration *times) {
  qsort(times, ASKS, sizeof *times, by_length);
  printf("%" PRId64 " %" PRId64 " %" PRId64 "\n", times[ASKS / 2], times[ASKS * 99 / 100],
         times[ASKS * 999 / 1000]);
}

/* Answers whether every reply was right. */
NOH_ASK(Client, bool, run, (Server, server)) {
  NOH_BEGIN(f, (int, i), (int, reply), (noh_duration, start));
  for (f->i = 0; f->i < WARM_UP + ASKS; f->i++) {
    NOH_SLEEP(NOH_MS(1));
    f->start = noh_now();
    NOH_AWAIT(f->reply, Server_twice(server, f->i));
    self->times[f->i] = noh_now() - f->start;
    if (f->reply != 2 * f->i)
      return false;
  }
  report(self->times + WARM_UP);
  return true;
  NOH_END;
}

NOH_MAIN(argc, argv) {
  unsigned long workers = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
  bool floods = argc == 3 && strcmp(argv[1], "flood") == 0;
  if (workers < 1 || workers > NOH_MAX_WORKERS || (!floods && strcmp(argv[1], "idle") != 0)) {
    fputs("usage: bench-latency idle|flood WORKERS\n", stderr);
    return 2;
  }
  noh_configure(&(noh_options){.workers = (unsigned)workers});
  for (int i = 0; floods && i < PAIRS; i++)
    start_pair();
  bool right = false;
  NOH_WAIT(right, Client_run(Client_new(), Server_new()));
  atomic_store_explicit(&over, true, memory_order_relaxed);
  if (!right)
    fputs("bench-latency: a reply was wrong or missing\n", stderr);
  return !right;
}
