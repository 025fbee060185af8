/* Defining an actor type: its handle, its state, and the code that runs as it.
 *
 * All of these stand at file scope; struct.h says which fields each accepts. They define ordinary
 * functions, which a header can declare and an earlier `static` prototype makes private. The name
 * of an actor type must be unique in its program or shared library.
 *
 * A linter that compares parameter names accepts a prototype whose handle is unnamed, or is named
 * `to` or after its type.
 *
 * In every body `self` points to the state, and the parameters are const. */
#ifndef NOH_DEFINE_H
#define NOH_DEFINE_H

#include "detail/actor_type.h"
#include "detail/behaviour.h"

/* NOH_ACTOR(X);
 *
 * Declares X, the type of a handle, and X_state, still incomplete. It may stand in a header.
 * A handle is counted and Sendable, and keeps its actor alive. (X){0} is the null handle. */
#define NOH_ACTOR(X) NOH_DEFINE_HANDLES_(X)

/* NOH_STATE(X, fields...);
 *
 * Completes X_state, and defines `X X_self(const X_state *self)`, which gives the actor's own
 * handle, borrowed. It may stand in a header, so that behaviours can be spread over files.
 *
 * Ownership: state starts zeroed. When the actor ends, its fields are let go, last first. */
#define NOH_STATE(...) NOH_DEFINE_STATE_(NOH_FIRST_(__VA_ARGS__), __VA_ARGS__)

/* NOH_INIT(X, fields...) { body }
 *
 * Defines `X X_new(fields...)`, which makes an actor and runs the body at once, on the calling
 * thread but as the new actor. Its messages wait until the body returns. The body cannot await.
 *
 * Ownership: the arguments and the returned handle are borrowed.
 * Errors:    if the body calls noh_fail, the handle is that of an ended actor. */
#define NOH_INIT(...) NOH_DEFINE_INIT_(NOH_FIRST_(__VA_ARGS__), __VA_ARGS__)

/* X NOH_SPAWN(X, const noh_spawn_options *options, fields...)
 *
 * X_new with options, which may be NULL. It names a function that NOH_INIT defines, so the line
 * above, with the fields' types, is also its prototype. */
#define NOH_SPAWN(X, ...) NOH_SPAWNER_NAME_(X)(__VA_ARGS__)

/* NOH_FINAL(X) { body }
 *
 * Optional. The body runs once, when the actor ends and before its fields are let go, but not
 * after a failed init. It cannot await. It may stand anywhere after NOH_STATE, in any file that is
 * linked in; a static library's member is not linked in for its sake alone. */
#define NOH_FINAL(X) NOH_DEFINE_FINAL_(X)

/* NOH_DO(X, name, fields...) { body }
 *
 * Defines `void X_name(X to, fields...)`, which queues a message and returns. The actor runs the
 * body later, one behaviour at a time.
 *
 * Threads:   any may send.
 * Ownership: the message keeps its arguments until the body ends, across its awaits.
 * Errors:    a message to an ended actor is dropped. A null handle is a panic. */
#define NOH_DO(X, ...) NOH_DEFINE_(NOH_DEFINE_DO_, X, void, __VA_ARGS__)

/* NOH_ASK(X, R, name, fields...) { body }
 *
 * As NOH_DO, but defines `noh_future(R) X_name(X to, fields...)`. What the body returns is the
 * answer. R may be void.
 *
 * Ownership: the future is borrowed, and keeps the answer.
 * Errors:    if the actor ends first, the future completes with NOH_STOPPED or NOH_FAILED. */
#define NOH_ASK(X, R, ...) NOH_DEFINE_(NOH_DEFINE_ASK_, X, R, __VA_ARGS__)

/* NOH_ASYNC(X, R, name, fields...) { body }
 *
 * Defines an async helper, `noh_future(R) X_name(X_state *self, fields...)`: a function of the
 * actor's own that can await. A call runs the body at once, until it ends or parks. It may call
 * itself. Its parameters and its answer may be Local.
 *
 * Ownership: as for NOH_ASK.
 * Errors:    panics unless `self` is the state of the running actor. */
#define NOH_ASYNC(X, R, ...) NOH_DEFINE_(NOH_DEFINE_ASYNC_, X, R, __VA_ARGS__)

#endif
