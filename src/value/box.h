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
};

/* Moves the content of the box in *slot, which is not null, to a new box, and stores that there. */
void noh__box_take(void *slot);

void noh__box_release(noh_box *box);

static inline void box_end_opening(noh_box *box) {
  if (box)
    box->openings--;
}

#endif
