/* What libnoh exports for libnoh-remote, of the same version, and for nobody else: actors that
 * stand for one elsewhere, and what it takes to pass their messages on. */
#ifndef NOH_DETAIL_PROXY_H
#define NOH_DETAIL_PROXY_H

#include "../continuation.h"
#include "../tree.h"

NOH_EXTERN_C_BEGIN_

/* An actor is a proxy if its type's reserved[0] points to these, and it is spawned with options. No
 * behaviour runs in it. Calls on its ports, stops and kills get NOH_NOT_DELIVERED.
 *
 * The sender's thread calls both, perhaps while the runtime stops: send only by noh_post_. */
typedef struct noh_proxy_hooks_ {
  void (*take)(void *state, void *message); /* must lead to one noh_message_end_ */
  void (*monitor)(void *state, noh_address watcher, uint64_t tag, bool begins);
} noh_proxy_hooks_;

/* They last as long as a handle does, also a weak one. */
NOH_API void *noh_actor_state_(noh_actor *actor);
NOH_API const noh_actor_type *noh_actor_type_(const noh_actor *actor);

/* noh_send and noh_ask, which a stopped runtime does not refuse: the message is then dropped. */
NOH_API void noh_post_(noh_actor *to, void *message);
NOH_API noh_future *noh_post_request_(noh_actor *to, void *message);

NOH_API const noh_behaviour *noh_message_behaviour_(void *message);

/* False once a request has been cancelled, or has timed out. */
NOH_API bool noh_message_is_wanted_(void *message);

/* Lets the arguments go. A request goes back with *value if that is NOH_OK, and else with `words`,
 * which may be NULL. Any thread. */
NOH_API void noh_message_end_(void *message, noh_status status, const void *value,
                              const char *words);

/* As noh_reply_send, with a status that is not NOH_OK. */
NOH_API void noh_reply_refuse_(noh_reply *reply, noh_status status, const char *words);

/* Sends a monitor's notice, unless the watcher has ended. */
NOH_API void noh_monitor_tell_(noh_address watcher, uint64_t tag, noh_cause cause,
                               const char *words);

/* Completes when all that was sent to the actor before has begun, or has been dropped. */
NOH_API noh_future *noh_drained_(noh_actor *actor);

/* Has `done` called between the running actor's steps, once its future is complete. Unlike
 * an await, it neither keeps the actor alive nor can be part of a deadlock. */
typedef struct noh_watch_ noh_watch_;
struct noh_watch_ {
  void *room[4];
  void (*done)(noh_watch_ *watch, noh_future *future);
};

/* The watch keeps the future until it is stopped, which is due also after `done`. Stopping cancels
 * a future that is still pending. */
NOH_API void noh_watch_start_(noh_watch_ *watch, noh_future *future);
NOH_API void noh_watch_stop_(noh_watch_ *watch);

NOH_EXTERN_C_END_

#endif
