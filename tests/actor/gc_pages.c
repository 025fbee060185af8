/* Survivors that settle in pages: when they stay, when they move, and what the region then holds.
 */
#include "fixtures.h"

#include <stdlib.h>

enum { MANY = 40000, NODE_SPAN = 32 };

NOH_GC(Node);
NOH_STRUCT(Node, (uint64_t, number), (Node_gc, other), (Node_gc, next));

NOH_ACTOR(Chain);
NOH_STATE(Chain, (Node_gc, head), (size_t, gap));
NOH_STRUCT(Sight, (uintptr_t, middle), (uint64_t, held), (uint64_t, survived));

NOH_INIT(Chain) {}

NOH_DO(Chain, grow) {
  self->gap = 1;
  for (uint64_t number = MANY; number-- > 0;)
    self->head = NOH_NEW(self, Node, .number = number, .next = self->head);
}

NOH_DO(Chain, keep_every, (size_t, gap)) {
  self->gap = gap;
  for (Node_gc node = self->head; node; node = node->next)
    while (node->next && node->next->number % gap != 0)
      node->next = node->next->next;
}

NOH_DO(Chain, drop) { self->head = NULL; }
NOH_DO(Chain, press) { noh_gc_charge(self, SIZE_MAX / 2); }
NOH_DO(Chain, collect) { noh_gc_collect(self); }

NOH_ASK(Chain, Sight, look) {
  noh_gc_stats stats = noh_gc_get_stats(self);
  Sight sight = {0, stats.held, stats.survived};
  uint64_t number = 0;
  for (Node_ro node = self->head; node; node = node->next, number += self->gap) {
    CHECK_EQUAL(node->number, number);
    if (number == MANY / 2)
      sight.middle = (uintptr_t)node;
  }
  CHECK_EQUAL(number, self->head ? MANY : 0);
  return sight;
}

static Sight look(Chain chain) {
  Sight sight = {0};
  assert_int_equal(NOH_WAIT(sight, Chain_look(chain)), NOH_OK);
  return sight;
}

static Sight after_collection(Chain chain) {
  Chain_press(chain);
  return look(chain);
}

static Chain grown(size_t heap_limit) {
  Chain chain = NOH_SPAWN(Chain, &(noh_spawn_options){.heap_limit = heap_limit});
  Chain_grow(chain);
  Chain_press(chain);
  return chain;
}

static bool stays(Chain chain) {
  uintptr_t before = look(chain).middle;
  return after_collection(chain).middle == before;
}

TEST(many_of_a_type_lose_their_headers_and_stay) {
  Chain chain = grown(0);
  assert_int_equal(stays(chain), !ADDRESS_SANITIZER);
  Sight sight = look(chain);
  assert_int_equal(sight.survived, MANY * NODE_SPAN);
  assert_in_range(sight.held, MANY * sizeof(Node), MANY * (sizeof(Node) + 2));
  Chain_drop(chain);
  assert_int_equal(after_collection(chain).held, 0);
}

TEST(none_stays_under_a_limit_or_stress) {
  assert_false(stays(grown((size_t)1 << 30)));
  noh_gc_set_stress(true);
  bool stayed = stays(grown(0));
  noh_gc_set_stress(false);
  assert_false(stayed);
}

TEST(pages_that_were_sparse_are_emptied) {
  Chain chain = grown(0);
  uint64_t full = look(chain).held;
  Chain_keep_every(chain, 2);
  assert_int_equal(after_collection(chain).survived, MANY / 2 * NODE_SPAN);
  assert_in_range(after_collection(chain).held, 1, full * 6 / 10);
  Chain_keep_every(chain, MANY / 2);
  Chain_press(chain);
  assert_in_range(after_collection(chain).held, 1, 1024);
}

TEST(a_requested_collection_leaves_no_dead_object) {
  Chain chain = grown(0);
  uint64_t full = look(chain).held;
  Chain_keep_every(chain, 4);
  Chain_collect(chain);
  assert_in_range(look(chain).held, 1, full * 3 / 10);
}

/* Settled objects of any size keep their bytes and their alignment. */

NOH_GC(Any);
NOH_GC_ARRAY(Anys, Any_gc);
NOH_ACTOR(Shelf);
NOH_STATE(Shelf, (Anys_gc, objects));
NOH_INIT(Shelf) {}

static const noh_type sized[] = {{.name = "none"},           {.name = "a", .size = 1},
                                 {.name = "b", .size = 8},   {.name = "c", .size = 12},
                                 {.name = "d", .size = 16},  {.name = "e", .size = 48},
                                 {.name = "f", .size = 4088}};

