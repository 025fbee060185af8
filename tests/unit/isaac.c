/* The generator behind every fair choice. */
#include "actor/fixtures.h"

#include "base/isaac.h"

static struct isaac generator;

/* Bob Jenkins's published vector begins with the second block. */
static void seed_as_published(const uint32_t *seed, size_t count) {
  noh__isaac_seed(&generator, seed, count);
  for (size_t i = 0; i < ISAAC_WORDS; i++)
    isaac_next(&generator);
}

static void assert_next(const uint32_t *expected, size_t count) {
  for (size_t i = 0; i < count; i++)
    assert_int_equal(isaac_next(&generator), expected[i]);
}

TEST(a_zero_seed_gives_the_published_vector) {
  static const uint32_t first[] = {0xf650e4c8, 0xe448e96d, 0x98db2fb4, 0xf5fad54f,
                                   0x433f1afb, 0xedec154a, 0xd8370487, 0x46ca4f9a};
  static const uint32_t last[] = {0x9d8d1908, 0x86ba527f, 0xf943f672, 0xef73fbf0,
                                  0x46d95ca5, 0xc54cd95b, 0x9d855e89, 0x4bb5af29};
  seed_as_published(NULL, 0);
  assert_next(first, COUNT_OF(first));
  for (size_t i = COUNT_OF(first); i < 2 * ISAAC_WORDS - COUNT_OF(last); i++)
    isaac_next(&generator);
  assert_next(last, COUNT_OF(last));
}

/* The vector is Bouncy Castle's. */
TEST(a_seed_of_one_word_gives_its_known_vector) {
  seed_as_published(&(uint32_t){UINT32_MAX}, 1);
  assert_next((uint32_t[]){0xde3b3f3c, 0x19e0629c, 0x1fc8b783, 0x6695d523}, 4);
}

static void seed_from_test(void) {
  noh__isaac_seed(&generator, (uint32_t[]){(uint32_t)test_seed(), (uint32_t)(test_seed() >> 32)},
                  2);
}

TEST(a_number_is_below_its_bound) {
  static const uint32_t bounds[] = {1, 2, 3, 1000, 1U << 31, (1U << 31) + 1, UINT32_MAX};
  seed_from_test();
  for (size_t i = 0; i < 1000 * COUNT_OF(bounds); i++)
    assert_true(isaac_below(&generator, bounds[i % COUNT_OF(bounds)]) <
                bounds[i % COUNT_OF(bounds)]);
}

/* Below 3 * 2^30, a plain remainder gives the lowest third half of the draws, and a plain product
 * gives them to the multiples of 3. The margin is over 8 standard deviations. */
TEST(a_range_that_does_not_divide_the_words_is_unbiased) {
  enum { DRAWS = 90000, MARGIN = 1200 };
  size_t by_third[3] = {0}, by_remainder[3] = {0};
  seed_from_test();
  for (size_t i = 0; i < DRAWS; i++) {
    uint32_t number = isaac_below(&generator, 3U << 30);
    by_third[number >> 30]++;
    by_remainder[number % 3]++;
  }
  for (size_t i = 0; i < 3; i++) {
    assert_in_range(by_third[i], DRAWS / 3 - MARGIN, DRAWS / 3 + MARGIN);
    assert_in_range(by_remainder[i], DRAWS / 3 - MARGIN, DRAWS / 3 + MARGIN);
  }
}

TEST(of_all_half_words_each_result_is_given_by_equally_many) {
  static const uint32_t bounds[] = {1, 2, 3, 7, 64, 1000, 40000, UINT16_MAX};
  static uint32_t hits[UINT16_MAX];
  uint32_t result;
  for (size_t i = 0; i < COUNT_OF(bounds); i++) {
    memset(hits, 0, sizeof hits);
    for (uint32_t half = 0; half <= UINT16_MAX; half++) {
      if (half_below(half, bounds[i], &result))
        hits[result]++;
    }
    for (uint32_t number = 0; number < bounds[i]; number++)
      assert_int_equal(hits[number], (UINT16_MAX + 1) / bounds[i]);
  }
  for (uint32_t half = 0; half <= UINT16_MAX; half++)
    assert_false(half_below(half, UINT16_MAX + 1, &result) ||
                 half_below(half, UINT32_MAX, &result));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_zero_seed_gives_the_published_vector),
      cmocka_unit_test(a_seed_of_one_word_gives_its_known_vector),
      cmocka_unit_test(a_number_is_below_its_bound),
      cmocka_unit_test(a_range_that_does_not_divide_the_words_is_unbiased),
      cmocka_unit_test(of_all_half_words_each_result_is_given_by_equally_many),
  };
  return RUN_TESTS(tests);
}
