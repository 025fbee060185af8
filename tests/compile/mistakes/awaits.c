/* Awaits in the wrong place, or with the wrong arguments. */
#include <noh/noh.h>

NOH_ACTOR(Box);
NOH_STATE(Box, (int, n));
void Box_poke(Box);
noh_future(int) Box_get(Box);
noh_future(void) Box_ping(Box);

NOH_DO(Box, run, (Box, box)) {
#ifdef CODE_BEFORE_BEGIN
  // error: expected expression
  self->n++;
#endif

  NOH_BEGIN(f, (long, wide), (noh_status, status));

#ifdef WRONG_ANSWER_TYPE
  // error: NOH_AWAIT needs a destination of exactly the type of the answer
  // errors: 1
  NOH_AWAIT(f->wide, Box_get(box));
#else
  NOH_AWAIT(self->n, Box_get(box));
#endif

#ifdef DESTINATION_FOR_VOID
  // error: NOH_AWAIT_HOLDING takes no destination for a void answer
  // errors: 1
  NOH_AWAIT_HOLDING(self->n, Box_ping(box));
#endif

#ifdef AWAIT_A_TELL
  // error: NOH_AWAIT needs a future
  NOH_AWAIT(Box_poke(box));
#endif

#ifdef NO_STATUS
  // error: NOH_TRY_AWAIT needs a noh_status first
  // errors: 1
  NOH_TRY_AWAIT(self->n, Box_get(box));
#endif

#ifdef AWAIT_IN_SCOPE
  // error: NOH_SLEEP cannot stand inside a NOH_SCOPE
  NOH_SCOPE { NOH_SLEEP(1); }
#endif

#ifdef LOCAL_ACROSS_AWAIT
  // gcc: a local variable cannot live across an await
  // clang: cannot jump from this goto statement
  int before = self->n;
  NOH_YIELD();
  self->n = before;
#endif

#ifdef LOOP_VARIABLE_ACROSS_AWAIT
  // gcc: a local variable cannot live across an await
  // clang: cannot jump from this goto statement
  for (int i = 0; i < 3; i++)
    NOH_YIELD();
#endif

#ifdef ASSIGNED_LOCAL_ACROSS_AWAIT
  // gcc: uninitialized
  // clang: cannot jump from this goto statement
  // optimize: gcc
  int before;
  before = self->n;
  NOH_YIELD();
  self->n = before;
#endif

#ifdef COUNTER_IN_BODY
  // error: noh_only_awaits_may_use___COUNTER___here
  self->n = __COUNTER__;
#endif

  NOH_END;
}

#ifdef NO_BEGIN
// error: NOH_YIELD must stand between NOH_BEGIN and NOH_END
NOH_DO(Box, bare) { NOH_YIELD(); }
#endif

#ifdef NO_END
// error: NOH_BEGIN_needs_a_NOH_END
NOH_DO(Box, open) {
  NOH_BEGIN(f);
  NOH_YIELD();
}
NOH_DO(Box, following) {}
#endif

#ifdef AWAIT_AFTER_END
// error: NOH_YIELD must stand between NOH_BEGIN and NOH_END
NOH_DO(Box, late) {
  NOH_BEGIN(f);
  NOH_END;
  NOH_YIELD();
}
#endif

#ifdef BEGIN_IN_INIT
// error: NOH_BEGIN works only in NOH_DO, NOH_ASK and NOH_ASYNC
// errors: 1
NOH_INIT(Box) {
  NOH_BEGIN(f);
  NOH_END;
}
#endif
