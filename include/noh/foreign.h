/* Another library's resources, destroyed for you.
 *
 * Both types here are limited, and so are noh_child(X) and a struct that holds any of them. A
 * limited value has one owner: a field of state, a frame, a collected object, an Rc or a NOH_SLOT.
 * It starts empty, which is all zeros. When its owner goes, the destructor runs on it unless it is
 * empty. A destructor may send, reply and let values go, but not fail, wait, spawn or use a region.
 *
 * It leaves its actor in one way: through a parameter (T, name) of a NOH_INIT. That parameter is a
 * T *. X_new takes the address of the owner, and empties it. The init moves the value on with
 * NOH_MOVE(self->field, *name), and what it leaves there is destroyed before X_new returns.
 *
 * Errors: `=`, NOH_SET and NOH_LET refuse a limited value. So do other parameters, answers, lists
 *         and dicts: put it in a collected object or an Rc, and pass that. */
#ifndef NOH_FOREIGN_H
#define NOH_FOREIGN_H

#include "detail/foreign_type.h"

/* NOH_NATIVE(Name, P, destructor);
 *
 * Declares Name, which owns a pointer of type P, such as NOH_NATIVE(File, FILE *, fclose). Its
 * member `pointer` can be read. It stands at file scope, and uses __COUNTER__ like NOH_STRUCT. */
#define NOH_NATIVE(Name, P, destructor) NOH_DEFINE_NATIVE_(Name, __COUNTER__, P, destructor)

/* NOH_OPAQUE(Name, T, destructor);
 *
 * As NOH_NATIVE, for a foreign struct T that is held in place as the member `value`. Fill it there;
 * the destructor takes a T *. It never moves, and nor does a collected object that holds it.
 * A T that can be all zeros while in use, as `struct { int fd; }` can, needs a flag beside that. */
#define NOH_OPAQUE(Name, T, destructor) NOH_DEFINE_OPAQUE_(Name, __COUNTER__, T, destructor)

/* The type that owns a child actor of type X. */
#define noh_child(X) __typeof__(*((X *)0)->noh_child_)

/* NOH_ADOPT(slot, pointer);
 *
 * Makes a native slot the owner of a pointer that has had none. NULL empties the slot.
 *
 * Ownership: what the slot held is destroyed when the step ends.
 * Errors:    panics if the slot is a local variable. */
#define NOH_ADOPT(slot, pointer)                                                  \
  __extension__({                                                                 \
    NOH_DESCRIBE_OWNER_("NOH_ADOPT", slot)                                        \
    __typeof__((slot).noh_native_) const noh_adopted_ = (pointer);                \
    noh_adopt(NOH_KIND_AND_DESCRIPTOR_(noh_meta_owner_), &(slot), &noh_adopted_); \
  })

/* NOH_MOVE(slot, source);
 *
 * Moves a limited value from one owner to another, and leaves `source` empty. It is otherwise as
 * NOH_ADOPT. Neither may be a local variable, or hold an opaque struct.
 *
 * It also moves a box, or the boxes in a struct that is not limited. The source may then be any
 * expression, such as a parameter, and the struct's other fields are copied. */
#define NOH_MOVE(slot, source) NOH_MOVE_(slot, source)

/* NOH_DROP(slot);
 *
 * Empties a limited or counted slot. It is otherwise as NOH_ADOPT. */
#define NOH_DROP(slot)                                                                    \
  __extension__({                                                                         \
    NOH_DESCRIBE_(dropped, __typeof__(slot))                                              \
    NOH_REQUIRE_(NOH_IS_(COUNTED, dropped), "NOH_DROP needs a counted or limited value"); \
    NOH_REQUIRE_(!NOH_IS_(PINNED, dropped), "NOH_DROP cannot move an opaque struct");     \
    NOH_REQUIRE_(NOH_IS_WRITABLE_(dropped), "NOH_DROP cannot store in what is const");    \
    noh_drop(NOH_KIND_AND_DESCRIPTOR_(noh_meta_dropped_), noh_untyped_(&(slot)));         \
  })

#endif
