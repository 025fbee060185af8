/* Waiting on a descriptor that another library reads and writes, such as libpq's or curl's. */
#ifndef NOH_IO_DESCRIPTOR_H
#define NOH_IO_DESCRIPTOR_H

#include "common.h"

NOH_EXTERN_C_BEGIN_

/* The events of noh_descriptor_ready. Combine them with |. */
enum { NOH_READABLE = 1, NOH_WRITABLE = 2 };

/* Completes when the descriptor is ready for any of `events`, with those that it is ready for. An
 * error or a hang-up makes it ready for all of them, and a file always is.
 *
 * Ownership: it waits on a copy, so the descriptor may be closed at any time.
 * Errors:    panics unless `events` is one or both of the above. */
NOH_API NOH_FUTURE_OF_(unsigned) noh_descriptor_ready(int descriptor, unsigned events);

NOH_EXTERN_C_END_

#endif
