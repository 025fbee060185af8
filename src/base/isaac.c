#include "base/isaac.h"

#include <string.h>

enum { LANES = 8, HALF = ISAAC_WORDS / 2 };

#define GOLDEN_RATIO 0x9e3779b9U

static ALWAYS_INLINE void advance(struct isaac *restrict isaac, unsigned i, uint32_t stirred,
                                  uint32_t *a, uint32_t *b) {
  uint32_t *memory = isaac->memory;
  uint32_t old = memory[i];
  *a = stirred + memory[i ^ HALF];
  uint32_t new = memory[i] = memory[(old >> 2) % ISAAC_WORDS] + *a + *b;
  isaac->block[i] = *b = memory[(new >> 10) % ISAAC_WORDS] + old;
}

void noh__isaac_generate(struct isaac *isaac) {
  uint32_t a = isaac->a;
  uint32_t b = isaac->b + ++isaac->c;
  for (unsigned i = 0; i < ISAAC_WORDS; i += 4) {
    advance(isaac, i, a ^ (a << 13), &a, &b);
    advance(isaac, i + 1, a ^ (a >> 6), &a, &b);
    advance(isaac, i + 2, a ^ (a << 2), &a, &b);
    advance(isaac, i + 3, a ^ (a >> 16), &a, &b);
  }
  isaac->a = a;
  isaac->b = b;
  isaac->used = 0;
}

static void scramble(uint32_t lanes[LANES]) {
  static const unsigned shifts[LANES] = {11, 2, 8, 16, 10, 4, 8, 9};
  for (unsigned i = 0; i < LANES; i++) {
    uint32_t *next = &lanes[(i + 1) % LANES];
    lanes[i] ^= i % 2 == 0 ? *next << shifts[i] : *next >> shifts[i];
    lanes[(i + 3) % LANES] += lanes[i];
    *next += lanes[(i + 2) % LANES];
  }
}

void noh__isaac_seed(struct isaac *isaac, const uint32_t *seed, size_t count) {
  *isaac = (struct isaac){0};
  for (size_t i = 0; i < count; i++)
    isaac->memory[i] = seed[i];
  uint32_t lanes[LANES];
  for (unsigned i = 0; i < LANES; i++)
    lanes[i] = GOLDEN_RATIO;
  for (unsigned round = 0; round < 4; round++)
    scramble(lanes);
  /* Twice over, so that every word of the seed reaches every word of the memory. */
  for (unsigned at = 0; at < 2 * ISAAC_WORDS; at += LANES) {
    uint32_t *words = &isaac->memory[at % ISAAC_WORDS];
    for (unsigned i = 0; i < LANES; i++)
      lanes[i] += words[i];
    scramble(lanes);
    memcpy(words, lanes, sizeof lanes);
  }
  noh__isaac_generate(isaac);
}
