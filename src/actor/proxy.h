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

/* Why a proxy refuses `what`. The caller owns the count. */
struct buffer *noh__proxy_refusal(const char *what);

#endif
