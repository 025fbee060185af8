/* ISAAC, Bob Jenkins's generator, with 32-bit words. One belongs to one thread. */
#ifndef NOH_BASE_ISAAC_H
#define NOH_BASE_ISAAC_H

#include "os/compiler.h"

enum { ISAAC_WORDS = 256 };

struct isaac {
  size_t used; /* words of `block`; of a type that a caller's counts cannot alias */
  uint32_t a, b, c;
  uint32_t block[ISAAC_WORDS];
  uint32_t memory[ISAAC_WORDS];
};

/* Words past `count` are zero. As in the reference code, seeding generates the first block. */
void noh__isaac_seed(struct isaac *isaac, const uint32_t *seed, size_t count);

void noh__isaac_generate(struct isaac *isaac);

static inline uint32_t isaac_next(struct isaac *isaac) {
  if (UNLIKELY(isaac->used == ISAAC_WORDS))
    noh__isaac_generate(isaac);
  return isaac->block[isaac->used++];
}

/* The same with no call. Returns false if the block is used up. */
static ALWAYS_INLINE bool isaac_try_next(struct isaac *isaac, uint32_t *word) {
  if (UNLIKELY(isaac->used == ISAAC_WORDS))
    return false;
  *word = isaac->block[isaac->used++];
  return true;
}

/* Each number below `bound`, which is not 0, with equal chance. The product's high half is the
 * result; the 2^32 mod `bound` words that would favour some results are drawn again. */
static inline uint32_t isaac_below(struct isaac *isaac, uint32_t bound) {
  for (;;) {
    uint64_t product = (uint64_t)isaac_next(isaac) * bound;
    if (LIKELY((uint32_t)product >= bound) || (uint32_t)product >= (0U - bound) % bound)
      return (uint32_t)(product >> 32);
  }
}

/* The same from 16 random bits, with no loop. Returns false, having favoured no result, if they may
 * be among those to be drawn again. All are, for a bound of 2^16 or more. */
static ALWAYS_INLINE bool half_below(uint32_t half, uint32_t bound, uint32_t *result) {
  uint32_t product = half * bound;
  *result = product >> 16;
  return LIKELY((uint16_t)product >= bound) ||
         (bound <= UINT16_MAX && (uint16_t)product >= 0x10000 % bound);
}

#endif
