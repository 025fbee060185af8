#include "keeper.h"

size_t links_at_the_end;

NOH_FINAL(Keeper) {
  for (Link_gc link = self->chain; link; link = link->next)
    links_at_the_end++;
}
