/* Many actors that all know each other ping one another at random. */
#include "bench.h"

enum { PEERS = 120 };

NOH_ACTOR(Peer);
NOH_STRUCT(Crowd, (Peer, peers, PEERS));

NOH_STATE(Peer, (uint64_t, number), (uint64_t, random), (uint64_t, left), (uint64_t, sum),
          (noh_reply(uint64_t), done), (Crowd, crowd));

NOH_INIT(Peer, (uint64_t, number)) {
  self->number = number;
  self->random = number + 1;
}

static void Peer_pong(Peer to, uint64_t from);

NOH_DO(Peer, meet, (Crowd, crowd)) { NOH_SET(self->crowd, crowd); }
NOH_DO(Peer, ping, (uint64_t, from)) { Peer_pong(self->crowd.peers[from], self->number); }

static void ping_somebody(Peer_state *self) {
  self->random = next_random(self->random);
  uint64_t other = (self->number + 1 + self->random % (PEERS - 1)) % PEERS;
  Peer_ping(self->crowd.peers[other], self->number);
}

NOH_DO(Peer, pong, (uint64_t, from)) {
  self->sum += from;
  if (--self->left == 0)
    NOH_REPLY(self->done, self->sum);
  else
    ping_somebody(self);
}

NOH_ASK(Peer, uint64_t, run, (uint64_t, pings)) {
  self->left = pings;
  NOH_SET(self->done, NOH_DEFER());
  ping_somebody(self);
  return 0;
}

uint64_t big(uint64_t n) {
  Crowd crowd = {0};
  for (uint64_t i = 0; i < PEERS; i++)
    NOH_LET(crowd.peers[i], Peer_new(i));
  for (int i = 0; i < PEERS; i++)
    Peer_meet(crowd.peers[i], crowd);
  noh_group(uint64_t) sums = NOH_GROUP_NEW(uint64_t);
  for (int i = 0; i < PEERS; i++)
    NOH_GROUP_ADD(sums, Peer_run(crowd.peers[i], n));
  uint64_t total = 0;
  while (NOH_GROUP_SIZE(sums) > 0)
    total += wait_for_check(NOH_GROUP_OLDEST(sums));
  return total;
}
