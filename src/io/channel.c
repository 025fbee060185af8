#include "io/channel.h"

#include <stdlib.h>

enum { SLAB_CHANNELS = 64 };

struct slab {
  struct slab *next;
  struct channel channels[SLAB_CHANNELS];
};

static void set_state(struct channel *channel, enum channel_state state) {
  /* Relaxed: see channel_state. */
  atomic_store_explicit(&channel->state, (uint8_t)state, memory_order_relaxed);
}

static void add_slab(struct io *io) {
  struct slab *slab = noh__io_alloc(sizeof *slab);
  for (size_t i = 0; i < SLAB_CHANNELS; i++) {
    struct channel *channel = &slab->channels[i];
    channel->io = io;
    channel->next_spare = i + 1 < SLAB_CHANNELS ? channel + 1 : NULL;
    list_init(&channel->queues[0]);
    list_init(&channel->queues[1]);
    set_state(channel, CHANNEL_CLOSED);
  }
  slab->next = io->slabs;
  io->slabs = slab;
  io->spare = slab->channels;
}

static void reset(struct channel *channel, const struct backend *backend) {
  channel_lock(channel);
  channel->backend = backend;
  channel->attachment = NULL;
  channel->count = 1;
  channel->handle = NO_HANDLE;
  channel->error = 0;
  channel->medium = MEDIUM_OTHER;
  channel->ready = NOH_READABLE | NOH_WRITABLE;
  channel->watched = channel->streak = 0;
  channel->output_ended = channel->was_blocking = channel->claims = false;
  set_state(channel, CHANNEL_OPENING);
  channel_unlock_quietly(channel);
}

/* A polled runtime has no worker that could rest in epoll. */
static const struct backend *backend_for_sockets(const struct io *io) {
  return io->portable || !noh_service_has_workers_(&io->service) ? &noh__portable_backend
                                                                 : noh__native_backend;
}

static struct channel *take_spare(struct io *io, const struct backend *backend, int *error) {
  backend = backend ? backend : backend_for_sockets(io);
  *error = backend == &noh__simulated_backend ? 0 : noh__reactor_start(&io->reactor);
  if (*error == 0 && backend == noh__native_backend)
    *error = noh__epoller_start(io);
  if (!io->spare)
    add_slab(io);
  struct channel *channel = io->spare;
  io->spare = channel->next_spare;
  noh__io_retain(io);
  reset(channel, backend);
  return channel;
}

int noh__channel_new(struct io *io, const struct backend *backend, struct channel **channel) {
  int error = ECANCELED;
  *channel = NULL;
  if (!io)
    return error;
  io_refuse_inherited(io);
  if (!backend)
    noh__io_name_outsider(io, "it uses a real pipe, Unix socket or descriptor");
  uv_mutex_lock(&io->lock);
  if (!io->stopped)
    *channel = take_spare(io, backend, &error);
  uv_mutex_unlock(&io->lock);
  if (error && *channel) {
    channel_lock(*channel);
    noh__channel_settle(*channel, error);
    noh__channel_unlock(*channel);
  }
  return error;
}

void noh__channel_unlock(struct channel *channel) {
  struct operation *movers[2];
  size_t count = channel_unlock_and_list(channel, movers);
  for (size_t i = 0; i < count; i++)
    noh_outside_wake_(movers[i]);
}

static void shut(struct channel *channel, enum channel_state state) {
  bool was_in_use = channel_state(channel) < CHANNEL_FAILED;
  set_state(channel, state);
  if (was_in_use)
    channel->backend->close(channel);
  channel_drop_ahead(channel);
}

void noh__channel_unlock_and_release(struct channel *channel) {
  if (LIKELY(--channel->count > 0)) {
    noh__channel_unlock(channel);
    return;
  }
  INVARIANT(channel_state(channel) >= CHANNEL_FAILED);
  struct io *io = channel->io;
  channel_unlock_quietly(channel);
  uv_mutex_lock(&io->lock);
  channel->next_spare = io->spare;
  io->spare = channel;
  uv_mutex_unlock(&io->lock);
  noh__io_release(io);
}

