/* Shared values and boxes, with their macros inside one another and inside a frame. */
#include <noh/noh.h>

NOH_ACTOR(Shop);
NOH_STRUCT(Spot, (short, x), (double, y));
NOH_VECTOR(Sizes, unsigned long);
NOH_VECTOR(Replies, noh_reply(int));
NOH_MAP(Plan, Spot, Sizes);
NOH_RECORD(Blank);
NOH_RECORD(Book, (Sizes, sizes, 2), (Plan, plan), (Book, next), (Replies, waiting), (Blank, blank));
NOH_RECORD(Order, (noh_reply(int), reply), (noh_reply(int), spare, 2), (int, n));
NOH_BOX(Crate, Book);
NOH_BOX(Coin, long double);

NOH_STATE(Shop, (Book, book), (Crate, crate), (Order, order));
NOH_INIT(Shop, (Crate, crate), (int, unused)) { NOH_MOVE(self->crate, crate); }

NOH_ASK(Shop, int, use, (Coin, coin), (Spot, spot)) {
  NOH_BEGIN(f, (Sizes, sizes), (Plan, plan));
  NOH_PUSH(f->sizes, 1);
  NOH_YIELD();
  NOH_PUSH(NOH_EDIT(self->book, next, sizes[1]), NOH_POP(NOH_EDIT(f->plan, (spot))));
  NOH_INSERT(NOH_EDIT(self->book, plan, ((Spot){1, 2})), 0, NOH_REMOVE(f->sizes, 0));
  NOH_REMOVE(f->plan, (Spot){1, 2});
  NOH_SET(NOH_EDIT(self->book, sizes)[0], *NOH_SLOT(Sizes));
  NOH_SET(NOH_EDIT(self->book), NOH_NEW_RECORD(Book, .blank = NOH_NEW_RECORD(Blank)));
  NOH_PUSH(NOH_EDIT(self->book, waiting), NOH_DEFER());
  NOH_SET(NOH_EDIT(self->book, waiting, (0)), NULL);
  NOH_REPLY(NOH_POP(NOH_EDIT(self->book, waiting)), 1);
  NOH_SET(self->order, NOH_NEW_RECORD(Order, .reply = self->order.fields->reply));
  NOH_SET(NOH_EDIT(self->order, spare)[1], self->order.fields->reply);
  NOH_SET(NOH_EDIT(self->order, reply), self->order.fields->spare[0]);
  NOH_REPLY(self->order.fields->reply, NOH_IS_NULL(self->order.fields->reply));
  NOH_DROP(NOH_EDIT(self->order, reply));
  NOH_LET(NOH_EDIT(self->order, n), 1);
  NOH_OPEN(self->crate, book) {
    NOH_OPEN(coin, worth) { *worth += NOH_EQUAL(*book, self->book); }
    NOH_SCOPE { NOH_RESIZE(NOH_EDIT(*book, sizes[0]), 1)[0] = 2; }
  }
  NOH_YIELD();
  return 0;
  NOH_END;
}
