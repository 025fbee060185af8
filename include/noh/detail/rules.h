/* What a type must be in order to stand in each place.
 *
 * A rule takes the key of a described type, the count of a field (0 if it is no array), and the
 * words that begin its errors, such as "Counter_add: field k".
 *
 * A new rule is a macro of that form, passed to NOH_DESCRIBE_FIELDS_. A new refusal is one more
 * NOH_REQUIRE_ in the check that the places share. Write its condition so that one mistake gives
 * one error, and add that mistake to tests/compile/mistakes and the table in struct.h. */
#ifndef NOH_DETAIL_RULES_H
#define NOH_DETAIL_RULES_H

#include "describe.h"

/* State and NOH_STRUCT. */
#define NOH_RULE_STORED_(key, count, what)                                                    \
  NOH_REQUIRE_(!NOH_IS_VOID_(NOH_OWN_(type, key)), what " cannot be void");                   \
  NOH_REQUIRE_(!NOH_IS_ARRAY_(key),                                                           \
               what " has an array or function type: write an array as (type, name, count)"); \
  NOH_CHECK_ALIGNMENT_(key, what)

/* NOH_BEGIN. */
#define NOH_RULE_FRAME_(key, count, what) \
  NOH_RULE_STORED_(key, count, what) NOH_CHECK_NOT_RAW_(key, what, "live across an await")

/* The parameters of a behaviour or an address. */
#define NOH_RULE_SENT_(key, count, what) \
  NOH_CHECK_PARAMETER_(key, count, what) NOH_CHECK_SENDABLE_(key, what)

/* The parameters of an init. */
#define NOH_RULE_GIVEN_(key, count, what)                                                       \
  NOH_CHECK_PARAMETER_(key, count, what)                                                        \
  NOH_REQUIRE_(!NOH_IS_(PINNED, key), what " is or holds an opaque struct, which cannot move"); \
  NOH_CHECK_NOT_RAW_(key, what, "be sent") NOH_CHECK_UNTIED_(key, what, NOH_IS_(RAW, key))

/* The parameters of an async helper. */
#define NOH_RULE_PASSED_(key, count, what) \
  NOH_CHECK_PARAMETER_(key, count, what)   \
  NOH_CHECK_NOT_RAW_(key, what, "live across an await") NOH_CHECK_COPYABLE_(key, what)

/* The answer of a behaviour, and of an async helper. Both may be void. */
#define NOH_RULE_ANSWERED_(key, count, what) \
  NOH_CHECK_SINGLE_(key, count, what) NOH_CHECK_SENDABLE_(key, what)
#define NOH_RULE_RETURNED_(key, count, what) \
  NOH_CHECK_SINGLE_(key, count, what)        \
  NOH_CHECK_NOT_RAW_(key, what, "live across an await") NOH_CHECK_COPYABLE_(key, what)

/* The items of a collected array; those of a list, and a dict's values; and a dict's keys. */
#define NOH_RULE_ITEM_(key, count, what) \
  NOH_RULE_STORED_(key, count, what) NOH_CHECK_NOT_RAW_(key, what, "be traced")
#define NOH_RULE_CONTAINED_(key, count, what) \
  NOH_CHECK_PARAMETER_(key, count, what)      \
  NOH_CHECK_NOT_RAW_(key, what, "be traced") NOH_CHECK_COPYABLE_(key, what)
#define NOH_RULE_KEY_(key, count, what)                                                           \
  NOH_CHECK_PARAMETER_(key, count, what)                                                          \
  NOH_CHECK_FLAT_(key, what)                                                                      \
  NOH_CHECK_UNBOXED_(key, what, "be hashed")                                                      \
  NOH_REQUIRE_(!NOH_IS_(TRACED, key),                                                             \
               what " is or holds a collected reference or a container, which cannot be hashed"); \
  NOH_REQUIRE_(NOH_IS_ARRAY_(key) || NOH_IS_(TRACED, key) || !NOH_IS_(LOCAL, key),                \
               what " must be Sendable: for text, use noh_str");

