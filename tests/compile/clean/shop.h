/* What may stand in a header. */
#ifndef SHOP_H
#define SHOP_H

#include <noh/noh.h>

NOH_ACTOR(Shop);
NOH_STRUCT(Order, (noh_str, item), (int, amounts, 2));
NOH_ADDRESS(Bell);
NOH_ADDRESS(Listener, (noh_str, news), (bool, urgent));
NOH_ASK_ADDRESS(Probe, void);
NOH_ASK_ADDRESS(Quote, double, (Order, order));
NOH_STATE(Shop, (Order, last), (Listener, listener), (noh_reply(Order), waiting), (int, sold),
          (noh_weak(Shop), twin));

Shop Shop_new(void);
Shop NOH_SPAWN(Shop, const noh_spawn_options *options);
void Shop_ring(Shop to);
noh_future(double) Shop_price(Shop shop, Order order);

#endif
