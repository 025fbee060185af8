/* Getting a message into a mailbox, and its actor onto a queue. */
#ifndef NOH_ACTOR_SEND_H
#define NOH_ACTOR_SEND_H

#include "actor/step.h"
#include "mem/pool.h"

/* The runtime's own messages are known by these flags on their behaviour. */
enum {
  SYSTEM_NOTICE = 1 << 16, /* carries the count of the last handle */
  SYSTEM_NUDGE = 1 << 17,  /* only causes a turn */
  SYSTEM_ALARM = 1 << 18,
  SYSTEM_MARKER = 1 << 19,
  SYSTEM_WITHDRAWAL = 1 << 20, /* of a call from its port */
  SYSTEM_PORT_UNUSED = 1 << 21,
  SYSTEM_VACANCY = 1 << 22, /* gives back a place in a limited mailbox */
  SYSTEM_WAITER = 1 << 23,  /* a waiting send is over */
  SYSTEM_CUSTOM = 1 << 24,  /* its behaviour is a system_behaviour */
  SYSTEM_IN_ORDER = 1 << 25 /* with that: it does not pass a shut mailbox's backlog */
};

struct system_behaviour {
  noh_behaviour behaviour;
  void (*take_in)(struct step *step, struct message *message);
};

static inline size_t tell_size(const noh_behaviour *behaviour) {
  return sizeof(struct message) + behaviour->args.size;
}

/* For whoever has cleared the actor's idle mark, or failed to set it after the init. */
void noh__activate(noh_actor *actor, bool fresh);

/* Past the seam: pushes the message, and activates the actor if it was idle. */
void noh__deliver(noh_actor *to, struct message *message);

void noh__post_indirectly(noh_actor *to, struct message *message);

/* The same, past any limit on the mailbox. */
void noh__post_admitted(noh_actor *to, struct message *message);

/* Panics if a program may not send to `to` from here, or posts. */
void noh__send_indirectly(noh_actor *to, struct message *message);

/* Posts a SYSTEM_NOTICE, a SYSTEM_NUDGE or a SYSTEM_VACANCY. */
void noh__post_bare(noh_actor *to, unsigned kind);

/* Raises a signal, and sees that the actor has a turn. */
void noh__signal(noh_actor *to, unsigned signal);

/* Destroys a message, of either kind, that was never sent. Its arguments are not yet kept. */
void noh__message_discard(struct message *message);

static ALWAYS_INLINE bool is_direct(const noh_actor *to) {
  return LIKELY(to->runtime == noh__thread.direct && !to->gated);
}

static ALWAYS_INLINE void post_directly(noh_actor *to, struct message *message) {
  struct worker *worker = noh__thread.worker;
  counter_add(&worker->sent, 1);
  unsigned marks = mailbox_push(&to->mailbox, message);
  if (marks)
    worker_activate(worker, to, marks & MAILBOX_FRESH);
}

static ALWAYS_INLINE void send_checked(noh_actor *to, struct message *message) {
  if (to && is_direct(to))
    post_directly(to, message);
  else
    noh__send_indirectly(to, message);
}

/* For the runtime's own messages, which may also go to a stopped runtime or a plain thread. */
static ALWAYS_INLINE void post(noh_actor *to, struct message *message) {
  if (is_direct(to))
    post_directly(to, message);
  else
    noh__post_indirectly(to, message);
}

#endif
