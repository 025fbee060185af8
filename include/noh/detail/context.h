/* Lets a macro tell at compile time where it stands: in which kind of body, between NOH_BEGIN and
 * NOH_END, or inside a NOH_SCOPE.
 *
 * Each construct declares a name that hides one of the functions below. A variable that
 * hides a function draws no warning from -Wshadow. The functions are never defined. */
#ifndef NOH_DETAIL_CONTEXT_H
#define NOH_DETAIL_CONTEXT_H

#include "structural.h"

void noh_context_(void);
void noh_frame_(void);
void noh_scope_(void);

// clang-format off
#define NOH_IS_HIDDEN_(name) _Generic(name, void (*)(void): 0, default: 1)
// clang-format on

#define NOH_IN_BODY_ NOH_IS_HIDDEN_(noh_context_)
#define NOH_IN_FRAME_ NOH_IS_HIDDEN_(noh_frame_)
#define NOH_IN_SCOPE_ NOH_IS_HIDDEN_(noh_scope_)

enum { NOH_ROLE_NONE_ = 1, NOH_ROLE_DO_, NOH_ROLE_ASK_, NOH_ROLE_ASYNC_ };

/* A body's hidden first parameter. It is always null: its type holds the role and the answer's
 * type R. */
#define NOH_CONTEXT_PARAMETER_(role, R) R *(*noh_context_)[role] NOH_UNUSED_

#define NOH_CONTEXT_ __builtin_choose_expr(NOH_IN_BODY_, noh_context_, (void *(*)[NOH_ROLE_NONE_])0)
#define NOH_CONTEXT_ROLE_ (sizeof(*NOH_CONTEXT_) / sizeof(void *))
#define NOH_CONTEXT_ANSWER_ __typeof__(***NOH_CONTEXT_)

#endif
