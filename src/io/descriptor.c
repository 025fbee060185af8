/* Each wait has a channel of its own, on a copy of the descriptor, which goes with the wait. */
#include "io/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* Sets *ready and returns 0, or returns an errno value. */
static int test(int descriptor, unsigned events, unsigned *ready) {
  struct pollfd asked = {.fd = descriptor,
                         .events = (short)((events & NOH_READABLE ? POLLIN : 0) |
                                           (events & NOH_WRITABLE ? POLLOUT : 0))};
  if (poll(&asked, 1, 0) < 0)
    return errno;
  *ready = asked.revents & (POLLERR | POLLHUP | POLLNVAL)
               ? events
               : (asked.revents & POLLIN ? NOH_READABLE : 0U) |
                     (asked.revents & POLLOUT ? NOH_WRITABLE : 0U);
  return *ready ? 0 : EAGAIN;
}

static int try_ready(struct operation *operation) {
  return test(operation->channel->handle, operation->type->events, &operation->value.number);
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
  if (channel_state(channel) == CHANNEL_OPENING) {
    channel->handle = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    noh__channel_settle(channel, channel->handle < 0 ? errno : 0);
  }
  /* The channel is new, so only this keeps a descriptor that is always ready from holding a
   * worker. */
  channel->streak = LONGEST_STREAK - 1;
  noh__channel_unlock(channel);
  void *future = noh__operation_submit(operation, channel);
  channel_lock(channel);
  noh__channel_unlock_and_release(channel);
  return future;
}
