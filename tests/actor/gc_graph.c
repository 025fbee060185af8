/* Random changes to a random graph with every kind of object, against a plain model.
 *
 * A vertex is an object with an id and a few edges. What carries the edges depends on its shape, so
 * the graph runs through small and large objects, arrays, unions, lists, dicts and Rcs. Now and
 * then it sprouts thousands at once, so that their types settle in pages, and later thin out there.
 */
#include "fixtures.h"

#include <stdlib.h>

enum { EDGES = 3, ROOTS = 6, NONE = 0 };
enum shape { INLINE, PAIRS, UNION, MORTAL, LIST, ARRAY, DICT, RC, KNOT, LARGE, LONG_ARRAY, SHAPES };

NOH_GC(Vertex);
NOH_GC_ARRAY(Row, Vertex_gc);
NOH_LIST(Vertices, Vertex_gc);
NOH_DICT(Table, int, Vertex_gc);
NOH_RC(Shared);
NOH_STRUCT(Shared, (Vertex_gc, edges, EDGES), (Shared_rc, itself), (noh_str, token));
NOH_GC(Large);
NOH_STRUCT(Large, (char, filler, 4096), (Vertex_gc, edges, EDGES));
NOH_GC(Mortal, end_mortal);
NOH_STRUCT(Mortal, (unsigned, id), (Vertex_gc, edges, EDGES), (noh_str, token),
           (unsigned char *, deaths));
NOH_GC(Pair);
NOH_STRUCT(Pair, (Pair_gc, rest), (Vertex_gc, edge));
NOH_GC(Holder);
NOH_STRUCT(Holder, (Vertices, list), (Table, dict), (Shared_rc, rc));

typedef union {
  Vertex_gc edges[EDGES];
  Large_gc large;
  Row_gc row;
  Mortal_gc mortal;
  Holder_gc holder;
  Pair_gc pairs;
} Body;
NOH_GC(Tagged);
NOH_TRACED_STRUCT(Tagged, trace_tagged, (enum shape, shape), (Body, as));
NOH_STRUCT(Vertex, (unsigned, id), (Vertex_gc, edges, EDGES), (Tagged_gc, body));

void trace_tagged(Tagged *tagged, noh_tracer *tracer) {
  if (tagged->shape == UNION)
    for (int i = 0; i < EDGES; i++)
      NOH_TRACE(tracer, tagged->as.edges[i]);
  else if (tagged->shape == LARGE)
    NOH_TRACE(tracer, tagged->as.large);
  else if (tagged->shape == ARRAY || tagged->shape == LONG_ARRAY)
    NOH_TRACE(tracer, tagged->as.row);
  else if (tagged->shape == MORTAL)
    NOH_TRACE(tracer, tagged->as.mortal);
  else if (tagged->shape == PAIRS)
    NOH_TRACE(tracer, tagged->as.pairs);
  else
    NOH_TRACE(tracer, tagged->as.holder);
}

/* Indexed by id, which is never NONE. */
struct model {
  unsigned (*edges)[EDGES];
  unsigned char *shapes;
  unsigned char *deaths;
  Vertex_gc *found; /* in the last walk */
  unsigned *reached;
  unsigned reached_count;
  unsigned count;
  unsigned roots[ROOTS];
};

NOH_ACTOR(Graph);
NOH_STATE(Graph, (Vertex_gc, roots, ROOTS), (struct model, model), (test_random, random),
          (noh_str, token));

/* What it reaches must still be whole. */
void end_mortal(Mortal *mortal) {
  mortal->deaths[mortal->id]++;
  for (int i = 0; i < EDGES; i++)
    CHECK(!mortal->edges[i] || mortal->edges[i]->id != NONE);
  CHECK_TEXT(mortal->token, "token");
}

static Vertex_gc *edge_of(Vertex_gc vertex, int i) {
  Body *body = vertex->body ? &vertex->body->as : NULL;
  switch (body ? vertex->body->shape : INLINE) {
  case INLINE:
    return &vertex->edges[i];
  case PAIRS:
    return &(i == 0 ? body->pairs : i == 1 ? body->pairs->rest : body->pairs->rest->rest)->edge;
  case LARGE:
    return &body->large->edges[i];
  case ARRAY:
  case LONG_ARRAY:
    return &body->row->items[body->row->count - 1 - (size_t)i];
  case UNION:
    return &body->edges[i];
  case LIST:
    return Vertices_at(body->holder->list, (size_t)i);
  case DICT:
    return Table_find(body->holder->dict, i);
  case MORTAL:
    return &body->mortal->edges[i];
  default:
    return &body->holder->rc.pointer->edges[i];
  }
}