void noh__channel_settle(struct channel *channel, int error) {
  if (error && channel_state(channel) < CHANNEL_FAILED) {
    channel->error = error;
    shut(channel, CHANNEL_FAILED);
  } else if (channel_state(channel) == CHANNEL_OPENING) {
    set_state(channel, CHANNEL_OPEN);
  }
}

void noh__channel_ready(struct channel *channel, unsigned events) {
  channel_lock(channel);
  channel_note_events(channel, events);
  noh__channel_unlock(channel);
}

/* An accept that is not parked sees the socket's state when its owner next takes this lock. */
static void wake_accept(struct channel *listener, const struct channel *socket) {
  struct operation *found = NULL;
  channel_lock(listener);
  struct link *queue = &listener->queues[0];
  for (struct link *link = queue->next; link != queue && !found; link = link->next) {
    struct operation *operation = CONTAINER_OF(link, struct operation, link);
    if (operation->parked && operation->type->accepts && operation->value.socket == socket) {
      operation->parked = false;
      found = operation;
    }
  }
  noh__channel_unlock(listener);
  if (found)
    noh_outside_wake_(found);
}

void noh_channel_destroy_(void *pointer) {
  struct channel *channel = pointer;
  if (io_inherited(channel->io))
    return;
  channel_lock(channel);
  struct channel *listener = channel->handle == NO_HANDLE ? channel->listener : NULL;
  shut(channel, CHANNEL_CLOSED);
  if (listener) {
    noh__channel_unlock(channel);
    wake_accept(listener, channel);
    channel_lock(channel);
  } else if (channel->claims && channel->attachment) {
    noh__channel_unlock(channel);
    noh__reactor_flush(&channel->io->reactor);
    channel_lock(channel);
  }
  noh__channel_unlock_and_release(channel);
}

void noh__channel_close_slot(void **slot) {
  void *channel = *slot;
  *slot = NULL;
  if (channel)
    noh_channel_destroy_(channel);
}

noh_endpoint noh__channel_endpoint(struct channel *channel, bool of_peer) {
  noh_endpoint endpoint = {0};
  if (!channel)
    return endpoint;
  io_refuse_inherited(channel->io);
  channel_lock(channel);
  if (channel_state(channel) == CHANNEL_OPEN)
    endpoint = channel->backend->network->endpoint(channel, of_peer);
  noh__channel_unlock(channel);
  return endpoint;
}

/* No slab is added once the `io` has stopped. */
void noh__channels_close(struct io *io) {
  for (struct slab *slab = io->slabs; slab; slab = slab->next) {
    for (size_t i = 0; i < SLAB_CHANNELS; i++) {
      channel_lock(&slab->channels[i]);
      shut(&slab->channels[i], CHANNEL_CLOSED);
      noh__channel_unlock(&slab->channels[i]);
    }
  }
}

void noh__channels_free(struct io *io) {
  for (struct slab *slab; (slab = io->slabs);) {
    io->slabs = slab->next;
    free(slab);
  }
}

void *noh__attachment_new(struct channel *channel, size_t size, void (*tend)(struct errand *)) {
  struct attachment *attachment = noh__io_alloc(size);
  errand_init(&attachment->errand, tend);
  attachment->channel = channel;
  channel->attachment = attachment;
  channel->count++;
  return attachment;
}

void noh__attachment_post(struct channel *channel) {
  if (channel->attachment)
    noh__reactor_post(&channel->io->reactor, &channel->attachment->errand);
}

static void free_attachment(struct attachment *attachment) {
  channel_lock(attachment->channel);
  noh__channel_unlock_and_release(attachment->channel);
  free(attachment);
}

static void handle_closed(uv_handle_t *handle) { free_attachment(handle->data); }

void noh__attachment_unlock_and_end(struct attachment *attachment, void *handle) {
  struct channel *channel = attachment->channel;
  noh__reactor_withdraw(&channel->io->reactor, &attachment->errand);
  channel->attachment = NULL;
  noh__channel_unlock(channel);
  if (!handle) {
    free_attachment(attachment);
    return;
  }
  uv_handle_set_data(handle, attachment);
  uv_close(handle, handle_closed);
}
