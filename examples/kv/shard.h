/* The actor that holds a part of the keys. */
#ifndef KV_SHARD_H
#define KV_SHARD_H

#include "batch.h"

NOH_ACTOR(Shard);
Shard Shard_new(unsigned number);

/* Takes the steps that have its number, in order. No other client's come between them. */
noh_future(Batch) Shard_run(Shard to, Batch batch);

#endif
