/* Redis's commands: their arguments, their options and their errors. */
#ifndef KV_COMMANDS_H
#define KV_COMMANDS_H

#include "batch.h"
#include "resp.h"

/* Adds all the parser's whole requests to the batch, and sets a bit in *visits for each of the
 * shards that must see it. Returns false after a request that breaks the protocol, whose error is
 * then the last reply. */
bool plan_requests(Batch batch, Parser *parser, unsigned shards, unsigned *visits);

#endif
