/* Typed futures, groups of them, and deferred answers. future.h has the full rules of each.
 *
 * Ownership: whatever these return is borrowed. Dropping a future does not cancel its request.
 * Errors:    an argument of the wrong kind or type does not compile.
 *
 * The macros here evaluate each argument once, and work only inside functions. */
#ifndef NOH_TYPED_FUTURE_H
#define NOH_TYPED_FUTURE_H

#include "detail/context.h"
#include "detail/future_ops.h"

/* The types of a future of T, of a group of such futures, and of the duty to answer with a T, which
 * may be void. They need no declaration. All are counted; only a reply is Sendable.
 *
 * A field of one of these types is const, so that it refuses `=`; NOH_SET stores in it all the
 * same. A variable of your own does not refuse `=`, which only copies the borrow. */
#define noh_future(T) NOH_STRUCTURAL_(NOH_KIND_FUTURE, T)
#define noh_group(T) NOH_STRUCTURAL_(NOH_KIND_GROUP, T)
#define noh_reply(T) NOH_STRUCTURAL_(NOH_KIND_REPLY, T)

/* A noh_future(void) that completes when the noh_duration has passed. */
#define NOH_AFTER(duration) NOH_TYPED_FUTURE_(void, noh_after(duration))

/* Gives the future a time limit from now, and returns it. At the limit it is cancelled, with the
 * status NOH_TIMED_OUT. */
#define NOH_WITHIN(duration, future)                     \
  NOH_CHECKED_(NOH_EXPECT_FUTURE_("NOH_WITHIN", future), \
               (__typeof__(future))noh_untyped_(noh_within(duration, noh_untyped_(future))))

/* Completes a pending future with NOH_CANCELLED, and returns whether it did. A behaviour that has
 * begun is not interrupted, and a port's call that has been accepted cannot be cancelled. */
#define NOH_CANCEL(future) noh_future_cancel(NOH_PLAIN_FUTURE_("NOH_CANCEL", future))

/* The future's noh_status, and in words why it has no value. The words last as long as it does.
 * Both also take noh_awaited(). */
#define NOH_STATUS(future) noh_future_status(NOH_ANY_FUTURE_("NOH_STATUS", future))
#define NOH_REASON(future) noh_future_reason(NOH_ANY_FUTURE_("NOH_REASON", future))

/* The value of a complete future, which lasts as long as the future.
 *
 * Errors: without a value, the running actor fails with that cause, and a plain thread panics.
 *         A pending future is a panic. */
#define NOH_VALUE(future)                   \
  (*NOH_CHECKED_(NOH_EXPECT_VALUE_(future), \
                 (const NOH_PAYLOAD_(future) *)noh_future_value(noh_untyped_(future))))

/* noh_future(void) NOH_ALL(futures...)
 * noh_future(void) NOH_ALL_OF(array, count)
 *
 * Completes when all the futures have, with the status of the first that is not NOH_OK.
 * NOH_ALL takes up to 64, of any types; NOH_ALL_OF takes `count` from an array. */
#define NOH_ALL(...) NOH_TYPED_FUTURE_(void, noh_all(NOH_FUTURE_LIST_("NOH_ALL", __VA_ARGS__)))
#define NOH_ALL_OF(array, count) \
  NOH_TYPED_FUTURE_(void, noh_all(NOH_FUTURE_ARRAY_("NOH_ALL_OF", array), count))

/* noh_future(size_t) NOH_ANY(futures...)
 * noh_future(size_t) NOH_ANY_OF(array, count)
 *
 * The index of the first future to complete, whatever its status. The others go on. The arguments
 * are as for NOH_ALL; a `count` of 0 gives NOH_EMPTY. */
#define NOH_ANY(...) NOH_TYPED_FUTURE_(size_t, noh_any(NOH_FUTURE_LIST_("NOH_ANY", __VA_ARGS__)))
#define NOH_ANY_OF(array, count) \
  NOH_TYPED_FUTURE_(size_t, noh_any(NOH_FUTURE_ARRAY_("NOH_ANY_OF", array), count))

/* A new, empty noh_group(T). */
#define NOH_GROUP_NEW(T) NOH_TYPED_(NOH_KIND_GROUP, T, noh_group_new())

/* Adds a noh_future(T), which the group keeps. */
#define NOH_GROUP_ADD(group, future)              \
  NOH_CHECKED_(NOH_EXPECT_MEMBER_(group, future), \
               noh_group_add(noh_untyped_(group), noh_untyped_(future)))

/* How many members the group has, as a size_t. */
#define NOH_GROUP_SIZE(group) noh_group_size(NOH_PLAIN_GROUP_("NOH_GROUP_SIZE", group))

/* Take out the member that completes first, or the one that was added first, as a noh_future(T).
 * Its status is NOH_EMPTY if there is none. */
#define NOH_GROUP_NEXT(group) NOH_GROUP_TAKE_("NOH_GROUP_NEXT", noh_group_next, group)
#define NOH_GROUP_OLDEST(group) NOH_GROUP_TAKE_("NOH_GROUP_OLDEST", noh_group_oldest, group)

/* NOH_ALL of the present members, which stay in the group. */
#define NOH_GROUP_ALL(group) \
  NOH_TYPED_FUTURE_(void, noh_group_all(NOH_PLAIN_GROUP_("NOH_GROUP_ALL", group)))

/* In the body of a NOH_ASK with the answer type R, takes over the duty to answer, as a
 * noh_reply(R). Keep it or send it on. What the body then returns is ignored.
 *
 * Errors: if the reply is let go unanswered, the asker gets NOH_UNANSWERED, or the reason that its
 *         last holder ended. A request can be deferred only once. */
#define NOH_DEFER()                                                           \
  NOH_CHECKED_(NOH_REQUIRE_(NOH_CONTEXT_ROLE_ == NOH_ROLE_ASK_,               \
                            "NOH_DEFER works only in the body of a NOH_ASK"); \
               , NOH_TYPED_(NOH_KIND_REPLY, NOH_CONTEXT_ANSWER_, noh_defer()))

/* bool NOH_REPLY(reply[, value])
 *
 * Answers, with no value if the answer is void. The first call on a reply returns true; later ones
 * do nothing and return false.
 *
 * Threads: any. */
#define NOH_REPLY(...) \
  NOH_PICK_(NOH_IS_SINGLE_(__VA_ARGS__), NOH_REPLY_NOTHING_, NOH_REPLY_WITH_)(__VA_ARGS__)

#endif
