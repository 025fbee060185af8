#include "value/box.h"

#include "mem/pool.h"
#include "value/borrow.h"
#include "value/node.h"

static THREAD_LOCAL noh_box *open_boxes; /* newest first */

static noh_box *box_of(void *content) {
  noh_box *box = pool_alloc(sizeof *box);
  *box = (noh_box){.content = content};
  return box;
}

noh_box *noh_box_new(const noh_type *type) {
  noh_box *box = box_of(noh__node_of_one(NOH_KIND_BOX, type, NULL));
  borrow_made(NOH_KIND_BOX, box);
  return box;
}

bool noh_box_is_empty(const noh_box *box) { return !box || !box->content; }

static void *content_of(const noh_box *box) {
  if (UNLIKELY(!box->content))
    noh_panic("a box was used after it was moved or sent");
  return box->content;
}

void noh__box_take(void *slot) {
  noh_box *old = value_ref(slot);
  void *content = content_of(old);
  if (UNLIKELY(old->openings > 0))
    noh_panic("a %s was moved or sent inside the NOH_OPEN that has it open",
              node_of(content)->type->name);
  old->content = NULL;
  noh_box *box = box_of(content);
  memcpy(slot, &box, sizeof box);
}

void noh__box_release(noh_box *box) {
  void *content = box->content;
  pool_free(box, sizeof *box);
  if (content)
    noh__node_release(content);
}

void *noh_box_open(noh_box *box) {
  if (UNLIKELY(!box))
    noh_panic("the box is null: make one with its _new function, and keep it with NOH_MOVE");
  void *content = content_of(box);
  if (box->openings++ == 0) {
    box->older = open_boxes;
    open_boxes = box;
  }
  borrow_made(KIND_OPENING, box);
  return content;
}

void noh__box_end_opening(noh_box *box) {
  if (!box || --box->openings > 0)
    return;
  noh_box **link = &open_boxes;
  while (*link != box)
    link = &(*link)->older;
  *link = box->older;
}

bool noh__in_open_box(const void *address) {
  for (const noh_box *box = open_boxes; box; box = box->older)
    if (lies_in(address, box->content, node_of(box->content)->body_size))
      return true;
  return false;
}

void noh_box_close(noh_box *box) {
  struct borrow_stack *made = &noh__borrows.made;
  for (size_t i = made->count; box && i-- > 0;) {
    if (made->items[i].ref != box || made->items[i].kind != KIND_OPENING)
      continue;
    noh__box_end_opening(box);
    made->items[i].ref = NULL;
    if (i + 1 == made->count)
      made->count--;
    return;
  }
  noh_panic("a box was closed that is not open");
}
