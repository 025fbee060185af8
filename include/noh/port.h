/* Plain layer: ports, and the alt that accepts their calls.
 *
 * A port is a behaviour with NOH_BEHAVIOUR_ANSWERS and NOH_BEHAVIOUR_PORT, and no `run`. A call to
 * it waits until an alt accepts it. noh_ask calls an actor's fixed port; a dynamic port is made at
 * run time.
 *
 * Order:  a call is never accepted before its sender's earlier sends have begun. Waiting calls have
 *         no order among themselves.
 * Errors: a time limit or a cancellation takes a call out of its port, unless it has been accepted:
 *         then neither has any effect, even if the answer is deferred.
 *         The end of an actor that still keeps the future takes the call out too.
 *         Merely dropping the future leaves the call waiting. If the port is closed or its actor
 *         ends, the call completes with NOH_CLOSED, NOH_STOPPED or NOH_FAILED. */
#ifndef NOH_PORT_H
#define NOH_PORT_H

#include "continuation.h"

NOH_EXTERN_C_BEGIN_

/* The most arms that an alt may have, and the arm of an alt that has timed out. */
#define NOH_MAX_ARMS 64
#define NOH_NO_ARM (-1)

/* A port, and a set of dynamic ports that one arm waits on. */
typedef struct noh_port noh_port;
typedef struct noh_port_set noh_port_set;

/* A new, empty set of the running actor's. It is Local, and borrowed. When it is let go, its ports
 * close. Panics outside an actor and in a finalizer. */
NOH_API noh_port_set *noh_port_set_new(void);

/* Makes a dynamic port in the set. An alt reports `tag` with each of its calls.
 *
 * Ownership: the result is borrowed and Sendable. It does not keep the actor alive. The port closes
 *            by itself once nobody has it and no call waits. */
NOH_API noh_port *noh_port_open(noh_port_set *set, uint64_t tag);

/* The running actor's fixed port for that behaviour. It lasts as long as the actor, and is good
 * only for noh_port_close and noh_port_waiting. */
NOH_API noh_port *noh_port_fixed(const noh_behaviour *behaviour);

/* As noh_ask. All calls in one set must have behaviours of the same arguments and answer. */
NOH_API noh_future *noh_port_call(noh_port *port, void *message);

/* The next three panic unless the port is the running actor's. */

/* Moves a dynamic port, with its waiting calls, to another set. A closed port stays closed. */
NOH_API void noh_port_move(noh_port *port, noh_port_set *set);

/* Completes waiting and later calls with NOH_CLOSED and `reason`, which is copied and may be NULL.
 * Closing it again does nothing. */
NOH_API void noh_port_close(noh_port *port, const char *reason);

/* How many calls have left the mailbox and wait on the port. */
NOH_API size_t noh_port_waiting(const noh_port *port);

/* The flags of a noh_alt_site. */
enum {
  NOH_ALT_SITE_PRIORITY = 1 /* takes the first ready arm, not one at random */
};

/* A place that alts. It must outlive the behaviour. */
typedef struct noh_alt_site {
  noh_await_site await; /* its flags must be 0 */
  const noh_behaviour *const *arms;
  uint32_t arm_count; /* from 1 to NOH_MAX_ARMS */
  uint32_t flags;
  uint64_t set_arms; /* bit i: arm i waits on a set, and not on the fixed port arms[i] */
  const void *reserved[2];
} noh_alt_site;

/* An await: ends the behaviour's last accepted call, lets the messages now in the mailbox begin,
 * and accepts a call or times out. Each ready port has the same chance, and then each of its
 * callers. `frame` must be the running behaviour's, and no scope open.
 *
 * Returns true if the behaviour is now parked: `run` must return at once. Called again, `run` must
 * repeat this call, with the guards evaluated anew; `timeout` is then not read.
 *
 * A `timeout` of 0 takes only a call that has been sent already. Bit i of `open_arms` is arm i's
 * guard. `sets` has an item for each arm, where NULL is an empty set; it is not read if no arm
 * waits on a set. */
NOH_API bool noh_alt(const noh_frame *frame, const noh_alt_site *site, noh_duration timeout,
                     uint64_t open_arms, noh_port_set *const *sets);

/* The call that an alt has accepted. Later versions add fields. */
typedef struct noh_accepted {
  int arm;                        /* NOH_NO_ARM after a timeout, and then the rest is zero */
  const noh_behaviour *behaviour; /* the site's arms[arm] */
  const void *args;
  uint64_t tag; /* of a dynamic port */
} noh_accepted;

/* The outcome of the running behaviour's last alt. It lasts, with the arguments, until the next one
 * or the behaviour's end. Panics if there is none. */
NOH_API const noh_accepted *noh_alt_accepted(void) NOH_PURE_;

/* Answer the accepted call now, or take over the duty to, as noh_defer does. Both panic unless that
 * call is of `behaviour` and still unanswered. One that is left until the next alt or the
 * behaviour's end gets NOH_OK if its answer is void, and else NOH_UNANSWERED. */
NOH_API void noh_alt_answer(const noh_accepted *call, const noh_behaviour *behaviour,
                            const void *value);
NOH_API noh_reply *noh_alt_defer(const noh_accepted *call, const noh_behaviour *behaviour);

NOH_EXTERN_C_END_

#endif
