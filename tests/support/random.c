/* SplitMix64, by Steele, Lea and Flood. */
#include "support.h"

uint64_t random_next(test_random *random) {
  uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

test_random random_stream(uint64_t stream) {
  test_random scrambler = {stream};
  return (test_random){test_seed() ^ random_next(&scrambler)};
}

uint64_t random_below(test_random *random, uint64_t bound) { return random_next(random) % bound; }
