/* Actors, addresses, handles and ownership. */
#include "shop.h"

#include <stdio.h>

NOH_FINAL(Shop) {}
NOH_INIT(Shop) {}
NOH_DO(Shop, ring) { (void)NOH_ADDRESS_OF(Bell, Shop, ring, Shop_self(self)); }
NOH_DO(Shop, hear, (noh_str, news), (bool, urgent)) {}
NOH_ASK(Shop, void, probe) {}
NOH_ASK(Shop, bool, is_open) { return true; }
NOH_ASK(Shop, double, price, (const Order, order)) { return order.amounts[0] * 1.5; }
NOH_DO(Shop, print, (noh_unsafe(FILE *), out)) { fputs("open\n", NOH_UNWRAP(out)); }

static void Shop_restock(Shop shop, int amount);
NOH_DO(Shop, restock, (int, amount)) {
  NOH_SET(self->sold, amount);
  NOH_SET(self->last, (Order){noh_str_new("tea"), {1, 2}});
  NOH_SET(self->last.item, noh_str_new("rice"));
  NOH_SET(self->twin, NOH_WEAK(NOH_UPGRADE(NOH_WEAK(Shop_self(self)))));
  NOH_SET(self->listener, (Listener){0});
}

NOH_ASK(Shop, Order, next_order) {
  NOH_SET(self->waiting, NOH_DEFER());
  return (Order){0};
}
NOH_ASK(Shop, void, close) { NOH_REPLY(NOH_DEFER()); }
NOH_DO(Shop, count, (noh_reply(uint64_t), reply)) {
  NOH_REPLY(reply, 42);
  if (!NOH_IS_NULL(self->waiting) && NOH_REPLY(self->waiting, (Order){self->last.item, {3, 4}}))
    NOH_SET(self->waiting, NULL);
}

NOH_ASK(Shop, noh_str, motto) {
  NOH_SCOPE {
    if (self->sold > 0)
      return noh_str_new("fresh");
  }
  return (noh_str){0};
}

/* Names that are alike once joined, and a name that is a macro. */
NOH_ACTOR(A);
NOH_ACTOR(A_b);
NOH_STATE(A);
NOH_STATE(A_b, (bool, state), (int, args));
NOH_DO(A, c, (int, d_e)) {}
NOH_DO(A, c_d, (int, e)) {}
NOH_DO(A_b, c, (int, d)) {}
#define CHOSEN A
NOH_INIT(CHOSEN, (int, state), (noh_str, args), (bool, options)) {}
NOH_FINAL(CHOSEN) {}

static int sum_in_scopes(int limit) {
  int sum;
  NOH_SCOPE { sum = 0; }
  for (int i = 0; i < limit; i++)
    if (i % 2)
      NOH_SCOPE {
        if (i == 3)
          continue;
        if (i == 5)
          break;
        if (i == 7)
          goto done;
        sum += i;
      }
done:
  return sum;
}

static void compare(Shop shop, noh_weak(Shop) weak) {
  void *kept = NOH_TO_POINTER(shop);
  NOH_RETAIN(shop);
  NOH_RELEASE(NOH_FROM_POINTER(Shop, kept));
  NOH_RETAIN((Order){noh_str_new("tea"), {1, 2}});
  printf("%d %d %d %s\n", NOH_SAME(shop, weak), NOH_COMPARE(weak, NOH_UPGRADE(weak)),
         NOH_HASH(shop) == NOH_HASH(weak), NOH_NAME(shop));
}

NOH_MAIN(argc, argv) {
  Shop shop = (Shop){0};
  NOH_LET(shop, NOH_SPAWN(Shop, &(noh_spawn_options){.name = "corner", .runtime = NULL}));
  (void)A_new(1, noh_str_new("a"), true);
  Shop_restock(shop, sum_in_scopes(9));
  Shop_print(shop, NOH_UNSAFE(stdout));
  compare(shop, NOH_WEAK(shop));

  Listener listener = NOH_ADDRESS_OF(Listener, Shop, hear, shop);
  if (NOH_SAME(listener, NOH_WEAK_ADDRESS_OF(Listener, Shop, hear, shop)) && !NOH_IS_NULL(listener))
    Listener_send(listener, noh_str_new("sale"), false);
  Bell_send(NOH_ADDRESS_OF(Bell, Shop, ring, shop));
  NOH_WAIT(Probe_ask(NOH_ADDRESS_OF(Probe, Shop, probe, shop)));

  double price = 0;
  noh_str motto;
  NOH_WAIT(price, Quote_ask(NOH_ADDRESS_OF(Quote, Shop, price, shop), (Order){.amounts = {2}}));
  if (NOH_WAIT(motto, Shop_motto(shop)) == NOH_OK)
    printf("%s %g\n", noh_str_data(motto), price);
}
