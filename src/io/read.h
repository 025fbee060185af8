/* What a read of a stream (read.c) and a poller that reads ahead for it (ahead.c) share. */
#ifndef NOH_IO_READ_H
#define NOH_IO_READ_H

#include "io/channel.h"

struct reading {
  struct operation operation;
  size_t most;
};

extern HIDDEN const struct operation_type noh__read_type;

/* Whether a call that asked for `most` bytes and got `size` has left none, which spares the next
 * read a call in vain. Other media stop short at more than the end of their data, and TCP does at
 * urgent data or with its end yet to be read. */
static inline bool has_drained(const struct channel *channel, size_t size, size_t most) {
  return size < most && channel->medium == MEDIUM_TCP && !(channel->ready & EVENT_IRREGULAR);
}

#endif
