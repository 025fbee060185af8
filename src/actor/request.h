/* Requests. While one is away, the parts marked as the callee's go with it. */
#ifndef NOH_ACTOR_REQUEST_H
#define NOH_ACTOR_REQUEST_H

#include "actor/entries.h"
#include "actor/future.h"

#include <string.h>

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
  void *target;       /* the actor, or one past a dynamic port, counted until the call is taken */

  struct message message;
}; /* The arguments follow, and then the answer. */

enum claim {
  CLAIM_NONE,
  CLAIM_UNWANTED, /* the callee need not begin it, and must not accept it */
  CLAIM_TAKEN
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

/* Lets go of an answered request's last count, if that takes no more than freeing it. */
static ALWAYS_INLINE bool request_try_free(noh_future *future) {
  struct request *request = (struct request *)future;
  return future->count == 1 && future->kind == FUTURE_REQUEST && future->status == NOH_OK &&
         answer_is_plain(request->message.behaviour) &&
         cache_try_free(noh__pool, request, request_size(request->message.behaviour));
}

/* request.c */

/* Makes the message's future, for a request that is about to be sent. */
struct request *noh__request_start(void *args, noh_actor *to);

void noh__future_hold_if_abroad(noh_future *future, const noh_actor *to);

/* An idle asker's mailbox is empty, so the answer need not pass through it: the request itself,
 * with this bit set, is queued as the runnable. That spares the asker's turn an exchange. */
enum { RUNNABLE_ANSWER = 1 };

static ALWAYS_INLINE bool runnable_is_answer(const void *runnable) {
  return (uintptr_t)runnable & RUNNABLE_ANSWER;
}

static ALWAYS_INLINE struct request *answer_in(void *runnable) {
  return (void *)((char *)runnable - RUNNABLE_ANSWER);
}

static ALWAYS_INLINE void *runnable_of_answer(struct request *request) {
  return (char *)request + RUNNABLE_ANSWER;
}

/* If it returns true, the caller must run the asker with this answer, or queue that. */
static ALWAYS_INLINE bool wake_asker(struct request *request) {
  noh_actor *asker = request->future.owner;
  if (!is_direct(asker) || !mailbox_try_wake(&asker->mailbox))
    return false;
  counter_add(&noh__thread.worker->sent, 1);
  return true;
}

/* Returns a request, whose outcome is set, to an asker in another step. */
static ALWAYS_INLINE void post_answer(struct request *request) {
  if (wake_asker(request))
    worker_activate_one_of_many(noh__thread.worker, runnable_of_answer(request));
  else
    post(request->future.owner, &request->message);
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

/* reply.c */

/* Borrowed. */
noh_reply *noh__reply_new(struct request *request);
void noh__reply_retain(noh_reply *reply);
void noh__reply_release(noh_reply *reply);

#endif
