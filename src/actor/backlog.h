/* A shut mailbox. A hold, or the cap on parked behaviours, keeps new behaviours from beginning, but
 * answers must still get in. So the mailbox is emptied as ever, and what has to wait goes to the
 * backlog, in order. All of it is the runner's. */
#ifndef NOH_ACTOR_BACKLOG_H
#define NOH_ACTOR_BACKLOG_H

#include "actor/call.h"

/* For a message from the mailbox of an ACTOR_SHUT. Returns true if it has to wait. */
bool noh__backlog_offer(struct step *step, struct message *message);

/* For an ACTOR_BACKLOG: whether its oldest message may go on. */
bool noh__backlog_is_open(const noh_actor *actor);

/* Takes a message out. That is quick for the oldest. */
void noh__backlog_remove(struct step *step, struct message *message);

/* For an actor that is shut for a new reason: completes the markers in the backlog that would have
 * passed it now. Their messages stay there, and come back late. */
void noh__backlog_pass_markers(struct step *step);

void noh__hold_begin(struct step *step, struct record *record);

/* Opens the mailbox, and makes ready all that the hold kept waiting. */
void noh__hold_end(struct step *step);

#endif
