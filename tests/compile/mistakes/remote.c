/* Exports and imports. */
#include <noh/remote.h>

NOH_ACTOR(Clerk);
NOH_ACTOR(Shop);
NOH_STATE(Shop);
NOH_DO(Shop, open) {}
NOH_ASYNC(Shop, void, count) {}

void use(noh_node, Shop, Clerk);
void use(noh_node node, Shop shop, Clerk clerk) {
#ifdef EXPORT_OTHER_TYPE
  // error: NOH_EXPORT needs a handle of type Shop
  // errors: 1
  NOH_EXPORT(node, "shop", Shop, clerk, open);
#endif

#ifdef EXPORT_HELPER
  // error: Shop_count is a NOH_ASYNC
  // errors: 1
  NOH_EXPORT(node, "shop", Shop, shop, open, count);
#endif

#ifdef ALLOW_HELPER
  // error: Shop_count is a NOH_ASYNC
  // errors: 1
  NOH_ALLOW(node, Shop, count);
#endif

#ifdef KILL_NODE
  // error: NOH_KILL needs a handle
  // errors: 1
  NOH_KILL(node);
#endif
  (void)node, (void)shop, (void)clerk;
}
