/* A program on the DLL. With an argument its actor fails, which the exit status must then show. */
#include "keeper.h"

#include <stdio.h>

enum { LINKS = 100000 };

NOH_INIT(Keeper) {}
NOH_DO(Keeper, add) { self->chain = NOH_NEW(self, Link, self->chain); }
NOH_DO(Keeper, fail) { noh_fail("as it was told to"); }

NOH_MAIN(argc, argv) {
  Keeper keeper = Keeper_new();
  if (argc > 1) {
    Keeper_fail(keeper);
    return 0;
  }
  for (size_t i = 0; i < LINKS; i++)
    Keeper_add(keeper);
  if (noh_shutdown() != NOH_OK || links_at_the_end != LINKS)
    return 1;
  puts("[  PASSED  ]");
}
