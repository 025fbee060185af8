/* The loop workloads. Each runs in a behaviour, so that only the workers take part. */
#include "bench.h"

#include <stdlib.h>

enum { FINE_ITEMS = 10000, SUM_ITEMS = 1 << 20, FIND_ITEMS = 1 << 22 };

typedef uint64_t workload(uint64_t n);

NOH_ACTOR(Looper);
NOH_STATE(Looper);
NOH_INIT(Looper) {}
NOH_ASK(Looper, uint64_t, run, (noh_unsafe(workload **), body), (uint64_t, n)) {
  return (*NOH_UNWRAP(body))(n);
}

static uint64_t in_behaviour(workload *body, uint64_t n) {
  return wait_for_check(Looper_run(Looper_new(), NOH_UNSAFE(&body), n));
}

/* Aligned, so that no wide load straddles two cache lines. */
static void *array(size_t count, size_t size) {
  void *items =
      count < SIZE_MAX / 2 / size ? aligned_alloc(64, (count * size + 63) / 64 * 64) : NULL;
  if (!items)
    refuse_size("small enough to fit in memory");
  return items;
}

NOH_PAR_EACH(stir, i, (uint32_t *, items), (uint32_t, round)) {
  items[i] += (items[i] >> 3) ^ round;
}

static uint64_t run_for_fine(uint64_t n) {
  uint32_t *items = array(FINE_ITEMS, sizeof *items);
  for (uint32_t i = 0; i < FINE_ITEMS; i++)
    items[i] = i;
  clock_start();
  for (uint64_t round = 0; round < n; round++)
    stir(0, FINE_ITEMS, items, (uint32_t)round);
  clock_stop();
  uint64_t check = 0;
  for (size_t i = 0; i < FINE_ITEMS; i++)
    check += items[i];
  free(items);
  return check;
}

/* The unrolling and the grouping give gcc the code that the Rust compiler finds by itself, and
 * the alignment keeps its speed from varying with the rest of the program. */
__attribute__((noinline, aligned(64))) static uint64_t steps_in_row(int64_t row, int64_t n) {
  const int64_t one = 1 << 28;
  int64_t ci = row * (5 * one / 4) / n;
  uint64_t steps = 0;
  for (int64_t column = 0; column < n; column++) {
    int64_t cr = column * (5 * one / 2) / n - 2 * one;
    int64_t x = 0, y = 0;
#pragma GCC unroll 2
    for (int i = 0; i < 256; i++, steps++) {
      int64_t xx = x * x >> 28, yy = y * y >> 28;
      if (xx + yy > 4 * one)
        break;
      y = (x * y >> 27) + ci;
      x = xx + (cr - yy);
    }
  }
  return steps;
}

NOH_PAR_RANGE(count_steps, lo, hi, (uint64_t *, rows), (int64_t, n)) {
  for (size_t row = lo; row < hi; row++)
    rows[row] = steps_in_row((int64_t)row, n);
}

static uint64_t run_for_uneven(uint64_t n) {
  uint64_t *rows = array(n, sizeof *rows);
  clock_start();
  count_steps(0, n, 1, rows, (int64_t)n);
  clock_stop();
  uint64_t check = 0;
  for (size_t row = 0; row < n; row++)
    check += rows[row];
  free(rows);
  return check;
}

static uint64_t run_sum(uint64_t n) {
  double *items = array(SUM_ITEMS, sizeof *items);
  for (size_t i = 0; i < SUM_ITEMS; i++)
    items[i] = (double)(i % 1000);
  uint64_t check = 0;
  clock_start();
  for (uint64_t round = 0; round < n; round++) {
    items[round % SUM_ITEMS] += 1;
    check += (uint64_t)noh_par_sum(items, SUM_ITEMS);
  }
  clock_stop();
  free(items);
  return check;
}

NOH_PAR_CALL(fibonacci, (uint64_t, k), (uint64_t *, result)) {
  if (k < 2) {
    *result = k;
    return;
  }
  uint64_t a, b;
  NOH_PAR_FORK(fibonacci(k - 1, &a), fibonacci(k - 2, &b));
  *result = a + b;
}

static uint64_t run_nested(uint64_t n) {
  uint64_t check;
  clock_start();
  fibonacci(n, &check);
  clock_stop();
  return check;
}

NOH_PAR_FIND(position_of, i, (const uint32_t *, items), (uint32_t, key)) { return items[i] == key; }

static uint64_t run_find_first(uint64_t n) {
  uint32_t *items = array(FIND_ITEMS, sizeof *items);
  uint64_t x = 1;
  for (size_t i = 0; i < FIND_ITEMS; i++) {
    x = next_random(x);
    items[i] = x % (1 << 20);
  }
  uint64_t check = 0;
  clock_start();
  for (uint64_t key = 0; key < n; key++)
    check += position_of(0, FIND_ITEMS, items, (uint32_t)key);
  clock_stop();
  free(items);
  return check;
}

uint64_t for_fine(uint64_t n) { return in_behaviour(run_for_fine, n); }
uint64_t for_uneven(uint64_t n) { return in_behaviour(run_for_uneven, n); }
uint64_t sum(uint64_t n) { return in_behaviour(run_sum, n); }
uint64_t nested(uint64_t n) { return in_behaviour(run_nested, n); }
uint64_t find_first(uint64_t n) { return in_behaviour(run_find_first, n); }