/* What a box holds, and what a shared value does. */
#define NOH_RULE_BOXED_(key, count, what) \
  NOH_RULE_STORED_(key, count, what) NOH_CHECK_SENDABLE_(key, what)
#define NOH_RULE_SHARED_(key, count, what) \
  NOH_RULE_BOXED_(key, count, what) NOH_CHECK_UNBOXED_(key, what, "be shared")

/* What a parallel loop captures, and the result of a fold. */
#define NOH_RULE_CAPTURED_(key, count, what)                                               \
  NOH_CHECK_PARAMETER_(key, count, what)                                                   \
  NOH_REQUIRE_(!NOH_IS_(UNSHAREABLE, key),                                                 \
               what " is or holds what passes cannot share, such as a future, an Rc or a " \
                    "writable collected reference");

/* The checks that the rules share. A condition lets through what another check refuses, so that one
 * mistake gives one error. */

#define NOH_CHECK_UNBOXED_(key, what, verb) \
  NOH_REQUIRE_(!NOH_IS_(BOXED, key),        \
               what " is or holds a box, which has one owner and cannot " verb);
#define NOH_CHECK_FLAT_(key, what)    \
  NOH_REQUIRE_(!NOH_IS_(NESTED, key), \
               what " is or holds a vector, a map or a record, which cannot be hashed");

#define NOH_CHECK_PARAMETER_(key, count, what)                              \
  NOH_REQUIRE_(!NOH_IS_VOID_(NOH_OWN_(type, key)), what " cannot be void"); \
  NOH_CHECK_SINGLE_(key, count, what)

#define NOH_CHECK_SINGLE_(key, count, what)                                                  \
  NOH_REQUIRE_((count) == 0 && !NOH_IS_ARRAY_(key),                                          \
               what " is an array, which C does not pass by value: put it in a NOH_STRUCT"); \
  NOH_CHECK_ALIGNMENT_(key, what)

#define NOH_CHECK_ALIGNMENT_(key, what)                                         \
  NOH_REQUIRE_(__extension__ __alignof__(NOH_OWN_(type, key)) <= NOH_MAX_ALIGN, \
               what " needs more alignment than NOH_MAX_ALIGN");

#define NOH_CHECK_SENDABLE_(key, what)     \
  NOH_CHECK_NOT_RAW_(key, what, "be sent") \
  NOH_CHECK_COPYABLE_(key, what) NOH_CHECK_UNTIED_(key, what, NOH_IS_ANY_(RAW, LIMITED, key))
#define NOH_CHECK_UNTIED_(key, what, refused)                                                      \
  NOH_REQUIRE_(refused || !NOH_IS_(TRACED, key),                                                   \
               what " is or holds a collected reference, a list, a dict or an Rc, which stays in " \
                    "its actor and cannot be sent");                                               \
  NOH_REQUIRE_(refused || NOH_IS_(TRACED, key) || !NOH_IS_(BOUND, key),                            \
               what " is or holds a Local value, such as a future, which cannot be sent");
#define NOH_IS_ANY_(a, b, key) (NOH_IS_(a, key) || NOH_IS_(b, key))

#define NOH_CHECK_COPYABLE_(key, what)                                                        \
  NOH_REQUIRE_(!NOH_IS_(LIMITED, key), what " is or holds a limited value, such as a native " \
                                            "pointer, which has one owner and cannot be copied");

#define NOH_CHECK_NOT_RAW_(key, what, verb)                                                    \
  NOH_REQUIRE_(NOH_IS_ARRAY_(key) || !NOH_IS_(RAW, key),                                       \
               what " is or holds a raw pointer or an unregistered struct, which cannot " verb \
                    ": use noh_str, noh_bytes, NOH_STRUCT or noh_unsafe");

#endif
