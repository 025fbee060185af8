/* Redis's commands: their arguments, their options and their errors. */
#ifndef KV_COMMANDS_H
#define KV_COMMANDS_H

#include "batch.h"

/* `visits` has a bit for each shard that must see the batch. A client `hangs_up` after a request
 * that breaks the protocol, whose error is the last reply. */
NOH_STRUCT(Plan, (uint16_t, visits), (bool, hangs_up));

/* Adds all the parser's whole requests to the batch. */
Plan plan_requests(Batch batch, Parser *parser, unsigned shards);

#endif
