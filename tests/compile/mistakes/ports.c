/* Mistakes with ports, alts, offers and streams. */
#include <noh/noh.h>

NOH_PORT_TYPE(Line, int, (int, value));
NOH_PORT_TYPE(Bell, void);
NOH_STREAM(Ints, int);
NOH_STREAM(Longs, long);

NOH_ACTOR(Box);
NOH_ACTOR(Jar);
NOH_STATE(Box, (noh_port_set(Line), lines), (noh_port_set(Bell), bells), (Line, line),
          (Ints, ints));
NOH_STATE(Jar);
void Box_poke(Box);
void Box_run(Box, Box box);
noh_future(int) Box_get(Box, int key);
noh_future(void) Box_ring(Box);
noh_future(void) Jar_ring(Jar);
NOH_PORT(Box, int, get, (int, key));
NOH_PORT(Box, void, ring);
NOH_PORT(Jar, void, ring);
NOH_DO(Box, poke) {}

#define FOUR(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__

#ifdef POINTER_IN_PORT
// error: pointer
NOH_PORT(Box, void, bad, (char *, text));
#endif

#ifdef POINTER_FROM_PORT
// error: pointer
NOH_PORT(Box, char *, bad);
#endif

#ifdef POINTER_IN_PORT_TYPE
// error: pointer
NOH_PORT_TYPE(Bad, void, (char *, text));
#endif

#ifdef POINTER_IN_STREAM
// error: pointer
NOH_STREAM(Bad, char *);
#endif

#ifdef FUTURE_IN_STREAM
// error: Local
NOH_STREAM(Bad, noh_future(int));
#endif

#ifdef SET_IN_MESSAGE
// error: Local
NOH_DO(Box, bad, (noh_port_set(Line), lines)) {}
#endif

#ifdef SET_IN_ANSWER
// error: Local
NOH_PORT(Box, noh_port_set(Line), bad);
#endif

NOH_DO(Box, run, (Box, box)) {
  NOH_BEGIN(f);
  NOH_ALT(0, (Box_get), (Box_ring));

#ifdef ANOTHER_ACTORS_PORT
  // error: Jar_ring is a port of another actor type
  // errors: 1
  NOH_ALT(0, (Box_get), (Jar_ring));
#endif

#ifdef WRONG_SET
  // error: the arm Line needs a noh_port_set(Line)
  // errors: 1
  NOH_ALT(0, (Line, true, self->bells));
#endif

#ifdef PORT_FOR_SET
  // error: the arm Line needs a noh_port_set(Line)
  NOH_ALT(0, (Line, true, self->line));
#endif

#ifdef NO_SET
  // error: Line is a port type, so its arm is (Line, guard, set)
  // errors: 1
  NOH_ALT(0, (Line, true));
#endif

#ifdef SET_FOR_FIXED_PORT
  // error: Box_get is a fixed port, which takes no set
  NOH_ALT(0, (Box_get, true, self->lines));
#endif

#ifdef BEHAVIOUR_FOR_PORT
  // error: Box_poke
  NOH_ALT(0, (Box_poke));
#endif

#ifdef BARE_ARM
  // error: NOH_ALT takes a timeout and then 1 to 64 arms
  // errors: 1
  NOH_ALT(0, (Box_ring), Box_get);
#endif

#ifdef LONG_ARM
  // error: NOH_PRIORITY_ALT takes a timeout and then 1 to 64 arms
  // errors: 1
  NOH_PRIORITY_ALT(0, (Box_ring), (Line, true, self->lines, 1));
#endif

#ifdef NO_TIMEOUT
  // error: NOH_ALT takes a timeout first
  NOH_ALT((Box_get), (Box_ring));
#endif

#ifdef TOO_MANY_ARMS
  // error: 64
  NOH_ALT(0, FOUR(FOUR(FOUR((Box_get)))), (Box_ring));
#endif

#ifdef ALT_IN_SCOPE
  // error: NOH_ALT cannot stand inside a NOH_SCOPE
  NOH_SCOPE { NOH_ALT(0, (Box_get)); }
#endif

#ifdef LOCAL_ACROSS_ALT
  // gcc: a local variable cannot live across an await
  // clang: cannot jump from this goto statement
  int key = NOH_ARG(Box_get, key);
  NOH_ALT(0, (Box_get, key > 0));
#endif

#ifdef NO_ANSWER
  // error: Box_get needs a value as its answer
  // errors: 1
  NOH_ANSWER(Box_get);
#endif

#ifdef ANSWER_FOR_VOID
  // error: Box_ring has a void answer, which takes no value
  // errors: 1
  NOH_ANSWER(Box_ring, 1);
#endif

#ifdef NO_SUCH_ARGUMENT
  // error: no member named
  // errors: 1
  (void)NOH_ARG(Box_get, value);
#endif

#ifdef SET_OF_FIXED_PORTS
  // error: NOH_PORT_SET_NEW needs a NOH_PORT_TYPE
  NOH_PORT_SET_NEW(Box_get);
#endif

#ifdef OPEN_IN_A_PORT
  // error: NOH_PORT_OPEN needs a noh_port_set
  NOH_PORT_OPEN(self->line, 0);
#endif

#ifdef MOVE_TO_WRONG_SET
  // error: NOH_PORT_MOVE needs a port of the type that the set holds
  // errors: 1
  NOH_PORT_MOVE(self->line, self->bells);
#endif

#ifdef FIXED_PORT_TYPE
  // error: NOH_FIXED_PORT needs the name of a NOH_PORT
  NOH_PORT_CLOSE(NOH_FIXED_PORT(Line), NULL);
#endif

#ifdef CLOSE_A_HANDLE
  // error: NOH_PORT_CLOSE needs a dynamic port or a NOH_FIXED_PORT
  // errors: 1
  NOH_PORT_CLOSE(box, NULL);
#endif

#ifdef PLAIN_STORE_OF_PORT
  // gcc: read-only
  // clang: cannot assign
  self->line = NOH_PORT_OPEN(self->lines, 0);
#endif

#ifdef TRY_SEND_A_REQUEST
  // error: NOH_TRY_SEND is for a NOH_DO
  // errors: 1
  NOH_TRY_SEND(Box_get, box, 1);
#endif

#ifdef WAIT_WITH_A_REQUEST
  // error: NOH_SEND_WHEN_ROOM is for a NOH_DO
  // errors: 1
  NOH_SEND_WHEN_ROOM(Box_get, box, 1);
#endif

#ifdef TRY_ASK_A_TELL
  // error: NOH_TRY_ASK is for a request
  NOH_TRY_ASK(Box_poke, box);
#endif

#ifdef OFFER_TO_A_PORT
  // error: NOH_TRY_ASK needs a function that sends, and then a handle or an address
  // errors: 1
  NOH_TRY_ASK(Line_call, self->line, 1);
#endif

#ifdef LOAD_OF_A_PORT
  // error: NOH_LOAD needs a handle
  // errors: 1
  (void)NOH_LOAD(self->line);
#endif

#ifdef WRONG_END
  // error: incompatible type
  // errors: 1
  Ints_put(self->ints.receiver, 1);
#endif

#ifdef WRONG_STREAM
  // error: incompatible type
  // errors: 1
  Longs_get(self->ints.receiver);
#endif

  NOH_END;

#ifdef ALT_OUTSIDE_A_FRAME
  // error: NOH_ALT must stand between NOH_BEGIN and NOH_END
  NOH_ALT(0, (Box_get));
#endif
}
