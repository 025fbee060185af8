/* The collected region, and its containers. */
#include "check.h"
#include <noh/noh.h>

NOH_GC(Node);
NOH_STRUCT(Node, (int, n), (Node_gc, next));
NOH_GC(Litter, sweep);
NOH_STRUCT(Litter, (int, n));
NOH_GC_ARRAY(Nodes, Node_ro);
typedef union {
  Node_gc node;
  long number;
} Either;
NOH_TRACED_STRUCT(Tagged, trace_tagged, (bool, is_node), (Either, as));
NOH_LIST(Queue, int);
NOH_DICT(Index, int, Node_gc);
NOH_RC(Cell);
NOH_STRUCT(Cell, (int, n));

NOH_ACTOR(Graph);
NOH_STATE(Graph, (Nodes_gc, nodes), (Tagged, tagged), (Index, index), (Cell_rc, cell),
          (int, swept));

void trace_tagged(Tagged *tagged, noh_tracer *tracer) {
  if (tagged->is_node)
    NOH_TRACE(tracer, tagged->as.node);
}

void sweep(Litter *litter) {
  Graph_state *self = noh_gc_state();
  if (self)
    self->swept += litter->n;
}

NOH_INIT(Graph) {}
NOH_DO(Graph, build) {
  Node_gc ring = NOH_NEW(self, Node, .n = 1);
  ring->next = NOH_NEW(self, Node, .n = 2, .next = ring);
  self->nodes = Nodes_new(self, 2);
  self->nodes->items[1] = ring;
  self->tagged = (Tagged){true, {NOH_NEW(self, Node, .n = 3)}};
  NOH_SET(self->index, Index_new(self));
  CHECK(Index_put(self->index, 7, ring) && Index_put(self->index, 8, ring->next));
  NOH_SET(self->cell, NOH_NEW_RC(self, Cell, .n = 4));
  NOH_NEW(self, Litter, .n = 5);
  noh_gc_charge(self, 100);
  noh_gc_collect(self);
}
NOH_DO(Graph, show) {
  const noh_gc_stats stats = noh_gc_get_stats(self);
  CHECK(stats.collections > 0 && stats.charged >= 100 && self->nodes->count == 2);
  printf("%d %d %d %d %d\n", self->nodes->items[1]->next->next->n, Index_get(self->index, 8)->n,
         self->tagged.as.node->n, self->cell.pointer->n, self->swept);

  CHECK(Index_remove(self->index, 7) && !Index_find(self->index, 7));
  CHECK(Index_key_at(self->index, 0) == 8 && (*Index_value_at(self->index, 0))->n == 2);
  Index_clear(self->index);
  Queue queue = Queue_new(self);
  Queue_push(queue, 1);
  Queue_push(queue, 2);
  Queue_insert(queue, 0, 3);
  *Queue_at(queue, 1) += 10;
  CHECK(Queue_pop(queue) == 2 && Queue_remove(queue, 0) == 3);
  printf("%d is left\n", Queue_get(queue, 0));
  Queue_clear(queue);
  CHECK(Queue_size(queue) + Index_size(self->index) == 0);
}

NOH_MAIN(argc, argv) {
  noh_gc_set_floor(1 << 20);
  noh_gc_set_stress(false);
  Graph graph = NOH_SPAWN(Graph, &(noh_spawn_options){.heap_limit = 16 << 20});
  Graph_build(graph);
  Graph_show(graph);
}
