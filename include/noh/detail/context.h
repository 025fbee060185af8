/* Lets a macro tell at compile time where it stands: in which kind of body, between NOH_BEGIN and
 * NOH_END, inside a NOH_SCOPE or a NOH_OPEN, or in what NOH_LET binds.
 *
 * Each construct hides one of the declarations below with its own. Hiding a function with a
 * parameter, or one tag with another, draws no warning from -Wshadow. */
#ifndef NOH_DETAIL_CONTEXT_H
#define NOH_DETAIL_CONTEXT_H

#include "structural.h"

void noh_context_(void); /* never defined */
void noh_frame_(void);   /* the same */
struct noh_in_frame_ {
  char outside;
};
struct noh_in_scope_ {
  char outside;
};
struct noh_in_binding_ {
  char outside;
};

// clang-format off
#define NOH_IN_BODY_ _Generic(noh_context_, void (*)(void): 0, default: 1)
#define NOH_HIDE_TAG_(tag) struct tag { char inside[64]; }
// clang-format on

#define NOH_IS_HIDDEN_(tag) (sizeof(struct tag) == 64)
#define NOH_IN_FRAME_ NOH_IS_HIDDEN_(noh_in_frame_)
#define NOH_IN_SCOPE_ NOH_IS_HIDDEN_(noh_in_scope_)
#define NOH_IN_BINDING_ NOH_IS_HIDDEN_(noh_in_binding_)

enum { NOH_ROLE_NONE_ = 1, NOH_ROLE_DO_, NOH_ROLE_ASK_, NOH_ROLE_ASYNC_ };

/* A body's hidden first parameter. Its type holds the role and the answer's type R, but it really
 * points to a bool, which the body sets when it parks. */
#define NOH_CONTEXT_PARAMETER_(role, R) R *(*noh_context_)[role] NOH_UNUSED_

#define NOH_CONTEXT_ __builtin_choose_expr(NOH_IN_BODY_, noh_context_, (void *(*)[NOH_ROLE_NONE_])0)
#define NOH_CONTEXT_ROLE_ (sizeof(*NOH_CONTEXT_) / sizeof(void *))
#define NOH_CONTEXT_ANSWER_ __typeof__(***NOH_CONTEXT_)

#endif
