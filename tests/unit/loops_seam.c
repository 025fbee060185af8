/* A seam decides the order of a loop's pieces, and cannot change its result. */
#include "support/loops.h"

static struct {
  struct seam seam;
  test_random random;
  uint64_t order; /* a hash of the passes, as they ran */
} toss;

static uint64_t no_time(struct seam *seam) { return (void)seam, 0; }
static bool toss_coin(struct seam *seam) { return (void)seam, random_below(&toss.random, 2); }

static uint64_t tangle(uint64_t left, uint64_t right) { return scramble(left) ^ right; }

NOH_PAR_CALL(note, (uint64_t, number)) { toss.order = tangle(toss.order, number); }
NOH_PAR_RANGE(fork_notes, lo, hi) {
  for (uint64_t i = 0; i < 64; i++)
    NOH_PAR_FORK(note(i), note(~i));
}
NOH_PAR_FOLD(uint64_t, fold_notes, 0, tangle, i) {
  note(i);
  return i;
}

/* Gives the hashes of the two orders, and the fold's result. */
static void run(uint64_t stream, uint64_t results[3]) {
  toss.random = random_stream(stream);
  toss.order = 0;
  fork_notes(0, 1, 1);
  results[0] = toss.order;
  toss.order = 0;
  results[2] = fold_notes(0, 128 * 64);
  results[1] = toss.order;
}

static void one_seed_gives_one_order(void **state) {
  (void)state;
  stop_runtime(); /* so that, as under a simulator, this thread runs every piece */
  uint64_t real[3], first[3], again[3], other[3];
  run(0, real);
  toss.seam = (struct seam){.now = no_time, .upper_half_first = toss_coin};
  test_runtime()->sched.seam = &toss.seam;
  run(1, first);
  run(1, again);
  run(2, other);
  test_runtime()->sched.seam = NULL;
  assert_memory_equal(first, again, sizeof first);
  assert_true(first[0] != other[0] && first[1] != other[1]);
  assert_true(first[2] == real[2] && other[2] == real[2]);
}

int main(void) {
  const struct CMUnitTest tests[] = {RUNTIME_TEST(one_seed_gives_one_order)};
  return RUN_TESTS(tests);
}
