/* Keys: Sendable values that hold no vector, map, record or box. */
#ifndef NOH_VALUE_KEY_H
#define NOH_VALUE_KEY_H

#include <noh/type.h>

bool noh__is_key(const noh_field *field);

/* The pointers are to the keys themselves: the field's offset is not read. */
uint64_t noh__key_hash(const uint64_t seed[2], const noh_field *field, const void *key);
bool noh__key_equal(const noh_field *field, const void *a, const void *b);

#endif
