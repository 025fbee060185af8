/* Folds and searches against their serial twins, and the floating-point mode of passes. */
#include "support/loops.h"

#include <fenv.h>

/* An actor that never rests makes workers leave their tasks half done, and take them up again. */
static atomic_bool nagging;

NOH_ACTOR(Nag);
NOH_STATE(Nag);
NOH_INIT(Nag) {}
NOH_DO(Nag, run) {
  NOH_BEGIN(f);
  while (nagging)
    NOH_SLEEP(NOH_US(150));
  NOH_END;
}

static void start_nagging(void) {
  nagging = true;
  Nag_run(Nag_new());
}

/* Neither associative nor commutative, so the result shows the whole tree. */
static uint64_t tangle(uint64_t left, uint64_t right) { return scramble(left) ^ (right + 1); }

NOH_PAR_FOLD(uint64_t, tangled, 7, tangle, i, (size_t, one_in)) {
  dawdle(i, one_in);
  return i;
}

static uint64_t tangled_serially(size_t lo, size_t count) {
  size_t run = 128;
  while (run * 1024 < count)
    run *= 2;
  uint64_t values[1024] = {7};
  size_t left = 0;
  for (size_t i = 0; i < count; i++) {
    if (i % run == 0)
      values[left++] = 7;
    values[left - 1] = tangle(values[left - 1], lo + i);
  }
  for (; left > 1; left = (left + 1) / 2)
    for (size_t i = 0; i < left; i += 2)
      values[i / 2] = i + 1 < left ? tangle(values[i], values[i + 1]) : values[i];
  return values[0];
}

static void a_fold_follows_the_documented_tree(void **state) {
  (void)state;
  start_nagging();
  test_random random = random_stream(0);
  size_t edges[] = {0, 1, 128, 129, 384, 128 * 1024, 128 * 1024 + 1, 600000};
  for (size_t round = 0; round < COUNT_OF(edges) + scaled(25, 2000); round++) {
    size_t count = round < COUNT_OF(edges) ? edges[round] : (size_t)random_below(&random, 9000);
    size_t lo = round % 2 ? SIZE_MAX - count : (size_t)random_below(&random, 1000);
    CHECK(tangled(lo, lo + count, 1 + count / 30) == tangled_serially(lo, count));
  }
  nagging = false;
  assert_int_equal(tangled(9, 2, 1), 7);
}

/* Consecutive indices, or `broken`. */
typedef struct stretch {
  size_t lo, hi;
  bool broken;
} stretch;

static stretch abut(stretch left, stretch right) {
  if (left.lo == left.hi || right.lo == right.hi)
    return left.lo == left.hi ? right : left;
  return (stretch){left.lo, right.hi, left.broken || right.broken || left.hi != right.lo};
}

static void add_stretch(size_t lo, size_t hi, void *data, void *total) {
  (void)data;
  dawdle(lo / (hi - lo), 500);
  *(stretch *)total = abut(*(stretch *)total, (stretch){lo, hi, false});
}

static void join_stretches(void *left, const void *right, void *data) {
  (void)data;
  *(stretch *)left = abut(*(stretch *)left, *(const stretch *)right);
}

NOH_PAR_FOLD(stretch, row, ((stretch){0, 0, false}), abut, i) { return (stretch){i, i + 1, false}; }
NOH_PAR_FOLD(stretch, rows, (stretch){0}, abut, y, (size_t, width)) {
  dawdle(y, 50);
  return row(y * width, (y + 1) * width);
}

static void a_fold_keeps_index_order(void **state) {
  (void)state;
  stretch all = rows(0, 400, 300);
  assert_true(all.lo == 0 && all.hi == 400 * 300 && !all.broken);
  start_nagging();
  all = (stretch){0};
  noh_par_fold(0, SIZE_MAX, add_stretch, join_stretches, NULL, &all, sizeof all);
  nagging = false;
  assert_true(all.lo == 0 && all.hi == SIZE_MAX && !all.broken);
}

NOH_PAR_FOLD(double, squares, 0.0, NOH_ADD, i, (const double *, xs)) { return xs[i] * xs[i]; }

