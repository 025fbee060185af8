/* Two actors pass a number back and forth. */
#include "bench.h"

NOH_ACTOR(Ping);
NOH_ACTOR(Pong);
static void Ping_pong(Ping to, uint64_t value);

NOH_STATE(Pong, (Ping, ping));
NOH_INIT(Pong, (Ping, ping)) { NOH_SET(self->ping, ping); }
NOH_DO(Pong, ping, (uint64_t, value)) { Ping_pong(self->ping, value + 1); }

NOH_STATE(Ping, (Pong, pong), (uint64_t, goal), (noh_reply(uint64_t), done));
NOH_INIT(Ping) { NOH_SET(self->pong, Pong_new(Ping_self(self))); }

NOH_ASK(Ping, uint64_t, play, (uint64_t, goal)) {
  self->goal = goal;
  NOH_SET(self->done, NOH_DEFER());
  Pong_ping(self->pong, 0);
  return 0;
}

NOH_DO(Ping, pong, (uint64_t, value)) {
  if (value == self->goal)
    NOH_REPLY(self->done, value);
  else
    Pong_ping(self->pong, value);
}

uint64_t pingpong(uint64_t n) { return wait_for_check(Ping_play(Ping_new(), n)); }
