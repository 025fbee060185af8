/* Checked conversions for supervise.h. `who` names the public macro. */
#ifndef NOH_DETAIL_TREE_OPS_H
#define NOH_DETAIL_TREE_OPS_H

#include "handle_ops.h"
#include "rules.h"

#define NOH_IS_CHILD_(kind) (kind == NOH_KIND_CHILD)

#define NOH_PLAIN_HANDLE_(who, x) NOH_CHECKED_WORD_(NOH_IS_STRONG_, x, who " needs a handle")

#define NOH_PLAIN_WATCHER_(who, x)                                               \
  __extension__({                                                                \
    NOH_REQUIRE_(NOH_IS_SAME_TYPE_(NOH_VALUE_TYPE_(x), noh_watcher),             \
                 who " needs a noh_watcher: make one with NOH_WEAK_ADDRESS_OF"); \
    (x).noh_address_;                                                            \
  })

/* offsetof takes members and indexes, and so refuses a way through a pointer. */
#define NOH_ANCESTORS_FIELD_(X, field)                                                          \
  (*__extension__({                                                                             \
    NOH_DESCRIBE_(read, __typeof__(((X##_state *)0)->field))                                    \
    NOH_REQUIRE_(!NOH_IS_ARRAY_(read), "NOH_ANCESTOR reads the items of an array, one by one"); \
    NOH_CHECK_SENDABLE_(read, "NOH_ANCESTOR: field " #field " of " #X)                          \
    NOH_REQUIRE_(!NOH_IS_(BOXED, read), "NOH_ANCESTOR: field " #field " of " #X                 \
                                        " is or holds a box, which only its owner may open");   \
    (const noh_value_read_ *)(const void *)((const char *)noh_ancestor_state(#X) +              \
                                            __builtin_offsetof(X##_state, field));              \
  }))

#endif
