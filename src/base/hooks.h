/* The only ways in which a layer reaches one above it. Each is bound when the library is linked. */
#ifndef NOH_BASE_HOOKS_H
#define NOH_BASE_HOOKS_H

#include <noh/runtime.h>
#include <noh/type.h>

/* Defined in actor/. */

/* Count and uncount the pointer, not NULL, that a value of a counted kind begins with. */
void noh__ref_retain(noh_kind kind, void *ref);
void noh__ref_release(noh_kind kind, void *ref);

/* Whether `address` lies in the running actor's state or frame. */
bool noh__step_owns(const void *address);

/* Names the running actor and behaviour, or writes "". */
void noh__step_describe(char *text, size_t size);

/* Defined in runtime/. */

/* The calling thread now holds something that its exit must let go. */
void noh__thread_enrol(void);

/* The default runtime, started if need be. */
noh_runtime *noh__default_runtime(void);

#endif
