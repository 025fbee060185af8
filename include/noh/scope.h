/* Plain layer: how long a borrow lasts.
 *
 * What a thread receives or makes is borrowed until its step ends. A behaviour's step ends at its
 * next await or its end. A plain thread's step ends at noh_step_end, noh_shutdown or its exit.
 * A scope lets go sooner of what was made inside it, newest first. */
#ifndef NOH_SCOPE_H
#define NOH_SCOPE_H

#include "base.h"

NOH_EXTERN_C_BEGIN_

/* An open scope. */
typedef struct noh_scope {
  size_t mark_;
  size_t depth_;
} noh_scope;

/* Opens a scope on the calling thread, for noh_scope_leave or noh_scope_merge to close. */
NOH_API noh_scope noh_scope_enter(void);

/* Lets go of what was made since `scope` was entered. Scopes close innermost first, on the
 * thread and in the step that entered them; anything else is a panic. */
NOH_API void noh_scope_leave(noh_scope scope);

/* Closes `scope`, and leaves what was made in it to the scope or step around it. */
NOH_API void noh_scope_merge(noh_scope scope);

/* Ends a plain thread's step: lets go of all that it has borrowed, also what noh_let bound and
 * noh_set overwrote, and so the handles in its own variables. Panics inside an actor or an open
 * scope. */
NOH_API void noh_step_end(void);

NOH_EXTERN_C_END_

#endif
