/* Strings and bytes. */
#include "support/support.h"

#include <noh/plain.h>
#include <string.h>

static void assert_text(noh_str text, const char *expected, size_t size) {
  assert_int_equal(noh_str_size(text), size);
  assert_memory_equal(noh_str_data(text), expected, size + 1);
}

static void null_and_empty_are_alike(void **state) {
  (void)state;
  const noh_str empties[] = {{0},
                             noh_str_new(NULL),
                             noh_str_new(""),
                             noh_str_from(NULL, 0),
                             noh_str_format("%s", ""),
                             noh_str_concat((noh_str){0}, (noh_str){0})};
  for (size_t i = 0; i < COUNT_OF(empties); i++) {
    assert_text(empties[i], "", 0);
    assert_true(noh_str_equal(empties[i], (noh_str){0}));
  }
  assert_non_null(noh_bytes_data((noh_bytes){0}));
  assert_true(noh_bytes_equal(noh_bytes_from(NULL, 0), (noh_bytes){0}));
  assert_true(noh_bytes_equal(noh_bytes_new(0, NULL), (noh_bytes){0}));
}

static void the_input_is_copied_with_its_zero_bytes(void **state) {
  (void)state;
  char input[] = "a\0b-";
  noh_str text = noh_str_from(input, 3);
  input[0] = 'x';
  assert_text(noh_str_concat(text, text), "a\0ba\0b", 6);
  assert_text(noh_str_format("%d%c%s", 12, 0, "%s"), "12\0%s", 5);
}

static void every_size_is_formatted_whole_and_made_zeroed(void **state) {
  (void)state;
  static char letters[200000];
  static const char zeros[sizeof letters];
  memset(letters, 'x', sizeof letters - 1);
  for (size_t size = 0; size < sizeof letters; size += size < 600 ? 1 : size / 7) {
    const char *expected = letters + sizeof letters - 1 - size;
    assert_text(noh_str_format("%s", expected), expected, size);
    noh_step_end(); /* so that the bytes get used memory */
    uint8_t *data;
    noh_bytes bytes = noh_bytes_new(size, &data);
    assert_int_equal(noh_bytes_size(bytes), size);
    assert_ptr_equal(noh_bytes_data(bytes), data);
    assert_memory_equal(data, zeros, size);
  }
}

static int sign(int order) { return (order > 0) - (order < 0); }

static void order_is_by_unsigned_bytes_and_then_by_size(void **state) {
  (void)state;
  static const struct {
    const char *data;
    size_t size;
  } sorted[] = {{"", 0},     {"\0", 1},   {"\0\0", 2}, {"\0a", 2},  {"a", 1},
                {"a\0b", 3}, {"a\0c", 3}, {"b", 1},    {"\x7f", 1}, {"\xff", 1}};
  for (size_t i = 0; i < COUNT_OF(sorted); i++)
    for (size_t k = 0; k < COUNT_OF(sorted); k++) {
      noh_str a = noh_str_from(sorted[i].data, sorted[i].size);
      noh_str b = noh_str_from(sorted[k].data, sorted[k].size);
      noh_bytes c = noh_bytes_from(sorted[i].data, sorted[i].size);
      noh_bytes d = noh_bytes_from(sorted[k].data, sorted[k].size);
      assert_int_equal(sign(noh_str_compare(a, b)), (i > k) - (i < k));
      assert_int_equal(sign(noh_bytes_compare(c, d)), (i > k) - (i < k));
      assert_true(noh_str_equal(a, b) == (i == k) && noh_bytes_equal(c, d) == (i == k));
    }
}

static void a_slice_copies_nothing_and_keeps_its_storage(void **state) {
  (void)state;
  noh_bytes *kept = noh_slot_new(NOH_KIND_BYTES, NULL);
  noh_scope scope = noh_scope_enter();
  noh_str text = noh_str_new("a slice of it");
  noh_bytes slice = noh_bytes_slice(noh_bytes_slice(noh_str_bytes(text), 2, 8), 0, 5);
  assert_ptr_equal(noh_bytes_data(slice), noh_str_data(text) + 2);
  assert_int_equal(noh_bytes_size(noh_bytes_slice(slice, 5, 0)), 0);
  noh_set(NOH_KIND_BYTES, NULL, kept, &slice);
  noh_scope_leave(scope);
  assert_true(noh_bytes_equal(*kept, noh_bytes_from("slice", 5)));
}

static void a_write_to_bytes_never_shows_in_a_slice_or_its_source(void **state) {
  (void)state;
  noh_bytes *whole = noh_slot_new(NOH_KIND_BYTES, NULL), *part = noh_slot_new(NOH_KIND_BYTES, NULL);
  noh_bytes_append(whole, "abcd", 4);
  noh_scope scope = noh_scope_enter();
  noh_bytes slice = noh_bytes_slice(*whole, 0, 2);
  noh_set(NOH_KIND_BYTES, NULL, part, &slice);
  noh_scope_leave(scope);
  const uint8_t *source = noh_bytes_data(*whole);
  noh_bytes_resize(whole, 6)[0] = 'x';
  noh_bytes_append(part, "!", 1);
  assert_memory_equal(source, "abcd", 4);
  assert_true(noh_bytes_equal(*whole, noh_bytes_from("xbcd\0\0", 6)));
  assert_true(noh_bytes_equal(*part, noh_bytes_from("ab!", 3)));
  noh_bytes_resize(whole, 1);
  assert_memory_equal(noh_bytes_resize(whole, 3), "x\0\0", 3);
}

static void appending_copies_only_as_the_room_doubles(void **state) {
  (void)state;
  noh_str *text = noh_slot_new(NOH_KIND_STR, NULL);
  noh_str_append_format(text, "%d", 12);
  const char *first = noh_str_data(*text);
  noh_str_append(text, first, 2);
  assert_text(*text, "1212", 4);
  noh_str snapshot = {0};
  noh_let(NOH_KIND_STR, NULL, &snapshot, text);
  size_t moves = 0;
  for (size_t i = 0; i < 100000; i++) {
    const char *before = noh_str_data(*text);
    noh_str_append(text, before + i, 1);
    moves += noh_str_data(*text) != before;
  }
  assert_in_range(moves, 1, 17);
  assert_string_equal(noh_str_data(*text) + 100000, "1212");
  assert_text(snapshot, "1212", 4);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(null_and_empty_are_alike),
      cmocka_unit_test(the_input_is_copied_with_its_zero_bytes),
      cmocka_unit_test(every_size_is_formatted_whole_and_made_zeroed),
      cmocka_unit_test(order_is_by_unsigned_bytes_and_then_by_size),
      cmocka_unit_test(a_slice_copies_nothing_and_keeps_its_storage),
      cmocka_unit_test(a_write_to_bytes_never_shows_in_a_slice_or_its_source),
      cmocka_unit_test(appending_copies_only_as_the_room_doubles),
  };
  return RUN_TESTS(tests);
}
