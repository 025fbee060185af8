/* ISAAC, Bob Jenkins's generator, with 32-bit words. One belongs to one thread. */
#ifndef NOH_BASE_ISAAC_H
#define NOH_BASE_ISAAC_H

#include "os/compiler.h"

enum { ISAAC_WORDS = 256 };

struct isaac {
  size_t used; /* half words of `block`; of a type that a caller's counts cannot alias */
  uint32_t a, b, c;
  union {
    uint32_t block[ISAAC_WORDS];
    uint16_t halves[2 * ISAAC_WORDS];
  };
  uint32_t memory[ISAAC_WORDS];
};

/* Words past `count` are zero. As in the reference code, seeding generates the first block. */
void noh__isaac_seed(struct isaac *isaac, const uint32_t *seed, size_t count);

void noh__isaac_generate(struct isaac *isaac);

static inline uint32_t isaac_next(struct isaac *isaac) {
  isaac->used += isaac->used % 2;
  if (UNLIKELY(isaac->used == 2 * ISAAC_WORDS))
    noh__isaac_generate(isaac);
  isaac->used += 2;
  return isaac->block[isaac->used / 2 - 1];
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

/* The same from half a word, with no call and no loop. Returns false, having favoured no result, if
 * the bound is large, the half must be drawn again, or the block is used up. */
static ALWAYS_INLINE bool isaac_try_below(struct isaac *isaac, uint32_t bound, uint32_t *result) {
  if (UNLIKELY(bound > UINT16_MAX || isaac->used == 2 * ISAAC_WORDS))
    return false;
  uint32_t product = isaac->halves[isaac->used++] * bound;
  *result = product >> 16;
  return LIKELY((uint16_t)product >= bound) || (uint16_t)product >= 0x10000 % bound;
}

#endif
