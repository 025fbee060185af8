/* The requests of one read, as a list of steps. It travels in a box to each shard that it concerns,
 * which turns its own steps into replies in place. So the replies are in order when it comes back.
 */
#ifndef KV_BATCH_H
#define KV_BATCH_H

#include "resp.h"

#include <noh/noh.h>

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

/* A key or a value. A short one lies in place, which saves an allocation and a cache miss, and has
 * its size in the last byte. A long one is shared. */
enum { MOST_IN_PLACE = 47 };
NOH_STRUCT(Text, (char, in_place, MOST_IN_PLACE + 1), (noh_bytes, shared));

/* The slot must be empty. */
static inline void fill(Text *slot, Word word) {
  if (word.size > MOST_IN_PLACE) {
    NOH_SET(slot->shared, noh_bytes_from(word.data, word.size));
  } else {
    memcpy(slot->in_place, word.data, word.size);
    slot->in_place[MOST_IN_PLACE] = (char)word.size;
  }
}

static inline Word word_in(noh_bytes bytes) {
  return (Word){(const char *)noh_bytes_data(bytes), noh_bytes_size(bytes)};
}

static inline Word word_of(const Text *text) {
  return NOH_IS_NULL(text->shared) ? (Word){text->in_place, (size_t)text->in_place[MOST_IN_PLACE]}
                                   : word_in(text->shared);
}

/* For a shard, `number` is what to add, or else a deadline by milliseconds_now, which SET may leave
 * 0. A step that `adds` gives its number to the next one, which is how DEL counts across shards. */
NOH_STRUCT(Step, (Kind, kind), (uint8_t, shard), (uint8_t, conditions), (bool, adds),
           (int64_t, number), (Text, key), (Text, text));
NOH_VECTOR(Steps, Step);
NOH_BOX(Batch, Steps);

#define NOT_AN_INTEGER "value is not an integer or out of range"

static inline int64_t milliseconds_now(void) { return noh_now() / NOH_MS(1); }

#endif
