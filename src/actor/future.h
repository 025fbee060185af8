/* Futures. All of one belongs to its owner's runner, so nothing here is atomic. */
#ifndef NOH_ACTOR_FUTURE_H
#define NOH_ACTOR_FUTURE_H

#include "actor/send.h"

enum future_kind {
  FUTURE_REQUEST, /* struct request */
  FUTURE_HELPER,  /* struct request, which stays in its actor */
  FUTURE_SLEEP,   /* struct sleep; also one that is born complete */
  FUTURE_MARKER,  /* struct marker */
  FUTURE_ROOM,    /* struct waiter */
  FUTURE_ALL,     /* struct combination */
  FUTURE_ANY,     /* struct combination */
  FUTURE_NEXT,    /* struct taker */
  FUTURE_OUTSIDE  /* struct outside */
};

struct noh_future {
  struct link watches; /* those who wait; empty once it is complete */
  union {
    noh_actor *owner;       /* NULL in the copy that a deferring behaviour keeps */
    noh_future *next_trash; /* once nothing refers to it */
  };
  struct alarm *alarm; /* its sleep or time limit */
  uint32_t count;      /* borrows, slots and watches */
  uint8_t kind;
  uint8_t status;
  bool away;   /* its message has yet to come back, so it outlives its count */
  bool abroad; /* it waits on another runtime */
};

struct sleep {
  noh_future future;
  uint64_t until;
};

/* Completes when the messages before it in its own actor's mailbox have begun. */
struct marker {
  noh_future future;
  struct link held; /* in extra->held_markers, while its message is in the backlog */
  uint64_t family;
  struct message message;
};

/* Somebody's interest in a future. When that completes, the watch moves to step->ready, and its
 * `notify` is called between steps. */
struct watch {
  struct link link;
  noh_future *future; /* counted; NULL if it watches nothing */
  void (*notify)(struct step *step, struct watch *watch);
};

/* Starts a pending future, borrowed by the running step. */
static ALWAYS_INLINE void future_init(noh_future *future, noh_actor *owner, enum future_kind kind) {
  borrow_made(NOH_KIND_FUTURE, future);
  *future = (noh_future){
      .watches = {&future->watches, &future->watches},
      .owner = owner,
      .count = 1,
      .kind = (uint8_t)kind,
      .status = NOH_PENDING,
  };
}

/* A helper stays in its actor, whose `away` counts only what can come back from elsewhere. */
static inline void future_leave(noh_future *future) {
  future->away = true;
  if (future->kind != FUTURE_HELPER && UNLIKELY(++future->owner->away == 0))
    noh_panic("one actor or thread has 2^32 requests outstanding");
}

static inline void future_retain(noh_future *future) {
  if (UNLIKELY(++future->count == 0))
    noh_panic("one future is kept 2^32 times");
}

/* future.c */

_Noreturn void noh__future_misused(const noh_future *future);

/* Completes a pending future. */
void noh__future_complete(struct step *step, noh_future *future, noh_status status);

/* Completes a pending future early. Returns false, and leaves it pending, if it is too late to call
 * off what it stands for. */
bool noh__future_abort(struct step *step, noh_future *future, noh_status status);

/* For a future whose count has reached 0. */
void noh__future_unused(struct step *step, noh_future *future);

/* Its message has come back, with that outcome. */
void noh__future_return(struct step *step, noh_future *future, noh_status outcome);

/* All three are borrowed. If it `yields`, the actor's turn ends with this step. */
noh_future *noh__future_settled(struct step *step, noh_status status);
noh_future *noh__sleep_until(struct step *step, uint64_t deadline);
noh_future *noh__marker_new(struct step *step, bool yields);

/* The future whose own outcome a complete `future` shows: itself, or the member that it stands
 * for. */
const noh_future *noh__future_source(const noh_future *future);

/* The step that owns `future`; it panics if that is not the caller. */
static inline struct step *future_step(const noh_future *future) {
  struct step *step = owner_step();
  if (UNLIKELY(!future || future->owner != step->actor))
    noh__future_misused(future);
  return step;
}

static inline void future_release(struct step *step, noh_future *future) {
  if (--future->count == 0)
    noh__future_unused(step, future);
}

/* A watch on a complete future is in no list, and is never notified. */
static inline void watch_start(struct watch *watch, noh_future *future) {
  future_retain(future);
  watch->future = future;
  if (future->status == NOH_PENDING)
    list_append(&future->watches, &watch->link);
  else
    list_init(&watch->link);
}

static inline void watch_stop(struct step *step, struct watch *watch) {
  noh_future *future = watch->future;
  if (!future)
    return;
  watch->future = NULL;
  list_remove(&watch->link);
  future_release(step, future);
}

/* step->ready must not be empty. */
static inline void notify_next(struct step *step) {
  struct watch *watch = CONTAINER_OF(list_take_first(&step->ready), struct watch, link);
  watch->notify(step, watch);
}

/* host.c: how many outside futures of a plain thread wait. */
size_t *noh__host_outside_waits(noh_actor *stand_in);

/* alarm.c */

/* `duration` from now on the clock of a future's owner; OS_NEVER for NOH_FOREVER. */
uint64_t noh__alarm_deadline(const noh_actor *owner, noh_duration duration);

/* An alarm completes its future with NOH_OK, or if it is a `limit` with NOH_TIMED_OUT. */
void noh__alarm_set(noh_future *future, uint64_t deadline, bool limit);

/* A borrowed sleep that does not hold the program open. */
noh_future *noh__background_sleep(struct step *step, noh_duration duration);

void noh__alarm_clear(noh_future *future);
void noh__alarm_take_in(struct step *step, struct message *message);

/* Rings the alarms that have fired, ahead of the mailbox. */
void noh__alarms_ring(struct step *step);

#endif
