/* Actors that each keep one large tree, and build and drop many small ones. */
#include "bench.h"

enum { GROWERS = 8, KEPT_DEPTH = 16, PASSING_DEPTH = 10 };

NOH_GC(Tree);
NOH_STRUCT(Tree, (uint64_t, value), (Tree_gc, left), (Tree_gc, right));

NOH_ACTOR(Grower);
NOH_STATE(Grower, (Tree_gc, kept), (uint64_t, sum));

static inline Tree_gc grow(Grower_state *self, uint64_t value, int depth) {
  Tree_gc tree = NOH_NEW(self, Tree, .value = value);
  if (depth > 0) {
    tree->left = grow(self, 2 * value, depth - 1);
    tree->right = grow(self, 2 * value + 1, depth - 1);
  }
  return tree;
}

static inline uint64_t sum_of(Tree_ro tree) {
  return tree->left ? tree->value + sum_of(tree->left) + sum_of(tree->right) : tree->value;
}

NOH_INIT(Grower) {}
NOH_DO(Grower, plant) { self->kept = grow(self, 1, KEPT_DEPTH); }
NOH_DO(Grower, add, (uint64_t, value)) { self->sum += sum_of(grow(self, value, PASSING_DEPTH)); }
NOH_ASK(Grower, uint64_t, total) { return self->sum + sum_of(self->kept); }

/* The grower ends when it has answered, since no handle to it is left. */
static noh_future(uint64_t) start_grower(uint64_t n) {
  noh_future(uint64_t) total = {0};
  NOH_SCOPE {
    Grower grower = Grower_new();
    Grower_plant(grower);
    for (uint64_t value = 1; value <= n; value++)
      Grower_add(grower, value);
    NOH_LET(total, Grower_total(grower));
  }
  return total;
}

uint64_t trees(uint64_t n) {
  noh_future(uint64_t) totals[GROWERS];
  for (int i = 0; i < GROWERS; i++)
    totals[i] = start_grower(n);
  uint64_t check = 0;
  for (int i = 0; i < GROWERS; i++)
    check += wait_for_check(totals[i]);
  return check;
}
