/* Fixed and dynamic ports, and the alt. */
#include "check.h"
#include <noh/noh.h>

NOH_PORT_TYPE(Line, long, (long, n));

NOH_ACTOR(Desk);
NOH_STATE(Desk, (noh_port_set(Line), lines), (long, held));
NOH_INIT(Desk) { NOH_SET(self->lines, NOH_PORT_SET_NEW(Line)); }
NOH_PORT(Desk, void, put, (long, n));
NOH_PORT(Desk, long, take);
NOH_ASK(Desk, Line, connect, (uint64_t, tag)) {
  noh_port_set(Line) lobby = NOH_PORT_SET_NEW(Line);
  Line line = NOH_PORT_OPEN(lobby, tag);
  NOH_PORT_MOVE(line, self->lines);
  CHECK(NOH_PORT_WAITING(line) == 0);
  return line;
}
NOH_DO(Desk, serve) {
  NOH_BEGIN(f, (int, calls));
  NOH_PRIORITY_ALT(0, (Desk_take, false));
  CHECK(NOH_ARM() == NOH_NO_ARM);
  for (; f->calls < 3; f->calls++) {
    NOH_ALT(NOH_FOREVER, (Desk_put), (Desk_take, self->held != 0), (Line, true, self->lines));
    if (NOH_GOT(Desk_put)) {
      self->held = NOH_ARG(Desk_put, n);
      NOH_ANSWER(Desk_put);
    } else if (NOH_GOT(Desk_take)) {
      NOH_REPLY(NOH_DEFER_CALL(Desk_take), self->held);
    } else {
      NOH_ANSWER(Line, NOH_ARG(Line, n) + (long)NOH_TAG());
    }
  }
  NOH_PORT_CLOSE(NOH_FIXED_PORT(Desk_put), "gone home");
  NOH_END;
}

NOH_MAIN(argc, argv) {
  Desk desk = Desk_new();
  Desk_serve(desk);
  noh_future(long) taken = Desk_take(desk);
  CHECK_OK(NOH_WAIT(NOH_ALL(taken, Desk_put(desk, 5))));
  Line line = {0};
  long answer = 0;
  CHECK_OK(NOH_WAIT(line, Desk_connect(desk, 100)));
  CHECK_OK(NOH_WAIT(answer, Line_call(line, 1)));
  CHECK(NOH_WAIT(Desk_put(desk, 6)) == NOH_CLOSED);
  printf("took %ld, and the line said %ld\n", NOH_VALUE(taken), answer);
}
