/* Typed boxes: memory that has one owner, and that a message or an answer moves without copying.
 *
 * A box is Sendable, and so is a NOH_STRUCT that holds one. Sending, answering, awaiting, spawning
 * and NOH_MOVE all move it, and so does giving it to a collected object or a container. The source
 * is left empty, and so is every variable that borrowed from it.
 *
 * Errors: `=`, NOH_SET and NOH_LET refuse a box, and so do shared values and loops. Opening an
 *         empty box is a panic, and so is moving one that is open or has been moved. */
#ifndef NOH_TYPED_BOX_H
#define NOH_TYPED_BOX_H

#include "detail/box_type.h"

/* NOH_BOX(Name, T);
 *
 * Declares Name, a box of any Sendable T. It stands at file scope, also in a header, and uses
 * __COUNTER__ as NOH_STRUCT does. It defines:
 *
 *   Name Name_new(void)         borrowed, with a content of zeros
 *   bool Name_is_empty(Name)    whether it is null or has been moved */
#define NOH_BOX(Name, T) NOH_DEFINE_BOX_(Name, __COUNTER__, field1_##Name, T)

/* NOH_OPEN(box, name) { ... }
 *
 * Runs the block once, with `T *const name` pointing to the content. `break` and `continue` leave
 * the block alone, and an await inside it does not compile.
 *
 * Ownership: the pointer, and what is read through it, lasts only as long as the block. Bind a
 *            counted value with NOH_LET to have it longer. */
#define NOH_OPEN(box, name) NOH_OPEN_BOX_(box, name, NOH_CAT_(noh_opened_, name))

#endif
