#include "io/channel.h"

#include <limits.h>

struct watcher {
  struct attachment attachment;
  uv_signal_t signal;
  bool set_up;
  int number;
  unsigned heard; /* under the channel's lock */
};

static void on_signal(uv_signal_t *signal, int number) {
  (void)number;
  struct watcher *watcher = CONTAINER_OF(signal, struct watcher, signal);
  struct channel *channel = watcher->attachment.channel;
  channel_lock(channel);
  watcher->heard += watcher->heard < UINT_MAX;
  channel->ready |= NOH_READABLE;
  noh__channel_unlock(channel);
}

static void tend(struct errand *errand) {
  struct watcher *watcher = (struct watcher *)errand;
  struct channel *channel = watcher->attachment.channel;
  channel_lock(channel);
  if (channel_state(channel) == CHANNEL_OPENING) {
    int error = noh__signal_can_come(watcher->number)
                    ? noh__errno_of(uv_signal_init(&channel->io->reactor.uv, &watcher->signal))
                    : EINVAL;
    watcher->set_up = error == 0;
    noh__channel_settle(channel, error ? error
                                       : noh__errno_of(uv_signal_start(&watcher->signal, on_signal,
                                                                       watcher->number)));
  }
  if (channel_state(channel) == CHANNEL_OPEN)
    noh__channel_unlock(channel);
  else
    noh__attachment_unlock_and_end(&watcher->attachment, watcher->set_up ? &watcher->signal : NULL);
}

noh_future(void) noh_signal_watch(noh_signal *watch, int number) {
  static const struct backend backend = {.close = noh__attachment_post};
  static const struct operation_type type = {OPENED_FIELDS("watch a signal")};
  struct channel *channel;
  int error = noh__channel_new(noh__io_here(), &backend, &channel);
  NOH_ADOPT(*watch, channel);
  if (error)
    return noh__io_settled(error, type.name, NULL);
  channel_lock(channel);
  if (channel_state(channel) == CHANNEL_OPENING) {
    struct watcher *watcher = noh__attachment_new(channel, sizeof *watcher, tend);
    watcher->number = number;
    channel->claims = true;
    noh__attachment_post(channel);
  }
  noh__channel_unlock(channel);
  if (noh_service_simulator_(&channel->io->service)) /* so that it repeats until a signal comes */
    noh__reactor_flush(&channel->io->reactor);
  return noh__operation_submit(noh__operation_new(&type, sizeof(struct operation)), channel);
}

static int try_next(struct operation *operation) {
  struct watcher *watcher = (struct watcher *)operation->channel->attachment;
  operation->value.number = watcher->heard;
  if (watcher->heard > 0)
    noh__io_name_outsider(operation->channel->io, "a signal has come");
  watcher->heard = 0;
  return operation->value.number > 0 ? 0 : EAGAIN;
}

noh_future(unsigned) noh_signal_next(noh_signal *watch) {
  static const struct operation_type type = {
      .name = "wait for a signal", .events = NOH_READABLE, .attempt = try_next};
  return noh__operation_submit(noh__operation_new(&type, sizeof(struct operation)), watch->pointer);
}

void noh_signal_close(noh_signal *watch) { noh__channel_close_slot(&watch->noh_native_); }
