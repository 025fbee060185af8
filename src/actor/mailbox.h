/* A mailbox: an intrusive queue with many senders and one runner.
 *
 * `tail` points to the link that the next sender will fill: the newest message's `next`, or `first`
 * when there is no message. Between a sender's exchange and its store, the chain has a gap.
 *
 * M1. Only the sender whose exchange clears the idle mark activates the actor. Otherwise two
 *     workers could run it together.
 * M2. Setting the idle mark is the runner's last access to the actor, which another may then run
 *     or free. A sender's store, or else the activation, is its last.
 * M3. A message stays allocated until the link in it is filled or `tail` has left it.
 * M4. An idle mailbox holds no message.
 *
 * Taking a message that has a successor is a load and a store. The runner's one read-modify-write
 * comes when the mailbox runs empty. */
#ifndef NOH_ACTOR_MAILBOX_H
#define NOH_ACTOR_MAILBOX_H

#include "base/lock.h"

#include <noh/actor.h>

/* The arguments follow. */
struct message {
  _Alignas(NOH_MAX_ALIGN) _Atomic(struct message *) next;
  const noh_behaviour *behaviour;
};

struct mailbox {
  _Atomic uintptr_t tail;
  _Atomic(struct message *) first;
};

enum {
  MAILBOX_IDLE = 1,
  MAILBOX_FRESH = 2, /* with MAILBOX_IDLE: the actor has never run */
  MAILBOX_MARKS = 3
};

static inline void *message_args(struct message *message) { return message + 1; }
static inline struct message *message_of(void *args) { return (struct message *)args - 1; }

/* The caller is the runner until it sets the idle mark. */
static inline void mailbox_init(struct mailbox *box) {
  atomic_init(&box->first, NULL);
  /* Relaxed: only mailbox_try_claim may look already, and it finds no mark. */
  atomic_store_explicit(&box->tail, (uintptr_t)&box->first, memory_order_relaxed);
}

/* Returns the marks that it cleared; if any, the caller must activate the actor. */
static ALWAYS_INLINE unsigned mailbox_push(struct mailbox *box, struct message *message) {
  /* Relaxed: published by the exchange. */
  atomic_store_explicit(&message->next, NULL, memory_order_relaxed);
  /* [tail] release: the next sender fills our link only after we have cleared it. Acquire: the same
   * for the link that we fill, and on an idle mark, all that the last runner wrote. */
  uintptr_t old = atomic_exchange_explicit(&box->tail, (uintptr_t)message, memory_order_acq_rel);
  _Atomic(struct message *) *link = (void *)(old & ~(uintptr_t)MAILBOX_MARKS);
  /* [link] release: publishes the message to the runner. */
  atomic_store_explicit(link, message, memory_order_release);
  return old & MAILBOX_MARKS;
}

/* Clears the idle mark of an actor that has run before, and pushes nothing. If it returns true, the
 * caller must activate the actor, and may hand it something ahead of all later messages. */
static ALWAYS_INLINE bool mailbox_try_wake(struct mailbox *box) {
  uintptr_t idle = (uintptr_t)&box->first | MAILBOX_IDLE;
  /* [tail] acquire: as in mailbox_push. Being a read-modify-write, it passes the last runner's
   * release on to the next sender. Relaxed on failure: the caller then pushes. */
  return atomic_compare_exchange_strong_explicit(&box->tail, &idle, (uintptr_t)&box->first,
                                                 memory_order_acquire, memory_order_relaxed);
}

/* Makes the caller an idle actor's runner, and returns the marks that it cleared; else 0. */
static inline unsigned mailbox_try_claim(struct mailbox *box) {
  uintptr_t tail = atomic_load_explicit(&box->tail, memory_order_relaxed); /* only compared */
  /* [tail] acquire: as in mailbox_try_wake. */
  return (tail & MAILBOX_MARKS) &&
                 atomic_compare_exchange_strong_explicit(&box->tail, &tail, (uintptr_t)&box->first,
                                                         memory_order_acquire, memory_order_relaxed)
             ? tail & MAILBOX_MARKS
             : 0;
}

