/* Loops and an actor's collected region: passes may read it, so nothing may move meanwhile. */
#include "support/loops.h"

enum { NODES = 600 };

NOH_GC(Node);
NOH_RC(Node);
NOH_STRUCT(Node, (size_t, n));
NOH_GC_ARRAY(Nodes, Node_gc);

NOH_PAR_EACH(copy_numbers, i, (Nodes_ro, nodes), (size_t *, numbers)) {
  dawdle(i, 50);
  numbers[i] = nodes->items[i]->n;
}

NOH_PAR_FOLD(size_t, add_numbers, 0, NOH_ADD, i, (Node_ro, node)) { return node->n; }
NOH_PAR_EACH(copy_first, i, (Node_ro, node), (size_t *, numbers)) { numbers[i] = node->n; }

NOH_ACTOR(Keeper);
NOH_STATE(Keeper, (Nodes_gc, nodes), (size_t, numbers, NODES), (uint64_t, collections));
NOH_INIT(Keeper) {}

static void build(Keeper_state *self) {
  self->nodes = Nodes_new(self, NODES);
  for (size_t i = 0; i < NODES; i++)
    self->nodes->items[i] = NOH_NEW(self, Node, .n = i + 7);
  noh_gc_collect(self);
  self->collections = noh_gc_get_stats(self).collections;
}

NOH_ASK(Keeper, void, copy) {
  NOH_BEGIN(f);
  build(self);
  CHECK_EQUAL(add_numbers(0, 1000, self->nodes->items[0]), 7000);
  NOH_PAR_AWAIT(copy_first(0, 1, NOH_NEW(self, Node, .n = 99), self->numbers));
  CHECK_EQUAL(self->numbers[0], 99); /* nothing but the loop referred to that node */
  CHECK_EQUAL(noh_gc_get_stats(self).collections, self->collections);
  NOH_PAR_AWAIT(copy_numbers(0, NODES, self->nodes, self->numbers));
  for (size_t i = 0; i < NODES; i++)
    CHECK_EQUAL(self->numbers[i], i + 7);
  /* A second loop in a row does not put it off again, or a simulation would never be collected. */
  CHECK_EQUAL(noh_gc_get_stats(self).collections, self->collections + 1);
  NOH_END;
}

NOH_ASK(Keeper, bool, was_collected) {
  return noh_gc_get_stats(self).collections > self->collections;
}

static void collection_waits_for_the_continuation(void **state) {
  (void)state;
  Keeper keeper = Keeper_new();
  for (int round = 0; round < 6; round++) {
    noh_gc_set_stress(round % 2);
    assert_int_equal(NOH_WAIT(Keeper_copy(keeper)), NOH_OK);
    bool collected = false;
    assert_int_equal(NOH_WAIT(collected, Keeper_was_collected(keeper)), NOH_OK);
    assert_true(collected);
  }
}

NOH_PAR_EACH(allocate, i, (Keeper_state *, self)) { NOH_NEW(self, Node); }

/* The first allocation opens the way that makes no call. */
NOH_DO(Keeper, allocate_in_pass) {
  NOH_NEW(self, Node);
  allocate(0, 1, self);
}

static int allocate_in_pass(const char *argument) {
  (void)argument;
  Keeper_allocate_in_pass(Keeper_new());
  return (int)noh_shutdown();
}

NOH_PAR_EACH(keep_rc, i, (const Node_rc *, shared)) {
  Node_rc kept = {0};
  NOH_LET(kept, *shared);
}

NOH_DO(Keeper, keep_in_pass) {
  Node_rc shared = NOH_NEW_RC(self, Node);
  keep_rc(0, 1, &shared);
}

static int keep_in_pass(const char *argument) {
  (void)argument;
  Keeper_keep_in_pass(Keeper_new());
  return (int)noh_shutdown();
}

static void counting_an_rc_in_a_pass_is_a_panic(void **state) {
  (void)state;
  assert_panicked(run_child(keep_in_pass, NULL), "an Rc cannot stand in a pass");
}

static void allocating_in_a_pass_is_a_panic(void **state) {
  (void)state;
  child_result child = run_child(allocate_in_pass, NULL);
  assert_panicked(child, "a pass of Keeper");
  assert_contains(child.err, "region");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      LOOP_TEST(collection_waits_for_the_continuation),
      cmocka_unit_test(counting_an_rc_in_a_pass_is_a_panic),
      cmocka_unit_test(allocating_in_a_pass_is_a_panic),
  };
  return RUN_TESTS(tests);
}
