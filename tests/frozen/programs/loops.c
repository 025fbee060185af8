/* Parallel loops. */
#include "check.h"
#include <noh/noh.h>

enum { COUNT = 1000 };

NOH_PAR_RANGE(number, lo, hi, (double *, items)) {
  for (size_t i = lo; i < hi; i++)
    items[i] = (double)i;
}
NOH_PAR_EACH(scale, i, (double *, items), (double, by)) { items[i] *= by; }
NOH_PAR_FOLD(size_t, squares, 0, NOH_ADD, i) { return i * i; }
NOH_PAR_FIND(above, i, (const double *, items), (double, bound)) { return items[i] > bound; }
NOH_PAR_CALL(store, (int *, place), (int, n)) { *place = n; }
NOH_PAR_DONE(report, status, reason, (const double *, items)) {
  CHECK(status == NOH_OK && !*reason);
  printf("afterwards %.0f\n", noh_par_sum(items, COUNT));
}

NOH_ACTOR(Table);
NOH_STATE(Table, (double, items, COUNT));
NOH_INIT(Table) { number(0, COUNT, 100, self->items); }
NOH_ASK(Table, double, halve) {
  NOH_BEGIN(f);
  NOH_PAR_AWAIT(scale(0, COUNT, self->items, 0.5));
  NOH_END;
  return noh_par_sum(self->items, COUNT);
}

NOH_MAIN(argc, argv) {
  static double items[COUNT];
  number(0, COUNT, 0, items);
  scale(0, COUNT, items, 2);
  int left = 0, right = 0;
  NOH_PAR_FORK(store(&left, 1), store(&right, 2));
  double half = 0;
  CHECK_OK(NOH_WAIT(half, Table_halve(Table_new())));
  printf("%zu %zu %d %d %.0f %.1f\n", squares(0, COUNT), above(0, COUNT, items, 1000), left, right,
         half, noh_par_sumf((const float[]){1, 2.5f}, 2));
  NOH_PAR_THEN(scale(0, COUNT, items, 2), report(items));
}
