/* A noh_box has exactly one holder, and never leaves it: a move gives the content to a new one.
 * So the old holder's uncounted borrows see an empty box, and never another thread's memory. */
#ifndef NOH_VALUE_BOX_H
#define NOH_VALUE_BOX_H

#include <noh/box.h>

/* The kind of a borrow that keeps a box open, so that a failure closes it. Its box may be NULL. */
#define KIND_OPENING ((noh_kind)63)

struct noh_box {
  void *content; /* a node's body; NULL once moved */
  size_t openings;
  struct noh_box *older; /* while it is open: the next in its thread's chain of open boxes */
};

/* Moves the content of the box in *slot, which is not null, to a new box, and stores that there. */
void noh__box_take(void *slot);

void noh__box_release(noh_box *box);

/* NULL does nothing. */
void noh__box_end_opening(noh_box *box);

/* Whether `address` lies in the content of a box that this thread has open. */
bool noh__in_open_box(const void *address);

#endif
