/* ISAAC, Bob Jenkins's generator, with 32-bit words. One belongs to one thread. */
#ifndef NOH_BASE_ISAAC_H
#define NOH_BASE_ISAAC_H

#include "os/compiler.h"

enum { ISAAC_WORDS = 256 };

struct isaac {
  uint32_t used; /* words of `block` */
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

/* Each number below `bound`, which is not 0, with equal chance. The product's high half is the
 * result; the 2^32 mod `bound` words that would favour some results are drawn again. */
static inline uint32_t isaac_below(struct isaac *isaac, uint32_t bound) {
  for (;;) {
    uint64_t product = (uint64_t)isaac_next(isaac) * bound;
    if (LIKELY((uint32_t)product >= bound) || (uint32_t)product >= (0U - bound) % bound)
      return (uint32_t)(product >> 32);
  }
}

#endif