/* As mailbox_push, but returns false, and pushes nothing, if the actor is idle. */
static inline bool mailbox_push_if_active(struct mailbox *box, struct message *message) {
  atomic_store_explicit(&message->next, NULL, memory_order_relaxed); /* as in mailbox_push */
  /* [tail] as in mailbox_push. Relaxed otherwise: the word is only compared. */
  uintptr_t old = atomic_load_explicit(&box->tail, memory_order_relaxed);
  do {
    if (old & MAILBOX_MARKS)
      return false;
  } while (!atomic_compare_exchange_weak_explicit(&box->tail, &old, (uintptr_t)message,
                                                  memory_order_acq_rel, memory_order_relaxed));
  _Atomic(struct message *) *link = (void *)old;
  atomic_store_explicit(link, message, memory_order_release); /* [link] as in mailbox_push */
  return true;
}

/* The rest is the runner's. */

static inline struct message *mailbox_follow(_Atomic(struct message *) *link) {
  /* [link] acquire: pairs with mailbox_push. */
  return atomic_load_explicit(link, memory_order_acquire);
}

/* The oldest message, left in place. NULL if there is none, or its sender is still linking it. */
static inline struct message *mailbox_peek(struct mailbox *box) {
  return mailbox_follow(&box->first);
}

/* False also while a sender is linking. Relaxed: it sees every send that happened before. */
static inline bool mailbox_empty(struct mailbox *box) {
  return atomic_load_explicit(&box->tail, memory_order_relaxed) == (uintptr_t)&box->first;
}

/* Relaxed: as above. */
static inline bool mailbox_is_idle(struct mailbox *box) {
  return atomic_load_explicit(&box->tail, memory_order_relaxed) & MAILBOX_IDLE;
}

static inline void mailbox_set_first(struct mailbox *box, struct message *message) {
  /* Relaxed: no sender writes `first` before mailbox_reset has published this. */
  atomic_store_explicit(&box->first, message, memory_order_relaxed);
}

/* Empties the mailbox and sets `marks`, unless somebody has sent since `last` was the tail. */
static ALWAYS_INLINE bool mailbox_reset(struct mailbox *box, void *last, unsigned marks) {
  uintptr_t expected = (uintptr_t)last;
  /* [tail] release: publishes the cleared `first`, and with the idle mark the whole turn, to the
   * next sender. Relaxed on failure: the message is then read through its link. */
  return atomic_compare_exchange_strong_explicit(&box->tail, &expected,
                                                 (uintptr_t)&box->first | marks,
                                                 memory_order_release, memory_order_relaxed);
}

static inline bool mailbox_try_idle(struct mailbox *box, unsigned marks) {
  return mailbox_reset(box, &box->first, marks);
}

/* Waits for a sender that has made its exchange to make its store. */
static inline struct message *mailbox_await_link(_Atomic(struct message *) *link) {
  struct message *message;
  for (unsigned round = 0; !(message = mailbox_follow(link));)
    noh__back_off(&round);
  return message;
}

/* Takes out the oldest message if it is the only one, where nobody can send another. */
static ALWAYS_INLINE bool mailbox_remove_final(struct mailbox *box, struct message *oldest) {
  /* Relaxed, both: the caller has seen that every sender is done. */
  if (atomic_load_explicit(&box->tail, memory_order_relaxed) != (uintptr_t)oldest)
    return false;
  atomic_store_explicit(&box->tail, (uintptr_t)&box->first, memory_order_relaxed);
  mailbox_set_first(box, NULL);
  return true;
}

/* Makes `message` the oldest. */
static inline void mailbox_put_back(struct mailbox *box, struct message *message) {
  atomic_store_explicit(&message->next, NULL, memory_order_relaxed); /* as in mailbox_push */
  uintptr_t empty = (uintptr_t)&box->first;
  /* [tail] release: as in mailbox_push. Relaxed on failure: the oldest is read through its link. */
  if (!atomic_compare_exchange_strong_explicit(&box->tail, &empty, (uintptr_t)message,
                                               memory_order_release, memory_order_relaxed))
    atomic_store_explicit(&message->next, mailbox_await_link(&box->first), memory_order_relaxed);
  mailbox_set_first(box, message);
}

/* Takes out the oldest message. If it was the only one, sets `marks` and returns true. */
static ALWAYS_INLINE bool mailbox_remove(struct mailbox *box, struct message *oldest,
                                         unsigned marks) {
  struct message *next = mailbox_follow(&oldest->next);
  if (!next) {
    mailbox_set_first(box, NULL);
    if (LIKELY(mailbox_reset(box, oldest, marks)))
      return true;
    next = mailbox_await_link(&oldest->next);
  }
  mailbox_set_first(box, next);
  return false;
}

#endif
