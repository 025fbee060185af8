/* The requests of one read, as a list of steps. It travels in a box to each shard that it concerns,
 * which turns its own steps into replies in place. So the replies are in order when it comes back.
 */
#ifndef KV_BATCH_H
#define KV_BATCH_H

#include "text.h"

enum { MOST_SHARDS = 16 };

/* What a shard has yet to do, and from OK on, a reply. */
typedef enum {
  GET,
  SET,
  DELETE,
  EXISTS,
  INCREASE,
  EXPIRE,
  TTL,
  COUNT,
  CLEAR,
  OK,
  PONG,
  NIL,
  INTEGER,
  ARRAY,
  BULK,
  ERROR,
} Kind;

enum { NX = 1, XX = 2, GT = 4, LT = 8 };

/* For a shard, `number` is what to add, or else a deadline by milliseconds_now, which SET may leave
 * 0. A step that `adds` gives its number to the next one, which is how DEL counts across shards. */
NOH_STRUCT(Step, (Kind, kind), (uint8_t, shard), (uint8_t, conditions), (bool, adds),
           (int64_t, number), (Text, key), (Text, text));
NOH_VECTOR(Steps, Step);
NOH_BOX(Batch, Steps);

#define NOT_AN_INTEGER "value is not an integer or out of range"

static inline int64_t milliseconds_now(void) { return noh_now() / NOH_MS(1); }

#endif
