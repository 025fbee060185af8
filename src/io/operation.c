/* Operations of any type, by way of advance.h. */
#include "io/advance.h"

/* Writes ahead of it go on. */
void noh__operation_end_output_behind(struct operation *operation) {
  if (operation->link.prev != queue_for(operation->type, operation->channel)) {
    CONTAINER_OF(operation->link.prev, struct operation, link)->ends_output = true;
    return;
  }
  operation->channel->output_ended = true;
  /* So that the others fail now, and not when there is room. */
  operation->channel->ready |= NOH_WRITABLE;
}

static void woken(void *pointer) {
  struct operation *operation = pointer;
  operation_woken(operation, operation->type);
}

bool noh__operation_cancel(void *pointer) {
  struct operation *operation = pointer;
  if (!operation->channel || io_inherited(operation->channel->io))
    return false;
  channel_lock(operation->channel);
  if (operation->parked)
    noh_outside_take_back_(operation);
  unlock_and_leave(operation, operation->type, ECANCELED);
  return true;
}

static void destroy(void *pointer) {
  struct operation *operation = pointer;
  if (operation->type->has_bytes)
    noh_release(NOH_KIND_BYTES, NULL, &operation->value.bytes);
}

void *noh__operation_new(const struct operation_type *type, size_t size) {
  static const noh_outside_type_ outside = {
      .woken = woken, .cancel = noh__operation_cancel, .destroy = destroy};
  struct operation *operation = noh_outside_new_(&outside, size, type->flags);
  operation->type = type;
  return operation;
}

void *noh__operation_refuse(struct operation *operation, int error) {
  operation->outcome = error;
  finish(operation, operation->type);
  return noh_outside_future_(operation);
}

void *noh__operation_submit(struct operation *operation, struct channel *channel) {
  return operation_submit(operation, operation->type, channel);
}

int noh__operation_succeed(struct operation *operation) {
  (void)operation;
  return 0;
}

void noh__operation_end_opening(struct operation *operation, int outcome) {
  noh__channel_settle(operation->channel, outcome);
}
