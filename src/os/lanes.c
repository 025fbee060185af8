#include "os/lanes.h"

#include <string.h>

#define UNROLLED _Pragma("GCC unroll 8")

/* Unrolled, the sums stay in registers. */
#define DEFINE_ADDER(name, T, bytes, attributes)                             \
  attributes static void name(const void *items, size_t rows, void *lanes) { \
    typedef T vector __attribute__((vector_size(bytes)));                    \
    enum { VECTORS = LANE_BYTES / (bytes) };                                 \
    vector sums[VECTORS];                                                    \
    UNROLLED for (size_t k = 0; k < VECTORS; k++) sums[k] = (vector){0};     \
    for (const char *row = items; rows > 0; rows--, row += LANE_BYTES) {     \
      UNROLLED for (size_t k = 0; k < VECTORS; k++) {                        \
        vector next;                                                         \
        memcpy(&next, row + k * (bytes), bytes);                             \
        sums[k] += next;                                                     \
      }                                                                      \
    }                                                                        \
    UNROLLED for (size_t k = 0; k < VECTORS; k++) {                          \
      vector sum = sums[k];                                                  \
      memcpy((char *)lanes + k * (bytes), &sum, bytes);                      \
    }                                                                        \
  }

#define DEFINE_ADDERS(set, bytes, attributes)            \
  DEFINE_ADDER(set##_doubles, double, bytes, attributes) \
  DEFINE_ADDER(set##_floats, float, bytes, attributes)

/* SSE2 and NEON, which every processor of their architectures has. */
DEFINE_ADDERS(baseline, 16, )

#if defined(__x86_64__)

DEFINE_ADDERS(avx2, 32, __attribute__((target("avx2"))))
DEFINE_ADDERS(avx512, 64, __attribute__((target("avx512f"))))

const struct instruction_set *noh__os_instruction_sets(size_t *count) {
  static const struct instruction_set sets[] = {
      {"SSE2", baseline_doubles, baseline_floats},
      {"AVX2", avx2_doubles, avx2_floats},
      {"AVX-512", avx512_doubles, avx512_floats},
  };
  *count = __builtin_cpu_supports("avx512f") ? 3 : __builtin_cpu_supports("avx2") ? 2 : 1;
  return sets;
}

#else

const struct instruction_set *noh__os_instruction_sets(size_t *count) {
  static const struct instruction_set set = {"baseline", baseline_doubles, baseline_floats};
  *count = 1;
  return &set;
}

#endif
