/* bench-tree [MOST]: the time to end a tree of actors, against its size and shape.
 *
 * A wide tree is one owner with all the others as its children, and a deep one is a chain. Each
 * figure is the median of three trees, from the call until the root's end is confirmed. */
#include "durations.h"

#include <noh/noh.h>

#include <stdio.h>
#include <stdlib.h>

enum { RUNS = 3, FEWEST = 1000, LIMIT = 100000000 };

NOH_ACTOR(Member);
NOH_LIST(Members, Member);
NOH_STATE(Member, (Members, children), (Member, child));
NOH_INIT(Member) {}

static Member spawn_child(Member_state *self) {
  return NOH_SPAWN(Member, &(noh_spawn_options){.owner = self});
}

NOH_DO(Member, widen, (size_t, count)) {
  NOH_SET(self->children, Members_new(self));
  for (size_t i = 0; i < count; i++)
    NOH_SCOPE { Members_push(self->children, spawn_child(self)); }
}

void Member_deepen(Member member, size_t count);
NOH_DO(Member, deepen, (size_t, count)) {
  if (count == 0)
    return;
  NOH_SET(self->child, spawn_child(self));
  Member_deepen(self->child, count - 1);
}

static noh_duration time_one(size_t actors, bool deep, bool kills) {
  Member root = Member_new();
  (deep ? Member_deepen : Member_widen)(root, actors - 1);
  noh_wait_until_idle();
  uint64_t before = noh_get_stats().finalized;
  noh_duration began = noh_now();
  noh_status status = NOH_WAIT(kills ? NOH_KILL(root) : NOH_STOP(root, NOH_FOREVER));
  noh_duration taken = noh_now() - began;
  if (status != NOH_OK || noh_get_stats().finalized - before != actors)
    noh_panic("the root's end was confirmed before all %zu actors had ended", actors);
  noh_step_end();
  noh_wait_until_idle();
  return taken;
}

static double ns_an_actor(size_t actors, bool deep, bool kills) {
  noh_duration times[RUNS];
  for (int run = 0; run < RUNS; run++)
    times[run] = time_one(actors, deep, kills);
  qsort(times, RUNS, sizeof *times, by_length);
  noh_duration median = times[RUNS / 2];
  return (double)median / (double)actors;
}

NOH_MAIN(argc, argv) {
  char *end = "";
  long most = argc > 1 ? strtol(argv[1], &end, 10) : 1000000;
  if (argc > 2 || *end || most < FEWEST || most > LIMIT) {
    fprintf(stderr, "usage: bench-tree [MOST], with MOST from %d to %d actors\n", FEWEST, LIMIT);
    return 2;
  }
  printf("ns an actor\n%10s %10s %10s %10s %10s\n", "actors", "kill wide", "kill deep", "stop wide",
         "stop deep");
  for (size_t actors = FEWEST; actors <= (size_t)most; actors *= 10) {
    printf("%10zu", actors);
    for (int column = 0; column < 4; column++)
      printf(" %10.0f", ns_an_actor(actors, column % 2, column < 2));
    printf("\n");
  }
}
