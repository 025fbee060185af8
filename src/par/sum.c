/* The sums of floats and doubles. Their order of additions is part of the API; see noh/loop.h. */
#include "par/loop.h"

#include "os/compiler.h"
#include "os/lanes.h"

#include <math.h>

enum { BLOCK = 4096, GRAIN = 2 }; /* numbers, and blocks */

struct sum {
  lane_adder *add_rows;
  const void *items;
  size_t count;
  void *blocks; /* the sum of each */
};

#define DEFINE_SUM(T, plural)                                                                 \
  static T block_of_##plural(lane_adder *add_rows, const T *items, size_t count) {            \
    enum { LANES = LANE_BYTES / sizeof(T) };                                                  \
    T lanes[LANES];                                                                           \
    add_rows(items, count / LANES, lanes);                                                    \
    for (size_t i = count - count % LANES; i < count; i++)                                    \
      lanes[i % LANES] += items[i];                                                           \
    for (size_t half = LANES / 2; half > 0; half /= 2)                                        \
      for (size_t i = 0; i < half; i++)                                                       \
        lanes[i] += lanes[i + half];                                                          \
    return lanes[0];                                                                          \
  }                                                                                           \
                                                                                              \
  static void blocks_of_##plural(size_t lo, size_t hi, void *data) {                          \
    const struct sum *sum = data;                                                             \
    for (size_t block = lo; block < hi; block++) {                                            \
      size_t left = sum->count - block * BLOCK;                                               \
      ((T *)sum->blocks)[block] = block_of_##plural(                                          \
          sum->add_rows, (const T *)sum->items + block * BLOCK, left < BLOCK ? left : BLOCK); \
    }                                                                                         \
  }                                                                                           \
                                                                                              \
  static T total_of_##plural(lane_adder *add_rows, const T *items, size_t count) {            \
    size_t blocks = (count - 1) / BLOCK + 1;                                                  \
    T *sums = pool_alloc(blocks * sizeof *sums);                                              \
    noh_par_range(0, blocks, GRAIN, blocks_of_##plural,                                       \
                  &(struct sum){add_rows, items, count, sums});                               \
    for (size_t left = blocks; left > 1; left = (left + 1) / 2) {                             \
      for (size_t i = 0; i < left / 2; i++)                                                   \
        sums[i] = sums[2 * i] + sums[2 * i + 1];                                              \
      if (left % 2)                                                                           \
        sums[left / 2] = sums[left - 1];                                                      \
    }                                                                                         \
    T total = sums[0];                                                                        \
    pool_free(sums, blocks * sizeof *sums);                                                   \
    return total;                                                                             \
  }                                                                                           \
                                                                                              \
  /* Processors differ in which NaN an addition gives. */                                     \
  T noh__sum_##plural(const struct instruction_set *set, const T *items, size_t count) {      \
    T total = count <= BLOCK ? block_of_##plural(set->add_##plural, items, count)             \
                             : total_of_##plural(set->add_##plural, items, count);            \
    return IS_NAN(total) ? (T)NAN : total;                                                    \
  }

DEFINE_SUM(double, doubles)
DEFINE_SUM(float, floats)

static const struct instruction_set *widest_set(void) {
  size_t count;
  const struct instruction_set *sets = noh__os_instruction_sets(&count);
  return &sets[count - 1];
}

double noh_par_sum(const double *items, size_t count) {
  return noh__sum_doubles(widest_set(), items, count);
}

float noh_par_sumf(const float *items, size_t count) {
  return noh__sum_floats(widest_set(), items, count);
}
