/* Plain layer: boxes. A box has one owner at a time, who may write its content in place.
 *
 * The content is a Sendable struct that a noh_type describes, and the same type stands in the box's
 * noh_field. Whatever would keep a counted value moves a box: a message, an answer, noh_set,
 * noh_let, a collected object or a container. The content is not copied. The new owner gets a
 * noh_box * of its own, and the old one is left empty. noh_retain moves a box too, and writes the
 * new pointer over the old.
 *
 * Threads: its owner's.
 * Errors:  opening an empty box is a panic. So is moving one that is open, or has been moved. */
#ifndef NOH_BOX_H
#define NOH_BOX_H

#include "type.h"

NOH_EXTERN_C_BEGIN_

/* A pointer to one is a box, which is Sendable. */
typedef struct noh_box noh_box;

/* A borrowed box with a content of zeros. */
NOH_API noh_box *noh_box_new(const noh_type *type);

/* Whether it is NULL or has been moved. */
NOH_API bool noh_box_is_empty(const noh_box *box);

/* Gives the content. That, and what is read from it, may be used until the matching noh_box_close.
 * The end of the scope or step closes the box too. */
NOH_API void *noh_box_open(noh_box *box);
NOH_API void noh_box_close(noh_box *box);

NOH_EXTERN_C_END_

#endif
