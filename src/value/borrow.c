#include "value/borrow.h"

#include "base/hooks.h"

#include <noh/scope.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 64, SUSPICIOUS_BORROWS = 1 << 16 };

THREAD_LOCAL struct borrows noh__borrows;

static void warn_of_growth(const struct borrow_stack *stack) {
  char where[256];
  noh__step_describe(where, sizeof where);
  if (!*where)
    (void)fprintf(stderr, "noh: warning: a thread holds %zu borrows and lets none go; %s\n",
                  stack->count,
                  stack == &noh__borrows.made ? "put its loop's body in a NOH_SCOPE"
                                              : "call noh_step_end from time to time");
}

void noh__borrow_grow(struct borrow_stack *stack) {
  if (stack->capacity == 0)
    noh__thread_enrol();
  if (NOH_CHECKED && stack->capacity == SUSPICIOUS_BORROWS)
    warn_of_growth(stack);
  stack->capacity = stack->capacity ? 2 * stack->capacity : FIRST_CAPACITY;
  stack->items = noh__realloc(stack->items, stack->capacity * sizeof *stack->items);
}

static void release_down_to(struct borrow_stack *stack, size_t mark) {
  while (stack->count > mark) {
    struct borrow borrow = stack->items[--stack->count];
    noh__ref_release(borrow.kind, borrow.ref);
  }
}

void noh__borrows_end(const struct borrow_mark *mark) {
  release_down_to(&noh__borrows.made, mark->made);
  release_down_to(&noh__borrows.kept, mark->kept);
  noh__borrows.depth = noh__borrows.floor = mark->depth;
}

static void trim(struct borrow_stack *stack) {
  if (stack->count > 0)
    return;
  free(stack->items);
  *stack = (struct borrow_stack){0};
}

void noh__borrows_trim(void) {
  trim(&noh__borrows.made);
  trim(&noh__borrows.kept);
}

noh_scope noh_scope_enter(void) {
  return (noh_scope){.mark_ = noh__borrows.made.count, .depth_ = ++noh__borrows.depth};
}

void noh_scope_merge(noh_scope scope) {
  if (scope.depth_ != noh__borrows.depth || !borrows_in_scope())
    noh_panic("scopes close innermost first, once, in the step that entered them");
  noh__borrows.depth--;
}

void noh_scope_leave(noh_scope scope) {
  noh_scope_merge(scope);
  release_down_to(&noh__borrows.made, scope.mark_);
}
