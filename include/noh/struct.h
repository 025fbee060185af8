/* Field lists, and structs that noh can copy, keep and send.
 *
 * Every macro that takes fields takes up to 64, each written (type, name) or, for an array,
 * (type, name, count). What a type is decides where it may stand:
 *
 *   type                                    state, NOH_STRUCT   frame, helper   message, answer
 *   numbers, enums, noh_unsafe                    yes               yes              yes
 *   strings, bytes, handles, addresses, replies   yes               yes              yes
 *   vectors, maps, records, boxes                 yes               yes              yes
 *   futures, groups (Local)                       yes               yes              no
 *   collected references, containers (Local)      yes               yes              no
 *   native pointers, children (limited)           yes           frame only       init only
 *   opaque structs (limited)                      yes           frame only           no
 *   raw pointers, unregistered structs (raw)      yes               no               no
 *
 * A NOH_STRUCT may stand where all of its fields may. A parameter or an answer cannot be an array,
 * and nothing may need more alignment than NOH_MAX_ALIGN. Each refusal is a compile error. */
#ifndef NOH_STRUCT_H
#define NOH_STRUCT_H

#include "detail/struct_type.h"

/* NOH_STRUCT(Name, fields...);
 *
 * Defines `struct Name` and the typedef Name, with the layout of the same struct written by hand.
 * It stands at file scope, also in a header. If a field is counted, so is the struct: `=` does not
 * compile, and NOH_SET or NOH_LET stores it.
 *
 * Errors: it uses __COUNTER__ once, and does not compile after more than 2000 uses in one file.
 *         Awaits draw on the same count, and await.h gives their lower limit. */
#define NOH_STRUCT(...) NOH_DEFINE_STRUCT_(NOH_FIRST_(__VA_ARGS__), __COUNTER__, __VA_ARGS__)

/* The type of a raw pointer of type P that may be sent, such as noh_unsafe(FILE *).
 *
 * Ownership: noh copies the pointer and does nothing else. That its target lives long enough, and
 *            that no two threads race on it, is up to you. */
#define noh_unsafe(P) NOH_STRUCTURAL_(NOH_KIND_RAW, P)

/* Wraps a pointer as a noh_unsafe of its type. */
#define NOH_UNSAFE(pointer)                                                  \
  __extension__({                                                            \
    NOH_REQUIRE_(NOH_CLASS_(NOH_VALUE_TYPE_(pointer)) == NOH_CLASS_POINTER_, \
                 "NOH_UNSAFE needs a pointer");                              \
    (noh_unsafe(NOH_VALUE_TYPE_(pointer)))(uintptr_t)(pointer);              \
  })

/* The pointer inside a noh_unsafe. */
#define NOH_UNWRAP(wrapped)                                                        \
  __extension__({                                                                  \
    NOH_EXPECT_STRUCTURAL_(NOH_KIND_RAW, wrapped, "NOH_UNWRAP needs a noh_unsafe") \
    (NOH_PAYLOAD_(wrapped))(uintptr_t)(wrapped);                                   \
  })

#endif
