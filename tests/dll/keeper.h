/* An actor whose finalizer is in a later file than its init. */
#ifndef NOH_TESTS_DLL_KEEPER_H
#define NOH_TESTS_DLL_KEEPER_H

#include <noh/noh.h>

NOH_GC(Link);
NOH_STRUCT(Link, (Link_gc, next));

NOH_ACTOR(Keeper);
NOH_STATE(Keeper, (Link_gc, chain));

extern size_t links_at_the_end;

#endif