NOH_ASK(Shelf, void, fill, (size_t, which)) {
  NOH_BEGIN(f, (int, round));
  self->objects = Anys_new(self, 400000 / NOH_GC_SPAN_(sized[which].size));
  for (size_t i = 0; i < self->objects->count; i++) {
    self->objects->items[i] = noh_gc_new(self, &sized[which], NULL, NULL);
    memset(self->objects->items[i], (int)(i % 251), sized[which].size);
  }
  for (; f->round < 4; f->round++) {
    noh_gc_charge(self, SIZE_MAX / 2);
    if (f->round == 2)
      noh_gc_collect(self);
    NOH_YIELD();
    for (size_t i = 0, size = sized[which].size; i < self->objects->count; i++) {
      const unsigned char *bytes = (void *)self->objects->items[i];
      CHECK((uintptr_t)bytes % (size > 0 && size % 16 == 0 ? 16 : 8) == 0);
      CHECK(size == 0 || (bytes[0] == i % 251 && bytes[size - 1] == i % 251));
      CHECK(i == 0 || self->objects->items[i] != self->objects->items[i - 1]);
    }
  }
  NOH_END;
}

TEST(objects_of_every_size_settle) {
  for (size_t which = 0; which < COUNT_OF(sized); which++)
    assert_int_equal(NOH_WAIT(Shelf_fill(Shelf_new(), which)), NOH_OK);
}

/* Random binary trees, in which the tracer finds long runs, changed in a few places. */

NOH_ACTOR(Forest);
NOH_STATE(Forest, (Node_gc, tree), (test_random, random));
NOH_INIT(Forest, (uint64_t, stream)) { self->random = random_stream(stream); }

static Node_gc grow(Forest_state *self, uint64_t count) {
  if (count == 0)
    return NULL;
  uint64_t left = random_below(&self->random, count);
  return NOH_NEW(self, Node, count, grow(self, left), grow(self, count - 1 - left));
}

/* A node's number is the size of its tree. */
static uint64_t size_of(Node_ro node) { return node ? node->number : 0; }

static void check_sizes(Node_ro node) {
  if (node && CHECK_EQUAL(node->number, 1 + size_of(node->other) + size_of(node->next))) {
    check_sizes(node->other);
    check_sizes(node->next);
  }
}

/* Swaps branches on the way down, and replaces one. */
static void graft(Forest_state *self, Node_gc *slot) {
  Node_gc node = *slot;
  if (!node || random_below(&self->random, 12) == 0) {
    *slot = grow(self, random_below(&self->random, 2 * size_of(node) + 2));
    return;
  }
  if (random_below(&self->random, 8) == 0)
    *node = (Node){0, node->next, node->other};
  graft(self, random_below(&self->random, 2) ? &node->other : &node->next);
  node->number = 1 + size_of(node->other) + size_of(node->next);
}

NOH_ASK(Forest, void, play, (size_t, rounds)) {
  NOH_BEGIN(f, (size_t, round));
  for (; f->round < rounds; f->round++) {
    for (uint64_t left = random_below(&self->random, 8); left > 0; left--)
      graft(self, &self->tree);
    if (size_of(self->tree) < MANY / 8 || size_of(self->tree) > 2 * MANY)
      self->tree = grow(self, MANY / 2);
    noh_gc_charge(self, SIZE_MAX / 2);
    NOH_YIELD();
    CHECK_EQUAL(noh_gc_get_stats(self).survived, size_of(self->tree) * NODE_SPAN);
    check_sizes(self->tree);
  }
  NOH_END;
}

TEST(exactly_the_reached_survive_in_random_trees) {
  for (uint64_t stream = 0; stream < 3; stream++)
    Forest_play(Forest_new(stream), scaled(ADDRESS_SANITIZER || THREAD_SANITIZER ? 6 : 30, 1000));
}

int main(void) {
  set_variable("NOH_GC_STRESS", NULL); /* nothing settles under it */
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(many_of_a_type_lose_their_headers_and_stay),
      RUNTIME_TEST(none_stays_under_a_limit_or_stress),
      RUNTIME_TEST(pages_that_were_sparse_are_emptied),
      RUNTIME_TEST(a_requested_collection_leaves_no_dead_object),
      RUNTIME_TEST(objects_of_every_size_settle),
      RUNTIME_TEST(exactly_the_reached_survive_in_random_trees),
  };
  return RUN_TESTS(tests);
}
