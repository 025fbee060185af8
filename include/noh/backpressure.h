/* Keeping a fast sender from filling memory: limited mailboxes, and streams. limit.h and stream.h
 * have the full rules.
 *
 * In the three sends, `send` is a function such as X_name or Name_send, and `to` the handle or
 * address that it takes first. An actor with no limit always has room. Each argument is evaluated
 * at most once. As with a plain send, success does not show that the actor still lives. Calls on
 * ports take no place in a mailbox, so its limit does not bound them.
 *
 * Threads: any. */
#ifndef NOH_BACKPRESSURE_H
#define NOH_BACKPRESSURE_H

#include "detail/offer.h"
#include "detail/stream_type.h"

/* bool NOH_TRY_SEND(send, to, arguments...)
 *
 * Sends, or returns false if the mailbox is full. Then the arguments are not evaluated. */
#define NOH_TRY_SEND(send, ...) NOH_TRY_SEND_(send, NOH_FIRST_(__VA_ARGS__), __VA_ARGS__)

/* noh_future(R) NOH_TRY_ASK(ask, to, arguments...)
 *
 * As NOH_TRY_SEND, for a request. If the mailbox is full, the future's status is NOH_FULL. */
#define NOH_TRY_ASK(ask, ...) NOH_TRY_ASK_(ask, NOH_FIRST_(__VA_ARGS__), __VA_ARGS__)

/* noh_future(void) NOH_SEND_WHEN_ROOM(send, to, arguments...)
 *
 * Makes the message now, and queues it when there is room, after those that have waited longer.
 * Await the future: a later plain send may pass the message.
 *
 * Errors: with any status but NOH_OK, the message was not delivered. NOH_DEADLOCK names a cycle of
 *         full mailboxes. */
#define NOH_SEND_WHEN_ROOM(send, ...) \
  NOH_SEND_WHEN_ROOM_(send, NOH_FIRST_(__VA_ARGS__), __VA_ARGS__)

/* The noh_load of an actor that has a limit. */
#define NOH_LOAD(handle) \
  noh_actor_load(NOH_CHECKED_WORD_(NOH_IS_STRONG_, handle, "NOH_LOAD needs a handle"))

/* NOH_STREAM(Name, T);
 *
 * Declares a bounded channel of any Sendable T. It may stand in a header, and defines:
 *
 *   Name_sender, Name_receiver       its ends, which are counted and Sendable
 *   Name                             a NOH_STRUCT of both, called `sender` and `receiver`
 *   Name Name_new(size_t capacity)
 *   noh_future(void) Name_put(Name_sender, T)
 *   noh_future(T) Name_get(Name_receiver)
 *   void Name_close(Name_sender)
 *   void Name_fail(Name_sender, const char *reason)    closes it as if a sender had failed
 *
 * Puts and gets are calls on ports. Await a put before the next, or they may change places. Limit a
 * get with NOH_WITHIN: one that loses a NOH_ANY still takes an item.
 *
 * Errors: once all senders have gone, or one has closed it, a get on the empty stream completes
 *         with NOH_CLOSED. So does a put once all receivers have gone. If one of them failed, the
 *         status is NOH_FAILED, with its reason. */
#define NOH_STREAM(Name, T) NOH_DEFINE_STREAM_(Name, T, Name##_put, Name##_get)

#endif
