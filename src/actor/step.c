#include "actor/step.h"

THREAD_LOCAL struct thread noh__thread;

bool noh__step_guard(struct step *step, void (*body)(struct step *, const void *),
                     const void *argument) {
  jump_buffer landing;
  jump_buffer *outer = step->on_failure;
  step->on_failure = &landing;
  if (JUMP_SET(landing)) {
    step->on_failure = outer;
    return false;
  }
  body(step, argument);
  step->on_failure = outer;
  return true;
}

void noh__refuse_in_pass(const char *what) {
  if (in_pass())
    noh_panic("%s cannot stand in a pass of a parallel loop, which belongs to no actor", what);
}

struct step *noh__running_step(const char *what) {
  noh__refuse_in_pass(what);
  if (!noh__thread.step)
    noh_panic("%s was called outside an actor", what);
  return noh__thread.step;
}
