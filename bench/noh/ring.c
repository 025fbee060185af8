/* A token goes round a ring of actors. */
#include "bench.h"

enum { RING_SIZE = 503 };

NOH_ACTOR(Link);
NOH_STATE(Link, (uint64_t, number), (Link, next), (noh_reply(uint64_t), done));

NOH_INIT(Link, (uint64_t, number), (Link, next), (noh_reply(uint64_t), done)) {
  self->number = number;
  NOH_SET(self->next, next);
  NOH_SET(self->done, done);
}

NOH_DO(Link, join, (Link, next)) { NOH_SET(self->next, next); }

NOH_DO(Link, pass, (uint64_t, token)) {
  if (token == 0)
    NOH_REPLY(self->done, self->number);
  else
    Link_pass(self->next, token - 1);
}

NOH_ACTOR(Ring);
NOH_STATE(Ring);
NOH_INIT(Ring) {}

NOH_ASK(Ring, uint64_t, run, (uint64_t, token)) {
  noh_reply(uint64_t) done = NOH_DEFER();
  Link last = Link_new(RING_SIZE - 1, (Link){0}, done);
  Link first = last;
  for (uint64_t number = RING_SIZE - 1; number-- > 0;)
    NOH_LET(first, Link_new(number, first, done));
  Link_join(last, first);
  Link_pass(first, token);
  return 0;
}

uint64_t ring(uint64_t n) { return wait_for_check(Ring_run(Ring_new(), n)); }
