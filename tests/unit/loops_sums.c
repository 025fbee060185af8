/* The bits of the built-in sums, with every instruction set that this processor has. */
#include "support/support.h"

#include "os/lanes.h"
#include "par/loop.h"

#include <math.h>
#include <string.h>

enum { MOST = 5 * 4096 + 77 };

static double doubles[MOST + 1];
static float floats[MOST + 1];

/* Each number is exact, so that it is the same on every machine. */
static void fill(uint64_t x) {
  for (size_t i = 0; i <= MOST; i++) {
    x = x * 48271 % 2147483647;
    doubles[i] = ldexp((double)x - 1073741824, (int)(x % 61) - 60);
    floats[i] = ldexpf((float)(x >> 7) - 8388608, (int)(x % 13) - 30);
  }
}

static uint64_t double_bits(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static uint32_t float_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static void check_bits(size_t from, size_t count, uint64_t of_doubles, uint32_t of_floats) {
  size_t sets;
  const struct instruction_set *set = noh__os_instruction_sets(&sets);
  for (; sets > 0; sets--, set++)
    if (double_bits(noh__sum_doubles(set, doubles + from, count)) != of_doubles ||
        float_bits(noh__sum_floats(set, floats + from, count)) != of_floats)
      fail_msg("%s gives other bits for %zu numbers", set->name, count);
  assert_int_equal(double_bits(noh_par_sum(doubles + from, count)), of_doubles);
  assert_int_equal(float_bits(noh_par_sumf(floats + from, count)), of_floats);
}

/* These bits are part of the API, and may never change. */
static void golden_bits(void **state) {
  (void)state;
  fill(1);
  check_bits(0, 37, 0x41cf92f96aa08700, 0x425c352a);
  check_bits(0, 1000, 0xc1d88a9f6104f3f7, 0x437f5a34);
  check_bits(0, 4096, 0xc20180647f288e16, 0x42c14fd2);
  check_bits(0, 4097, 0xc2018067dd3a2c96, 0x42b3d78c);
  check_bits(0, 12288, 0xc204ab6edefaf285, 0xc48848d1);
  check_bits(0, MOST, 0xc1ed9253f4d69fff, 0xc463ec1b);
}

/* The manual's words, one addition at a time. */
#define DEFINE_TWIN(name, T, lane_count)                           \
  static T name(const T *items, size_t count) {                    \
    if (count > 4096) {                                            \
      size_t left = 4096;                                          \
      while (2 * left < count)                                     \
        left *= 2;                                                 \
      return name(items, left) + name(items + left, count - left); \
    }                                                              \
    T lanes[lane_count] = {0};                                     \
    for (size_t i = 0; i < count; i++)                             \
      lanes[i % lane_count] += items[i];                           \
    for (size_t half = lane_count / 2; half > 0; half /= 2)        \
      for (size_t i = 0; i < half; i++)                            \
        lanes[i] += lanes[half + i];                               \
    return lanes[0];                                               \
  }

DEFINE_TWIN(twin_of_doubles, double, 16)
DEFINE_TWIN(twin_of_floats, float, 32)

static void any_length_and_alignment_follows_the_manual(void **state) {
  (void)state;
  test_random random = random_stream(0);
  fill(1 + random_below(&random, 1000000));
  for (size_t round = 0; round < scaled(200, 20000); round++) {
    size_t count = round < 100 ? round : (size_t)random_below(&random, MOST);
    size_t from = (size_t)random_below(&random, MOST - count);
    check_bits(from, count, double_bits(twin_of_doubles(doubles + from, count)),
               float_bits(twin_of_floats(floats + from, count)));
  }
}

static void zeros_infinities_and_nans(void **state) {
  (void)state;
  assert_int_equal(double_bits(noh_par_sum(NULL, 0)), 0);
  fill(1);
  doubles[0] = floats[0] = -0.0F;
  check_bits(0, 1, 0, 0);
  doubles[5] = floats[5] = INFINITY;
  check_bits(0, MOST, 0x7ff0000000000000, 0x7f800000);
  doubles[9000] = floats[9000] = -INFINITY;
  check_bits(0, MOST, 0x7ff8000000000000, 0x7fc00000);
  doubles[1] = floats[1] = -nanf("5");
  check_bits(0, 100, 0x7ff8000000000000, 0x7fc00000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(golden_bits),
      RUNTIME_TEST(any_length_and_alignment_follows_the_manual),
      RUNTIME_TEST(zeros_infinities_and_nans),
  };
  return RUN_TESTS(tests);
}
