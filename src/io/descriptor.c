/* Each wait has a channel of its own, on a copy of the descriptor, which goes with the wait. */
#include "io/channel.h"

static int try_ready(struct operation *operation) {
  unsigned *ready = &operation->value.number;
  int error = noh__poll_now(operation->channel->handle, operation->type->events, ready);
  return error || *ready ? error : EAGAIN;
}

static void close_copy(struct operation *operation, int outcome) {
  (void)outcome;
  noh__channel_settle(operation->channel, EBADF);
}

#define WAITING_FOR(its_events)                    \
  [its_events] = {.name = "wait for a descriptor", \
                  .events = its_events,            \
                  .attempt = try_ready,            \
                  .leave = close_copy}

noh_future(unsigned) noh_descriptor_ready(int descriptor, unsigned events) {
  static const struct operation_type types[] = {WAITING_FOR(NOH_READABLE),
                                                WAITING_FOR(NOH_WRITABLE),
                                                WAITING_FOR(NOH_READABLE | NOH_WRITABLE)};
  if (events == 0 || events > (NOH_READABLE | NOH_WRITABLE))
    noh_panic("noh_descriptor_ready takes NOH_READABLE, NOH_WRITABLE or both, and not %u", events);
  struct operation *operation = noh__operation_new(&types[events], sizeof *operation);
  struct channel *channel;
  int error = noh__channel_new(noh__io_here(), NULL, &channel);
  if (!channel)
    return noh__operation_refuse(operation, error);
  channel_lock(channel);
  if (channel_state(channel) == CHANNEL_OPENING)
    noh__channel_settle(channel, noh__copy_for_polling(descriptor, &channel->handle));
  /* The channel is new, so only this keeps a descriptor that is always ready from holding a
   * worker. */
  channel->streak = LONGEST_STREAK - 1;
  noh__channel_unlock(channel);
  void *future = noh__operation_submit(operation, channel);
  channel_lock(channel);
  noh__channel_unlock_and_release(channel);
  return future;
}
