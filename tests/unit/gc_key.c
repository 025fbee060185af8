/* The hash of a dict's keys. */
#include "actor/fixtures.h"

#include "gc/block.h"

static uint64_t hash_of_counting_bytes(const uint64_t seed[2], uint32_t size) {
  unsigned char bytes[24];
  for (size_t i = 0; i < sizeof bytes; i++)
    bytes[i] = (unsigned char)i;
  return noh__key_hash(seed, &(noh_field){.kind = NOH_KIND_RAW, .size = size}, bytes);
}

/* The values are CPython's for bytes(range(size)), with PYTHONHASHSEED=0. */
TEST(it_is_siphash_1_3) {
  assert_int_equal(hash_of_counting_bytes((uint64_t[2]){0}, 8), 0xead411e67ebe2eeaU);
  assert_int_equal(hash_of_counting_bytes((uint64_t[2]){0}, 24), 0x31185a47af932f3aU);
}

TEST(every_item_of_an_array_counts) {
  const noh_field field = {.kind = NOH_KIND_UINT, .size = sizeof(uint16_t), .count = 7};
  const uint64_t seed[2] = {0};
  const uint16_t zeros[8] = {0};
  for (size_t i = 0; i < 8; i++) {
    uint16_t other[8] = {0};
    other[i] = 0x100;
    bool past_the_end = i == field.count;
    assert_int_equal(noh__key_equal(&field, zeros, other), past_the_end);
    assert_int_equal(noh__key_hash(seed, &field, zeros) == noh__key_hash(seed, &field, other),
                     past_the_end);
  }
}

NOH_DICT(Table, int, int);
NOH_ACTOR(Maker);
NOH_STATE(Maker);
NOH_INIT(Maker) {
  for (int i = 0; i < 2; i++) {
    const noh_dict *dict = NOH_TO_POINTER(Table_new(self));
    printf("%016llx ", (unsigned long long)hash_of_counting_bytes(dict->index.seed, 8));
  }
}

CHILD(print_two_hashes) {
  Maker_new();
  return (int)noh_shutdown();
}

TEST(each_dict_and_each_run_has_its_own_seed) {
  char first[64];
  (void)snprintf(first, sizeof first, "%s", run_child(print_two_hashes, NULL).out);
  assert_int_equal(strlen(first), 34);
  assert_memory_not_equal(first, first + 17, 16);
  assert_memory_not_equal(first, run_child(print_two_hashes, NULL).out, 16);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(it_is_siphash_1_3),
      cmocka_unit_test(every_item_of_an_array_counts),
      cmocka_unit_test(each_dict_and_each_run_has_its_own_seed),
  };
  return RUN_TESTS(tests);
}