static Holder_gc holder_new(Graph_state *self, enum shape shape) {
  if (shape == RC || shape == KNOT) {
    Shared_rc rc = NOH_NEW_RC(self, Shared, .token = self->token);
    if (shape == KNOT)
      NOH_SET(rc.pointer->itself, rc);
    return NOH_NEW(self, Holder, .rc = rc);
  }
  Holder_gc holder = NOH_NEW(self, Holder, .list = Vertices_new(self), .dict = Table_new(self));
  for (int i = 0; i < EDGES; i++) {
    Vertices_push(holder->list, NULL);
    Table_put(holder->dict, i, NULL);
  }
  return holder;
}

static unsigned below(Graph_state *self, unsigned bound) {
  return (unsigned)random_below(&self->random, bound);
}

static Vertex_gc vertex_new(Graph_state *self, enum shape shape) {
  struct model *model = &self->model;
  unsigned id = ++model->count;
  model->shapes[id] = (unsigned char)shape;
  if (shape == INLINE)
    return NOH_NEW(self, Vertex, .id = id);
  Tagged_gc body = NOH_NEW(self, Tagged, .shape = shape);
  if (shape == LARGE)
    body->as.large = NOH_NEW(self, Large);
  else if (shape == ARRAY || shape == LONG_ARRAY)
    body->as.row = Row_new(self, EDGES + below(self, 20) + (shape == ARRAY ? 0 : 500));
  else if (shape == PAIRS)
    body->as.pairs = NOH_NEW(self, Pair, .rest = NOH_NEW(self, Pair, .rest = NOH_NEW(self, Pair)));
  else if (shape == MORTAL)
    body->as.mortal =
        NOH_NEW(self, Mortal, .id = id, .token = self->token, .deaths = model->deaths);
  else if (shape != UNION)
    body->as.holder = holder_new(self, shape);
  return NOH_NEW(self, Vertex, .id = id, .body = body);
}

static void reach(struct model *model, Vertex_gc vertex, unsigned id) {
  if (!CHECK_EQUAL(vertex ? vertex->id : NONE, id))
    abort();
  if (vertex && !model->found[id]) {
    model->found[id] = vertex;
    model->reached[model->reached_count++] = id;
  }
  CHECK(model->found[id] == vertex); /* what was shared is still one object */
}

/* Walks the graph and the model together. */
static void compare(Graph_state *self) {
  struct model *model = &self->model;
  while (model->reached_count > 0)
    model->found[model->reached[--model->reached_count]] = NULL;
  for (int i = 0; i < ROOTS; i++)
    reach(model, self->roots[i], model->roots[i]);
  for (unsigned done = 0; done < model->reached_count; done++) {
    unsigned id = model->reached[done];
    CHECK_EQUAL(model->deaths[id], 0);
    for (int i = 0; i < EDGES; i++)
      reach(model, *edge_of(model->found[id], i), model->edges[id][i]);
  }
}

/* After two collections, exactly the unreached have gone. */
static void check_the_dead(Graph_state *self) {
  const struct model *model = &self->model;
  uint64_t blocks = 0;
  for (unsigned id = 1; id <= model->count; id++) {
    unsigned shape = model->shapes[id];
    CHECK_EQUAL(model->deaths[id], shape == MORTAL && !model->found[id]);
    if (model->found[id])
      blocks += shape == LIST || shape == DICT ? 2 : shape == RC || shape == KNOT;
  }
  CHECK_EQUAL(noh_gc_get_stats(self).blocks, blocks);
}

static unsigned pick(Graph_state *self) {
  const struct model *model = &self->model;
  return model->reached_count ? model->reached[below(self, model->reached_count)] : NONE;
}

static unsigned add_vertex(Graph_state *self, enum shape shape) {
  Vertex_gc vertex = vertex_new(self, shape);
  reach(&self->model, vertex, vertex->id);
  return vertex->id;
}

/* From NONE, it sets a root. */
static void point(Graph_state *self, unsigned from, unsigned i, unsigned to) {
  struct model *model = &self->model;
  *(from == NONE ? &self->roots[i] : edge_of(model->found[from], (int)i)) = model->found[to];
  (from == NONE ? model->roots : model->edges[from])[i] = to;
}

/* Points a root or an edge at a new vertex, at an old one, or at nothing. */
static void change(Graph_state *self, unsigned growth) {
  unsigned from = below(self, 40) == 0 ? NONE : pick(self);
  unsigned to = below(self, 8) == 0 ? NONE : pick(self);
  if (below(self, 100) < growth)
    to = add_vertex(self, below(self, 3) == 0 ? INLINE : (enum shape)below(self, SHAPES));
  point(self, from, below(self, from == NONE ? ROOTS : EDGES), to);
}

enum { MOST_CHANGES = 100, SPROUT = 6000, SPROUT_EVERY = 20 };

/* Gives a root a tree of one shape, some of whose spare edges lead back. Narrow ones are deeper
 * than the tracer's stack. */
