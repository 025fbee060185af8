/* Ports and alt: entries that a caller calls and awaits, and that the actor accepts when it
 * chooses. port.h has the rules for order, time limits and closing.
 *
 * An `arm` below is the name of a fixed port, such as Buf_put, or of a NOH_PORT_TYPE. Use it in the
 * file that defines it.
 *
 * Errors: an argument of the wrong kind or type does not compile. */
#ifndef NOH_ALT_H
#define NOH_ALT_H

#include "detail/alt_arms.h"
#include "detail/alt_call.h"
#include "detail/port_type.h"

/* NOH_PORT(X, R, name, fields...);
 *
 * Declares a fixed port that every actor of type X has, and defines
 * `noh_future(R) X_name(X to, fields...)`, which calls it. It stands where a NOH_ASK may, and takes
 * the same fields, but has no body. An address for that NOH_ASK fits it too.
 *
 * Threads: any may call. */
#define NOH_PORT(X, R, ...) NOH_DEFINE_(NOH_DEFINE_PORT_, X, R, __VA_ARGS__)

/* NOH_ALT(timeout, arms...);
 *
 * Awaits a call on any of up to 64 arms, and accepts it. Each arm is one of
 *
 *   (arm)               a fixed port
 *   (arm, guard)        the same, while the guard is true
 *   (arm, guard, set)   every port in a noh_port_set of that type; a null set is empty
 *
 * First the messages already in the mailbox begin. Then each port that has a call and a true guard
 * has the same chance, and so has each call on that port. Others run while the alt waits, and its
 * guards and sets are evaluated again after each of their steps. So these must have no effects, and
 * must not read what the last alt accepted.
 *
 * `timeout` is a noh_duration or NOH_FOREVER. With 0 it takes only a call that was already sent.
 *
 * Lifetime: an actor that nobody has a handle to ends, though it waits in an alt with no timeout.
 */
#define NOH_ALT(timeout, ...) NOH_ALT_("NOH_ALT", __COUNTER__, 0, timeout, __VA_ARGS__)

/* NOH_PRIORITY_ALT(timeout, arms...);
 *
 * As NOH_ALT, but it takes the first ready arm. */
#define NOH_PRIORITY_ALT(timeout, ...) \
  NOH_ALT_("NOH_PRIORITY_ALT", __COUNTER__, NOH_ALT_SITE_PRIORITY, timeout, __VA_ARGS__)

/* The next six are about what the behaviour's last alt accepted. That lasts until its next alt or
 * its end, across awaits. All panic if it has come through no alt. */

/* Whether it was a call on `arm`; and the arm's index, or NOH_NO_ARM after a timeout. */
#define NOH_GOT(arm) (NOH_ACCEPTED_->behaviour == NOH_PORT_OF_(arm))
#define NOH_ARM() (NOH_ACCEPTED_->arm)

/* One of the call's arguments, also after the answer. Panics unless NOH_GOT(arm). */
#define NOH_ARG(arm, field) NOH_ARGS_(arm)->field

/* The uint64_t that the dynamic port was opened with. */
#define NOH_TAG() (NOH_ACCEPTED_->tag)

/* NOH_ANSWER(arm[, value]);
 *
 * Answers the call at once, with no value if the answer is void.
 *
 * Errors: panics unless NOH_GOT(arm), or if the call has been answered or deferred. A call that is
 *         left unanswered gets NOH_UNANSWERED, or NOH_OK if its answer is void. */
#define NOH_ANSWER(...) \
  NOH_PICK_(NOH_IS_SINGLE_(__VA_ARGS__), NOH_ANSWER_NOTHING_, NOH_ANSWER_WITH_)(__VA_ARGS__)

/* Takes over the duty to answer the call, as a noh_reply(R) like that of NOH_DEFER. */
#define NOH_DEFER_CALL(arm) NOH_DEFER_CALL_(arm)

/* NOH_PORT_TYPE(Name, R, fields...);
 *
 * Declares Name, the type of a dynamic port, and defines
 * `noh_future(R) Name_call(Name port, fields...)`. It may stand in a header. A Name is counted and
 * Sendable, but does not keep its actor alive. Calling the null port (Name){0} is a panic. */
#define NOH_PORT_TYPE(Name, ...)                                           \
  NOH_DEFINE_PARSED_(NOH_DEFINE_PORT_TYPE_, Name, NOH_FIRST_(__VA_ARGS__), \
                     NOH_PARSE_(Name, __VA_ARGS__))

/* The type of a set of dynamic ports, which is counted and Local; and a new, empty one, borrowed.
 * When a set is let go, its ports close. */
#define noh_port_set(Name) NOH_STRUCTURAL_(NOH_KIND_PORT_SET, Name)
#define NOH_PORT_SET_NEW(Name) NOH_NEW_PORT_SET_(Name)

/* Makes a port in the set, borrowed. It closes by itself once nobody has it and no call waits. */
#define NOH_PORT_OPEN(set, tag) NOH_OPEN_PORT_(set, tag)

/* The rest panic unless the port is the running actor's. */

/* Moves a dynamic port, with its waiting calls, to another set. */
#define NOH_PORT_MOVE(port, set) NOH_MOVE_PORT_(port, set)

/* The running actor's fixed port `arm`, which the next two take as they do a dynamic port. */
#define NOH_FIXED_PORT(arm) NOH_FIXED_PORT_(arm)

/* Completes waiting and later calls with NOH_CLOSED and `reason`, a C string or NULL. */
#define NOH_PORT_CLOSE(port, reason) noh_port_close(NOH_PLAIN_PORT_("NOH_PORT_CLOSE", port), reason)

/* How many calls have left the mailbox and wait on the port, as a size_t. */
#define NOH_PORT_WAITING(port) noh_port_waiting(NOH_PLAIN_PORT_("NOH_PORT_WAITING", port))

#endif
