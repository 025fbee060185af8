/* Finding a ring of holding awaits while the rest of the program runs; see ring.c. All of it is the
 * runner's. */
#ifndef NOH_ACTOR_RING_H
#define NOH_ACTOR_RING_H

#include "actor/call.h"

/* For an actor whose backlog has a new ask, or that has extra->suspicion and a new holding await.
 * Both functions may leave the step with a borrow. */
void noh__ring_suspect(struct step *step, bool new_hold);

/* For an actor that has extra->suspicion: a message has left its backlog. */
void noh__ring_note_move(struct step *step);

#endif
