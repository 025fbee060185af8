/* Makes a local variable that is in scope at an await a compile error. Resuming jumps past its
 * declaration, so it would hold rubbish.
 *
 * NOH_JUMP_CHECK_ON_ and NOH_JUMP_CHECK_OFF_ enclose the code to check, and
 * NOH_NO_LOCAL_MAY_LIVE_ACROSS_AN_AWAIT_ is the `goto` of a resume. */
#ifndef NOH_DETAIL_JUMP_CHECK_H
#define NOH_DETAIL_JUMP_CHECK_H

#include "tokens.h"

/* For the sake of `__label__` and the line marker, of which -Wpedantic would complain. */
#pragma GCC system_header

/* Labels can be declared only at the head of a block, so anything before this is a syntax error. */
#define NOH_BEGIN_MUST_COME_FIRST_(label) __label__ label;

#ifdef __clang__

/* clang refuses a jump into the scope of a variable with a clean-up, so every local gets one that
 * does nothing. The pragma warns unless it meets a variable. */
static inline void noh_no_cleanup_(const volatile void *variable) { (void)variable; }

// clang-format off
#define NOH_JUMP_CHECK_ON_                                                                         \
  NOH_PRAGMA_(clang attribute push(__attribute__((cleanup(noh_no_cleanup_))),                      \
                                   apply_to = variable(is_local)))                                 \
  { char noh_any_local_ NOH_UNUSED_; }
#define NOH_JUMP_CHECK_OFF_ NOH_PRAGMA_(clang attribute pop)
#define NOH_NO_LOCAL_MAY_LIVE_ACROSS_AN_AWAIT_ goto /* list it in NOH_BEGIN, or end its block */
// clang-format on

#else

/* The first warning finds a variable with an initializer. The others find most of the rest, but
 * only when optimizing. */
#define NOH_JUMP_CHECK_ON_                                  \
  NOH_PRAGMA_(GCC diagnostic push)                          \
  NOH_PRAGMA_(GCC diagnostic error "-Wjump-misses-init")    \
  NOH_PRAGMA_(GCC diagnostic error "-Wmaybe-uninitialized") \
  NOH_PRAGMA_(GCC diagnostic error "-Wuninitialized")
#define NOH_JUMP_CHECK_OFF_ NOH_PRAGMA_(GCC diagnostic pop)

/* gcc says nothing of a `goto` that was spelled in a system header. The line marker ends that
 * status, and its text is printed at the head of the error, in the place of a file's name. */
// clang-format off
# 1 "noh: a local variable cannot live across an await; list it in NOH_BEGIN, or end its block"
#define NOH_NO_LOCAL_MAY_LIVE_ACROSS_AN_AWAIT_ goto
// clang-format on

#endif

#endif
