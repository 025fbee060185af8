/* The memory of actors that have handled one message and wait for more. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SPAWNS_PER_ROUND = 1000 };

NOH_ACTOR(Idler);
NOH_ACTOR(Keeper);
static void Keeper_reply(Keeper to, uint64_t value);

NOH_STATE(Idler, (Keeper, keeper));
NOH_INIT(Idler, (Keeper, keeper)) { NOH_SET(self->keeper, keeper); }
NOH_DO(Idler, echo, (uint64_t, value)) { Keeper_reply(self->keeper, value); }

NOH_STATE(Keeper, (Idler *, idlers), (uint64_t, wanted), (uint64_t, spawned), (uint64_t, replies),
          (uint64_t, sum), (noh_reply(uint64_t), done));

NOH_INIT(Keeper, (uint64_t, wanted)) {
  self->wanted = wanted;
  self->idlers = calloc(wanted, sizeof *self->idlers);
  if (!self->idlers)
    noh_fail("no memory for the handles");
}

NOH_FINAL(Keeper) {
  for (uint64_t i = 0; i < self->spawned; i++)
    NOH_RELEASE(self->idlers[i]);
  free(self->idlers);
}

static void spawn_round(Keeper_state *self) {
  for (int left = SPAWNS_PER_ROUND; left > 0 && self->spawned < self->wanted; left--) {
    Idler idler = Idler_new(Keeper_self(self));
    NOH_SET(self->idlers[self->spawned], idler);
    Idler_echo(idler, self->spawned++);
  }
}

NOH_DO(Keeper, reply, (uint64_t, value)) {
  self->sum += value;
  if (++self->replies == self->wanted)
    NOH_REPLY(self->done, self->sum);
  else if (self->replies == self->spawned)
    spawn_round(self);
}

NOH_ASK(Keeper, uint64_t, run) {
  NOH_SET(self->done, NOH_DEFER());
  spawn_round(self);
  return 0;
}

NOH_DO(Keeper, stop) { noh_quit(); }

static int64_t resident_bytes(void) {
  static const char label[] = "VmRSS:";
  FILE *status = fopen("/proc/self/status", "r");
  char line[256];
  int64_t kib = -1;
  while (status && kib < 0 && fgets(line, sizeof line, status))
    if (strncmp(line, label, strlen(label)) == 0)
      kib = strtoll(line + strlen(label), NULL, 10);
  if (kib < 0)
    noh_panic("/proc/self/status does not give the resident set");
  (void)fclose(status);
  return kib * 1024;
}

uint64_t idle(uint64_t n) {
  int64_t before = resident_bytes();
  clock_start();
  Keeper keeper = Keeper_new(n);
  uint64_t sum = wait_for_check(Keeper_run(keeper));
  clock_stop();
  report_bytes_per_actor((resident_bytes() - before) / (int64_t)n);
  Keeper_stop(keeper);
  return sum;
}
