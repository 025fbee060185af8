/* Adding up numbers in lanes, with the processor's vector instructions. The lanes are the same for
 * every instruction set, which decides only how many of them one instruction serves. */
#ifndef NOH_OS_LANES_H
#define NOH_OS_LANES_H

#include <stddef.h>

enum { LANE_BYTES = 128 }; /* all the lanes together: 16 doubles or 32 floats */

/* Sets each lane to +0 plus its number in each of the `rows` of LANE_BYTES, in order. */
typedef void lane_adder(const void *items, size_t rows, void *lanes);

struct instruction_set {
  const char *name;
  lane_adder *add_doubles;
  lane_adder *add_floats;
};

/* The sets that this processor has, narrowest first. *count is at least 1. */
const struct instruction_set *noh__os_instruction_sets(size_t *count);

#endif
