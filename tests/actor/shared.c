/* Vectors, maps and records: their operations, and what a write copies. */
#include "actor/shelf.h"

#include <math.h>

static noh_str text(const char *letters) { return noh_str_new(letters); }

TEST(a_vector_has_the_usual_operations) {
  Ints *ints = NOH_SLOT(Ints);
  assert_int_equal(Ints_size(*ints), 0);
  for (int i = 0; i < 4; i++)
    NOH_PUSH(*ints, i);
  NOH_INSERT(*ints, 0, 9);
  NOH_INSERT(*ints, 5, 8);
  NOH_EDIT(*ints, (2)) += 10;
  assert_true(NOH_EQUAL(*ints, INTS(9, 0, 11, 2, 3, 8)));
  assert_int_equal(NOH_POP(*ints), 8);
  assert_int_equal(NOH_REMOVE(*ints, 1), 0);
  NOH_RESIZE(*ints, 2)[0] = 7;
  NOH_RESIZE(*ints, 3);
  assert_int_equal(Ints_size(*ints), 3);
  assert_memory_equal(Ints_items(*ints), ((int[]){7, 11, 0}), 3 * sizeof(int));
  assert_int_equal(Ints_get(*ints, 1), 11);
}

TEST(a_map_is_in_the_order_of_its_calls) {
  Counts *counts = NOH_SLOT(Counts);
  assert_null(Counts_find(*counts, text("a")));
  assert_false(NOH_REMOVE(*counts, text("a")));
  for (const char *letter = "abcabda"; *letter; letter++)
    NOH_EDIT(*counts, (noh_str_from(letter, 1))) += 1;
  assert_true(NOH_REMOVE(*counts, text("b")));
  assert_int_equal(Counts_get(*counts, text("b")), 0);
  for (size_t i = 0; i < Counts_size(*counts); i++)
    note("%s%d", noh_str_data(Counts_key_at(*counts, i)), Counts_value_at(*counts, i));
  assert_events("a3 d1 c1");
}

static Tree sample(void) {
  Tree *tree = NOH_SLOT(Tree);
  for (int i = 0; i < 2; i++) {
    NOH_PUSH(NOH_EDIT(*tree, kids), NOH_NEW_RECORD(Tree, .n = i));
    NOH_PUSH(NOH_EDIT(*tree, kids, ((size_t)i), index, (7), label.marks), i);
  }
  NOH_EDIT(*tree, next, grid[1]) = 5;
  return *tree;
}

TEST(a_write_copies_its_path_and_nothing_else) {
  Tree old = sample();
  Tree *tree = NOH_SLOT(Tree);
  NOH_SET(*tree, old);
  NOH_EDIT(*tree, kids, (1), index, (7), label, marks, (0)) = 42;
  assert_true(NOH_EQUAL(old, sample()));
  assert_false(NOH_EQUAL(old, *tree));
  assert_same(tree->fields->next, old.fields->next);
  assert_same(Trees_get(tree->fields->kids, 0), Trees_get(old.fields->kids, 0));

  Tree root = *tree;
  Ints marks = Index_get(Trees_get(root.fields->kids, 1).fields->index, 7).fields->label.marks;
  NOH_EDIT(*tree, kids, (1), index, (7), label, marks, (0)) += 1;
  assert_same(*tree, root);
  assert_int_equal(Ints_get(marks, 0), 43);
}

TEST(what_was_made_and_then_stored_is_copied_once) {
  Ints made = INTS(1, 2);
  Ints *ints = NOH_SLOT(Ints);
  NOH_SET(*ints, made);
  NOH_PUSH(*ints, 3);
  Ints copy = *ints;
  for (int i = 0; i < 1000; i++)
    NOH_PUSH(*ints, i);
  assert_same(*ints, copy);
  assert_true(NOH_EQUAL(made, INTS(1, 2)));
}

TEST(removing_an_absent_key_copies_nothing) {
  Counts *counts = NOH_SLOT(Counts);
  NOH_EDIT(*counts, (text("a"))) = 1;
  Counts snapshot = {0};
  NOH_LET(snapshot, *counts);
  assert_false(NOH_REMOVE(*counts, text("b")));
  assert_same(*counts, snapshot);
  assert_true(NOH_REMOVE(*counts, text("a")));
  assert_int_equal(Counts_get(snapshot, text("a")), 1);
}

