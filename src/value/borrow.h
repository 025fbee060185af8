/* The counts that the calling thread's step holds on behalf of its borrows. */
#ifndef NOH_VALUE_BORROW_H
#define NOH_VALUE_BORROW_H

#include "base/check.h"

#include <noh/type.h>

struct borrow {
  void *ref;
  noh_kind kind;
};

struct borrow_stack {
  struct borrow *items;
  size_t count;
  size_t capacity;
};

struct borrows {
  struct borrow_stack made; /* let go at the end of the scope or step */
  struct borrow_stack kept; /* let go at the end of the step */
  size_t depth;             /* open scopes */
  size_t floor;             /* how many of those belong to an outer step or call */
};

extern HIDDEN THREAD_LOCAL struct borrows noh__borrows;

/* Where a step began. An init or a finalizer may be a step inside another. */
struct borrow_mark {
  size_t made;
  size_t kept;
  size_t depth;
  size_t floor;
};

void noh__borrow_grow(struct borrow_stack *stack);

/* Lets go of all since `mark`, and closes scopes that a failure left open. */
void noh__borrows_end(const struct borrow_mark *mark);

/* store.c: whether `address` is that of a local variable of the calling thread. */
bool noh__is_local(void *address);

/* Frees the stacks' storage if they are empty. */
void noh__borrows_trim(void);

/* Hands one count on `ref` to the stack. */
static inline void borrow_push(struct borrow_stack *stack, noh_kind kind, void *ref) {
  if (UNLIKELY(stack->count == stack->capacity))
    noh__borrow_grow(stack);
  stack->items[stack->count++] = (struct borrow){ref, kind};
}

static inline void borrow_made(noh_kind kind, void *ref) {
  borrow_push(&noh__borrows.made, kind, ref);
}

static inline struct borrow_mark borrows_begin(void) {
  struct borrows *borrows = &noh__borrows;
  struct borrow_mark mark = {borrows->made.count, borrows->kept.count, borrows->depth,
                             borrows->floor};
  borrows->floor = borrows->depth;
  return mark;
}

static inline bool borrows_in_scope(void) { return noh__borrows.depth != noh__borrows.floor; }

static inline bool borrows_since(const struct borrow_mark *mark) {
  return noh__borrows.made.count != mark->made || noh__borrows.kept.count != mark->kept;
}

#endif
