/* Values from the wire. The bytes are untrusted. Each allocation is charged to the budget first,
 * and each recursion is bounded by the depth or by how the program's own structs nest. */
#include "remote/codec.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <noh/detail/outside.h>

/* About what the runtime adds to each. */
enum { BLOCK_COST = 48, ENTRY_COST = 16, HANDLE_COST = 1024 };

static const struct item nil = {.token.type = MPACK_TOKEN_NIL};

static bool fill(struct codec *codec, struct text *rest, const struct item *item,
                 const noh_field *field, char *slot);

static bool is(const struct item *item, mpack_token_type_t type) {
  return item->token.type == type;
}

static bool is_blob(const struct item *item) {
  return is(item, MPACK_TOKEN_STR) || is(item, MPACK_TOKEN_BIN);
}

/* Whether nil may have to become something other than zeros. */
static bool may_be_filled_in(const struct codec *codec, const noh_field *field) {
  return codec->never_null &&
         (field->kind == NOH_KIND_ACTOR || field->kind == NOH_KIND_BOX ||
          (field->kind == NOH_KIND_STRUCT && (field->type->traits & NOH_TRAIT_COUNTED)));
}

static bool malformed(struct codec *codec) {
  return noh__codec_fail(codec, "the MessagePack is malformed or cut short");
}

static bool take(struct codec *codec, struct text *rest, struct item *item) {
  return noh__unpack(rest, item) || malformed(codec);
}

static bool expected(struct codec *codec, const char *what, const struct item *item) {
  static const char *const names[] = {
      [MPACK_TOKEN_NIL] = "nil",         [MPACK_TOKEN_BOOLEAN] = "a boolean",
      [MPACK_TOKEN_UINT] = "an integer", [MPACK_TOKEN_SINT] = "an integer",
      [MPACK_TOKEN_FLOAT] = "a float",   [MPACK_TOKEN_ARRAY] = "an array",
      [MPACK_TOKEN_MAP] = "a map",       [MPACK_TOKEN_BIN] = "binary data",
      [MPACK_TOKEN_STR] = "a string",    [MPACK_TOKEN_EXT] = "an extension"};
  return noh__codec_fail(codec, "expected %s, not %s", what, names[item->token.type]);
}

static bool charge(struct codec *codec, size_t count, size_t size) {
  if (count > 0 && size > codec->budget / count)
    return noh__codec_fail(
        codec, "decoded, it would take over 32 times its size, and 4 times `message_limit` more");
  codec->budget -= count * size;
  return true;
}

static bool skip(struct codec *codec, struct text *rest) {
  enum skipped skipped = noh__unpack_skip(rest, NOH_MAX_REMOTE_DEPTH - codec->depth);
  return skipped == SKIPPED ||
         (skipped == SKIP_TOO_DEEP ? noh__codec_too_deep(codec) : malformed(codec));
}

static void write_integer(char *slot, size_t size, uint64_t bits) {
  const void *narrowed = size == 1   ? (const void *)&(uint8_t){(uint8_t)bits}
                         : size == 2 ? (const void *)&(uint16_t){(uint16_t)bits}
                         : size == 4 ? (const void *)&(uint32_t){(uint32_t)bits}
                                     : &bits;
  memcpy(slot, narrowed, size);
}

/* Some languages write a large integer as a float. */
static bool fill_integer(struct codec *codec, const struct item *item, const noh_field *field,
                         char *slot) {
  bool negative = is(item, MPACK_TOKEN_SINT);
  uint64_t bits;
  if (negative) {
    bits = (uint64_t)mpack_unpack_sint(item->token);
  } else if (is(item, MPACK_TOKEN_UINT)) {
    bits = mpack_unpack_uint(item->token);
  } else if (is(item, MPACK_TOKEN_FLOAT)) {
    double number = mpack_unpack_float(item->token);
    negative = number < 0;
    bool fits = number >= -0x1p63 && number < 0x1p64;
    bits = !fits ? 0 : negative ? (uint64_t)(int64_t)number : (uint64_t)number;
    if (!fits || number != (negative ? (double)(int64_t)bits : (double)bits))
      return noh__codec_fail(codec, "%g is not an integer of 64 bits", number);
  } else {
    return expected(codec, "an integer", item);
  }
  bool is_signed = field->kind == NOH_KIND_INT;
  uint64_t most = UINT64_MAX >> (64 - 8 * field->size + is_signed);
  if (negative ? !is_signed || ~bits > most : bits > most)
    return noh__codec_fail(codec, "%s%" PRIu64 " does not fit in %s integer of %u bits",
                           negative ? "-" : "", negative ? -bits : bits,
                           is_signed ? "a signed" : "an unsigned", 8 * field->size);
  write_integer(slot, field->size, bits);
  return true;
}

