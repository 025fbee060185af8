/* Collected objects: what is a root, what moves, and how references are found. */
#include "fixtures.h"

NOH_GC(Node);
NOH_STRUCT(Node, (int64_t, n), (Node_gc, next));

/* With its header, the first just fits 4096 bytes. */
NOH_GC(Fits);
NOH_STRUCT(Fits, (char, filler, 4080), (Node_gc, last));
NOH_GC(Large);
NOH_STRUCT(Large, (char, filler, 4080), (Node_gc, last), (Large_gc, itself));

NOH_STRUCT(Edge, (char, label), (Node_ro, ends, 2));
NOH_GC(Shape);
NOH_STRUCT(Shape, (long double, area), (Edge, edges, 3), (Node *, raw));
NOH_GC_ARRAY(Edges, Edge);
NOH_GC_ARRAY(Letters, char);

typedef union {
  uintptr_t number;
  Node_gc node;
} Either;
NOH_TRACED_STRUCT(Term, trace_term, (bool, is_node), (Either, as), (Node_gc, listed));
NOH_GC(Term);

void trace_term(Term *term, noh_tracer *tracer) {
  if (term->is_node)
    NOH_TRACE(tracer, term->as.node);
  NOH_TRACE(tracer, term->listed); /* a second time, which must do no harm */
}

NOH_ACTOR(Keeper);
NOH_STATE(Keeper, (Node_gc, head), (noh_future(Node_gc), later));
NOH_INIT(Keeper) {}
NOH_DO(Keeper, push, (int64_t, n)) { self->head = NOH_NEW(self, Node, .n = n, .next = self->head); }
NOH_DO(Keeper, collect) { noh_gc_collect(self); }

NOH_ASK(Keeper, int64_t, sum) {
  int64_t sum = 0;
  for (Node_ro node = self->head; node; node = node->next)
    sum += node->n;
  return sum;
}

NOH_ASK(Keeper, uint64_t, survived) { return noh_gc_get_stats(self).survived; }

static Node_gc node(Keeper_state *self, int64_t n) { return NOH_NEW(self, Node, .n = n); }

/* New objects then lie over the old space, so that a stale pointer shows in any build. */
NOH_ASYNC(Keeper, void, churn) {
  NOH_BEGIN(f);
  noh_gc_collect(self);
  NOH_YIELD();
  for (int i = 0; i < 1000; i++)
    node(self, -1);
  NOH_END;
}

TEST(a_keeper_keeps_its_list) {
  Keeper keeper = Keeper_new();
  for (int64_t n = 1; n <= 300; n++)
    Keeper_push(keeper, n);
  assert_answer(Keeper_sum(keeper), 300 * 301 / 2);
  Keeper_collect(keeper);
  assert_answer(Keeper_survived(keeper), 300 * 32);
  assert_answer(Keeper_sum(keeper), 300 * 301 / 2);
}

NOH_ASK(Keeper, void, tie_and_drop) {
  NOH_BEGIN(f);
  self->head = NOH_NEW(self, Node, .n = 1, .next = node(self, 2));
  NOH_SET(self->head->next->next, self->head);
  NOH_AWAIT(Keeper_churn(self));
  CHECK(self->head->next->next == self->head && self->head->next->n == 2);
  CHECK_EQUAL(noh_gc_get_stats(self).survived, 64);
  self->head = NULL;
  NOH_AWAIT(Keeper_churn(self));
  CHECK_EQUAL(noh_gc_get_stats(self).survived, 0);
  NOH_END;
}

TEST(a_cycle_is_kept_whole_and_then_freed) {
  assert_int_equal(NOH_WAIT(Keeper_tie_and_drop(Keeper_new())), NOH_OK);
}

NOH_ASK(Keeper, void, weigh) {
  NOH_BEGIN(f, (Fits_gc, fits), (Large_gc, large), (uintptr_t, fits_at), (uintptr_t, large_at));
  f->fits = NOH_NEW(self, Fits, .last = node(self, 1));
  f->large = NOH_NEW(self, Large, .last = node(self, 2));
  f->large->itself = f->large;
  f->fits_at = (uintptr_t)f->fits;
  f->large_at = (uintptr_t)f->large;
  CHECK_EQUAL(noh_gc_get_stats(self).large, 1);
  noh_gc_collect(self);
  NOH_YIELD();
  CHECK((uintptr_t)f->fits != f->fits_at);
  NOH_AWAIT(Keeper_churn(self));
  NOH_AWAIT(Keeper_churn(self));
  CHECK((uintptr_t)f->large == f->large_at && f->large->itself == f->large);
  CHECK(f->fits->last->n == 1 && f->large->last->n == 2);
  f->large = NULL;
  NOH_AWAIT(Keeper_churn(self));
  CHECK_EQUAL(noh_gc_get_stats(self).large, 0);
  NOH_END;
}