TEST(a_value_that_is_stored_into_itself_is_the_old_one) {
  Tree *tree = NOH_SLOT(Tree);
  NOH_EDIT(*tree, n) = 1;
  NOH_SET(NOH_EDIT(*tree, next), *tree);
  assert_true(NOH_IS_NULL(tree->fields->next.fields->next));
  NOH_PUSH(NOH_EDIT(*tree, kids), *tree);
  assert_int_equal(Trees_size(Trees_get(tree->fields->kids, 0).fields->kids), 0);
  NOH_INSERT(NOH_EDIT(*tree, kids), 0, *tree);
  assert_int_equal(Trees_size(Trees_get(tree->fields->kids, 0).fields->kids), 1);
  NOH_SET(NOH_EDIT(*tree, kids, (0), kids), tree->fields->kids);
  assert_apart(Trees_get(tree->fields->kids, 0).fields->kids, tree->fields->kids);
}

static size_t take_snapshot(Tree *snapshot, Tree tree) {
  NOH_SET(*snapshot, tree);
  return 0;
}

TEST(an_index_is_evaluated_before_anything_is_written) {
  Tree *tree = NOH_SLOT(Tree), *snapshot = NOH_SLOT(Tree);
  NOH_PUSH(NOH_EDIT(*tree, label.marks), 1);
  NOH_EDIT(*tree, label.marks, (take_snapshot(snapshot, *tree))) = 2;
  assert_int_equal(Ints_get(snapshot->fields->label.marks, 0), 1);
}

TEST(a_borrow_sees_writes_in_place_and_outlives_what_they_replace) {
  Words *words = NOH_SLOT(Words);
  for (int i = 0; i < 100; i++)
    NOH_SCOPE { NOH_PUSH(*words, noh_str_format("%d", i)); }
  Words borrow = *words;
  const noh_str *items = Words_items(borrow);
  noh_str popped = Words_get(borrow, 99);
  NOH_SCOPE {
    NOH_POP(*words);
    NOH_REMOVE(*words, 98);
    NOH_SET(NOH_EDIT(*words, (0)), text("new"));
    NOH_RESIZE(*words, 1000);
    NOH_RESIZE(*words, 2);
  }
  assert_int_equal(Words_size(borrow), 2);
  assert_ptr_not_equal(Words_items(borrow), items);
  CHECK_TEXT(items[50], "50");
  CHECK_TEXT(popped, "99");

  Words *kept = NOH_SLOT(Words);
  NOH_SET(*kept, borrow);
  NOH_DROP(*words);
  assert_int_equal(holders(Words_get(*kept, 1)), 1);
}

TEST(a_borrow_outlives_the_copy_that_replaces_it) {
  Ints *mine = NOH_SLOT(Ints);
  NOH_PUSH(*mine, 1);
  Ints borrow = *mine;
  NOH_SCOPE {
    NOH_SET(*NOH_SLOT(Ints), *mine);
    NOH_EDIT(*mine, (0)) = 2;
  }
  assert_true(NOH_EQUAL(borrow, INTS(1)));
}

NOH_ACTOR(Clerk);
NOH_STATE(Clerk, (Tree, tree));
NOH_INIT(Clerk, (Tree, tree)) { NOH_SET(self->tree, tree); }
NOH_ASK(Clerk, Tree, get) { return self->tree; }
NOH_ASK(Clerk, Ints, count, (int, up_to)) {
  NOH_BEGIN(f, (Ints, ints), (int, i));
  for (; f->i < up_to; f->i++) {
    NOH_PUSH(f->ints, f->i);
    NOH_EDIT(self->tree, next, n) += 1;
    NOH_YIELD();
  }
  NOH_AWAIT(NOH_EDIT(self->tree, index, (1)), Clerk_get(Clerk_self(self)));
  return f->ints;
  NOH_END;
}

TEST(a_value_is_sent_without_a_copy_and_nobody_sees_a_write) {
  Tree tree = sample(), back = NOH_NEW_RECORD(Tree);
  Clerk clerk = Clerk_new(tree);
  assert_int_equal(NOH_WAIT(back, Clerk_get(clerk)), NOH_OK);
  assert_same(back, tree);
  Ints ints = {0};
  assert_int_equal(NOH_WAIT(ints, Clerk_count(clerk, 3)), NOH_OK);
  assert_true(NOH_EQUAL(ints, INTS(0, 1, 2)));
  assert_int_equal(NOH_WAIT(back, Clerk_get(clerk)), NOH_OK);
  assert_int_equal(Index_get(back.fields->index, 1).fields->next.fields->n, 3);
  assert_true(NOH_EQUAL(tree, sample()));
}

NOH_VECTOR(Reals, double);

