/* The variable behind NOH_SCOPE, which closes the scope however control leaves it. */
#ifndef NOH_DETAIL_SCOPE_GUARD_H
#define NOH_DETAIL_SCOPE_GUARD_H

#include "../scope.h"
#include "context.h"

typedef struct noh_scope_guard_ {
  noh_scope scope;
  /* Set while a jump out of the scope may be the return of an answer, which is kept only after the
   * body has returned and so must outlive the scope. */
  bool merge;
} noh_scope_guard_;

static inline void noh_scope_guard_close_(noh_scope_guard_ *guard) {
  if (guard->merge)
    noh_scope_merge(guard->scope);
  else
    noh_scope_leave(guard->scope);
}

/* The head of a statement that runs once, in the scope of `declaration`. `last` is a statement that
 * runs after it, unless a jump has left it.
 *
 * The inner switch takes the user's `break`, so that it reaches the loop's third clause as the
 * block's end and `continue` do. The loop has no condition, so compilers see that the block runs
 * exactly once, and warn of no missing return or unset variable. They disagree on whether the
 * `break` in that clause ends the loop or what encloses it; the outer switch makes the two alike.
 */
// clang-format off
#define NOH_ONCE_(first, declaration, last)                                                \
  switch (first) default:                                                                  \
    NOH_CLANG_QUIET_("-Wgcc-compat")                                                       \
    for (declaration; ; __extension__({ last; break; }))                                   \
      NOH_CLANG_QUIET_END_                                                                 \
      switch (0) default:
// clang-format on

/* As the `first` of NOH_ONCE_, it hides the tag of context.h for just that statement. */
#define NOH_BAR_AWAITS_ sizeof(NOH_HIDE_TAG_(noh_in_scope_))

static inline noh_scope_guard_ noh_scope_guard_open_(bool merge) {
  return (noh_scope_guard_){noh_scope_enter(), merge};
}

/* The guard is named after its line, so that a nested one does not shadow it. */
#define NOH_GUARDED_BLOCK_ NOH_GUARDED_BY_(NOH_CAT_(noh_scope_at_, __LINE__))
#define NOH_GUARDED_BY_(guard)                                                            \
  NOH_ONCE_(NOH_BAR_AWAITS_,                                                              \
            noh_scope_guard_ guard __attribute__((__cleanup__(noh_scope_guard_close_))) = \
                noh_scope_guard_open_(NOH_IN_BODY_),                                      \
            guard.merge = false)

#endif
