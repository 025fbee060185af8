/* Every form of parallel loop, with no captures and with many kinds of them. */
#include <noh/noh.h>

NOH_ACTOR(Box);
NOH_STATE(Box, (double, xs, 8));
NOH_STRUCT(Label, (noh_str, text), (Box, box));

typedef struct span {
  int least, most;
} span;

static span widen(span a, span b) {
  return (span){a.least < b.least ? a.least : b.least, a.most > b.most ? a.most : b.most};
}

static void unused_private(size_t, size_t);
NOH_PAR_EACH(unused_private, i) {}

NOH_PAR_RANGE(bare_range, lo, hi) {}
NOH_PAR_RANGE(full_range, from, to, (Label, label), (span, bounds), (unsigned long, n),
              (Box_state *, self), (noh_reply(int), reply)) {}
NOH_PAR_EACH(scale, i, (double *, xs), (const double, factor)) {
  if (i == 0)
    return;
  NOH_SCOPE { xs[i] *= factor; }
}
NOH_PAR_FOLD(double, squares, 0.0, NOH_ADD, i, (const double *, xs)) { return xs[i] * xs[i]; }
NOH_PAR_FOLD(unsigned long, count, 0, NOH_ADD, i) { return 1; }
NOH_PAR_FOLD(span, extent, ((span){99, -99}), widen, i) { return (span){(int)i, (int)i}; }
NOH_PAR_FIND(negative, i, (const double *, xs)) { return xs[i] < 0; }
NOH_PAR_CALL(bare_call) {}
NOH_PAR_CALL(recurse, (int, depth), (noh_str, text)) {
  if (depth > 0)
    NOH_PAR_FORK(recurse(depth - 1, text), bare_call());
  else
    bare_call();
}
NOH_PAR_DONE(bare_done, status, reason) {}
NOH_PAR_DONE(full_done, outcome, reason, (Label, label)) {}

NOH_ASK(Box, double, run, (Label, label)) {
  NOH_BEGIN(f);
  NOH_PAR_AWAIT(scale(0, 8, self->xs, 2));
  NOH_PAR_THEN(bare_range(0, 1, 0), full_done(label));
  while (self->xs[0] > 0)
    NOH_PAR_AWAIT(full_range(0, negative(0, 8, self->xs), 1, label, extent(0, 3), 1, self, NULL));
  NOH_PAR_THEN(scale(0, 0, NULL, 1), bare_done());
  NOH_END;
  return squares(0, count(0, 8), self->xs);
}
