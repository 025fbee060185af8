/* Actors that stand for one on another node; <noh/detail/proxy.h> has the library's side.
 *
 * A proxy is `gated`, so local sends pay nothing for it. Its state is not that of the type which
 * its handle has, so no behaviour may ever reach its mailbox. */
#ifndef NOH_ACTOR_PROXY_H
#define NOH_ACTOR_PROXY_H

#include "actor/actor.h"

#include <noh/detail/proxy.h>

/* NULL for any other actor. */
static inline const noh_proxy_hooks_ *proxy_hooks(const noh_actor *actor) {
  return actor->type ? actor->type->reserved[0] : NULL;
}

/* One that has ended has let its state go, and drops what comes as any other actor does. */
static inline bool is_living_proxy(noh_actor *actor) {
  return UNLIKELY(proxy_hooks(actor)) && !noh__actor_has_ended(actor);
}

/* Why a proxy refuses `what`. The caller owns the count. */
struct buffer *noh__proxy_refusal(const char *what);

#endif
