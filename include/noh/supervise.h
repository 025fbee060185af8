/* Stopping, watching and owning actors, with types. tree.h has the full rules of each.
 *
 * Errors: an argument of the wrong kind or type does not compile.
 *
 * The macros here evaluate each argument once, and work only inside functions. */
#ifndef NOH_SUPERVISE_H
#define NOH_SUPERVISE_H

#include "address.h"
#include "detail/future_ops.h"
#include "detail/handle_ops.h"
#include "detail/tree_ops.h"
#include "foreign.h"
#include "tree.h"

/* Each gives a noh_future(noh_cause) that completes when the actor has ended. A stop lets it finish
 * its work, for at most the noh_duration `limit`. A kill does not. */
#define NOH_STOP(handle, limit) \
  NOH_CHECKED_(                 \
      , NOH_TYPED_FUTURE_(noh_cause, noh_stop(NOH_PLAIN_HANDLE_("NOH_STOP", handle), limit)))
#define NOH_KILL(handle) \
  NOH_CHECKED_(, NOH_TYPED_FUTURE_(noh_cause, noh_kill(NOH_PLAIN_HANDLE_("NOH_KILL", handle))))

/* The address of a behaviour that hears of an actor's end or restart. */
NOH_ADDRESS(noh_watcher, (uint64_t, tag), (noh_cause, cause), (noh_str, reason));

/* Has the noh_watcher told, with `tag`, when the actor ends or restarts; and takes that back. */
#define NOH_MONITOR(handle, watcher, tag)               \
  noh_monitor(NOH_PLAIN_HANDLE_("NOH_MONITOR", handle), \
              NOH_PLAIN_WATCHER_("NOH_MONITOR", watcher), tag)
#define NOH_UNMONITOR(handle, watcher, tag)                 \
  noh_unmonitor(NOH_PLAIN_HANDLE_("NOH_UNMONITOR", handle), \
                NOH_PLAIN_WATCHER_("NOH_UNMONITOR", watcher), tag)

/* NOH_ADOPT_CHILD(slot, handle);
 *
 * Makes a slot of the type noh_child(X) stand for the ownership of a child of type X. NOH_DROP on
 * the slot, or the end of what holds it, kills the child when the step ends. NOH_MOVE moves it. */
#define NOH_ADOPT_CHILD(slot, handle)                                                            \
  __extension__({                                                                                \
    NOH_DESCRIBE_(owner, __typeof__(slot))                                                       \
    NOH_REQUIRE_(NOH_KIND_OF_(owner) == NOH_KIND_CHILD, "NOH_ADOPT_CHILD needs a noh_child(X)"); \
    NOH_REQUIRE_(!NOH_IS_CONST_(owner), "NOH_ADOPT_CHILD cannot store in what is const");        \
    NOH_REQUIRE_(NOH_IS_SAME_TYPE_(NOH_VALUE_TYPE_(handle) *, NOH_FAMILY_(owner)),               \
                 "NOH_ADOPT_CHILD needs a handle of the actor type that the slot names");        \
    noh_actor *const noh_adopted_ = NOH_FIRST_WORD_(handle);                                     \
    noh_child_adopt(&(slot), noh_adopted_);                                                      \
  })

/* The handle in a noh_child(X), borrowed; null if the slot is empty. */
#define NOH_CHILD_HANDLE(slot) \
  NOH_CONVERT_HANDLE_(NOH_IS_CHILD_, noh_family_, , slot, "NOH_CHILD_HANDLE needs a noh_child(X)")

/* NOH_ANCESTOR(X, field)
 *
 * In an exclusive child, a field of the nearest ancestor of type X that it excludes, as a const
 * lvalue. `field` may go on into structs and arrays, as in `limits.sizes[i]`.
 *
 * Ownership: the value is borrowed until the step ends.
 * Errors:    a field that is not Sendable, or holds a box, does not compile. Panics if there is no
 *            such ancestor. */
#define NOH_ANCESTOR(X, field) NOH_ANCESTORS_FIELD_(X, field)

#endif
