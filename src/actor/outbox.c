/* The sends that a parallel loop keeps until it ends. */
#include "actor/pass.h"

#include "actor/request.h"

/* Consecutive messages to one actor.
 *
 * A message in a mailbox needs no count on its actor, since the notice of the last handle comes
 * behind it. That notice could pass one that waits here, so the parcel holds a count. An answer
 * needs none: its asker, which may be a plain thread, stays until it has come back. */
struct parcel {
  struct parcel *next;
  noh_actor *to;
  struct message *first;
  struct message *last;
  bool counted;
};

static bool is_answer(struct message *message) {
  return (message->behaviour->flags & NOH_BEHAVIOUR_ANSWERS) &&
         request_of(message)->outcome != NOH_PENDING;
}

void noh__outbox_add(struct outbox *outbox, noh_actor *to, struct message *message) {
  struct parcel *parcel = outbox->last;
  /* Relaxed, here and below: the links are one thread's until the loop hands them over. */
  atomic_store_explicit(&message->next, NULL, memory_order_relaxed);
  if (parcel && parcel->to == to) {
    atomic_store_explicit(&parcel->last->next, message, memory_order_relaxed);
  } else {
    parcel = pool_alloc(sizeof *parcel);
    *parcel = (struct parcel){.to = to, .first = message};
    noh__outbox_append(outbox, &(struct outbox){parcel, parcel});
  }
  parcel->last = message;
  if (!parcel->counted && !is_answer(message)) {
    parcel->counted = true;
    noh__actor_retain(to);
  }
}

void noh__outbox_append(struct outbox *to, struct outbox *from) {
  if (!from->first)
    return;
  *(to->last ? &to->last->next : &to->first) = from->first;
  to->last = from->last;
  *from = (struct outbox){0};
}

void noh__outbox_send(struct outbox *from) {
  for (struct parcel *parcel; (parcel = from->first);) {
    from->first = parcel->next;
    for (struct message *message = parcel->first, *next; message; message = next) {
      next = atomic_load_explicit(&message->next, memory_order_relaxed);
      post(parcel->to, message);
    }
    if (parcel->counted)
      noh__actor_release(parcel->to);
    pool_free(parcel, sizeof *parcel);
  }
  from->last = NULL;
}
