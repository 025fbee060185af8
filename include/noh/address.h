/* Addresses: typed references to one behaviour of an actor of any type.
 *
 * An address is counted and Sendable. (Name){0} is the null address, and sending to it is a panic.
 * Threads, order and the ownership of arguments are as for NOH_DO and NOH_ASK. */
#ifndef NOH_ADDRESS_H
#define NOH_ADDRESS_H

#include "detail/address_type.h"

/* NOH_ADDRESS(Name, fields...);
 *
 * Declares the type Name, for any NOH_DO with these parameter types, and defines
 * `bool Name_send(Name to, fields...)`. It may stand in a header.
 *
 * Errors: Name_send returns false, and drops the message, if a weak address's actor has ended. */
#define NOH_ADDRESS(...) \
  NOH_DEFINE_ADDRESS_(NOH_DEFINE_TELLING_, NOH_FIRST_(__VA_ARGS__), void, __VA_ARGS__)

/* NOH_ASK_ADDRESS(Name, R, fields...);
 *
 * As NOH_ADDRESS, for any NOH_ASK that answers with an R. It defines
 * `noh_future(R) Name_ask(Name to, fields...)`.
 *
 * Errors: if the actor has ended, the future completes without a value. */
#define NOH_ASK_ADDRESS(Name, ...) \
  NOH_DEFINE_ADDRESS_(NOH_DEFINE_ASKING_, Name, NOH_FIRST_(__VA_ARGS__), __VA_ARGS__)

/* An address of type Name for X's `behaviour` on the actor `handle`. Use them in the file that
 * defines the behaviour, in or after its body.
 *
 * Ownership: the result is borrowed. A weak address does not keep the actor alive.
 * Errors:    a behaviour whose parameter or answer types differ from Name's does not compile. */
#define NOH_ADDRESS_OF(Name, X, behaviour, handle) \
  NOH_MAKE_ADDRESS_(Name, X, behaviour, handle, false)
#define NOH_WEAK_ADDRESS_OF(Name, X, behaviour, handle) \
  NOH_MAKE_ADDRESS_(Name, X, behaviour, handle, true)

#endif
