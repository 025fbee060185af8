/* Writes a batch's replies in RESP2. */
#ifndef KV_REPLY_H
#define KV_REPLY_H

#include "batch.h"

#include <noh/io.h>

/* How far they have been written. It starts zeroed. */
NOH_STRUCT(Progress, (uint32_t, step), (uint32_t, offset));

/* Writes the next 64 KiB or so, and empties the slot after the last. The batch only shares long
 * values, so none is ever copied whole. */
noh_future(void) write_replies(noh_socket *socket, Batch *batch, Progress *progress);

#endif
