/* Waiting for a future: an actor awaits, and a plain thread blocks.
 *
 * An await ends the step. The body returns, and is entered again at the same place when the future
 * is complete. Borrows and local variables do not last across it; parameters, state and the frame
 * do. Awaits are statements, and may stand in any loop, branch or switch. */
#ifndef NOH_AWAIT_H
#define NOH_AWAIT_H

#include "detail/resume.h"
#include "typed_future.h"

/* NOH_BEGIN(frame, fields...);  ...  NOH_END;
 *
 * These enclose the awaits of a NOH_DO, NOH_ASK or NOH_ASYNC body, and form a block. NOH_BEGIN
 * comes first in the body. It declares `frame`, a pointer to the fields that live across awaits.
 * A `return` may stand before or after NOH_END. Nothing between them but an await may use
 * __COUNTER__.
 *
 * A local variable in scope at an await is a compile error. clang finds every one. gcc finds those
 * with an initializer and, when optimizing, most others that are read after the await.
 *
 * Ownership: the fields start zeroed, and are let go when the body ends.
 * Errors:    each NOH_STRUCT, NOH_BEGIN, await and NOH_END uses __COUNTER__ once. A NOH_END after
 *            more than 480 uses in one file, its headers included, does not compile. */
#define NOH_BEGIN(...) \
  NOH_OPEN_FRAME_(__COUNTER__, NOH_FIRST_(__VA_ARGS__), NOH_PARSE_(noh_frame, __VA_ARGS__))(void) 0
#define NOH_END NOH_CLOSE_FRAME_(__COUNTER__)

/* NOH_AWAIT([destination,] future);
 *
 * Waits for the future, while the actor handles other messages. The destination must have exactly
 * the answer's type. It is evaluated after the wait, and stored as by NOH_SET.
 *
 * Errors: if the future completes without a value, the actor fails with that cause. */
#define NOH_AWAIT(...) NOH_AWAIT_("NOH_AWAIT", 0, __VA_ARGS__)

/* NOH_TRY_AWAIT(status, [destination,] future);
 *
 * As NOH_AWAIT, but stores the outcome in the noh_status `status` and never fails the actor. Unless
 * that is NOH_OK, the destination is not evaluated. */
#define NOH_TRY_AWAIT(status, ...) NOH_TRY_AWAIT_("NOH_TRY_AWAIT", 0, status, __VA_ARGS__)

/* NOH_AWAIT_HOLDING([destination,] future);
 * NOH_TRY_AWAIT_HOLDING(status, [destination,] future);
 *
 * As NOH_AWAIT and NOH_TRY_AWAIT, but no other behaviour of the actor begins or resumes meanwhile.
 * Helpers that this one started still run.
 *
 * Errors: an answer that needs this actor to handle a message never comes. If that is through a
 *         ring of asks, one of them completes with NOH_DEADLOCK; see docs/inspection.md. */
#define NOH_AWAIT_HOLDING(...) NOH_AWAIT_("NOH_AWAIT_HOLDING", NOH_AWAIT_SITE_HOLDING, __VA_ARGS__)
#define NOH_TRY_AWAIT_HOLDING(status, ...) \
  NOH_TRY_AWAIT_("NOH_TRY_AWAIT_HOLDING", NOH_AWAIT_SITE_HOLDING, status, __VA_ARGS__)

/* Awaits the passing of a noh_duration. */
#define NOH_SLEEP(duration) NOH_AWAIT_("NOH_SLEEP", 0, NOH_AFTER(duration))

/* Awaits until the messages now in the mailbox have begun, and the actor has gone to the back of
 * its worker's queue. */
#define NOH_YIELD() NOH_AWAIT_("NOH_YIELD", 0, NOH_TYPED_FUTURE_(void, noh_yield()))

/* noh_status NOH_WAIT([destination,] future)
 *
 * Blocks a plain thread until the future is complete. On NOH_OK it binds the destination, which
 * must have exactly the answer's type, as by NOH_LET; otherwise it leaves it as it was.
 *
 * Errors: the future's status, or NOH_DEADLOCK as for noh_wait. Panics inside an actor. */
#define NOH_WAIT(...) \
  NOH_PICK_(NOH_IS_SINGLE_(__VA_ARGS__), NOH_WAIT_ONLY_, NOH_WAIT_INTO_)(__VA_ARGS__)

#endif