static void a_sum_of_squares(void **state) {
  (void)state;
  static double xs[1000];
  for (size_t i = 0; i < COUNT_OF(xs); i++)
    xs[i] = (double)i;
  assert_true(squares(0, COUNT_OF(xs), xs) == 999.0 * 1000 * 1999 / 6);
}

static bool matches(size_t i, uint64_t salt, uint64_t one_in) {
  return scramble(i ^ salt) % one_in == 0;
}

NOH_PAR_FIND(first_match, i, (size_t, lo), (size_t, hi), (uint64_t, salt), (uint64_t, one_in)) {
  CHECK(lo <= i && i < hi);
  dawdle(i, 1500);
  return matches(i, salt, one_in);
}

static void a_search_gives_the_lowest_match(void **state) {
  (void)state;
  start_nagging();
  test_random random = random_stream(0);
  for (size_t round = 0; round < scaled(150, 10000); round++) {
    size_t count = (size_t)random_below(&random, round % 3 ? 20000 : 300);
    size_t lo = round % 2 ? SIZE_MAX - count : (size_t)random_below(&random, 1000);
    uint64_t salt = random_next(&random);
    uint64_t one_in = 1 + random_below(&random, count + 1);
    size_t expected = lo;
    while (expected < lo + count && !matches(expected, salt, one_in))
      expected++;
    CHECK(first_match(lo, lo + count, lo, lo + count, salt, one_in) == expected);
  }
  nagging = false;
  assert_int_equal(first_match(9, 2, 0, 0, 0, 1), 2);
}

NOH_PAR_FIND(reach, i, (size_t, wanted)) { return i == wanted; }

/* The first two would take centuries if they went on. */
static void a_search_stops_early(void **state) {
  (void)state;
  assert_int_equal(reach(0, SIZE_MAX, 0), 0);
  assert_int_equal(reach(0, SIZE_MAX, 1234567), 1234567);
  assert_int_equal(reach(5, 100000, 4), 100000);
}

static void check_rounding(int mode) {
  volatile double one = 1, tiny = 1e-30;
  volatile long double long_one = 1, long_tiny = 1e-300L;
  CHECK_EQUAL(one + tiny > one, mode == FE_UPWARD);
  CHECK_EQUAL(one - tiny < one, mode == FE_DOWNWARD);
  CHECK_EQUAL(long_one + long_tiny > long_one, mode == FE_UPWARD);
}

NOH_PAR_CALL(rounds, (int, mode), (atomic_bool *, to_raise), (atomic_bool *, to_await)) {
  check_rounding(mode);
  *to_raise = true;
  wait_for(to_await);
}

/* Each of the two calls waits for the other, so one of them is stolen. */
NOH_PAR_RANGE(fork_rounds, lo, hi, (int, mode)) {
  atomic_bool first = false, second = false;
  NOH_PAR_FORK(rounds(mode, &first, &second), rounds(mode, &second, &first));
}

NOH_PAR_EACH(each_rounds, i, (int, mode)) {
  dawdle(i, 100);
  check_rounding(mode);
}

NOH_PAR_DONE(done_rounds, status, reason, (int, mode)) { check_rounding(mode); }
NOH_DO(Nag, rounds) { check_rounding(FE_TONEAREST); }

static void passes_round_as_their_caller_does_and_actors_do_not(void **state) {
  (void)state;
  only_for_real();
  int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST, FE_UPWARD};
  for (size_t i = 0; i < COUNT_OF(modes); i++) {
    fesetround(modes[i]);
    fork_rounds(0, 1, 1, modes[i]);
    each_rounds(0, 2000, modes[i]);
    NOH_PAR_THEN(each_rounds(0, 2000, modes[i]), done_rounds(modes[i]));
    check_rounding(modes[i]);
    fesetround(FE_TONEAREST);
    for (int k = 0; k < 20; k++)
      Nag_rounds(Nag_new());
    noh_wait_until_idle();
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      LOOP_TEST(a_fold_follows_the_documented_tree),
      LOOP_TEST(a_fold_keeps_index_order),
      LOOP_TEST(a_sum_of_squares),
      LOOP_TEST(a_search_gives_the_lowest_match),
      LOOP_TEST(a_search_stops_early),
      LOOP_TEST(passes_round_as_their_caller_does_and_actors_do_not),
  };
  return RUN_TESTS(tests);
}