TEST(equality_is_by_content) {
  Counts *one = NOH_SLOT(Counts), *other = NOH_SLOT(Counts);
  for (int i = 0; i < 20; i++) {
    NOH_EDIT(*one, (noh_str_format("%d", i))) = i;
    NOH_EDIT(*other, (noh_str_format("%d", 19 - i))) = 19 - i;
  }
  assert_true(NOH_EQUAL(*one, *other));
  NOH_REMOVE(*other, text("0"));
  NOH_EDIT(*other, (text("zero"))) = 0;
  assert_false(NOH_EQUAL(*one, *other));
  assert_true(NOH_EQUAL(Ints_from(NULL, 0), (Ints){0}));
  assert_false(NOH_EQUAL(INTS(1, 2), INTS(1, 3)));
  assert_false(NOH_EQUAL(NOH_NEW_RECORD(Tree), (Tree){0}));
  assert_true(NOH_EQUAL(Reals_from((double[]){NAN, 0.0}, 2), Reals_from((double[]){NAN, -0.0}, 2)));
  assert_true(NOH_EQUAL(((Label){text("a"), INTS(1)}), ((Label){text("a"), INTS(1)})));
}

/* Each level holds the one below twice, so there are 2^depth paths. */
static Tree doubled(int depth) {
  if (depth == 0)
    return NOH_NEW_RECORD(Tree);
  Tree below = doubled(depth - 1);
  return NOH_NEW_RECORD(Tree, .next = below, .kids = Trees_from(&below, 1));
}

TEST(equality_looks_at_a_shared_part_once) { assert_true(NOH_EQUAL(doubled(100), doubled(100))); }

static void deepen(Tree *top, size_t depth, noh_str bottom) {
  for (size_t i = 0; i < depth; i++) {
    if (i == 0)
      NOH_SET(NOH_EDIT(*top, label.text), bottom);
    else if (i % 3 == 0)
      top = &NOH_EDIT(*top, next);
    else if (i % 3 == 1)
      top = &NOH_EDIT(*top, index, (0));
    else
      top = NOH_RESIZE(NOH_EDIT(*top, kids), 1);
  }
  NOH_SET(NOH_EDIT(*top, label.text), bottom);
}

static void *compare_and_free_deep_values(void *unused) {
  noh_str bottom = text("bottom");
  NOH_SCOPE {
    Tree *one = NOH_SLOT(Tree), *other = NOH_SLOT(Tree);
    size_t depth = scaled(20000, 1000000);
    deepen(one, depth, bottom);
    deepen(other, depth, bottom);
    CHECK(NOH_EQUAL(*one, *other));
    CHECK_EQUAL(holders(bottom), 5);
  }
  CHECK_EQUAL(holders(bottom), 1);
  return unused;
}

TEST(a_deep_value_is_compared_and_freed_without_recursion) {
  pthread_t thread;
  pthread_attr_t small_stack;
  assert_int_equal(pthread_attr_init(&small_stack), 0);
  assert_int_equal(pthread_attr_setstacksize(&small_stack, (size_t)256 * 1024), 0);
  assert_int_equal(pthread_create(&thread, &small_stack, compare_and_free_deep_values, NULL), 0);
  assert_int_equal(pthread_join(thread, NULL), 0);
  pthread_attr_destroy(&small_stack);
}

/* Prints a value from its descriptor, through the plain layer alone. */
static void print_field(noh_str *out, const noh_field *field, const void *item);

static void print_fields(noh_str *out, const noh_type *type, const char *fields) {
  for (const noh_field *field = type->fields; field < type->fields + type->field_count; field++) {
    noh_str_append_format(out, "%s%s=", field == type->fields ? "(" : " ", field->name);
    print_field(out, field, fields + field->offset);
  }
  noh_str_append(out, ")", 1);
}

static void print_field(noh_str *out, const noh_field *field, const void *item) {
  if (field->kind == NOH_KIND_INT) {
    noh_str_append_format(out, "%d", *(const int *)item);
    return;
  }
  void *ref = *(void *const *)item;
  if (field->kind == NOH_KIND_STR)
    noh_str_append_format(out, "%s", noh_str_data(*(const noh_str *)item));
  else
    noh_str_append_format(out, "%s", ref ? field->type->name : "null");
  for (size_t i = 0; field->kind == NOH_KIND_VECTOR && i < noh_vector_size(ref); i++)
    print_fields(out, field->type, noh_vector_at(ref, i));
  for (size_t i = 0; field->kind == NOH_KIND_MAP && i < noh_map_size(ref); i++)
    print_fields(out, field->type, noh_map_at(ref, i));
  if (field->kind == NOH_KIND_RECORD && ref)
    print_fields(out, field->type, ref);
  if (field->kind == NOH_KIND_BOX && ref) {
    print_fields(out, field->type, noh_box_open(ref));
    noh_box_close(ref);
  }
}

NOH_RECORD(Note, (Ints, ints), (Counts, counts), (Note, next));
NOH_BOX(Envelope, Note);

