/* Weak handles, and comparing handles.
 *
 * Threads: any.
 * Errors:  an argument of the wrong kind or type does not compile.
 *
 * The macros here evaluate each argument once, and work only inside functions. */
#ifndef NOH_HANDLE_H
#define NOH_HANDLE_H

#include "detail/handle_ops.h"

/* The type of a weak handle to an actor of type X. It is counted and Sendable, but does not keep
 * the actor alive. */
#define noh_weak(X) __typeof__(*((X *)0)->noh_weak_)

/* A weak handle to the same actor, borrowed. A null handle gives a null one. */
#define NOH_WEAK(handle) \
  NOH_CONVERT_HANDLE_(NOH_IS_STRONG_, noh_weak_, noh_weak_of, handle, "NOH_WEAK needs a handle")

/* A handle to the weak handle's actor, borrowed, or a null one if the actor has ended. */
#define NOH_UPGRADE(weak)                                                \
  NOH_CONVERT_HANDLE_(NOH_IS_WEAK_, noh_family_, noh_weak_upgrade, weak, \
                      "NOH_UPGRADE needs a weak handle")

/* Whether two handles name the same actor, or two addresses the same behaviour of the same actor.
 * Either may be strong, weak or null. */
#define NOH_SAME(a, b)                                                                         \
  noh_same_(NOH_COMMON_KIND_(                                                                  \
                NOH_IS_TARGET_, a, b,                                                          \
                "NOH_SAME needs two handles of one actor type, or two addresses of one type"), \
            NOH_TEMPORARY_(a), NOH_TEMPORARY_(b))

/* Below, at or above 0 as the handle `a` sorts before, with or after `b`. Either may be weak. No
 * memory address decides the order, and null sorts first. */
#define NOH_COMPARE(a, b)                                                     \
  ((void)NOH_COMMON_KIND_(NOH_IS_HANDLE_, a, b,                               \
                          "NOH_COMPARE needs two handles of one actor type"), \
   noh_actor_compare(NOH_FIRST_WORD_(a), NOH_FIRST_WORD_(b)))

/* A uint64_t hash of a handle, the same for strong and weak, and also after the actor has ended. */
#define NOH_HASH(handle) \
  noh_actor_hash(        \
      NOH_CHECKED_WORD_(NOH_IS_HANDLE_, handle, "NOH_HASH needs a handle or a weak handle"))

/* The name given at spawn, or "". It lasts as long as the handle. */
#define NOH_NAME(handle) \
  noh_actor_name(NOH_CHECKED_WORD_(NOH_IS_STRONG_, handle, "NOH_NAME needs a handle"))

#endif
