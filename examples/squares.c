/* The smallest parallel loop: the workers fill an array, 256 items at a time. */
#include <inttypes.h>
#include <noh/noh.h>
#include <stdio.h>

enum { COUNT = 100000 };

NOH_PAR_RANGE(squares, lo, hi, (uint64_t *, out)) {
  for (size_t i = lo; i < hi; i++)
    out[i] = (uint64_t)i * i;
}

NOH_MAIN(argc, argv) {
  static uint64_t out[COUNT];
  squares(0, COUNT, 256, out);
  printf("%" PRIu64 "\n", out[COUNT - 1]);
}
