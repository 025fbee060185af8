/* Keeping values. You never free one.
 *
 * Shared values, handles, addresses, futures, groups, replies, containers and structs that hold
 * any of them are counted. What you receive or make is borrowed until the step ends (see scope.h).
 * To have it longer, store it with NOH_SET.
 *
 * The macros here evaluate each argument once. */
#ifndef NOH_OWNERSHIP_H
#define NOH_OWNERSHIP_H

#include "detail/handle_ops.h"
#include "detail/record.h"
#include "detail/scope_guard.h"
#include "detail/store.h"

/* NOH_SET(slot, value);
 *
 * Stores the value in state, a frame, a collected object, a global or the heap. For a type that is
 * not counted it is `slot = value`. The value is evaluated first. NULL clears a future, a group or
 * a reply.
 *
 * Ownership: the slot keeps the value until it is set again, or its actor or frame ends. It must
 *            hold a kept value or zeros, so get heap memory from calloc, and clear the slot before
 *            you free it. What is overwritten stays valid until the step ends.
 * Errors:    panics if a counted slot is a local variable. */
#define NOH_SET(slot, ...) NOH_ASSIGN_("NOH_SET", noh_set, NOH_CHECK_NOTHING_, slot, __VA_ARGS__)

/* NOH_LET(variable, value);
 *
 * Rebinds a local variable, or a part of one. For a type that is not counted it is
 * `variable = value`.
 *
 * Ownership: the value stays valid until the step ends, past any NOH_SCOPE.
 * Errors:    a counted variable must not own its value. State, a frame, a region, a NOH_SLOT or a
 *            box's content is a panic, and a NOH_EDIT does not compile. */
#define NOH_LET(variable, ...) \
  NOH_ASSIGN_("NOH_LET", noh_let, NOH_CHECK_BOUND_, variable, __VA_ARGS__)

/* T *NOH_SLOT(T)
 *
 * Makes an empty slot for a counted or limited T: an owner, where a local variable only borrows.
 *
 * Ownership: the slot is borrowed. When the scope or step ends, what it holds is let go. */
#define NOH_SLOT(T)                                                                        \
  __extension__({                                                                          \
    NOH_DESCRIBE_(fresh, T)                                                                \
    NOH_REQUIRE_(NOH_IS_(COUNTED, fresh), "NOH_SLOT needs a counted or limited type");     \
    NOH_CHECK_ALIGNMENT_(fresh, "the type of a NOH_SLOT")                                  \
    (NOH_MEMBER_TYPE_(fresh, T) *)noh_slot_new(NOH_KIND_AND_DESCRIPTOR_(noh_meta_fresh_)); \
  })

/* NOH_SCOPE { ... }
 *
 * Runs the block once, and lets go of what was made in it at its end. `break` and `continue` leave
 * the block alone, not a loop around it. An await inside it does not compile. At -O0, gcc warns of
 * a missing return if a function's last `return` is inside it.
 *
 * Ownership: in the body of a NOH_DO, NOH_ASK or NOH_ASYNC, `return` and `goto` close the scope but
 *            leave its values to the step, so an answer can be returned from inside. In any other
 *            function they let go of the values too: to return one, bind it with NOH_LET first. */
#define NOH_SCOPE NOH_GUARDED_BLOCK_

/* NOH_RETAIN(value);
 * NOH_RELEASE(value);
 *
 * Count one more holder of a counted value, and one fewer, for values in memory that noh does not
 * know, such as a C library's callback data.
 *
 * Threads:   any, unless the value is Local.
 * Ownership: each retain needs one release, which takes effect at once. */
#define NOH_RETAIN(...) NOH_COUNT_("NOH_RETAIN", noh_retain, (__VA_ARGS__))
#define NOH_RELEASE(...) NOH_COUNT_("NOH_RELEASE", noh_release, (__VA_ARGS__))

/* Convert a counted value, other than an address or a struct, to a void * and back to its type T.
 * For a handle, the pointer is the plain layer's noh_actor *.
 *
 * Ownership: neither changes a count. Nothing checks that T is the type that went in. */
#define NOH_TO_POINTER(value)                \
  NOH_CHECKED_WORD_(NOH_IS_ONE_WORD_, value, \
                    "NOH_TO_POINTER needs a counted value other than an address or a struct")
#define NOH_FROM_POINTER(T, pointer)                                                            \
  (NOH_EXPECT_KIND_(NOH_IS_ONE_WORD_, T,                                                        \
                    "NOH_FROM_POINTER needs a counted type other than an address or a struct"), \
   (union {                                                                                     \
     void *word;                                                                                \
     __typeof__(T) whole;                                                                       \
   }){.word = (pointer)}                                                                        \
       .whole)

/* Whether a counted value, other than a struct, is null: all zeros, as in fresh state or (T){0}. A
 * weak handle or weak address does not become null when its actor ends. */
#define NOH_IS_NULL(value)                     \
  (NOH_CHECKED_WORD_(NOH_IS_REFERENCE_, value, \
                     "NOH_IS_NULL needs a counted value other than a struct") == NULL)

#endif