static bool fill_float(struct codec *codec, const struct item *item, size_t size, char *slot) {
  double number;
  if (is(item, MPACK_TOKEN_FLOAT))
    number = mpack_unpack_float(item->token);
  else if (is(item, MPACK_TOKEN_UINT))
    number = (double)mpack_unpack_uint(item->token);
  else if (is(item, MPACK_TOKEN_SINT))
    number = (double)mpack_unpack_sint(item->token);
  else
    return expected(codec, "a number", item);
  if (size == sizeof number)
    memcpy(slot, &number, size);
  else if (isfinite(number) && (number > FLT_MAX || number < -FLT_MAX))
    return noh__codec_fail(codec, "%g does not fit in a float", number);
  else
    memcpy(slot, &(float){(float)number}, size);
  return true;
}

static bool fill_blob(struct codec *codec, const struct item *item, noh_kind kind, char *slot) {
  if (!is_blob(item))
    return expected(codec, kind == NOH_KIND_STR ? "a string" : "binary data", item);
  if (item->blob.size == 0)
    return true;
  if (!charge(codec, 1, BLOCK_COST + item->blob.size))
    return false;
  noh_outside_bytes_((void *)slot, item->blob.data, item->blob.size);
  return true;
}

static bool fill_handle(struct codec *codec, struct text *rest, const struct item *item,
                        char *slot) {
  static const noh_field lease = {.kind = NOH_KIND_UINT, .size = sizeof(uint64_t)};
  struct wire_handle handle = {0};
  if (is(item, MPACK_TOKEN_MAP)) {
    if (!codec_descend(codec) || !charge(codec, 1, HANDLE_COST))
      return false;
    for (size_t left = item->token.length; left > 0; left--) {
      struct item key, subject;
      if (!take(codec, rest, &key))
        return false;
      if (!is(&key, MPACK_TOKEN_STR))
        return expected(codec, "a string as a key", &key);
      if (text_is(key.blob, "subject")) {
        if (!take(codec, rest, &subject))
          return false;
        if (!is(&subject, MPACK_TOKEN_STR))
          return expected(codec, "a string as a handle's subject", &subject);
        handle.subject = subject.blob;
      } else if (!(text_is(key.blob, "lease") ? noh__decode(codec, rest, &lease, &handle.lease_ms)
                                              : skip(codec, rest))) {
        return false;
      }
    }
    codec_ascend(codec);
    if (!noh__subject_is_handle(handle.subject))
      return noh__codec_fail(codec, "a handle needs a plain subject under " NAME_PREFIX
                                    " or " NODE_PREFIX);
  } else if (!is(item, MPACK_TOKEN_NIL)) {
    return expected(codec, "a handle", item);
  }
  noh_actor *actor = codec->receive(codec, &handle);
  noh_set(NOH_KIND_ACTOR, NULL, slot, &actor);
  return true;
}

/* A sender of the same build has the fields in order, so the search begins at `likely`. */
static const noh_field *find_field(const noh_type *type, struct text name, size_t likely) {
  for (size_t tried = 0, i = likely; tried < type->field_count; tried++, i++) {
    i = i < type->field_count ? i : 0;
    if (text_is(name, type->fields[i].name))
      return &type->fields[i];
  }
  return NULL;
}

