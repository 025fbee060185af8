/* Turns the names of behaviours into the lists that noh_export and noh_allow take. */
#ifndef NOH_DETAIL_REMOTE_OPS_H
#define NOH_DETAIL_REMOTE_OPS_H

#include "handle_ops.h"
#include "list.h"

/* An array of X's behaviours, and its length. `...` is a list of their names. */
#define NOH_LISTED_(X, ...)                                                      \
  (const noh_behaviour *const[]){NOH_EACH_(NOH_LIST_ONE_, X, __VA_ARGS__) NULL}, \
      NOH_LENGTH_(__VA_ARGS__)
#define NOH_LIST_ONE_(X, n, name) NOH_CALLABLE_(NOH_MEMBER_NAME_(X, name)),
#define NOH_CALLABLE_(id)                                                             \
  __extension__({                                                                     \
    NOH_REQUIRE_((int)NOH_OWN_(role_of, id) != NOH_ROLE_ASYNC_,                       \
                 NOH_TEXT_(id) " is a NOH_ASYNC, which only its own actor may call"); \
    &NOH_DESCRIPTOR_OF_(id);                                                          \
  })
#define NOH_DESCRIPTOR_OF_(id) NOH_OWN_(behaviour, id)

#define NOH_EXPORT_(node, name, X, ...) \
  noh_export(node, name, NOH_EXPORTED_(X, NOH_FIRST_(__VA_ARGS__)), NOH_LISTED_(X, __VA_ARGS__))
#define NOH_EXPORTED_(X, handle)                                \
  __extension__({                                               \
    NOH_REQUIRE_(NOH_IS_SAME_TYPE_(NOH_VALUE_TYPE_(handle), X), \
                 "NOH_EXPORT needs a handle of type " #X);      \
    (noh_actor *)(handle).noh_ref_;                             \
  })

#define NOH_ALLOW_(node, X, ...)               \
  ((void)sizeof(NOH_MEMBER_NAME_(X, state) *), \
   noh_allow(node, NOH_TEXT_(X), NOH_LISTED_(X, __VA_ARGS__)))

#endif
