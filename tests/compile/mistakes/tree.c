/* Stops, monitors, child slots and an ancestor's fields. */
#include <noh/noh.h>

NOH_BOX(Parcel, int);
NOH_GC(Node);
NOH_STRUCT(Node, (int, n));
NOH_ACTOR(Clerk);
NOH_ACTOR(Shop);
NOH_STATE(Shop, (int, prices, 3), (Parcel, parcel), (Node_gc, node), (noh_child(Clerk), clerk));
NOH_DO(Shop, hear, (uint64_t, tag), (noh_cause, cause), (noh_str, reason)) {}

void use(Shop_state *, Shop, Clerk);
void use(Shop_state *self, Shop shop, Clerk clerk) {
#ifdef STOP_WEAK
  // error: NOH_STOP needs a handle
  // errors: 1
  NOH_STOP(NOH_WEAK(shop), 0);
#endif

#ifdef KILL_SLOT
  // error: NOH_KILL needs a handle
  // errors: 1
  NOH_KILL(self->clerk);
#endif

#ifdef HANDLE_AS_WATCHER
  // error: NOH_MONITOR needs a noh_watcher
  NOH_MONITOR(clerk, shop, 0);
#endif

#ifdef ADOPT_INTO_HANDLE
  // error: NOH_ADOPT_CHILD needs a noh_child(X)
  NOH_ADOPT_CHILD(clerk, clerk);
#endif

#ifdef ADOPT_OTHER_TYPE
  // error: NOH_ADOPT_CHILD needs a handle of the actor type that the slot names
  // errors: 1
  NOH_ADOPT_CHILD(self->clerk, shop);
#endif

#ifdef HANDLE_OF_HANDLE
  // error: NOH_CHILD_HANDLE needs a noh_child(X)
  NOH_CHILD_HANDLE(clerk);
#endif

#ifdef WRITE_TO_ANCESTOR
  // error: read-only
  // errors: 1
  NOH_ANCESTOR(Shop, prices[0]) = 1;
#endif

#ifdef ANCESTORS_BOX
  // error: field parcel of Shop is or holds a box
  // errors: 1
  (void)NOH_ANCESTOR(Shop, parcel);
#endif

#ifdef ANCESTORS_REFERENCE
  // error: field node of Shop is or holds a collected reference
  // errors: 1
  (void)NOH_ANCESTOR(Shop, node);
#endif

#ifdef ANCESTORS_CHILD
  // error: field clerk of Shop is or holds a limited value
  // errors: 1
  (void)NOH_ANCESTOR(Shop, clerk);
#endif

#ifdef ANCESTORS_ARRAY
  // error: NOH_ANCESTOR reads the items of an array, one by one
  (void)NOH_ANCESTOR(Shop, prices);
#endif

#ifdef THROUGH_A_REFERENCE
  // gcc: non constant address
  // clang: expected ')'
  (void)NOH_ANCESTOR(Shop, node->n);
#endif
  noh_watcher watcher = NOH_WEAK_ADDRESS_OF(noh_watcher, Shop, hear, shop);
  NOH_ADOPT_CHILD(self->clerk, clerk);
  NOH_MONITOR(NOH_CHILD_HANDLE(self->clerk), watcher, 1);
  NOH_UNMONITOR(clerk, watcher, 1);
  NOH_STOP(clerk, NOH_ANCESTOR(Shop, prices[1]));
  NOH_KILL(shop);
}
