/* Collected references, containers and limited values where they may not stand. */
#include <noh/noh.h>

#include <stdio.h>

NOH_GC(Node);
NOH_RC(Node);
NOH_LIST(Nodes, Node_gc);
NOH_STRUCT(Node, (int, n), (Node_gc, next));
NOH_STRUCT(Plain, (int, n));
NOH_GC(Slip);
NOH_STRUCT(Slip, (Slip *, next));
NOH_GC(Huge);
NOH_STRUCT(Huge, (int, n), (char, bytes, 65536));
NOH_NATIVE(File, FILE *, fclose);
NOH_OPAQUE(Stream, FILE, fflush);
typedef Node_ro Alias;

NOH_ACTOR(Box);
NOH_STATE(Box, (Node_gc, head), (File, file), (Stream, stream), (noh_str, name));

#ifdef REFERENCE_IN_MESSAGE
// error: Box_put: field node is or holds a collected reference
// errors: 1
NOH_DO(Box, put, (Alias, node)) {}
#endif

#ifdef REFERENCE_IN_ANSWER
// error: Box_get: the answer is or holds a collected reference
// errors: 1
NOH_ASK(Box, Node, get) { return *self->head; }
#endif

#ifdef RC_IN_INIT
// error: Box_new: field node is or holds a collected reference, a list, a dict or an Rc
// errors: 1
NOH_INIT(Box, (Node_rc, node)) {}
#endif

#ifdef TRACED_KEY
// error: Index: the key is or holds a collected reference
// errors: 1
NOH_DICT(Index, Node, int);
#endif

#ifdef POINTER_KEY
// error: Index: the key must be Sendable
// errors: 1
NOH_DICT(Index, const char *, int);
#endif

#ifdef NATIVE_IN_MESSAGE
// error: Box_put: field file is or holds a limited value
// errors: 1
NOH_DO(Box, put, (File, file)) {}
#endif

#ifdef NATIVE_IN_HELPER
// error: Box_help: field file is or holds a limited value
// errors: 1
NOH_ASYNC(Box, void, help, (File, file)) {}
#endif

#ifdef NATIVE_IN_LIST
// error: Files: the item is or holds a limited value
// errors: 1
NOH_LIST(Files, File);
#endif

#ifdef RAW_ITEM
// error: Raws: the item is or holds a raw pointer
// errors: 1
NOH_LIST(Raws, Node *);
#endif

#ifdef WRITABLE_CAPTURE
// error: is or holds what passes cannot share
NOH_PAR_EACH(visit, i, (Node_gc, node)) {}
#endif

NOH_PAR_EACH(look, i, (Node_ro, node)) {}
NOH_PAR_DONE(looked, status, reason) {}

void use(Box_state *, Node_ro, Node *, noh_tracer *);
void use(Box_state *self, Node_ro node, Node *raw, noh_tracer *tracer) {
#ifdef CAPTURE_IN_UNAWAITED_LOOP
  // error: NOH_PAR_THEN cannot capture a collected reference
  NOH_PAR_THEN(look(0, 1, node), looked());
#endif

#ifdef WRITE_THROUGH_READ_ONLY
  // gcc: read-only object
  // clang: const-qualified type
  node->n = 1;
#endif

#ifdef NEW_WITHOUT_GC
  // error: Plain_gc
  NOH_NEW(self, Plain);
#endif

#ifdef RAW_POINTER_FOR_REFERENCE
  // error: Slip has a field that is a raw pointer to a Slip, which is not traced: write Slip_gc
  NOH_NEW(self, Slip);
#endif

#ifdef HUGE_INITIALIZER
  // error: Huge takes over 64 KiB
  NOH_NEW(self, Huge, .n = 1);
#endif

#ifdef TRACE_RAW_POINTER
  // error: NOH_TRACE needs a collected reference
  NOH_TRACE(tracer, raw);
#endif

#ifdef ASSIGN_NATIVE
  // gcc: assignment of read-only
  // clang: const-qualified data member
  self->file = self->file;
#endif

#ifdef SET_NATIVE
  // error: NOH_SET cannot copy a limited value
  // errors: 1
  NOH_SET(self->file, self->file);
#endif

#ifdef MOVE_OPAQUE
  // error: NOH_MOVE cannot move an opaque struct
  // errors: 1
  NOH_MOVE(self->stream, self->stream);
#endif

#ifdef MOVE_STRING
  // error: NOH_MOVE needs a limited value
  // errors: 1
  NOH_MOVE(self->name, self->name);
#endif
  (void)self, (void)node, (void)raw, (void)tracer;
}
