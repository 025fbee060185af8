/* The panics of shared values. */
#include "actor/shelf.h"

static const noh_field box_field = {.kind = NOH_KIND_BOX, .size = sizeof(void *)};
static const noh_type boxes = {.name = "Boxes",
                               .fields = &box_field,
                               .field_count = 1,
                               .size = sizeof(void *),
                               .traits = NOH_TRAIT_COUNTED | NOH_TRAIT_BOXED};

NOH_BOX(Crate, Label);

NOH_ACTOR(Maker);
NOH_STATE(Maker);
NOH_INIT(Maker) {}
NOH_ASK(Maker, Ints, make) { return INTS(1); }

static void let_content(void) {
  NOH_OPEN(Crate_new(), outer) {
    NOH_OPEN(Crate_new(), inner) { NOH_LET(outer->marks, inner->marks); }
  }
}

// clang-format off
#define MISUSES(each)                                                                              \
  each(read_past, Ints_get(*three, 3), "index 3 is out of range for a Ints of size 3")             \
  each(write_past, NOH_EDIT(*three, (SIZE_MAX)) = 0, "is out of range for a Ints of size 3")       \
  each(insert_past, NOH_INSERT(*three, 4, 0), "index 4 is out of range for inserting in a Ints")   \
  each(remove_past, NOH_REMOVE(*three, 3), "index 3 is out of range")                              \
  each(pop_empty, NOH_POP(*NOH_SLOT(Ints)), "an item was asked of a vector that is empty")         \
  each(key_past, Counts_key_at((Counts){0}, 0), "an item was asked of a map that is empty")        \
  each(resize_huge, NOH_RESIZE(*three, SIZE_MAX / 4 + 2), "is larger than any memory")             \
  each(from_huge, Ints_from(Ints_items(*three), SIZE_MAX), "is larger than any memory")            \
  each(from_null, Ints_from(NULL, 2), "a Ints of size 2 was made from NULL")                       \
  each(push_local, NOH_PUSH(local.marks, 1), "a local variable, which only borrows it")            \
  each(append_local, noh_str_append(&local.text, "a", 1), "only borrows it: use NOH_SLOT")         \
  each(slice_past, noh_bytes_slice(four, 2, 3), "3 bytes at offset 2 is out of range")             \
  each(slice_wraps, noh_bytes_slice(four, 2, SIZE_MAX), "is out of range for bytes of size 4")     \
  each(append_huge, noh_str_append(NOH_SLOT(noh_str), "a", SIZE_MAX), "out of memory")             \
  each(bytes_huge, noh_bytes_resize(NOH_SLOT(noh_bytes), SIZE_MAX), "out of memory")               \
  each(let_slot, NOH_LET(*three, INTS(1)), "on a NOH_SLOT or a box's content")                     \
  each(let_part, NOH_LET(NOH_SLOT(Label)->marks, *three), "on a NOH_SLOT or a box's content")      \
  each(wait_slot, NOH_WAIT(*three, Maker_make(Maker_new())), "on a NOH_SLOT or a box's content")   \
  each(let_content, let_content(), "on a NOH_SLOT or a box's content")                             \
  each(plain_box, noh_record_new(&boxes, NULL), "cannot hold what is Local or limited, or a box")
// clang-format on

#define COMMIT(name, misuse, words) \
  if (strcmp(argument, #name) == 0) \
    (void)(misuse);

CHILD(commit) {
  Ints *three = NOH_SLOT(Ints);
  NOH_RESIZE(*three, 3);
  Label local = {0};
  noh_bytes four = noh_bytes_new(4, NULL);
  MISUSES(COMMIT)
  return 0;
}

#define EXPECT(name, misuse, words) \
  assert_panicked(run_child(commit, &(child_options){.argument = #name}), words);

TEST(each_misuse_is_named){MISUSES(EXPECT)}

/* The pool gives the same memory out again, so a slot or a box that was not forgotten would show.
 */
TEST(other_memory_can_be_bound_beside_slots_and_boxes) {
  static Ints bound;
  for (int round = 0; round < 3; round++) {
    NOH_SCOPE {
      NOH_PUSH(*NOH_SLOT(Ints), round);
      noh_box *first = NOH_TO_POINTER(Crate_new()), *second = NOH_TO_POINTER(Crate_new());
      noh_box_open(first), noh_box_open(second), noh_box_open(first);
      noh_box_close(first), noh_box_close(first);
      NOH_LET(bound, INTS(round));
    }
    NOH_LET(bound, bound);
    assert_int_equal(Ints_get(bound, 0), round);
  }
  noh_step_end();
}

TEST(the_plain_layer_can_discard_what_it_takes_out) {
  Words *words = NOH_SLOT(Words);
  NOH_RESIZE(*words, 2);
  NOH_INSERT(*words, 1, noh_str_new("middle"));
  noh_vector_pop((noh_vector **)words, NULL);
  noh_vector_remove((noh_vector **)words, 0, NULL);
  assert_int_equal(Words_size(*words), 1);
  assert_string_equal(noh_str_data(Words_get(*words, 0)), "middle");
  noh_step_end();
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_misuse_is_named),
      cmocka_unit_test(other_memory_can_be_bound_beside_slots_and_boxes),
      cmocka_unit_test(the_plain_layer_can_discard_what_it_takes_out),
  };
  return RUN_TESTS(tests);
}
