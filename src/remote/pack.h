/* MessagePack's tokens, through libmpack, which allocates nothing and never reads ahead. */
#ifndef NOH_REMOTE_PACK_H
#define NOH_REMOTE_PACK_H

#include "remote/bytes.h"

#include <mpack.h> /* after stdbool.h, or it defines a bool of its own */

struct packer {
  struct growing bytes;
  size_t limit;
  bool overflowed; /* then the bytes are of no use */
};

static inline void pack_begin(struct packer *packer, size_t limit) {
  noh__growing_clear(&packer->bytes);
  packer->limit = limit;
  packer->overflowed = false;
}

void noh__pack(struct packer *packer, mpack_token_t token);
void noh__pack_signed(struct packer *packer, int64_t number);

/* As MPACK_TOKEN_STR or MPACK_TOKEN_BIN. */
void noh__pack_blob(struct packer *packer, mpack_token_type_t type, struct text blob);

/* As MPACK_TOKEN_ARRAY or MPACK_TOKEN_MAP. */
void noh__pack_count(struct packer *packer, mpack_token_type_t type, size_t count);

static inline void pack_words(struct packer *packer, const char *words) {
  noh__pack_blob(packer, MPACK_TOKEN_STR, text_of(words));
}

/* A token, with the bytes of a string, a binary or an extension. */
struct item {
  mpack_token_t token;
  struct text blob;
};

/* Takes one off the front. Returns false if it is malformed or cut short. An array or a map is so
 * if fewer bytes are left than it has items, so its length is bounded by the input's. */
bool noh__unpack(struct text *rest, struct item *item);

enum skipped { SKIPPED, SKIP_MALFORMED, SKIP_TOO_DEEP };

/* Takes a whole value off, in which at most `depth` containers lie inside each other. */
enum skipped noh__unpack_skip(struct text *rest, unsigned depth);

#endif
