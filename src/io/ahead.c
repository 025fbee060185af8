/* A poller that finds many sockets ready reads for their parked reads, one call after another,
 * before any of their actors runs. Those calls then find the kernel's code still in the processor's
 * caches, from which each actor's write would drive it. The bytes wait in the channel and not in
 * the operation, so they are there for the next read if this one is cancelled. */
#include "io/read.h"
#include "io/transfer.h"

/* So many channels are locked together, for as many system calls. */
enum { MOST_IN_A_RUN = 16 };

struct fetch {
  struct channel *channel;
  size_t most, size;
  int error;
};

/* 0 unless a read waits. Only a TCP socket is sure to have no other reader, who would miss what a
 * cancelled read has left here. */
static size_t bytes_awaited(const struct channel *channel) {
  if (list_empty(&channel->queues[0]) || channel->medium != MEDIUM_TCP ||
      channel_state(channel) != CHANNEL_OPEN || !(channel->ready & NOH_READABLE) ||
      channel->ahead.noh_ref_ || channel->error)
    return 0;
  const struct operation *first = CONTAINER_OF(channel->queues[0].next, struct operation, link);
  return first->type == &noh__read_type && first->parked ? ((const struct reading *)first)->most
                                                         : 0;
}

/* The system tells of an error only once, but of the stream's end each time. */
static void keep(const struct fetch *fetch, const char *data) {
  struct channel *channel = fetch->channel;
  if (LIKELY(fetch->size > 0)) {
    noh_outside_bytes_(&channel->ahead, data, fetch->size);
    channel->ahead_is_all = has_drained(channel, fetch->size, fetch->most);
  } else if (fetch->error == EAGAIN) {
    channel->ready &= (uint8_t)~NOH_READABLE;
  } else if (fetch->error != EINTR) {
    channel->error = fetch->error;
  }
}

/* It stops once the buffer is half full. So it cuts no read much short, and leaves bulk to the
 * owners, who use the bytes while those are in the cache. */
static void fetch_all(struct fetch *fetches, size_t count, char *buffer) {
  size_t made = 0;
  for (size_t used = 0; made < count && used < NOH_MAX_READ / 2; made++) {
    struct fetch *fetch = &fetches[made];
    size_t room = NOH_MAX_READ - used;
    size_t size = fetch->most = fetch->most < room ? fetch->most : room;
    fetch->error = channel_receive(fetch->channel, buffer + used, &size);
    used += fetch->size = fetch->error ? 0 : size;
  }
  const char *data = buffer;
  for (size_t i = 0; i < made; data += fetches[i++].size)
    keep(&fetches[i], data);
}

/* Takes the first of the events, and those after it whose channels it can lock without waiting.
 * Returns how many that is. */
static size_t deliver_run(const struct channel_event *events, size_t count, char *buffer) {
  struct fetch fetches[MOST_IN_A_RUN];
  struct operation *movers[2 * MOST_IN_A_RUN];
  size_t taken = 0, wanted = 0, moving = 0;
  channel_lock(events[0].channel);
  do {
    struct channel *channel = events[taken].channel;
    channel_note_events(channel, events[taken++].events);
    size_t most = buffer ? bytes_awaited(channel) : 0;
    if (most > 0)
      fetches[wanted++] = (struct fetch){.channel = channel, .most = most};
    else
      moving += channel_unlock_and_list(channel, movers + moving);
  } while (taken < count && taken < MOST_IN_A_RUN && lock_try(&events[taken].channel->lock));
  fetch_all(fetches, wanted, buffer);
  for (size_t i = 0; i < wanted; i++)
    moving += channel_unlock_and_list(fetches[i].channel, movers + moving);
  for (size_t i = 0; i < moving; i++)
    noh_outside_wake_(movers[i]);
  return taken;
}

void noh__channels_ready(const struct channel_event *events, size_t count, char *buffer) {
  for (size_t done = 0; done < count;)
    done += deliver_run(events + done, count - done, buffer);
}
