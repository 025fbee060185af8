/* What the parts of kv share. The requests of one read become a batch of steps. It travels in a box
 * to each shard that it concerns, which writes the replies into its own steps. So they are in order
 * when it comes back. */
#ifndef KV_H
#define KV_H

#include "resp.h"

#include <noh/io.h>

enum { MOST_SHARDS = 16, MOST_IN_PLACE = 47 };
#define NOT_AN_INTEGER "value is not an integer or out of range"

/* A key, or a reply as it is sent. A value is stored as the reply to its GET. A short text lies in
 * place, with its size in the last byte, which saves an allocation and a cache miss. */
NOH_STRUCT(Text, (char, in_place, MOST_IN_PLACE + 1), (noh_bytes, shared));

/* Returns where its new bytes go. Old ones stay behind them, so a key is written only once. */
static inline char *make_room(Text *text, size_t size) {
  if (!NOH_IS_NULL(text->shared))
    NOH_DROP(text->shared);
  text->in_place[MOST_IN_PLACE] = (char)(size > MOST_IN_PLACE ? 0 : size);
  return size > MOST_IN_PLACE ? (char *)noh_bytes_resize(&text->shared, size) : text->in_place;
}

static inline Word word_in(noh_bytes bytes) {
  return (Word){(const char *)noh_bytes_data(bytes), noh_bytes_size(bytes)};
}

static inline Word word_of(const Text *text) {
  return NOH_IS_NULL(text->shared) ? (Word){text->in_place, (size_t)text->in_place[MOST_IN_PLACE]}
                                   : word_in(text->shared);
}

static inline void say(Text *text, const char *reply) {
  memcpy(make_room(text, strlen(reply)), reply, strlen(reply));
}

/* A line such as ":5" or "*5", or "$5" and then that many bytes of `body`. */
void encode(Text *text, char mark, int64_t number, const char *body);

/* A shard has NOTHING to do for a step whose reply is there from the start. */
typedef enum { NOTHING, GET, SET, DELETE, EXISTS, INCREASE, EXPIRE, TTL, COUNT, CLEAR } Kind;
enum { NX = 1, XX = 2, GT = 4, LT = 8, EX = 16, PX = 32, SYNC = 64, ASYNC = 128 };

/* `number` is what to add, or a deadline by milliseconds_now, which SET may leave 0. A command that
 * counts has a step for each key or shard, at a `place` from 0, and the first holds the sum. */
NOH_STRUCT(Step, (uint8_t, kind), (uint8_t, shard), (uint8_t, conditions), (uint32_t, place),
           (int64_t, number), (Text, key), (Text, text));
NOH_VECTOR(Steps, Step);
NOH_BOX(Batch, Steps);

static inline int64_t milliseconds_now(void) { return noh_now() / NOH_MS(1); }

/* Adds the parser's whole requests, and returns a bit for each shard that must see them. If the
 * parser then has an error, that is the last reply. */
uint16_t plan_requests(Steps *steps, Parser *parser, unsigned shards);

/* Holds a part of the keys. It runs the steps that have its number, with no others between them. */
NOH_ACTOR(Shard);
Shard Shard_new(unsigned number);
noh_future(Batch) Shard_run(Shard to, Batch batch);

/* Takes the listener, and serves it from that many shards, which is at least 1. NOH_KILL ends the
 * server and its connections, whatever they wait for. */
NOH_ACTOR(Server);
Server start_server(noh_listener *listener, unsigned shards);

#endif
