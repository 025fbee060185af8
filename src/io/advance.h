/* The life of an operation on a channel, from its owner's side. Each function takes the operation's
 * type beside it, so that reads, which every request makes, can have a copy with no indirect call.
 */
#ifndef NOH_IO_ADVANCE_H
#define NOH_IO_ADVANCE_H

#include "io/channel.h"

static ALWAYS_INLINE struct link *queue_for(const struct operation_type *type,
                                            struct channel *channel) {
  return &channel->queues[type->events == NOH_WRITABLE];
}

static ALWAYS_INLINE int try_now(struct operation *operation, const struct operation_type *type) {
  struct channel *channel = operation->channel;
  enum channel_state state = channel_state(channel);
  if (UNLIKELY(state >= CHANNEL_FAILED))
    return state == CHANNEL_FAILED ? channel->error : ECANCELED;
  if (UNLIKELY(type->accepts) && channel_state(operation->value.socket) != CHANNEL_OPENING)
    return ECANCELED;
  if (UNLIKELY(queue_for(type, channel)->next != &operation->link ||
               (state == CHANNEL_OPENING && !type->opens)))
    return EAGAIN;
  if (channel->ready & type->events) {
    int outcome;
    while (UNLIKELY((outcome = type->attempt(operation)) == EINTR)) {
    }
    if (outcome != EAGAIN)
      return outcome;
    channel->ready &= (uint8_t)~type->events;
  }
  operation->watching = true;
  if (LIKELY((channel->watched & type->events) == type->events) || !channel->backend->watch)
    return EAGAIN;
  int error = channel->backend->watch(channel, type->events);
  return error ? error : EAGAIN;
}

static ALWAYS_INLINE void unlock_and_leave(struct operation *operation,
                                           const struct operation_type *type, int outcome) {
  struct channel *channel = operation->channel;
  if (type->leave)
    type->leave(operation, outcome);
  if (UNLIKELY(operation->ends_output))
    noh__operation_end_output_behind(operation);
  list_remove(&operation->link);
  operation->channel = NULL;
  operation->outcome = outcome;
  if (LIKELY(channel->count > 1 && list_empty(&channel->queues[0]) &&
             list_empty(&channel->queues[1]))) {
    channel->count--;
    channel_unlock_quietly(channel);
  } else {
    noh__channel_unlock_and_release(channel);
  }
  if (type->after)
    type->after(operation, outcome);
}

static ALWAYS_INLINE void finish(struct operation *operation, const struct operation_type *type) {
  noh__io_finish(operation, operation->outcome, type->name,
                 type->has_subject ? (const char *)(operation + 1) : NULL);
}

/* Ends a section under the lock. */
static ALWAYS_INLINE void advance(struct operation *operation, const struct operation_type *type,
                                  bool fresh) {
  struct channel *channel = operation->channel;
  int outcome = try_now(operation, type);
  /* A failed channel's EAGAIN is the error of its opening. */
  bool waits = outcome == EAGAIN && channel_state(channel) < CHANNEL_FAILED;
  if (!waits && outcome != PARTLY_DONE) {
    channel->streak = fresh ? (uint8_t)((channel->streak + 1) % LONGEST_STREAK) : 0;
    bool yields = fresh && channel->streak == 0;
    unlock_and_leave(operation, type, outcome);
    if (UNLIKELY(yields))
      noh_outside_yield_(operation);
    else
      finish(operation, type);
    return;
  }
  if (fresh && type->keep)
    type->keep(operation);
  if (waits) {
    operation->parked = true;
    noh_outside_lend_(operation);
  }
  noh__channel_unlock(channel);
  if (!waits)
    noh_outside_yield_(operation);
}

static ALWAYS_INLINE void operation_woken(struct operation *operation,
                                          const struct operation_type *type) {
  if (UNLIKELY(!operation->channel)) {
    finish(operation, type);
    return;
  }
  channel_lock(operation->channel);
  advance(operation, type, false);
}

/* As noh__operation_submit. */
static ALWAYS_INLINE void *operation_submit(struct operation *operation,
                                            const struct operation_type *type,
                                            struct channel *channel) {
  if (UNLIKELY(!channel))
    return noh__operation_refuse(operation, EBADF);
  noh_future *future = noh_outside_future_(operation);
  io_refuse_inherited(channel->io);
  channel_lock(channel);
  channel->count++;
  operation->channel = channel;
  list_append(queue_for(type, channel), &operation->link);
  if (type->enter)
    type->enter(operation);
  advance(operation, type, true);
  return future;
}

#endif
