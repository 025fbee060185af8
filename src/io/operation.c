/* The life of an operation on a channel, from its owner's side. */
#include "io/channel.h"

static struct link *queue_of(struct operation *operation) {
  return &operation->channel->queues[operation->type->events == NOH_WRITABLE];
}

static int try_now(struct operation *operation) {
  struct channel *channel = operation->channel;
  const struct operation_type *type = operation->type;
  enum channel_state state = channel_state(channel);
  if (UNLIKELY(state >= CHANNEL_FAILED))
    return state == CHANNEL_FAILED ? channel->error : ECANCELED;
  if (UNLIKELY(type->accepts) && channel_state(operation->value.socket) != CHANNEL_OPENING)
    return ECANCELED;
  if (queue_of(operation)->next != &operation->link || (state == CHANNEL_OPENING && !type->opens))
    return EAGAIN;
  if (channel->ready & type->events) {
    int outcome;
    while ((outcome = type->attempt(operation)) == EINTR) {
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

/* Writes ahead of it go on. */
static void end_output_behind(struct operation *operation) {
  if (operation->link.prev != queue_of(operation)) {
    CONTAINER_OF(operation->link.prev, struct operation, link)->ends_output = true;
    return;
  }
  operation->channel->output_ended = true;
  /* So that the others fail now, and not when there is room. */
  operation->channel->ready |= NOH_WRITABLE;
}

static void unlock_and_leave(struct operation *operation, int outcome) {
  struct channel *channel = operation->channel;
  if (operation->type->leave)
    operation->type->leave(operation, outcome);
  if (UNLIKELY(operation->ends_output))
    end_output_behind(operation);
  list_remove(&operation->link);
  operation->channel = NULL;
  operation->outcome = outcome;
  noh__channel_unlock_and_release(channel);
  if (operation->type->after)
    operation->type->after(operation, outcome);
}

static void finish(struct operation *operation) {
  noh__io_finish(operation, operation->outcome, operation->type->name,
                 operation->type->has_subject ? (const char *)(operation + 1) : NULL);
}

/* Ends a section under the lock. */
static void advance(struct operation *operation, bool fresh) {
  struct channel *channel = operation->channel;
  int outcome = try_now(operation);
  /* A failed channel's EAGAIN is the error of its opening. */
  bool waits = outcome == EAGAIN && channel_state(channel) < CHANNEL_FAILED;
  if (!waits && outcome != PARTLY_DONE) {
    channel->streak = fresh ? (uint8_t)((channel->streak + 1) % LONGEST_STREAK) : 0;
    bool yields = fresh && channel->streak == 0;
    unlock_and_leave(operation, outcome);
    if (UNLIKELY(yields))
      noh_outside_yield_(operation);
    else
      finish(operation);
    return;
  }
  if (fresh && operation->type->keep)
    operation->type->keep(operation);
  if (waits) {
    operation->parked = true;
    noh_outside_lend_(operation);
  }
  noh__channel_unlock(channel);
  if (!waits)
    noh_outside_yield_(operation);
}

static void woken(void *pointer) {
  struct operation *operation = pointer;
  if (!operation->channel) {
    finish(operation);
    return;
  }
  channel_lock(operation->channel);
  advance(operation, false);
}

static bool cancel(void *pointer) {
  struct operation *operation = pointer;
  if (!operation->channel || io_inherited(operation->channel->io))
    return false;
  channel_lock(operation->channel);
  if (operation->parked)
    noh_outside_take_back_(operation);
  unlock_and_leave(operation, ECANCELED);
  return true;
}

static void destroy(void *pointer) {
  struct operation *operation = pointer;
  if (operation->type->has_bytes)
    noh_release(NOH_KIND_BYTES, NULL, &operation->value.bytes);
}

void *noh__operation_new(const struct operation_type *type, size_t size) {
  static const noh_outside_type_ outside = {.woken = woken, .cancel = cancel, .destroy = destroy};
  struct operation *operation = noh_outside_new_(&outside, size, type->flags);
  operation->type = type;
  return operation;
}

void *noh__operation_refuse(struct operation *operation, int error) {
  operation->outcome = error;
  finish(operation);
  return noh_outside_future_(operation);
}

void *noh__operation_submit(struct operation *operation, struct channel *channel) {
  if (UNLIKELY(!channel))
    return noh__operation_refuse(operation, EBADF);
  noh_future *future = noh_outside_future_(operation);
  io_refuse_inherited(channel->io);
  channel_lock(channel);
  channel->count++;
  operation->channel = channel;
  list_append(queue_of(operation), &operation->link);
  if (operation->type->enter)
    operation->type->enter(operation);
  advance(operation, true);
  return future;
}

int noh__operation_succeed(struct operation *operation) {
  (void)operation;
  return 0;
}

void noh__operation_end_opening(struct operation *operation, int outcome) {
  noh__channel_settle(operation->channel, outcome);
}
