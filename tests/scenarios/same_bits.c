/* same-bits: sums of doubles of mixed magnitude have one bit pattern for each rounding mode, on any
 * number of workers and beside busy actors. */
#include "support/loops.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static atomic_bool loaded;

NOH_ACTOR(Load);
NOH_STATE(Load);
NOH_INIT(Load) {}
NOH_DO(Load, run) {
  NOH_BEGIN(f);
  while (loaded)
    NOH_SLEEP(NOH_US(100));
  NOH_END;
}

NOH_PAR_FOLD(double, fold_sum, 0.0, NOH_ADD, i, (const double *, items)) {
  if (i % 4096 == 0)
    dawdle(i, 8);
  return items[i];
}

struct bits {
  uint64_t built_in;
  uint64_t folded;
};

static struct bits sum_in_mode(int mode, const double *items, size_t count) {
  fesetround(mode);
  double sums[] = {noh_par_sum(items, count), fold_sum(0, count, items)};
  fesetround(FE_TONEAREST);
  struct bits bits;
  memcpy(&bits, sums, sizeof bits);
  return bits;
}

static void one_pattern_for_each_rounding_mode(void **state) {
  (void)state;
  size_t count = scaled(200000, 10000000);
  double *items = malloc(count * sizeof *items);
  assert_non_null(items);
  test_random random = random_stream(0);
  for (size_t i = 0; i < count; i++)
    items[i] = ldexp((double)(int64_t)random_next(&random), (int)random_below(&random, 80) - 100);

  int modes[] = {FE_TONEAREST, FE_UPWARD};
  struct bits first[] = {sum_in_mode(modes[0], items, count), sum_in_mode(modes[1], items, count)};
  CHECK(first[0].built_in != first[1].built_in && first[0].folded != first[1].folded);
  unsigned workers[] = {1, 2, 3, 8, 64};
  for (size_t w = 0; w < COUNT_OF(workers); w++) {
    restart_runtime((noh_options){.workers = workers[w]});
    pretend_many_processors();
    loaded = true;
    for (int i = 0; i < 4; i++)
      Load_run(Load_new());
    for (size_t round = 0; round < 2 * scaled(5, 100); round++) {
      struct bits bits = sum_in_mode(modes[round % 2], items, count);
      CHECK_EQUAL(bits.built_in, first[round % 2].built_in);
      CHECK_EQUAL(bits.folded, first[round % 2].folded);
    }
    loaded = false;
  }
  free(items);
}

int main(void) {
  const struct CMUnitTest tests[] = {RUNTIME_TEST(one_pattern_for_each_rounding_mode)};
  return RUN_TESTS(tests);
}
