/* The ownership of a child. */
#include "actor/actor.h"

#include "base/hooks.h"

void noh__child_release(noh_actor *child) { noh__actor_release(child); }

void noh__child_moved(noh_actor *child) { (void)child; }