static bool fill_struct(struct codec *codec, struct text *rest, const struct item *item,
                        const noh_type *type, char *fields) {
  bool present = is(item, MPACK_TOKEN_MAP);
  if (!present && !is(item, MPACK_TOKEN_NIL))
    return expected(codec, "a map of fields", item);
  if (present && !codec_descend(codec))
    return false;
  uint64_t seen = 0;
  for (size_t i = 0; present && i < item->token.length; i++) {
    struct item key;
    if (!take(codec, rest, &key))
      return false;
    if (!is(&key, MPACK_TOKEN_STR))
      return expected(codec, "the name of a field", &key);
    const noh_field *field = find_field(type, key.blob, i);
    if (!field) {
      if (!skip(codec, rest))
        return false;
      continue;
    }
    uint64_t bit = (uint64_t)1 << (field - type->fields);
    if (!(seen & bit ? noh__codec_fail(codec, "it is given twice")
                     : noh__decode(codec, rest, field, fields + field->offset)))
      return noh__codec_in_field(codec, field->name);
    seen |= bit;
  }
  codec->depth -= present;
  for (size_t i = 0; (type->traits & NOH_TRAIT_COUNTED) && i < type->field_count; i++)
    if (!(seen >> i & 1) &&
        !noh__decode_absent(codec, &type->fields[i], fields + type->fields[i].offset))
      return noh__codec_in_field(codec, type->fields[i].name);
  return true;
}

static bool is_sequence(const struct item *item, const noh_field *field, size_t stride) {
  return is(item, MPACK_TOKEN_ARRAY) || (is(item, MPACK_TOKEN_BIN) && is_octet(field, stride));
}

static bool fill_items(struct codec *codec, struct text *rest, const struct item *item,
                       const noh_field *field, char *items, size_t stride) {
  size_t count = item->token.length;
  if (is(item, MPACK_TOKEN_BIN)) {
    if (count > 0)
      memcpy(items, item->blob.data, count);
    return true;
  }
  if (!codec_descend(codec))
    return false;
  for (size_t i = 0; i < count; i++)
    if (!noh__decode(codec, rest, field, items + i * stride + field->offset))
      return noh__codec_in_item(codec, i);
  return codec_ascend(codec);
}

static bool fill_vector(struct codec *codec, struct text *rest, const struct item *item,
                        const noh_type *type, char *slot) {
  if (!is_sequence(item, type->fields, type->size))
    return expected(codec, "an array", item);
  size_t count = item->token.length;
  return charge(codec, count > 0, 2 * BLOCK_COST) && charge(codec, count, type->size) &&
         fill_items(codec, rest, item, type->fields,
                    count > 0 ? noh_vector_resize((void *)slot, type, count) : NULL, type->size);
}

/* `key` is a zeroed slot of the map's type. */
static bool fill_entry(struct codec *codec, struct text *rest, const noh_type *type, noh_map **map,
                       char *key) {
  bool paired = !map_has_text_keys(type);
  struct item pair;
  if (paired && !(take(codec, rest, &pair) && codec_descend(codec)))
    return false;
  if (paired && !(is(&pair, MPACK_TOKEN_ARRAY) && pair.token.length == 2))
    return expected(codec, "an array of a key and its value", &pair);
  if (!noh__decode(codec, rest, &type->fields[0], key + type->fields[0].offset))
    return false;
  size_t before = noh_map_size(*map);
  void *value = noh_map_edit(map, type, key + type->fields[0].offset);
  if (noh_map_size(*map) == before)
    return noh__codec_fail(codec, "its key is given twice");
  noh_release(NOH_KIND_STRUCT, type, key);
  memset(key, 0, type->size);
  if (!noh__decode(codec, rest, &type->fields[1], value))
    return false;
  codec->depth -= paired;
  return true;
}

static bool fill_map(struct codec *codec, struct text *rest, const struct item *item,
                     const noh_type *type, char *slot) {
  if (!is(item, map_has_text_keys(type) ? MPACK_TOKEN_MAP : MPACK_TOKEN_ARRAY))
    return expected(codec, map_has_text_keys(type) ? "a map" : "an array of pairs", item);
  size_t count = item->token.length;
  if (!codec_descend(codec) || !charge(codec, count > 0, 4 * BLOCK_COST + type->size) ||
      !charge(codec, count, ENTRY_COST + type->size))
    return false;
  char *key = count > 0 ? noh_slot_new(NOH_KIND_STRUCT, type) : NULL;
  for (size_t i = 0; i < count; i++)
    if (!fill_entry(codec, rest, type, (void *)slot, key))
      return noh__codec_in_item(codec, i);
  return codec_ascend(codec);
}

