/* The server that the tests of alts share. */
#ifndef NOH_TESTS_ACTOR_DESK_H
#define NOH_TESTS_ACTOR_DESK_H

#include "outcomes.h"

NOH_ACTOR(Desk);
NOH_STATE(Desk, (bool, shut), (int, credit), (int, counted));
NOH_PORT(Desk, int, a, (int, value));
NOH_PORT(Desk, int, b, (int, value));

/* Answers a with twice its value, and b with three times. */
static inline int answer(void) {
  if (NOH_GOT(Desk_a))
    NOH_ANSWER(Desk_a, 2 * NOH_ARG(Desk_a, value));
  else if (NOH_GOT(Desk_b))
    NOH_ANSWER(Desk_b, 3 * NOH_ARG(Desk_b, value));
  return NOH_ARM();
}

NOH_ASYNC(Desk, int, take, (noh_duration, timeout)) {
  NOH_BEGIN(f);
  NOH_ALT(timeout, (Desk_a, !self->shut), (Desk_b));
  return answer();
  NOH_END;
}
NOH_ASYNC(Desk, void, serve_in_helpers) {
  NOH_BEGIN(f);
  for (;;)
    NOH_AWAIT(Desk_take(self, NOH_FOREVER));
  NOH_END;
}

enum start { BARE, SERVING, FAILING };

NOH_INIT(Desk, (int, start)) {
  if (start != BARE)
    Desk_serve_in_helpers(self);
  if (start == FAILING)
    noh_fail("no desk");
}
NOH_FINAL(Desk) { note("final"); }

NOH_DO(Desk, shut, (bool, shut)) { self->shut = shut; }
NOH_DO(Desk, say, (int, word)) { note("%d", word); }
NOH_ASK(Desk, int, once, (noh_duration, timeout)) {
  NOH_BEGIN(f);
  NOH_ALT(timeout, (Desk_a, !self->shut), (Desk_b));
  return answer();
  NOH_END;
}

NOH_DO(Desk, open_after, (Gate, gate)) {
  NOH_BEGIN(f);
  NOH_AWAIT(Gate_wait(gate, 0));
  self->shut = false;
  NOH_END;
}

NOH_DO(Desk, spend) {
  NOH_BEGIN(f);
  NOH_ALT(NOH_FOREVER, (Desk_a, self->credit > 0));
  self->credit--;
  answer();
  NOH_END;
}

#endif
