/* Parallel loops whose bodies are compiled into them. loop.h has the full rules of each.
 *
 * The defining macros stand at file scope. Each but NOH_PAR_DONE defines an ordinary function,
 * which a header can declare and an earlier `static` prototype makes private.
 *
 * A body sees its captures, a list of (type, name), as const parameters. All passes share them, so
 * one that is or holds a future, a group, a List, a Dict, an Rc or a writable collected reference
 * is a compile error. Raw pointers are allowed, and that no two passes race through one is up to
 * you. */
#ifndef NOH_PARALLEL_H
#define NOH_PARALLEL_H

#include "await.h"
#include "detail/loop_calls.h"
#include "detail/loops.h"

/* NOH_PAR_RANGE(name, lo, hi, captures...) { body }
 *
 * Defines `void name(size_t lo, size_t hi, size_t grain, captures...)`, which runs the body on
 * pieces of the range, none longer than `grain`. Sends are made at once. */
#define NOH_PAR_RANGE(name, lo, ...) \
  NOH_DEFINE_RANGE_(name, lo, NOH_FIRST_(__VA_ARGS__), NOH_PARSE_(name, __VA_ARGS__))

/* NOH_PAR_EACH(name, i, captures...) { body }
 *
 * Defines `void name(size_t lo, size_t hi, captures...)`, which runs the body for each index. Sends
 * are gathered, and made afterwards in index order. Neighbouring passes may share vector
 * instructions, so even they must not depend on each other. Here, in a fold and in a search, 128
 * indices or fewer run on the caller alone: give a few slow ones to a range with a grain of 1. */
#define NOH_PAR_EACH(name, ...) \
  NOH_DEFINE_EACH_(name, NOH_FIRST_(__VA_ARGS__), NOH_PARSE_(name, __VA_ARGS__))

/* NOH_PAR_FOLD(T, name, identity, join, i, captures...) { body }
 *
 * Defines `T name(size_t lo, size_t hi, captures...)`, which joins what the body returns for each
 * index. T holds nothing counted. `join(left, right)` is a function or a macro; it should be
 * associative, and need not commute. Put an identity that has a comma in parentheses. */
#define NOH_PAR_FOLD(T, name, identity, join, ...) \
  NOH_DEFINE_FOLD_(T, name, identity, join, NOH_FIRST_(__VA_ARGS__), NOH_PARSE_(name, __VA_ARGS__))

/* The join of a sum. */
#define NOH_ADD(left, right) ((left) + (right))

/* NOH_PAR_FIND(name, i, captures...) { body }
 *
 * Defines `size_t name(size_t lo, size_t hi, captures...)`, which gives the lowest index for which
 * the body returns true, or else `hi`. The body should have no effects: it may run for any index of
 * the range, also past the match, and more than once. */
#define NOH_PAR_FIND(name, ...) \
  NOH_DEFINE_FIND_(name, NOH_FIRST_(__VA_ARGS__), NOH_PARSE_(name, __VA_ARGS__))

/* NOH_PAR_CALL(name, captures...) { body }
 *
 * Defines `void name(captures...)`, which runs the body, and which NOH_PAR_FORK accepts. */
#define NOH_PAR_CALL(...)                   \
  NOH_DEFINE_CALL_(NOH_FIRST_(__VA_ARGS__), \
                   NOH_PARSE_CAPTURES_(NOH_FIRST_(__VA_ARGS__), __VA_ARGS__))

/* NOH_PAR_DONE(name, status, reason, captures...) { body }
 *
 * Defines a completion for NOH_PAR_THEN. The noh_status `status` is NOH_OK unless a pass failed,
 * and then the C string `reason` says why. */
#define NOH_PAR_DONE(name, status, ...) \
  NOH_DEFINE_DONE_(name, status, NOH_FIRST_(__VA_ARGS__), NOH_PARSE_(name, __VA_ARGS__))

/* The rest are statements. Their arguments are written as calls of what this file has defined with
 * the macros above, and are evaluated once by the caller, the first call's before the second's. */

/* NOH_PAR_FORK(first(arguments...), second(arguments...));
 *
 * Makes two NOH_PAR_CALLs, at once if a thread is free, and waits for both. It costs a few
 * nanoseconds, so a recursion needs no cutoff. */
#define NOH_PAR_FORK(first, second) \
  NOH_FORK_(NOH_PAR_CALL_named_##first, NOH_PAR_CALL_named_##second)

/* NOH_PAR_THEN(loop(arguments...), completion(captures...));
 *
 * Starts a NOH_PAR_RANGE or a NOH_PAR_EACH, and goes on at once. After the last piece a worker runs
 * the NOH_PAR_DONE, once. Neither may capture a collected reference.
 *
 * Ownership: counted captures are kept until the completion has returned. A raw pointer must last
 *            as long, which one to a local variable or to an actor's state does not. */
#define NOH_PAR_THEN(loop, completion) \
  NOH_THEN_(NOH_PAR_RANGE_or_EACH_named_##loop, NOH_PAR_DONE_named_##completion)

/* NOH_PAR_AWAIT(loop(arguments...));
 *
 * Awaits a NOH_PAR_RANGE or a NOH_PAR_EACH. The worker is free meanwhile, but the actor is shut, so
 * the passes may use its state: other messages, collection and its end wait for the last piece.
 *
 * Ownership: counted captures are kept. A raw pointer must outlast the step, as one to state does.
 * Errors:    if a pass fails, the actor fails with that reason. A pointer to a local variable is a
 *            panic. */
#define NOH_PAR_AWAIT(loop) \
  NOH_AWAIT_("NOH_PAR_AWAIT", 0, NOH_AFTER_STEP_(NOH_PAR_RANGE_or_EACH_named_##loop))

#endif