TEST(only_objects_over_4096_bytes_stay_in_place) {
  assert_int_equal(NOH_WAIT(Keeper_weigh(Keeper_new())), NOH_OK);
}

static Node outside = {.n = 99};

NOH_ASK(Keeper, void, nest) {
  NOH_BEGIN(f, (Shape_gc, shape), (Term, term), (Term_gc, number));
  f->shape = NOH_NEW(self, Shape, .area = 1.5L, .edges[2].ends[1] = node(self, 5), .raw = &outside);
  f->term = (Term){.is_node = true, .as.node = node(self, 6), .listed = node(self, 7)};
  f->number = NOH_NEW(self, Term, .as.number = 0x1234560, .listed = f->term.listed);
  CHECK((uintptr_t)f->shape % NOH_MAX_ALIGN == 0 && !f->shape->edges[0].ends[0]);
  NOH_AWAIT(Keeper_churn(self));
  CHECK((uintptr_t)f->shape % NOH_MAX_ALIGN == 0 && f->shape->area == 1.5L);
  CHECK(f->shape->edges[2].ends[1]->n == 5 && f->shape->raw == &outside);
  CHECK(f->term.as.node->n == 6 && f->term.listed->n == 7);
  CHECK(f->number->as.number == 0x1234560 && f->number->listed == f->term.listed);
  NOH_END;
}

TEST(references_are_found_in_structs_arrays_and_unions) {
  assert_int_equal(NOH_WAIT(Keeper_nest(Keeper_new())), NOH_OK);
}

NOH_ASK(Keeper, void, line_up, (size_t, count)) {
  NOH_BEGIN(f, (Edges_gc, edges), (Letters_ro, letters));
  f->edges = Edges_new(self, count);
  for (size_t i = 0; i < count; i++) {
    CHECK(!f->edges->items[i].ends[1]);
    f->edges->items[i].ends[1] = node(self, (int64_t)i);
  }
  {
    Letters_gc letters = Letters_new(self, count);
    memset(letters->items, 'x', count);
    f->letters = letters;
  }
  NOH_AWAIT(Keeper_churn(self));
  CHECK(f->edges->count == count && f->letters->count == count);
  for (size_t i = 0; i < count; i++)
    CHECK(f->edges->items[i].ends[1]->n == (int64_t)i && f->letters->items[i] == 'x');
  NOH_END;
}

TEST(arrays_of_any_length_are_traced) {
  static const size_t counts[] = {0, 1, 8, 9, 169, 170, 4072, 4073};
  Keeper keeper = Keeper_new();
  for (size_t i = 0; i < COUNT_OF(counts); i++)
    assert_int_equal(NOH_WAIT(Keeper_line_up(keeper, counts[i])), NOH_OK);
}

NOH_ASYNC(Keeper, Node_gc, link_later, (Gate, gate), (Node_gc, next)) {
  NOH_BEGIN(f, (Node_gc, made));
  f->made = node(self, 10);
  NOH_AWAIT(Gate_wait(gate, 0));
  f->made->next = next;
  NOH_END;
  return f->made;
}

NOH_ASYNC(Keeper, Edge, edge_to, (int64_t, n)) { return (Edge){.ends = {node(self, n)}}; }

NOH_DO(Keeper, start, (Gate, gate)) {
  NOH_SET(self->later, Keeper_link_later(self, gate, node(self, 5)));
}

NOH_ASK(Keeper, void, stir) {
  NOH_BEGIN(f);
  NOH_AWAIT(Keeper_churn(self));
  NOH_END;
}

NOH_DO(Keeper, take) {
  self->head = NOH_VALUE(self->later);
  NOH_SET(self->later, NULL);
}

TEST(a_helpers_parameters_frame_and_answer_are_roots) {
  Keeper keeper = Keeper_new();
  Gate gate = Gate_new();
  Keeper_start(keeper, gate);
  assert_int_equal(NOH_WAIT(Keeper_stir(keeper)), NOH_OK);
  open_gate(gate, 0, 0);
  assert_int_equal(NOH_WAIT(Keeper_stir(keeper)), NOH_OK);
  Keeper_take(keeper);
  assert_answer(Keeper_sum(keeper), 15);
}

