/* Lists, dicts and Rcs. */
#include "fixtures.h"

#include <math.h>

NOH_GC(Node);
NOH_RC(Link);
NOH_LIST(Nodes, Node_gc);
NOH_LIST(Links, Link_rc);
NOH_LIST(Texts, noh_str);
NOH_STRUCT(Node, (int, n), (Nodes, children), (Link_rc, link));
NOH_STRUCT(Link, (noh_str, text), (Link_rc, next), (Links, others), (Node_gc, node));
NOH_STRUCT(Place, (char, column), (long double, row), (noh_str, names, 2), (Gate, gate));
NOH_DICT(ByPlace, Place, int);
NOH_DICT(ByName, noh_str, Node_gc);
NOH_DICT(ByNumber, unsigned, noh_str);

NOH_ACTOR(Shelf);
NOH_STATE(Shelf, (Texts, texts), (ByName, index), (Node_gc, root), (Link_rc, link));
NOH_INIT(Shelf) {}
NOH_DO(Shelf, stop) { noh_quit(); }

#define COLLECT()         \
  do {                    \
    noh_gc_collect(self); \
    NOH_YIELD();          \
  } while (0)

static uint64_t blocks(Shelf_state *self) { return noh_gc_get_stats(self).blocks; }

/* Each behaviour is given a text, and must have let all of its counts go by the actor's end. */
#define SHELF_TEST(name)                                           \
  TEST(name) {                                                     \
    Shelf shelf = Shelf_new();                                     \
    noh_str text = noh_str_new("text");                            \
    assert_int_equal(NOH_WAIT(Shelf_##name(shelf, text)), NOH_OK); \
    Shelf_stop(shelf);                                             \
    noh_wait_until_idle();                                         \
    assert_int_equal(holders(text), 1);                            \
  }

NOH_ASK(Shelf, void, a_list_keeps_order_and_counts, (noh_str, text)) {
  NOH_BEGIN(f);
  CHECK_EQUAL(Texts_size(self->texts), 0);
  Texts_clear(self->texts);
  NOH_SET(self->texts, Texts_new(self));
  for (int i = 0; i < 9; i++)
    Texts_push(self->texts, noh_str_format("%d", i));
  Texts_insert(self->texts, 0, text);
  Texts_insert(self->texts, 5, text);
  COLLECT();
  CHECK_EQUAL(holders(text), 4);
  CHECK_TEXT(Texts_pop(self->texts), "8");
  CHECK_TEXT(Texts_remove(self->texts, 1), "0");
  NOH_SET(*Texts_at(self->texts, 0), Texts_get(self->texts, 1));
  for (size_t i = 0; i < Texts_size(self->texts); i++)
    CHECK_EQUAL(*noh_str_data(Texts_get(self->texts, i)), "1123t4567"[i]);
  {
    noh_str last = Texts_get(self->texts, 8);
    Texts_clear(self->texts);
    CHECK_TEXT(last, "7");
  }
  COLLECT();
  CHECK_EQUAL(holders(text), 2);
  Texts_push(self->texts, text);
  NOH_END;
}
SHELF_TEST(a_list_keeps_order_and_counts)

NOH_ASK(Shelf, void, a_container_goes_with_its_last_holder, (noh_str, text)) {
  NOH_SCOPE {
    Links links = Links_new(self);
    Links_push(links, NOH_NEW_RC(self, Link, .next = NOH_NEW_RC(self, Link, .text = text)));
    ByNumber_put(ByNumber_new(self), 1, text);
    CHECK_EQUAL(blocks(self), 4);
  }
  CHECK_EQUAL(holders(text), 2);
  CHECK_EQUAL(blocks(self), 0);
  CHECK_EQUAL(noh_gc_get_stats(self).held, 0);
}
SHELF_TEST(a_container_goes_with_its_last_holder)

NOH_ASK(Shelf, void, containers_are_traced_and_stay_in_place, (noh_str, text)) {
  NOH_BEGIN(f, (uintptr_t, items), (uintptr_t, link));
  NOH_SET(self->index, ByName_new(self));
  ByName_put(self->index, text, NOH_NEW(self, Node, .n = 1, .children = Nodes_new(self)));
  {
    Node_gc parent = ByName_get(self->index, text);
    Link_rc up = NOH_NEW_RC(self, Link, .node = parent);
    Nodes_push(parent->children, NOH_NEW(self, Node, .n = 2, .link = up));
    f->items = (uintptr_t)Nodes_at(parent->children, 0);
    f->link = (uintptr_t)up.pointer;
  }
  COLLECT();
  COLLECT();
  {
    Node_gc parent = ByName_get(self->index, noh_str_new("text"));
    Node_gc *child = Nodes_at(parent->children, 0);
    CHECK(parent->n == 1 && (*child)->n == 2 && (*child)->link.pointer->node == parent);
    CHECK((uintptr_t)child == f->items && (uintptr_t)(*child)->link.pointer == f->link);
  }
  CHECK(ByName_remove(self->index, text) && !ByName_get(self->index, text));
  COLLECT();
  CHECK_EQUAL(blocks(self), 1);
  NOH_END;
}
SHELF_TEST(containers_are_traced_and_stay_in_place)

static void tie_knot(Shelf_state *self, noh_str text) {
  Link_rc first = NOH_NEW_RC(self, Link, .text = text, .node = NOH_NEW(self, Node, .n = 3));
  NOH_SET(first.pointer->next, NOH_NEW_RC(self, Link, .next = first, .others = Links_new(self)));
  Links_push(first.pointer->next.pointer->others, first);
  NOH_SET(self->link, first);
}

NOH_ASK(Shelf, void, a_cycle_of_rcs_ends, (noh_str, text)) {
  NOH_BEGIN(f);
  tie_knot(self, text);
  COLLECT();
  CHECK(blocks(self) == 3 && self->link.pointer->next.pointer->next.pointer->node->n == 3);
  NOH_SET(self->link, (Link_rc){0});
  COLLECT();
  CHECK(blocks(self) == 0 && holders(text) == 2);
  tie_knot(self, text); /* for the actor's end to undo */
  NOH_END;
}
SHELF_TEST(a_cycle_of_rcs_ends)

static void *foreign;

NOH_ASK(Shelf, void, a_retained_rc_is_a_root, (noh_str, text)) {
  NOH_BEGIN(f);
  tie_knot(self, text);
  NOH_NEW(self, Node, .link = self->link);
  NOH_RETAIN(self->link);
  foreign = NOH_TO_POINTER(self->link);
  NOH_SET(self->link, (Link_rc){0});
  COLLECT();
  COLLECT();
  CHECK(blocks(self) == 3 && NOH_FROM_POINTER(Link_rc, foreign).pointer->node->n == 3);
  NOH_END;
}
SHELF_TEST(a_retained_rc_is_a_root)

TEST(a_retained_rc_outlives_its_actor_but_is_empty) {
  a_retained_rc_is_a_root(NULL);
  Link_rc link = NOH_FROM_POINTER(Link_rc, foreign);
  assert_true(NOH_IS_NULL(link.pointer->text) && NOH_IS_NULL(link.pointer->next));
  NOH_RELEASE(link);
}

/* Its padding is filled with `noise`. */
static int look_up(ByPlace dict, int noise, long double row, const char *first,
                   const char *second) {
  Place place;
  memset(&place, noise, sizeof place);
  place.column = 'a';
  place.row = row;
  NOH_LET(place.names[0], first ? noh_str_new(first) : (noh_str){0});
  NOH_LET(place.names[1], noh_str_new(second));
  NOH_LET(place.gate, (Gate){0});
  if (!ByPlace_find(dict, place))
    ByPlace_put(dict, place, (int)ByPlace_size(dict));
  return ByPlace_get(dict, place);
}

NOH_ASK(Shelf, void, keys_are_compared_by_value, (noh_str, text)) {
  ByPlace dict = ByPlace_new(self);
  CHECK_EQUAL(look_up(dict, 1, 0.0L, "", "ab"), 0);
  CHECK_EQUAL(look_up(dict, 2, -0.0L, NULL, "ab"), 0);
  CHECK_EQUAL(look_up(dict, 3, 0.0L, "a", "b"), 1);
  CHECK_EQUAL(look_up(dict, 4, NAN, "a", "b"), 2);
  CHECK_EQUAL(look_up(dict, 5, -NAN, "a", "b"), 2);
  Gate gate = Gate_new();
  CHECK(ByPlace_put(dict, (Place){.names = {text}, .gate = gate}, 3));
  CHECK(ByPlace_put(dict, (Place){.names = {text}, .gate = Gate_new()}, 4));
  CHECK(!ByPlace_put(dict, (Place){.names = {text}, .gate = gate}, 5));
  CHECK_EQUAL(*ByPlace_value_at(dict, 3), 5);
}
SHELF_TEST(keys_are_compared_by_value)

enum { KEYS = 300 };

/* A dict's entries, in order. */
struct model {
  unsigned keys[KEYS];
  unsigned values[KEYS];
  size_t size;
};

static void change_both(ByNumber dict, struct model *model, test_random *random, unsigned puts) {
  unsigned key = (unsigned)random_below(random, KEYS);
  size_t at = 0;
  while (at < model->size && model->keys[at] != key)
    at++;
  bool present = at < model->size;
  CHECK_EQUAL(ByNumber_find(dict, key) != NULL, present);
  if (random_below(random, 100) < puts) {
    model->keys[at] = key;
    model->values[at] = (unsigned)random_next(random);
    model->size += !present;
    CHECK_EQUAL(ByNumber_put(dict, key, noh_str_format("%u", model->values[at])), !present);
  } else if (CHECK_EQUAL(ByNumber_remove(dict, key), present) && present) {
    model->keys[at] = model->keys[--model->size];
    model->values[at] = model->values[model->size];
  }
}

NOH_ASK(Shelf, void, a_dict_follows_its_model, (noh_str, text)) {
  test_random random = random_stream(1);
  struct model model = {0};
  ByNumber dict = ByNumber_new(self);
  for (size_t round = 0; round < scaled(40, 2000); round++) {
    unsigned puts = (unsigned)random_below(&random, 100);
    for (int i = 0; i < 400; i++)
      change_both(dict, &model, &random, puts);
    CHECK_EQUAL(ByNumber_size(dict), model.size);
    for (size_t i = 0; i < model.size; i++) {
      CHECK_EQUAL(ByNumber_key_at(dict, i), model.keys[i]);
      CHECK(
          noh_str_equal(ByNumber_get(dict, model.keys[i]), noh_str_format("%u", model.values[i])));
    }
    if (puts % 10 == 0) {
      ByNumber_put(dict, KEYS, text);
      ByNumber_clear(dict);
      model.size = 0;
    }
  }
}
SHELF_TEST(a_dict_follows_its_model)

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(a_list_keeps_order_and_counts),
      RUNTIME_TEST(a_container_goes_with_its_last_holder),
      RUNTIME_TEST(containers_are_traced_and_stay_in_place),
      RUNTIME_TEST(a_cycle_of_rcs_ends),
      RUNTIME_TEST(a_retained_rc_outlives_its_actor_but_is_empty),
      RUNTIME_TEST(keys_are_compared_by_value),
      RUNTIME_TEST(a_dict_follows_its_model),
  };
  return RUN_TESTS(tests);
}
