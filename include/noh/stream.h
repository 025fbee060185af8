/* Plain layer: streams. A stream is a bounded channel with a sending and a receiving end, each
 * Sendable and with any number of holders. An actor of the runtime's own serves its two ports.
 *
 * It closes when either end has lost its last holder, or is closed. Puts then complete with
 * NOH_CLOSED, and so do gets, once all that was put has been taken. If an actor failed while it
 * held that end, the status is NOH_FAILED instead, with that actor's reason.
 *
 * Threads: any.
 * Order:   items are taken in the order in which their puts completed. Puts and gets are calls on
 *          ports (port.h), so await one before making the next. */
#ifndef NOH_STREAM_H
#define NOH_STREAM_H

#include "port.h"

NOH_EXTERN_C_BEGIN_

/* A pointer to one is a sending or a receiving end, which is counted and Sendable. */
typedef struct noh_stream_end noh_stream_end;

/* Two ports. The arguments of `put` are one item, and its answer is void. `get` has no arguments,
 * and its answer is an item. It must outlive the stream. */
typedef struct noh_stream_type {
  const char *name; /* for reports; may be NULL */
  const noh_behaviour *put;
  const noh_behaviour *get;
  const void *reserved[2];
} noh_stream_type;

/* Makes a stream in the current runtime that holds up to `capacity` items; both ends are borrowed.
 * Panics unless `capacity` is from 1 to 2^32 - 1. */
NOH_API void noh_stream_new(const noh_stream_type *type, size_t capacity, noh_stream_end **sender,
                            noh_stream_end **receiver);

/* Each copies `item`, or gives it as the future's value. A put completes when the item is in the
 * stream. Both panic on a null end or the wrong one. */
NOH_API noh_future *noh_stream_put(noh_stream_end *sender, const void *item);
NOH_API noh_future *noh_stream_get(noh_stream_end *receiver);

/* Closes the stream now, as if this end had lost its last holder. Puts already sent still count.
 * Unless `failure` is NULL, it is copied as the reason, and the status is NOH_FAILED. */
NOH_API void noh_stream_close(noh_stream_end *end, const char *failure);

NOH_EXTERN_C_END_

#endif
