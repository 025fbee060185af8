/* Plain layer: requests and the futures of their answers.
 *
 * A future completes exactly once. It is Local: only the actor or plain thread that made it may
 * use it. Every future returned here is borrowed. Dropping one does not cancel its request.
 * A thread that keeps one must let it go before it exits. */
#ifndef NOH_FUTURE_H
#define NOH_FUTURE_H

#include "actor.h"

NOH_EXTERN_C_BEGIN_

/* A future, and a group of futures. A pointer to either is counted and Local. */
typedef struct noh_future noh_future;
typedef struct noh_group noh_group;

/* As noh_send, for a behaviour that answers. If the callee ends first, the future completes with
 * NOH_STOPPED or NOH_FAILED. */
NOH_API noh_future *noh_ask(noh_actor *to, void *message);
NOH_API noh_future *noh_address_ask(noh_address address, void *message);

/* Runs the message's behaviour here as an async helper of the running actor, whose `state` this
 * must be, until it ends or parks. It is not a message, and cancelling does not interrupt it. */
NOH_API noh_future *noh_async(void *state, void *message);

/* Completes, with no value, when `duration` has passed. It holds the program open until then,
 * unless it is cancelled or dropped. NOH_FOREVER holds nothing open, and so can be a deadlock. */
NOH_API noh_future *noh_after(noh_duration duration);

/* Completes, with no value, after the messages now in the running actor's mailbox have begun and
 * the actor has gone to the back of its worker's queue. Actors that have never run wait apart, and
 * take every other turn. */
NOH_API noh_future *noh_yield(void);

/* Completes, with no value, when all `count` futures have. Its status is that of the first in the
 * array that is not NOH_OK. Cancelling it leaves them as they are. */
NOH_API noh_future *noh_all(noh_future *const *futures, size_t count);

/* Completes when one of the futures has, whatever that one's status. Its value is the index, a
 * size_t; the lowest if several were complete already. NOH_EMPTY if `count` is 0. */
NOH_API noh_future *noh_any(noh_future *const *futures, size_t count);

/* Gives `future` a time limit from now, in place of any earlier one, and returns it. At the limit
 * it is cancelled, with the status NOH_TIMED_OUT. That may come late if its owner is busy, and not
 * at all if the future has been dropped, unless it is I/O that goes on. An answer that is there by
 * then wins. What can no longer be cancelled does not time out. */
NOH_API noh_future *noh_within(noh_duration limit, noh_future *future);

/* Completes a pending future with NOH_CANCELLED, and returns whether it did. A request that has
 * not begun is dropped. One that has begun goes on, and its answer is destroyed. A port's call that
 * has been accepted, and a waiting send that has been let in, can no longer be cancelled. */
NOH_API bool noh_future_cancel(noh_future *future);

/* NOH_PENDING until the owner has taken in the outcome. An actor does that between its steps, and
 * a plain thread in each call that makes or takes a future. */
NOH_API noh_status noh_future_status(const noh_future *future);

/* Why there is no value, in words; "" for NOH_OK. It lasts as long as the future. */
NOH_API const char *noh_future_reason(const noh_future *future);

/* The value, which lasts as long as the future. A future that completed without one fails the
 * running actor with that cause. Panics on a pending future, or in place of failing a thread. */
NOH_API const void *noh_future_value(const noh_future *future);

/* Blocks a plain thread until the future completes, and returns its status. That is NOH_DEADLOCK,
 * with a report, once no other thread of the process can do anything.
 * Panics inside an actor. */
NOH_API noh_status noh_wait(noh_future *future);

/* A group holds any number of futures, and keeps those that are added. It is Local, and borrowed
 * when made. Each call on one but noh_group_all takes constant time. */
NOH_API noh_group *noh_group_new(void);
NOH_API void noh_group_add(noh_group *group, noh_future *future);
NOH_API size_t noh_group_size(const noh_group *group);

/* Takes out the member that completes first; the result completes as that member did. Cancelled
 * or dropped while pending, it takes none. NOH_EMPTY if no member is left for it. */
NOH_API noh_future *noh_group_next(noh_group *group);

/* Takes out the member that was added first, complete or not. NOH_EMPTY if there is none. */
NOH_API noh_future *noh_group_oldest(noh_group *group);

/* noh_all of the present members, which stay in the group. */
NOH_API noh_future *noh_group_all(noh_group *group);

NOH_EXTERN_C_END_

#endif
