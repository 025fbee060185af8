/* No length of chain makes the collector recurse. */
#include "actor/fixtures.h"

NOH_GC(Node);
NOH_STRUCT(Node, (Node_gc, next));
NOH_RC(Link);
NOH_LIST(Links, Link_rc);
NOH_STRUCT(Link, (Links, next));
NOH_GC(Row);
NOH_GC_ARRAY(Row, Row_gc);

NOH_ACTOR(Chains);
NOH_STATE(Chains, (Node_gc, nodes), (Link_rc, links), (Row_gc, rows));
NOH_INIT(Chains) {}

NOH_ASK(Chains, size_t, nodes, (size_t, length)) {
  NOH_BEGIN(f, (size_t, found));
  for (size_t i = 0; i < length; i++)
    self->nodes = NOH_NEW(self, Node, self->nodes);
  NOH_YIELD();
  CHECK_EQUAL(noh_gc_get_stats(self).survived, 16 * length);
  for (; self->nodes; self->nodes = self->nodes->next)
    f->found++;
  NOH_END;
  return f->found;
}

NOH_ASK(Chains, size_t, blocks, (size_t, length)) {
  NOH_BEGIN(f, (size_t, found));
  for (size_t i = 0; i < length; i++) {
    Links next = Links_new(self);
    Links_push(next, self->links);
    NOH_SET(self->links, NOH_NEW_RC(self, Link, next));
  }
  NOH_YIELD();
  CHECK(noh_gc_get_stats(self).collections > 0);
  for (Link *link = self->links.pointer; link; link = Links_get(link->next, 0).pointer)
    f->found++;
  NOH_SET(self->links, (Link_rc){0});
  NOH_YIELD();
  CHECK_EQUAL(noh_gc_get_stats(self).blocks, 0);
  NOH_END;
  return f->found;
}

NOH_ASK(Chains, size_t, large, (size_t, length)) {
  NOH_BEGIN(f);
  for (size_t i = 0; i < length; i++) {
    Row_gc row = Row_new(self, 512);
    row->items[0] = self->rows;
    self->rows = row;
  }
  NOH_YIELD();
  NOH_END;
  return noh_gc_get_stats(self).large;
}

TEST(chains_are_collected_on_a_small_stack) {
  restart_runtime((noh_options){.workers = 1, .stack_size = (size_t)256 * 1024});
  size_t nodes = ADDRESS_SANITIZER || THREAD_SANITIZER ? scaled(500000, 10000000) : 10000000;
  size_t blocks = scaled(30000, 1000000);
  size_t large = scaled(5000, 100000);
  assert_answer(Chains_nodes(Chains_new(), nodes), nodes);
  assert_answer(Chains_blocks(Chains_new(), blocks), blocks);
  assert_answer(Chains_large(Chains_new(), large), large);
}

int main(void) {
  const struct CMUnitTest tests[] = {RUNTIME_TEST(chains_are_collected_on_a_small_stack)};
  return RUN_TESTS(tests);
}
