/* The hash and equality of keys, from their descriptors. Padding is never read.
 *
 * The hash is SipHash-1-3 over a key's fields, each filled out to whole words, so that whoever
 * chooses the keys cannot make them collide without the seed. */
#include "value/key.h"

#include "value/buffer.h"
#include "value/value.h"

#include <math.h>

bool noh__is_key(const noh_field *field) {
  if (field->kind == NOH_KIND_STRUCT)
    return !(field->type->traits & (NOH_TRAIT_LOCAL | NOH_TRAIT_BOXED | NOH_TRAIT_NESTED));
  return field->kind != NOH_KIND_GC && field->kind != NOH_KIND_FUTURE &&
         field->kind != NOH_KIND_GROUP && field->kind != NOH_KIND_PORT_SET &&
         field->kind != NOH_KIND_CHILD && field->kind != NOH_KIND_BOX &&
         !kind_is_block(field->kind) && !kind_is_nested(field->kind);
}

struct hasher {
  uint64_t v[4];
  uint64_t words;
};

static uint64_t rotate(uint64_t word, unsigned by) { return word << by | word >> (64 - by); }

static ALWAYS_INLINE void mix(uint64_t *a, uint64_t *b, unsigned by) {
  *a += *b;
  *b = rotate(*b, by) ^ *a;
}

static ALWAYS_INLINE void stir(uint64_t v[4]) {
  mix(&v[0], &v[1], 13);
  v[0] = rotate(v[0], 32);
  mix(&v[2], &v[3], 16);
  mix(&v[0], &v[3], 21);
  mix(&v[2], &v[1], 17);
  v[2] = rotate(v[2], 32);
}

static ALWAYS_INLINE void add_word(struct hasher *hasher, uint64_t word) {
  hasher->v[3] ^= word;
  stir(hasher->v);
  hasher->v[0] ^= word;
  hasher->words++;
}

static void add_bytes(struct hasher *stored, const char *bytes, size_t size) {
  struct hasher copy = *stored, *hasher = &copy; /* which `bytes` cannot alias */
  uint64_t word;
  for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
    memcpy(&word, bytes, sizeof word);
    add_word(hasher, word);
  }
  if (size > 0) {
    for (word = 0; size > 0; size--)
      word = word << 8 | (unsigned char)bytes[size - 1];
    add_word(hasher, word);
  }
  *stored = copy;
}

static long double number_in(const void *value, size_t size) {
  return size == sizeof(float)    ? *(const float *)value
         : size == sizeof(double) ? *(const double *)value
                                  : *(const long double *)value;
}

static void add_number(struct hasher *hasher, long double number) {
  double near = number == 0 ? 0 : IS_NAN(number) ? NAN : (double)number;
  add_bytes(hasher, (const char *)&near, sizeof near);
}

/* A null buffer is an empty one. */
static size_t text_size(const struct buffer *text) { return text ? text->size : 0; }

/* Whether its bytes alone decide, so that an array of it can be taken in one piece. */
static bool is_flat(const noh_field *field) {
  return field->kind != NOH_KIND_STRUCT && field->kind != NOH_KIND_FLOAT &&
         !kind_is_buffer(field->kind);
}

static void add_struct(struct hasher *hasher, const noh_type *type, const char *fields);

static ALWAYS_INLINE void add_field(struct hasher *hasher, const noh_field *field,
                                    const char *item) {
  if (is_flat(field)) {
    add_bytes(hasher, item, field_items(field) * field->size);
    return;
  }
  for (size_t left = field_items(field); left > 0; left--, item += field->size) {
    if (field->kind == NOH_KIND_STRUCT) {
      add_struct(hasher, field->type, item);
    } else if (kind_is_buffer(field->kind)) {
      const struct buffer *text = value_ref(item);
      add_word(hasher, text_size(text));
      if (text)
        add_bytes(hasher, text->data, text->size);
    } else {
      add_number(hasher, number_in(item, field->size));
    }
  }
}

static void add_struct(struct hasher *hasher, const noh_type *type, const char *fields) {
  for (size_t i = 0; i < type->field_count; i++)
    add_field(hasher, &type->fields[i], fields + type->fields[i].offset);
}

uint64_t noh__key_hash(const uint64_t seed[2], const noh_field *field, const void *key) {
  struct hasher hasher = {.v = {seed[0] ^ 0x736f6d6570736575U, seed[1] ^ 0x646f72616e646f6dU,
                                seed[0] ^ 0x6c7967656e657261U, seed[1] ^ 0x7465646279746573U}};
  add_field(&hasher, field, key);
  add_word(&hasher, hasher.words * sizeof(uint64_t) << 56);
  hasher.v[2] ^= 0xff;
  for (int i = 0; i < 3; i++)
    stir(hasher.v);
  return hasher.v[0] ^ hasher.v[1] ^ hasher.v[2] ^ hasher.v[3];
}

static bool texts_equal(const struct buffer *a, const struct buffer *b) {
  size_t size = text_size(a);
  return size == text_size(b) && (size == 0 || a == b || memcmp(a->data, b->data, size) == 0);
}

static bool numbers_equal(long double a, long double b) {
  return a == b || (IS_NAN(a) && IS_NAN(b));
}

static bool structs_equal(const noh_type *type, const char *a, const char *b);

static ALWAYS_INLINE bool fields_equal(const noh_field *field, const char *a, const char *b) {
  if (is_flat(field))
    return memcmp(a, b, field_items(field) * field->size) == 0;
  for (size_t left = field_items(field); left > 0; left--, a += field->size, b += field->size) {
    bool equal = field->kind == NOH_KIND_STRUCT ? structs_equal(field->type, a, b)
                 : kind_is_buffer(field->kind)
                     ? texts_equal(value_ref(a), value_ref(b))
                     : numbers_equal(number_in(a, field->size), number_in(b, field->size));
    if (!equal)
      return false;
  }
  return true;
}

static bool structs_equal(const noh_type *type, const char *a, const char *b) {
  for (size_t i = 0; i < type->field_count; i++) {
    const noh_field *field = &type->fields[i];
    if (!fields_equal(field, a + field->offset, b + field->offset))
      return false;
  }
  return true;
}

bool noh__key_equal(const noh_field *field, const void *a, const void *b) {
  return fields_equal(field, a, b);
}
