/* A key or a value. A short one lies in place, which saves an allocation and a cache miss, and has
 * its size in the last byte. A long one is shared. */
#ifndef KV_TEXT_H
#define KV_TEXT_H

#include "resp.h"

#include <noh/noh.h>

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

#endif
