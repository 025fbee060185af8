/* Every macro of ports, limits and streams. */
#include <noh/noh.h>

NOH_ACTOR(Bar);
NOH_STRUCT(Order, (noh_str, drink), (unsigned long, count));
NOH_PORT_TYPE(Bell, void);
NOH_PORT_TYPE(Tap, Order, (Tap, next), (Bar, bar));
NOH_PORT_TYPE(Unused, unsigned long, (unsigned char, byte));
NOH_STREAM(Orders, Order);
NOH_STREAM(Counts, unsigned long);
NOH_STREAM(Taps, Tap);
NOH_ADDRESS(Waiter, (Order, order));
NOH_ASK_ADDRESS(Till, int, (Order, order));

noh_future(int) Bar_pay(Bar, Order order);
noh_future(void) Bar_leave(Bar);
noh_future(void) Bar_never_accepted(Bar);
noh_future(Tap) Bar_open(Bar);
noh_future(int) Bar_serve(Bar, noh_duration patience);
noh_future(int) Bar_count(Bar);
void Bar_take(Bar, Order order);
void Bar_wipe(Bar);
void Bar_relay(Bar, Orders_receiver in, Orders_sender out);
void Bar_press(Bar, Bar other, Waiter waiter, Order order);

NOH_STATE(Bar, (noh_port_set(Tap), taps, 2), (noh_port_set(Bell), bells), (Tap, tap),
          (noh_reply(Order), owed), (noh_reply(void), leaving), (Orders, orders), (size_t, seats));
NOH_PORT(Bar, int, pay, (Order, order));
NOH_PORT(Bar, void, leave);
NOH_PORT(Bar, void, never_accepted);

NOH_DO(Bar, take, (Order, order)) {}
NOH_DO(Bar, wipe) {
  NOH_PORT_MOVE(self->tap, self->taps[1]);
  self->seats = NOH_PORT_WAITING(self->tap) + NOH_PORT_WAITING(NOH_FIXED_PORT(Bar_pay));
  NOH_PORT_CLOSE(self->tap, "dry");
  NOH_PORT_CLOSE(NOH_FIXED_PORT(Bar_leave), NULL);
  NOH_SET(self->bells, NULL);
}
NOH_ASK(Bar, int, count) { return (int)NOH_LOAD(Bar_self(self)).queued; }
NOH_ASK(Bar, Tap, open) {
  NOH_SET(self->taps[0], NOH_PORT_SET_NEW(Tap));
  NOH_SET(self->orders, Orders_new(8));
  return NOH_PORT_OPEN(self->taps[0], 1);
}

NOH_ASK(Bar, int, serve, (noh_duration, patience)) {
  NOH_BEGIN(f, (noh_port_set(Bell), bells), (Order, order));
  NOH_ALT(patience, (Bar_pay, self->seats), (Bar_leave), (Tap, self->owed == NULL, self->taps[0]),
          (Bell, true, f->bells));
  switch (NOH_ARM()) {
  case 0:
    NOH_SET(f->order, NOH_ARG(Bar_pay, order));
    NOH_ANSWER(Bar_pay, (int)NOH_ARG(Bar_pay, order).count);
    break;
  case 1:
    NOH_SET(self->leaving, NOH_DEFER_CALL(Bar_leave));
    NOH_PRIORITY_ALT(0, (Bar_leave));
    break;
  case 2:
    if (NOH_TAG() == 0)
      NOH_SET(self->owed, NOH_DEFER_CALL(Tap));
    else
      NOH_ANSWER(Tap, (Order){noh_str_new("water"), 1});
    break;
  default:
    if (NOH_GOT(Bell))
      NOH_ANSWER(Bell);
    else
      NOH_ALT(NOH_FOREVER, (Bar_pay));
  }
  return NOH_NO_ARM;
  NOH_END;
}

NOH_DO(Bar, relay, (Orders_receiver, in), (Orders_sender, out)) {
  NOH_BEGIN(f, (Order, order), (noh_status, status));
  NOH_TRY_AWAIT(f->status, f->order, Orders_get(in));
  NOH_AWAIT(Orders_put(out, f->order));
  NOH_AWAIT(f->order, Tap_call(self->tap, self->tap, Bar_self(self)));
  if (f->status == NOH_OK)
    Orders_close(out);
  else
    Orders_fail(out, "spilt");
  NOH_END;
}

NOH_DO(Bar, press, (Bar, other), (Waiter, waiter), (Order, order)) {
  NOH_BEGIN(f, (int, count));
  NOH_TRY_SEND(Bar_wipe, other);
  if (!NOH_TRY_SEND(Bar_take, other, (Order){order.drink, 2}))
    NOH_AWAIT(NOH_SEND_WHEN_ROOM(Waiter_send, waiter, order));
  NOH_AWAIT(NOH_WITHIN(NOH_MS(1), NOH_SEND_WHEN_ROOM(Bar_wipe, other)));
  NOH_AWAIT(f->count, NOH_TRY_ASK(Bar_count, other));
  NOH_AWAIT(f->count, NOH_TRY_ASK(Till_ask, NOH_ADDRESS_OF(Till, Bar, pay, other), order));
  NOH_END;
}
