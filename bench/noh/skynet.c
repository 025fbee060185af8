/* A tree of short-lived actors, ten to a parent, adds up its leaves' numbers. */
#include "bench.h"

enum { CHILDREN = 10 };

NOH_ACTOR(Cell);
NOH_STATE(Cell, (Cell, parent), (uint64_t, sum), (unsigned, due), (noh_reply(uint64_t), done));
NOH_INIT(Cell, (Cell, parent)) { NOH_SET(self->parent, parent); }

static void Cell_add(Cell to, uint64_t result);
static void Cell_grow(Cell to, uint64_t first, uint64_t leaves);

static void finish(Cell_state *self, uint64_t result) {
  if (NOH_IS_NULL(self->parent))
    NOH_REPLY(self->done, result);
  else
    Cell_add(self->parent, result);
}

NOH_DO(Cell, add, (uint64_t, result)) {
  self->sum += result;
  if (--self->due == 0)
    finish(self, self->sum);
}

NOH_DO(Cell, grow, (uint64_t, first), (uint64_t, leaves)) {
  if (leaves == 1) {
    finish(self, first);
    return;
  }
  self->due = CHILDREN;
  for (uint64_t k = 0; k < CHILDREN; k++)
    Cell_grow(Cell_new(Cell_self(self)), first + k * (leaves / CHILDREN), leaves / CHILDREN);
}

NOH_ASK(Cell, uint64_t, be_root, (uint64_t, leaves)) {
  NOH_SET(self->done, NOH_DEFER());
  Cell_grow(Cell_self(self), 0, leaves);
  return 0;
}

uint64_t skynet(uint64_t n) {
  uint64_t power = n;
  while (power % CHILDREN == 0)
    power /= CHILDREN;
  if (power != 1)
    refuse_size("a power of ten");
  return wait_for_check(Cell_be_root(Cell_new((Cell){0}), n));
}