NOH_ASK(Keeper, void, gather) {
  NOH_BEGIN(f, (noh_group(Edge), group), (Edge, edge));
  NOH_SET(f->group, NOH_GROUP_NEW(Edge));
  NOH_GROUP_ADD(f->group, Keeper_edge_to(self, 1));
  NOH_GROUP_ADD(f->group, Keeper_edge_to(self, 2));
  (void)Keeper_edge_to(self, 3);
  NOH_AWAIT(Keeper_churn(self));
  CHECK_EQUAL(noh_gc_get_stats(self).survived, 64);
  NOH_AWAIT(f->edge, NOH_GROUP_NEXT(f->group));
  CHECK_EQUAL(f->edge.ends[0]->n, 1);
  NOH_SET(f->group, NULL);
  NOH_AWAIT(Keeper_churn(self));
  CHECK_EQUAL(noh_gc_get_stats(self).survived, 32);
  NOH_END;
}

TEST(an_answer_is_a_root_for_as_long_as_its_future_lasts) {
  assert_int_equal(NOH_WAIT(Keeper_gather(Keeper_new())), NOH_OK);
}

NOH_GC(Memo);
NOH_STRUCT(Memo, (noh_future(Memo_gc), next), (int, n));

NOH_ASYNC(Keeper, Memo_gc, recall, (Memo_gc, memo)) { return memo; }

NOH_ASK(Keeper, void, remember) {
  NOH_BEGIN(f, (Memo_gc, memo));
  f->memo = NOH_NEW(self, Memo, .n = 1);
  NOH_SET(f->memo->next, Keeper_recall(self, NOH_NEW(self, Memo, Keeper_recall(self, f->memo), 2)));
  NOH_AWAIT(Keeper_churn(self));
  CHECK(NOH_VALUE(f->memo->next)->n == 2 && NOH_VALUE(NOH_VALUE(f->memo->next)->next) == f->memo);
  f->memo = NULL;
  NOH_AWAIT(Keeper_churn(self));
  CHECK_EQUAL(noh_gc_get_stats(self).finalized, 2);
  NOH_END;
}

TEST(a_cycle_through_answers_ends) {
  assert_int_equal(NOH_WAIT(Keeper_remember(Keeper_new())), NOH_OK);
}

NOH_GC(Ring);
NOH_STRUCT(Ring, (noh_group(Ring_gc), group), (noh_future(Ring_gc), pending), (noh_str, token));

NOH_ASYNC(Keeper, Ring_gc, give_back, (Ring_gc, ring), (noh_duration, delay)) {
  NOH_BEGIN(f);
  NOH_SLEEP(delay);
  NOH_END;
  return ring;
}

NOH_ASK(Keeper, uint64_t, drop_rings, (noh_str, token)) {
  NOH_BEGIN(f);
  {
    Ring_gc grouped = NOH_NEW(self, Ring, .group = NOH_GROUP_NEW(Ring_gc), .token = token);
    NOH_GROUP_ADD(grouped->group, Keeper_give_back(self, grouped, 0));
    Ring_gc waiting = NOH_NEW(self, Ring, .token = token);
    NOH_SET(waiting->pending, Keeper_give_back(self, waiting, AGES));
  }
  NOH_SLEEP(NOH_MS(1));
  NOH_AWAIT(Keeper_churn(self));
  NOH_AWAIT(Keeper_churn(self));
  NOH_END;
  return noh_gc_get_stats(self).finalizable;
}

TEST(a_ring_through_a_group_or_a_pending_future_lasts_until_the_actors_end) {
  Keeper keeper = Keeper_new();
  noh_str token = noh_str_new("token");
  size_t before = holders(token);
  assert_answer(Keeper_drop_rings(keeper, token), 2);
  assert_int_equal(NOH_WAIT(NOH_KILL(keeper)), NOH_OK);
  noh_wait_until_idle();
  assert_int_equal(holders(token), before);
}

NOH_GC(Image);
NOH_STRUCT(Image, (uint32_t, pixels, 200000));

NOH_ASK(Keeper, uint32_t, paint) { return NOH_NEW(self, Image)->pixels[199999]; }

