/* What parallel loops may not capture, do or be started with. */
#include <noh/noh.h>

NOH_GC(Node);
NOH_RC(Node);
NOH_STRUCT(Node, (int, n), (Node_gc, next));
NOH_STRUCT(Pending, (int *, raw), (noh_future(int), answer));

NOH_ACTOR(Box);
NOH_STATE(Box, (Node_gc, head));
noh_future(int) Box_get(Box);

NOH_PAR_EACH(reads, i, (Node_ro, node), (int *, out)) { out[i] = node->n; }
NOH_PAR_EACH(clears, i, (int *, out)) { out[i] = 0; }
NOH_PAR_CALL(rests) {}
NOH_PAR_DONE(ends, status, reason) {}

#ifdef CAPTURED_FUTURE
// error: waits: field answer is or holds what passes cannot share
// errors: 1
NOH_PAR_EACH(waits, i, (noh_future(int), answer)) {}
#endif

#ifdef FUTURE_BESIDE_A_RAW_POINTER
// error: waits: field pending is or holds what passes cannot share
// errors: 1
NOH_PAR_RANGE(waits, lo, hi, (Pending, pending)) {}
#endif

#ifdef CAPTURED_WRITABLE_REFERENCE
// error: writes: field node is or holds what passes cannot share
// errors: 1
NOH_PAR_CALL(writes, (Node_gc, node)) {}
#endif

#ifdef CAPTURED_RC
// error: shares: field node is or holds what passes cannot share
// errors: 1
NOH_PAR_FIND(shares, i, (Node_rc, node)) { return true; }
#endif

#ifdef COUNTED_RESULT
// error: words: the result is or holds a counted value
// errors: 1
NOH_PAR_FOLD(noh_str, words, (noh_str){0}, noh_str_concat, i) { return noh_str_new("a"); }
#endif

#ifdef AWAIT_IN_A_PASS
// error: NOH_BEGIN works only in NOH_DO, NOH_ASK and NOH_ASYNC
NOH_PAR_EACH(asks, i, (Box, box)) {
  NOH_BEGIN(f);
  NOH_AWAIT(Box_get(box));
  NOH_END;
}
#endif

NOH_DO(Box, run) {
  NOH_BEGIN(f);
  NOH_PAR_AWAIT(reads(0, 0, self->head, NULL));
  NOH_PAR_THEN(clears(0, 0, NULL), ends());
  NOH_PAR_FORK(rests(), rests());

#ifdef REFERENCE_OUTLASTS_THE_STEP
  // error: NOH_PAR_THEN cannot capture a collected reference
  // errors: 1
  NOH_PAR_THEN(reads(0, 0, self->head, NULL), ends());
#endif

#ifdef FORK_OF_A_LOOP
  // gcc: request for member
  // clang: member reference
  NOH_PAR_FORK(clears(0, 0, NULL), rests());
#endif

  NOH_END;
}
