/* The backend for every system and for polled runtimes: the I/O thread polls through libuv. That is
 * level-triggered, so an event is watched only until it has come once. */
#include "io/channel.h"

struct poll_attachment {
  struct attachment attachment;
  uv_poll_t poll;
  bool set_up;
};

static void on_events(uv_poll_t *poll, int status, int events);

static int set_up(struct poll_attachment *part, struct channel *channel) {
  int error = noh__poll_init(&channel->io->reactor.uv, &part->poll, channel->handle);
  part->set_up = error == 0;
  return error;
}

static void update(struct poll_attachment *part, struct channel *channel) {
  int error = part->set_up ? 0 : set_up(part, channel);
  int events = (channel->watched & NOH_READABLE ? UV_READABLE : 0) |
               (channel->watched & NOH_WRITABLE ? UV_WRITABLE : 0);
  if (error == 0)
    error = noh__errno_of(uv_poll_start(&part->poll, events, on_events));
  if (error)
    noh__channel_settle(channel, error);
}

static void on_events(uv_poll_t *poll, int status, int events) {
  struct poll_attachment *part = CONTAINER_OF(poll, struct poll_attachment, poll);
  struct channel *channel = part->attachment.channel;
  unsigned ready = (status < 0 || (events & UV_READABLE) ? NOH_READABLE : 0U) |
                   (status < 0 || (events & UV_WRITABLE) ? NOH_WRITABLE : 0U);
  channel_lock(channel);
  channel->ready |= (uint8_t)ready;
  channel->watched &= (uint8_t)~ready;
  update(part, channel);
  noh__channel_unlock(channel);
}

static void tend(struct errand *errand) {
  struct poll_attachment *part = (struct poll_attachment *)errand;
  struct channel *channel = part->attachment.channel;
  channel_lock(channel);
  if (channel_state(channel) < CHANNEL_FAILED) {
    update(part, channel);
    noh__channel_unlock(channel);
    return;
  }
  int handle = channel->handle;
  noh__attachment_unlock_and_end(&part->attachment, part->set_up ? &part->poll : NULL);
  noh__system_network.discard(handle);
}

static int watch(struct channel *channel, unsigned events) {
  if (!channel->attachment)
    noh__attachment_new(channel, sizeof(struct poll_attachment), tend);
  noh__attachment_post(channel);
  channel->watched |= (uint8_t)events;
  return 0;
}

static void close_channel(struct channel *channel) {
  if (channel->handle == NO_HANDLE)
    return;
  noh__system_tidy(channel);
  if (channel->attachment)
    noh__attachment_post(channel);
  else
    noh__system_network.discard(channel->handle);
}

const struct backend noh__portable_backend = {&noh__system_network, watch, close_channel};
