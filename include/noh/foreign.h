/* Another library's resources, destroyed for you.
 *
 * Both types here are limited, and so is a struct that holds one. A limited value has one owner: a
 * field of state, a frame, a collected object or an Rc. It starts empty, which is all zeros. When
 * its owner goes, the destructor runs on it unless it is empty. The destructor must not call noh.
 *
 * Errors: `=`, NOH_SET and NOH_LET refuse a limited value. So do parameters, answers, lists and
 *         dicts: put it in a collected object or an Rc, and pass that. */
#ifndef NOH_FOREIGN_H
#define NOH_FOREIGN_H

#include "detail/foreign_type.h"

/* NOH_NATIVE(Name, P, destructor);
 *
 * Declares Name, which owns a pointer of type P, such as NOH_NATIVE(File, FILE *, fclose). Its
 * member `pointer` can be read. It stands at file scope, and uses __COUNTER__ as NOH_STRUCT does.
 */
#define NOH_NATIVE(Name, P, destructor) NOH_DEFINE_NATIVE_(Name, __COUNTER__, P, destructor)

/* NOH_OPAQUE(Name, T, destructor);
 *
 * The same for a foreign struct T that is held in place, as the member `value`. Set it up there;
 * the destructor takes a T *. It never moves, and nor does a collected object that holds it.
 * A T that can be all zeros while in use, as `struct { int fd; }` can, needs a flag beside that. */
#define NOH_OPAQUE(Name, T, destructor) NOH_DEFINE_OPAQUE_(Name, __COUNTER__, T, destructor)

/* NOH_ADOPT(slot, pointer);
 *
 * Makes a native slot the owner of a pointer that has had none. NULL empties the slot.
 *
 * Ownership: what the slot held is destroyed when the step ends.
 * Errors:    panics if the slot is a local variable. */
#define NOH_ADOPT(slot, pointer)                                            \
  __extension__({                                                           \
    NOH_DESCRIBE_OWNER_("NOH_ADOPT", slot)                                  \
    __typeof__((slot).noh_native_) const noh_adopted_ = (pointer);          \
    noh_adopt(NOH_DESCRIPTOR_IN_(noh_meta_owner_), &(slot), &noh_adopted_); \
  })

/* NOH_MOVE(slot, source);
 *
 * Moves a limited value from one owner to another, and leaves `source` empty. It is otherwise as
 * NOH_ADOPT. Neither may be a local variable, or hold an opaque struct. */
#define NOH_MOVE(slot, source)                                                                  \
  __extension__({                                                                               \
    NOH_DESCRIBE_OWNER_("NOH_MOVE", slot)                                                       \
    NOH_REQUIRE_(NOH_IS_SAME_TYPE_(__typeof__(source) *, noh_type_owner_ *),                    \
                 "NOH_MOVE needs a source of the same type as its destination, and not const"); \
    noh_move(NOH_DESCRIPTOR_IN_(noh_meta_owner_), &(slot), &(source));                          \
  })

#endif
