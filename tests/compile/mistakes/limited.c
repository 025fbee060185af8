/* Children, and limited values on their way into a new actor. */
#include <noh/noh.h>

#include <stdio.h>

NOH_NATIVE(File, FILE *, fclose);
NOH_OPAQUE(Stream, FILE, fflush);
NOH_GC(Node);
NOH_STRUCT(Waiting, (File, file), (noh_future(int), later));
NOH_STRUCT(Linked, (File, file), (Node_gc, node));

NOH_ACTOR(Reader);
NOH_STATE(Reader, (File, file), (noh_child(Reader), next), (Stream, stream), (int, n));
Reader Reader_new(File *file, noh_child(Reader) * next);
NOH_INIT(Reader, (File, file), (noh_child(Reader), next)) {
  NOH_MOVE(self->file, *file);
  NOH_MOVE(self->next, *next);
}

NOH_ACTOR(Other);
NOH_STATE(Other);

#ifdef OPAQUE_IN_INIT
// error: Other_new: field stream is or holds an opaque struct, which cannot move
// errors: 1
NOH_INIT(Other, (Stream, stream)) {}
#endif

#ifdef FUTURE_BESIDE_LIMITED
// error: Other_new: field waiting is or holds a Local value
// errors: 1
NOH_INIT(Other, (Waiting, waiting)) {}
#endif

#ifdef REFERENCE_BESIDE_LIMITED
// error: Other_new: field linked is or holds a collected reference
// errors: 1
NOH_INIT(Other, (Linked, linked)) {}
#endif

#ifdef CHILD_IN_MESSAGE
// error: Other_take: field child is or holds a limited value
// errors: 1
NOH_DO(Other, take, (noh_child(Reader), child)) {}
#endif

#ifdef CHILD_IN_ANSWER
// error: Other_give: the answer is or holds a limited value
// errors: 1
NOH_ASK(Other, noh_child(Reader), give) { return (noh_child(Reader)){0}; }
#endif

void use(Reader_state *);
void use(Reader_state *self) {
#ifdef COPY_INTO_SPAWN
  // error: incompatible type
  // errors: 1
  Reader_new(self->file, &self->next);
#endif

#ifdef ASSIGN_CHILD
  // gcc: assignment of read-only
  // clang: noh_a_limited_value_cannot_be_copied
  self->next = self->next;
#endif

#ifdef SET_CHILD
  // error: NOH_SET cannot copy a limited value
  // errors: 1
  NOH_SET(self->next, self->next);
#endif

#ifdef DROP_OPAQUE
  // error: NOH_DROP cannot move an opaque struct
  // errors: 1
  NOH_DROP(self->stream);
#endif

#ifdef DROP_NUMBER
  // error: NOH_DROP needs a counted or limited value
  // errors: 1
  NOH_DROP(self->n);
#endif

#ifdef SLOT_OF_NUMBER
  // error: NOH_SLOT needs a counted or limited type
  // errors: 1
  NOH_SLOT(int);
#endif
  Reader_new(&self->file, &self->next);
  NOH_DROP(self->next);
}