TEST(an_object_may_be_larger_than_the_stack) {
  restart_runtime((noh_options){.stack_size = (size_t)256 * 1024});
  assert_answer(Keeper_paint(Keeper_new()), 0);
}

NOH_GC(Comb);
NOH_STRUCT(Comb, (Comb_gc, spine), (Comb_gc, tooth), (size_t, n));
NOH_GC(Fan);
NOH_STRUCT(Fan, (Fan_gc, ribs, 64), (size_t, n));

NOH_ASK(Keeper, void, branch, (size_t, depth)) {
  NOH_BEGIN(f, (Comb_gc, comb), (Fan_gc, fan));
  for (size_t n = 0; n < depth; n++) {
    f->comb = NOH_NEW(self, Comb, f->comb, NOH_NEW(self, Comb, .tooth = f->comb, .n = n), 0);
    f->fan = NOH_NEW(self, Fan, .ribs = {f->fan}, .n = n);
    for (size_t i = 1; i < COUNT_OF(f->fan->ribs); i++)
      f->fan->ribs[i] = f->fan;
  }
  NOH_AWAIT(Keeper_churn(self));
  for (size_t n = depth; n-- > 0; f->comb = f->comb->spine, f->fan = f->fan->ribs[0]) {
    CHECK(f->comb->tooth->n == n && f->comb->tooth->tooth == f->comb->spine);
    CHECK(f->fan->n == n && f->fan->ribs[1] == f->fan && f->fan->ribs[63] == f->fan);
  }
  NOH_END;
}

TEST(more_branches_may_wait_than_the_tracers_stack_holds) {
  assert_int_equal(NOH_WAIT(Keeper_branch(Keeper_new(), 1000)), NOH_OK);
}

NOH_ACTOR(Parent);
NOH_STATE(Parent, (Node_gc, first), (Node_gc, second), (Parent, child));

/* Each init runs inside its spawner's, and is collected in its first turn. */
NOH_INIT(Parent, (int, depth)) {
  self->first = NOH_NEW(self, Node, .n = depth);
  if (depth > 0)
    NOH_SET(self->child, Parent_new(depth - 1));
  self->second = NOH_NEW(self, Node, .n = 1, .next = self->first);
  CHECK_EQUAL(noh_gc_get_stats(self).allocated, 64);
  noh_gc_collect(self);
}

NOH_ASK(Parent, int64_t, total) {
  NOH_BEGIN(f, (int64_t, below));
  CHECK(noh_gc_get_stats(self).collections > 0);
  if (!NOH_IS_NULL(self->child))
    NOH_AWAIT(f->below, Parent_total(self->child));
  NOH_END;
  return f->below + self->second->next->n;
}

TEST(inits_within_inits_each_have_their_own_region) {
  assert_answer(Parent_total(Parent_new(10)), 55);
}

TEST(many_actors_move_between_workers_with_their_regions) {
  noh_future(int64_t) sums[24];
  for (size_t i = 0; i < COUNT_OF(sums); i++) {
    Keeper keeper = Keeper_new();
    for (int64_t n = 1; n <= 60; n++) {
      Keeper_push(keeper, n);
      if (n % 7 == 0)
        Keeper_collect(keeper);
    }
    sums[i] = Keeper_sum(keeper);
  }
  for (size_t i = 0; i < COUNT_OF(sums); i++)
    assert_answer(sums[i], 60 * 61 / 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(a_keeper_keeps_its_list),
      RUNTIME_TEST(a_cycle_is_kept_whole_and_then_freed),
      RUNTIME_TEST(only_objects_over_4096_bytes_stay_in_place),
      RUNTIME_TEST(references_are_found_in_structs_arrays_and_unions),
      RUNTIME_TEST(arrays_of_any_length_are_traced),
      RUNTIME_TEST(a_helpers_parameters_frame_and_answer_are_roots),
      RUNTIME_TEST(an_answer_is_a_root_for_as_long_as_its_future_lasts),
      RUNTIME_TEST(a_cycle_through_answers_ends),
      RUNTIME_TEST(a_ring_through_a_group_or_a_pending_future_lasts_until_the_actors_end),
      RUNTIME_TEST(an_object_may_be_larger_than_the_stack),
      RUNTIME_TEST(more_branches_may_wait_than_the_tracers_stack_holds),
      RUNTIME_TEST(inits_within_inits_each_have_their_own_region),
      RUNTIME_TEST(many_actors_move_between_workers_with_their_regions),
  };
  return RUN_TESTS(tests);
}
