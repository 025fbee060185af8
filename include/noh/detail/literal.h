/* The initializers of NOH_NEW, NOH_NEW_RC and NOH_NEW_RECORD, as a compound literal. In both macros
 * `...` is a list of them. */
#ifndef NOH_DETAIL_LITERAL_H
#define NOH_DETAIL_LITERAL_H

#include "cursor.h"
#include "describe.h"
#include "list.h"

/* The address of a T made from the list's items, which may be none. For a large T with none it is
 * NULL, and the literal has a small type: gcc gives it room on the stack even when unused. */
#define NOH_VALUE_OF_(T, ...)                                                      \
  NOH_VALUE_UNLESS_((NOH_IS_SINGLE_(__VA_ARGS__) && sizeof(T) > NOH_GC_LARGE_), T, \
                    NOH_PICK_(NOH_IS_SINGLE_(__VA_ARGS__), NOH_DROP_, NOH_BEHEAD_)(__VA_ARGS__))
#define NOH_VALUE_UNLESS_(needless, T, ...) \
  __builtin_choose_expr(needless, NULL,     \
                        __extension__ & (NOH_TYPE_IF_(needless, noh_gc_room_, T)){__VA_ARGS__})
#define NOH_CHECK_LITERAL_(T, ...)                                \
  NOH_REQUIRE_(NOH_IS_SINGLE_(__VA_ARGS__) || sizeof(T) <= 65536, \
               "initializers are built on the stack, and " #T     \
               " takes over 64 KiB: give none, and then set its fields");

#endif