static bool fill_box(struct codec *codec, struct text *rest, const struct item *item,
                     const noh_type *type, char *slot) {
  if (codec->boxes == NOH_MAX_REMOTE_DEPTH)
    return noh__codec_too_deep(codec);
  if (!charge(codec, 1, 2 * BLOCK_COST + type->size))
    return false;
  codec->boxes++;
  const noh_field content = box_content(type);
  noh_box *box = noh_box_new(type);
  bool filled = fill(codec, rest, item, &content, (char *)noh_box_open(box) + content.offset);
  noh_box_close(box);
  codec->boxes--;
  noh_set(NOH_KIND_BOX, type, slot, &box);
  return filled;
}

static bool fill_array(struct codec *codec, struct text *rest, const struct item *item,
                       const noh_field *field, char *items) {
  if (field->kind == NOH_KIND_CHAR) {
    if (!is_blob(item))
      return expected(codec, "a string", item);
    if (item->blob.size >= field->count)
      return noh__codec_fail(codec, "it takes at most %u characters", field->count - 1);
    memcpy(items, item->blob.data, item->blob.size);
    return true;
  }
  const noh_field one = {.type = field->type, .kind = field->kind, .size = field->size};
  size_t count = 0;
  if (!is(item, MPACK_TOKEN_NIL)) {
    if (!is_sequence(item, &one, field->size))
      return expected(codec, "an array", item);
    count = item->token.length;
    if (count > field->count)
      return noh__codec_fail(codec, "it takes at most %u items", field->count);
    if (!fill_items(codec, rest, item, &one, items, field->size))
      return false;
  }
  for (; may_be_filled_in(codec, field) && count < field->count; count++)
    if (!noh__decode_absent(codec, &one, items + count * field->size))
      return noh__codec_in_item(codec, count);
  return true;
}

static bool fill(struct codec *codec, struct text *rest, const struct item *item,
                 const noh_field *field, char *slot) {
  if (is(item, MPACK_TOKEN_NIL) && !may_be_filled_in(codec, field))
    return true;
  if (!noh__codec_knows(codec, field))
    return false;
  if (field->count > 0)
    return fill_array(codec, rest, item, field, slot);
  const noh_type *type = field->type;
  switch (field->kind) {
  case NOH_KIND_BOOL:
    if (!is(item, MPACK_TOKEN_BOOLEAN))
      return expected(codec, "a boolean", item);
    write_integer(slot, field->size, item->token.data.value.lo != 0);
    return true;
  case NOH_KIND_CHAR:
  case NOH_KIND_INT:
  case NOH_KIND_UINT:
    return fill_integer(codec, item, field, slot);
  case NOH_KIND_FLOAT:
    return fill_float(codec, item, field->size, slot);
  case NOH_KIND_STR:
  case NOH_KIND_BYTES:
    return fill_blob(codec, item, (noh_kind)field->kind, slot);
  case NOH_KIND_ACTOR:
    return fill_handle(codec, rest, item, slot);
  case NOH_KIND_STRUCT:
    return fill_struct(codec, rest, item, type, slot);
  case NOH_KIND_RECORD:
    return charge(codec, 1, BLOCK_COST + type->size) &&
           fill_struct(codec, rest, item, type, noh_record_edit((void *)slot, type));
  case NOH_KIND_VECTOR:
    return fill_vector(codec, rest, item, type, slot);
  case NOH_KIND_MAP:
    return fill_map(codec, rest, item, type, slot);
  case NOH_KIND_BOX:
    return fill_box(codec, rest, item, type, slot);
  default:
    return expected(codec, "nil", item);
  }
}

bool noh__decode(struct codec *codec, struct text *rest, const noh_field *field, void *slot) {
  struct item item;
  return take(codec, rest, &item) && fill(codec, rest, &item, field, slot);
}

bool noh__decode_absent(struct codec *codec, const noh_field *field, void *slot) {
  return fill(codec, &(struct text){0}, &nil, field, slot);
}
