#include "remote/pack.h"

void noh__pack(struct packer *packer, mpack_token_t token) {
  if (packer->overflowed)
    return;
  char *end = growing_room(&packer->bytes, MPACK_MAX_TOKEN_LEN);
  size_t room = MPACK_MAX_TOKEN_LEN;
  mpack_tokbuf_t state = MPACK_TOKBUF_INITIAL_VALUE;
  mpack_write(&state, &end, &room, &token);
  packer->bytes.size += MPACK_MAX_TOKEN_LEN - room;
  packer->overflowed = packer->bytes.size > packer->limit;
}

/* libmpack 1.0.5 writes some negative numbers wrongly, such as -129. So this writes the same bits
 * as an unsigned number of the right width, and makes its tag the signed one. */
void noh__pack_signed(struct packer *packer, int64_t number) {
  enum { UINT_8 = 0xcc, INT_8 = 0xd0 };
  if (number >= -32) {
    noh__pack(packer, mpack_pack_sint(number));
    return;
  }
  unsigned bits = number >= INT8_MIN ? 8 : number >= INT16_MIN ? 16 : number >= INT32_MIN ? 32 : 64;
  size_t tag = packer->bytes.size;
  noh__pack(packer, mpack_pack_uint((uint64_t)number & UINT64_MAX >> (64 - bits)));
  if (!packer->overflowed)
    ((unsigned char *)packer->bytes.data)[tag] += INT_8 - UINT_8;
}

void noh__pack_count(struct packer *packer, mpack_token_type_t type, size_t count) {
  packer->overflowed |= count > packer->limit;
  noh__pack(packer, (mpack_token_t){.type = type, .length = (mpack_uint32_t)count});
}

void noh__pack_blob(struct packer *packer, mpack_token_type_t type, struct text blob) {
  noh__pack_count(packer, type, blob.size);
  packer->overflowed = packer->overflowed || blob.size > packer->limit - packer->bytes.size;
  if (!packer->overflowed)
    growing_append(&packer->bytes, blob.data, blob.size);
}

bool noh__unpack(struct text *rest, struct item *item) {
  mpack_tokbuf_t state = MPACK_TOKBUF_INITIAL_VALUE;
  if (rest->size == 0 || mpack_read(&state, &rest->data, &rest->size, &item->token) != MPACK_OK)
    return false;
  if (item->token.type < MPACK_TOKEN_ARRAY)
    return true;
  if (item->token.length > rest->size)
    return false;
  if (item->token.type > MPACK_TOKEN_MAP) {
    item->blob = (struct text){rest->data, item->token.length};
    rest->data += item->blob.size;
    rest->size -= item->blob.size;
  }
  return true;
}

enum skipped noh__unpack_skip(struct text *rest, unsigned depth) {
  struct item item;
  if (!noh__unpack(rest, &item))
    return SKIP_MALFORMED;
  bool is_map = item.token.type == MPACK_TOKEN_MAP;
  if (!is_map && item.token.type != MPACK_TOKEN_ARRAY)
    return SKIPPED;
  if (depth == 0)
    return SKIP_TOO_DEEP;
  enum skipped skipped = SKIPPED;
  for (size_t left = (size_t)item.token.length << is_map; left > 0 && skipped == SKIPPED; left--)
    skipped = noh__unpack_skip(rest, depth - 1);
  return skipped;
}
