/* Futures. All of one belongs to its owner's runner, so nothing here is atomic but a request's
 * `claim`. While a request is away, the parts marked as the callee's go with it. */
#ifndef NOH_ACTOR_FUTURE_H
#define NOH_ACTOR_FUTURE_H

#include "actor/entries.h"
#include "actor/send.h"

#include <string.h>

enum future_kind {
  FUTURE_REQUEST, /* struct request */
  FUTURE_HELPER,  /* struct request, which stays in its actor */
  FUTURE_SLEEP,   /* struct sleep; also one that is born complete */
  FUTURE_MARKER,  /* struct marker */
  FUTURE_ROOM,    /* struct waiter */
  FUTURE_ALL,     /* struct combination */
  FUTURE_ANY,     /* struct combination */
  FUTURE_NEXT     /* struct taker */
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

/* One block is the message, the future and the answer. It goes to the callee and always comes
 * back, with or without a value; a timeout or a cancellation only completes the future early. */
struct request {
  noh_future future;
  struct buffer *reason; /* the callee's */
  uint8_t outcome;       /* the callee's: NOH_PENDING on the way there */
  bool has_value;        /* the callee's */
  bool rooted;           /* a helper's answer that the collector traces */
  _Atomic uint8_t claim;

  /* For a call on a port; see port.h. */
  struct entry entry; /* the callee's */
  void
      *target; /* the actor, or one past a dynamic port, which is counted until the call is taken */

  struct message message;
}; /* The arguments follow, and then the answer. */

enum claim {
  CLAIM_NONE,
  CLAIM_UNWANTED, /* the callee need not begin it, and must not accept it */
  CLAIM_TAKEN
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

static inline size_t answer_offset(const noh_behaviour *behaviour) {
  return sizeof(struct request) +
         ((behaviour->args.size + NOH_MAX_ALIGN - 1) & ~(size_t)(NOH_MAX_ALIGN - 1));
}

static inline size_t request_size(const noh_behaviour *behaviour) {
  return answer_offset(behaviour) + behaviour->answer.size;
}

static inline struct request *request_of(struct message *message) {
  return CONTAINER_OF(message, struct request, message);
}

static inline void *request_answer(struct request *request) {
  return (char *)request + answer_offset(request->message.behaviour);
}

/* Whether the answer is a number or nothing, and so needs no keeping. */
static inline bool answer_is_plain(const noh_behaviour *behaviour) {
  return behaviour->answer.kind < NOH_KIND_STRUCT;
}

static inline bool request_is_answered(const struct request *request) {
  return request->has_value || request->message.behaviour->answer.size == 0;
}

static inline bool request_is_unwanted(const struct request *request) {
  /* Relaxed: a cancellation that is missed here counts as one that came after the beginning. */
  return atomic_load_explicit(&request->claim, memory_order_relaxed) == CLAIM_UNWANTED;
}

enum { PORT_FLAGS = NOH_BEHAVIOUR_ANSWERS | NOH_BEHAVIOUR_PORT };

static inline bool is_on_its_way(struct message *message, uint32_t flags) {
  return message->behaviour->flags == flags && request_of(message)->outcome == NOH_PENDING;
}

/* Whether it is a tell or an ask on the way to its actor. */
static inline bool begins_behaviour(struct message *message) {
  return message->behaviour->flags == 0 || is_on_its_way(message, NOH_BEHAVIOUR_ANSWERS);
}

static inline bool message_is_unwanted(struct message *message) {
  return message->behaviour->flags == NOH_BEHAVIOUR_ANSWERS &&
         request_is_unwanted(request_of(message));
}

static inline void request_clear(struct request *request) {
  request->reason = NULL;
  request->outcome = NOH_PENDING;
  request->has_value = false;
  request->rooted = false;
  atomic_init(&request->claim, CLAIM_NONE);
}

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

/* Lets go of an answered request's last count, if that takes no more than freeing it. */
static ALWAYS_INLINE bool request_try_free(noh_future *future) {
  struct request *request = (struct request *)future;
  return future->count == 1 && future->kind == FUTURE_REQUEST && future->status == NOH_OK &&
         answer_is_plain(request->message.behaviour) &&
         cache_try_free(noh__pool, request, request_size(request->message.behaviour));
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

/* request.c */

/* Makes the message's future, for a request that is about to be sent. */
struct request *noh__request_start(void *args, noh_actor *to);

void noh__future_hold_if_abroad(noh_future *future, const noh_actor *to);

/* An idle asker's mailbox is empty, so the answer need not pass through it: the request itself,
 * with this bit set, is queued as the runnable. That spares the asker's turn an exchange. */
enum { RUNNABLE_ANSWER = 1 };

/* Returns a request, whose outcome is set, to an asker in another step. */
static ALWAYS_INLINE void post_answer(struct request *request) {
  noh_actor *asker = request->future.owner;
  if (!is_direct(asker) || !mailbox_try_wake(&asker->mailbox)) {
    post(asker, &request->message);
    return;
  }
  struct worker *worker = noh__thread.worker;
  counter_add(&worker->sent, 1);
  worker_activate(worker, (char *)request + RUNNABLE_ANSWER, false);
}

/* Keeps *value as the answer. */
void noh__request_set_value(struct request *request, const void *value);

/* The same, with no call, for the common kind of answer. Returns false for any other. */
static ALWAYS_INLINE bool request_try_set_value(struct request *request,
                                                const noh_behaviour *behaviour, const void *value) {
  if (behaviour->answer.size != sizeof(uint64_t) || !answer_is_plain(behaviour))
    return false;
  request->has_value = true;
  memcpy((char *)request + answer_offset(behaviour), value, sizeof(uint64_t));
  return true;
}

/* Sends the request back to its asker, and takes the count on `reason`. */
void noh__request_send_back(struct request *request, noh_status outcome, struct buffer *reason);

/* Destroys its value and its reason. */
void noh__request_drop_outcome(struct request *request);
void noh__request_free(struct request *request);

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

/* combine.c */

struct member {
  struct watch watch;
  struct combination *whole;
};

struct combination {
  noh_future future;
  noh_future *source; /* counted: the member whose status an ALL shows */
  size_t value;       /* for ANY the index; for ALL how many are pending */
  size_t count;
  struct member members[];
};

/* Makes an ALL or ANY; fill it with noh__combination_add, and then start it. */
struct combination *noh__combination_new(struct step *step, enum future_kind kind, size_t count);
void noh__combination_add(struct combination *whole, size_t index, noh_future *future);
noh_future *noh__combination_start(struct step *step, struct combination *whole);

/* Stops watching the members. */
void noh__combination_detach(struct step *step, struct combination *whole);
void noh__combination_free(struct step *step, struct combination *whole);

/* group.c */

struct taker {
  noh_future future;
  noh_future *source; /* counted: the member that it took */
  noh_group *group;   /* counted while it is pending */
  struct link in_group;
};

void noh__taker_detach(struct step *step, struct taker *taker);
void noh__group_retain(noh_group *group);
void noh__group_release(struct step *step, noh_group *group);

/* A pending member, or NULL. */
const noh_future *noh__group_pending(const noh_group *group);

/* reply.c */

/* Borrowed. */
noh_reply *noh__reply_new(struct request *request);
void noh__reply_retain(noh_reply *reply);
void noh__reply_release(noh_reply *reply);

#endif
