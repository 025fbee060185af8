/* An actor that keeps a list in its collected region, and never frees a node. */
#include <inttypes.h>
#include <noh/noh.h>
#include <stdio.h>

NOH_GC(Node);
NOH_STRUCT(Node, (int64_t, n), (Node_gc, next));

NOH_ACTOR(Keeper);
NOH_STATE(Keeper, (Node_gc, head));
NOH_INIT(Keeper) {}

NOH_DO(Keeper, push, (int64_t, n)) { self->head = NOH_NEW(self, Node, .n = n, .next = self->head); }
NOH_DO(Keeper, forget) { self->head = NULL; }

NOH_DO(Keeper, report) {
  int64_t sum = 0;
  for (Node_ro node = self->head; node; node = node->next)
    sum += node->n;
  noh_gc_stats stats = noh_gc_get_stats(self);
  printf("sum %" PRId64 "; %" PRIu64 " bytes allocated, %" PRIu64 " held\n", sum, stats.allocated,
         stats.held);
}

NOH_MAIN(argc, argv) {
  Keeper keeper = Keeper_new();
  for (int round = 0; round < 100; round++) {
    Keeper_forget(keeper);
    for (int64_t n = 1; n <= 100; n++)
      Keeper_push(keeper, n);
  }
  Keeper_report(keeper);
}
