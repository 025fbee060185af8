/* What the actor layer knows of a parallel loop's pass: whose it is, and where its sends go. */
#ifndef NOH_ACTOR_PASS_H
#define NOH_ACTOR_PASS_H

#include "actor/actor.h"

/* Messages that are kept to be sent later, in order. Zeroed, it is empty. */
struct outbox {
  struct parcel *first;
  struct parcel *last;
};

/* Who started the outermost loop. */
struct origin {
  const noh_actor *actor; /* NULL for a plain thread, and for a loop that outlasts its starter */
  const char *behaviour;  /* NULL outside a behaviour */
};

struct pass {
  struct outbox *outbox; /* NULL if sends are made at once */
  const struct origin *origin;
};

/* Keeps a tell, a request or an answer. */
void noh__outbox_add(struct outbox *outbox, noh_actor *to, struct message *message);

/* Both leave `from` empty. */
void noh__outbox_append(struct outbox *to, struct outbox *from);
void noh__outbox_send(struct outbox *from);

#endif