TEST(a_descriptor_leads_through_a_value) {
  Envelope envelope = Envelope_new();
  NOH_OPEN(envelope, inside) {
    NOH_SET(NOH_EDIT(*inside, ints), INTS(1, 2));
    NOH_EDIT(*inside, next, counts, (text("a"))) = 3;
  }
  NOH_DESCRIBE_(root, Envelope)
  noh_field root = {.kind = NOH_KIND_BOX, .type = NOH_DESCRIPTOR_IN_(noh_meta_root_)};
  noh_str *out = NOH_SLOT(noh_str);
  print_field(out, &root, &envelope);
  assert_string_equal(noh_str_data(*out),
                      "Envelope(content=Note(ints=Ints(item=1)(item=2) counts=null "
                      "next=Note(ints=null counts=Counts(key=a value=3) next=null)))");
}

NOH_PAR_FOLD(long, weigh, 0, NOH_ADD, i, (Ints, ints)) {
  Ints *mine = NOH_SLOT(Ints);
  NOH_SET(*mine, ints);
  NOH_EDIT(*mine, (i)) += 1;
  return Ints_get(*mine, i) + Ints_get(ints, i);
}

TEST(the_passes_of_a_loop_read_one_value_and_write_their_own) {
  Ints *ints = NOH_SLOT(Ints);
  for (int i = 0; i < 1000; i++)
    NOH_PUSH(*ints, i);
  assert_int_equal(weigh(0, 1000, *ints), 1000 * 1000);
}

NOH_GC(Holder);
NOH_STRUCT(Holder, (Tree, tree), (Words, words), (noh_bytes, bytes));
NOH_ACTOR(Hoarder);
NOH_STATE(Hoarder);
NOH_INIT(Hoarder) {}

enum { BIG = 1 << 20 };
enum way { GIVEN, STORED, GROWN, PUSHED, SLICED, WAYS };

NOH_ASK(Hoarder, uint64_t, hoard, (enum way, way)) {
  noh_bytes big = noh_bytes_new(BIG, NULL);
  noh_str letters = noh_str_from((const char *)noh_bytes_data(big), BIG);
  Tree inner = NOH_NEW_RECORD(Tree, .label.text = letters);
  Tree tree = NOH_NEW_RECORD(Tree, .kids = Trees_from(&inner, 1));
  Holder_gc holder = NOH_NEW(self, Holder, .tree = way == GIVEN ? tree : (Tree){0});
  if (way == STORED)
    NOH_SET(holder->tree, tree);
  if (way == GROWN)
    NOH_RESIZE(NOH_EDIT(holder->tree, label.marks), BIG / sizeof(int));
  if (way == PUSHED)
    NOH_PUSH(holder->words, letters);
  if (way == SLICED)
    NOH_SET(holder->bytes, noh_bytes_slice(big, 0, 1));
  if (way == GIVEN)
    NOH_NEW(self, Holder, .tree = tree);
  return noh_gc_get_stats(self).charged;
}

TEST(a_collector_is_charged_once_for_a_big_value) {
  for (int way = 0; way < WAYS; way++) {
    uint64_t charged = 0;
    assert_int_equal(NOH_WAIT(charged, Hoarder_hoard(Hoarder_new(), (enum way)way)), NOH_OK);
    assert_in_range(charged, BIG, BIG + 4096);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(a_vector_has_the_usual_operations),
      RUNTIME_TEST(a_map_is_in_the_order_of_its_calls),
      RUNTIME_TEST(a_write_copies_its_path_and_nothing_else),
      RUNTIME_TEST(what_was_made_and_then_stored_is_copied_once),
      RUNTIME_TEST(removing_an_absent_key_copies_nothing),
      RUNTIME_TEST(a_value_that_is_stored_into_itself_is_the_old_one),
      RUNTIME_TEST(an_index_is_evaluated_before_anything_is_written),
      RUNTIME_TEST(a_borrow_sees_writes_in_place_and_outlives_what_they_replace),
      RUNTIME_TEST(a_borrow_outlives_the_copy_that_replaces_it),
      RUNTIME_TEST(a_value_is_sent_without_a_copy_and_nobody_sees_a_write),
      RUNTIME_TEST(equality_is_by_content),
      RUNTIME_TEST(equality_looks_at_a_shared_part_once),
      RUNTIME_TEST(a_deep_value_is_compared_and_freed_without_recursion),
      RUNTIME_TEST(a_descriptor_leads_through_a_value),
      RUNTIME_TEST(the_passes_of_a_loop_read_one_value_and_write_their_own),
      RUNTIME_TEST(a_collector_is_charged_once_for_a_big_value),
  };
  return RUN_TESTS(tests);
}