static void sprout(Graph_state *self) {
  enum shape shape = below(self, 3) == 0 ? INLINE : (enum shape)below(self, LIST + 1);
  unsigned first = add_vertex(self, shape), width = below(self, 2) ? 8 : SPROUT;
  unsigned back = below(self, 2) * below(self, 30);
  for (unsigned made = 1; made < SPROUT; made++) {
    unsigned from, i;
    do {
      from = self->model.count - below(self, made < width ? made : width);
      i = below(self, EDGES);
    } while (self->model.edges[from][i] != NONE);
    point(self, from, i, add_vertex(self, shape));
    if (below(self, 100) < back)
      point(self, self->model.count, below(self, EDGES), from - below(self, from - first + 1));
  }
  point(self, NONE, below(self, ROOTS), first);
}

NOH_INIT(Graph, (uint64_t, stream), (size_t, rounds), (noh_str, token)) {
  size_t most = rounds * MOST_CHANGES + (rounds / SPROUT_EVERY + 1) * SPROUT + 1;
  self->random = random_stream(stream);
  self->model = (struct model){
      .edges = calloc(most, sizeof *self->model.edges),
      .shapes = calloc(most, 1),
      .deaths = calloc(most, 1),
      .found = calloc(most, sizeof(Vertex_gc)),
      .reached = calloc(most, sizeof(unsigned)),
  };
  NOH_SET(self->token, token);
}

/* Meanwhile the root is held only by this helper's parameter, and then only by its answer. */
NOH_ASYNC(Graph, Vertex_gc, carry, (Vertex_gc, vertex)) {
  NOH_BEGIN(f);
  NOH_YIELD();
  NOH_END;
  return vertex;
}

/* Gives the bytes that survived. One that is asked for moves all that it can, and others do not. */
NOH_ASYNC(Graph, uint64_t, collect, (bool, asked)) {
  NOH_BEGIN(f);
  if (asked)
    noh_gc_collect(self);
  else
    noh_gc_charge(self, SIZE_MAX / 2);
  NOH_YIELD();
  NOH_END;
  return noh_gc_get_stats(self).survived;
}

NOH_ASK(Graph, void, play, (size_t, rounds)) {
  NOH_BEGIN(f, (size_t, round), (unsigned, root), (uint64_t, survived), (uint64_t, again),
            (noh_future(Vertex_gc), carried));
  for (; f->round < rounds; f->round++) {
    compare(self);
    for (unsigned left = below(self, MOST_CHANGES), growth = below(self, 100); left > 0; left--)
      change(self, growth);
    if (f->round % SPROUT_EVERY == SPROUT_EVERY / 2)
      sprout(self);
    f->root = below(self, ROOTS);
    NOH_SET(f->carried, Graph_carry(self, self->roots[f->root]));
    self->roots[f->root] = NULL;
    NOH_AWAIT(f->carried);
    if (below(self, 4) > 0) {
      self->roots[f->root] = NOH_VALUE(f->carried);
      continue;
    }
    NOH_AWAIT(Graph_collect(self, false));
    NOH_AWAIT(f->survived, Graph_collect(self, false)); /* it frees what the first kept */
    NOH_AWAIT(f->again, Graph_collect(self, below(self, 3) == 0));
    CHECK_EQUAL(f->again, f->survived);
    self->roots[f->root] = NOH_VALUE(f->carried);
    compare(self);
    check_the_dead(self);
  }
  NOH_END;
}

/* The model outlives the actor, whose end must finalize the rest. */
NOH_ASK(Graph, noh_unsafe(struct model *), end) {
  struct model *model = malloc(sizeof *model);
  *model = self->model;
  noh_quit();
  return NOH_UNSAFE(model);
}

static void check_end_of(Graph graph) {
  noh_future(noh_unsafe(struct model *)) ended = Graph_end(graph);
  assert_int_equal(NOH_WAIT(ended), NOH_OK);
  struct model *model = NOH_UNWRAP(NOH_VALUE(ended));
  noh_wait_until_idle();
  for (unsigned id = 1; id <= model->count; id++)
    CHECK_EQUAL(model->deaths[id], model->shapes[id] == MORTAL);
  free(model->edges);
  free(model->shapes);
  free(model->deaths);
  free(model->found);
  free(model->reached);
  free(model);
}

TEST(random_graphs_follow_their_models) {
  noh_str token = noh_str_new("token");
  size_t rounds = scaled(60, 1500);
  Graph graphs[4] = {Graph_new(0, rounds, token), Graph_new(1, rounds, token),
                     Graph_new(2, rounds, token), Graph_new(3, rounds, token)};
  for (size_t i = 0; i < COUNT_OF(graphs); i++)
    Graph_play(graphs[i], rounds);
  noh_wait_until_idle();
  for (size_t i = 0; i < COUNT_OF(graphs); i++)
    check_end_of(graphs[i]);
  assert_int_equal(holders(token), 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {RUNTIME_TEST(random_graphs_follow_their_models)};
  return RUN_TESTS(tests);
}
