/* Values to the wire. */
#include "remote/codec.h"

static void *word_at(const void *value) {
  void *word;
  memcpy(&word, value, sizeof word);
  return word;
}

static uint64_t read_unsigned(const void *value, size_t size) {
  union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
  } number;
  memcpy(&number, value, size);
  return size == 1 ? number.u8 : size == 2 ? number.u16 : size == 4 ? number.u32 : number.u64;
}

static int64_t read_signed(const void *value, size_t size) {
  uint64_t sign = (uint64_t)1 << (8 * size - 1);
  return (int64_t)((read_unsigned(value, size) ^ sign) - sign);
}

static double read_float(const void *value, size_t size) {
  union {
    float narrow;
    double wide;
  } number;
  memcpy(&number, value, size);
  return size == sizeof(float) ? number.narrow : number.wide;
}

static bool encode_member(struct codec *codec, struct packer *out, const noh_field *field,
                          const char *whole) {
  return noh__encode(codec, out, field, whole + field->offset);
}

static bool open_container(struct codec *codec, struct packer *out, mpack_token_type_t type,
                           size_t count) {
  noh__pack_count(out, type, count);
  return codec_descend(codec);
}

static bool encode_struct(struct codec *codec, struct packer *out, const noh_type *type,
                          const char *fields) {
  if (!open_container(codec, out, MPACK_TOKEN_MAP, type->field_count))
    return false;
  for (const noh_field *field = type->fields; field != type->fields + type->field_count; field++) {
    pack_words(out, field->name);
    if (!encode_member(codec, out, field, fields))
      return noh__codec_in_field(codec, field->name);
  }
  return codec_ascend(codec);
}

static bool encode_items(struct codec *codec, struct packer *out, const noh_field *field,
                         const char *items, size_t count, size_t stride) {
  if (is_octet(field, stride)) {
    noh__pack_blob(out, MPACK_TOKEN_BIN, (struct text){items, count});
    return true;
  }
  if (!open_container(codec, out, MPACK_TOKEN_ARRAY, count))
    return false;
  for (size_t i = 0; i < count; i++)
    if (!encode_member(codec, out, field, items + i * stride))
      return noh__codec_in_item(codec, i);
  return codec_ascend(codec);
}

static bool encode_map(struct codec *codec, struct packer *out, const noh_type *type,
                       const noh_map *map) {
  bool paired = !map_has_text_keys(type);
  if (!open_container(codec, out, paired ? MPACK_TOKEN_ARRAY : MPACK_TOKEN_MAP, noh_map_size(map)))
    return false;
  for (size_t i = 0; i < noh_map_size(map); i++) {
    const char *entry = noh_map_at(map, i);
    if ((paired && !open_container(codec, out, MPACK_TOKEN_ARRAY, 2)) ||
        !encode_member(codec, out, &type->fields[0], entry) ||
        !encode_member(codec, out, &type->fields[1], entry))
      return noh__codec_in_item(codec, i);
    codec->depth -= paired;
  }
  return codec_ascend(codec);
}

static bool encode_box(struct codec *codec, struct packer *out, const noh_type *type,
                       noh_box *box) {
  const noh_field content = box_content(type);
  bool encoded = encode_member(codec, out, &content, noh_box_open(box));
  noh_box_close(box);
  return encoded;
}

static bool encode_handle(struct codec *codec, struct packer *out, noh_actor *actor) {
  struct wire_handle handle = {0};
  if (actor && !codec->lend(codec, actor, &handle))
    return false;
  if (handle.subject.size == 0) {
    noh__pack(out, mpack_pack_nil());
    return true;
  }
  if (!open_container(codec, out, MPACK_TOKEN_MAP, handle.lease_ms > 0 ? 2 : 1))
    return false;
  pack_words(out, "subject");
  noh__pack_blob(out, MPACK_TOKEN_STR, handle.subject);
  if (handle.lease_ms > 0) {
    pack_words(out, "lease");
    noh__pack(out, mpack_pack_uint(handle.lease_ms));
  }
  return codec_ascend(codec);
}

static mpack_token_t token_of_scalar(const noh_field *field, const void *value) {
  switch (field->kind) {
  case NOH_KIND_BOOL:
    return mpack_pack_boolean(read_unsigned(value, field->size) != 0);
  case NOH_KIND_CHAR:
  case NOH_KIND_UINT:
    return mpack_pack_uint(read_unsigned(value, field->size));
  case NOH_KIND_FLOAT:
    return mpack_pack_float(read_float(value, field->size));
  default: /* a void answer, a null record or a null box */
    return mpack_pack_nil();
  }
}

static bool encode_one(struct codec *codec, struct packer *out, const noh_field *field,
                       const void *value) {
  const noh_type *type = field->type;
  void *ref = field->kind >= NOH_KIND_STR ? word_at(value) : NULL;
  if (field->kind == NOH_KIND_STRUCT)
    return encode_struct(codec, out, type, value);
  if (field->kind == NOH_KIND_RECORD && ref)
    return encode_struct(codec, out, type, ref);
  if (field->kind == NOH_KIND_BOX && !noh_box_is_empty(ref))
    return encode_box(codec, out, type, ref);
  if (field->kind == NOH_KIND_VECTOR)
    return encode_items(codec, out, type->fields, noh_vector_items(ref), noh_vector_size(ref),
                        type->size);
  if (field->kind == NOH_KIND_MAP)
    return encode_map(codec, out, type, ref);
  if (field->kind == NOH_KIND_ACTOR)
    return encode_handle(codec, out, ref);
  if (field->kind == NOH_KIND_STR || field->kind == NOH_KIND_BYTES) {
    const noh_bytes bytes = {ref};
    noh__pack_blob(out, field->kind == NOH_KIND_STR ? MPACK_TOKEN_STR : MPACK_TOKEN_BIN,
                   (struct text){(const char *)noh_bytes_data(bytes), noh_bytes_size(bytes)});
  } else if (field->kind == NOH_KIND_INT) {
    noh__pack_signed(out, read_signed(value, field->size));
  } else {
    noh__pack(out, token_of_scalar(field, value));
  }
  return true;
}

static bool encode_array(struct codec *codec, struct packer *out, const noh_field *field,
                         const void *items) {
  if (field->kind != NOH_KIND_CHAR) {
    const noh_field item = {.type = field->type, .kind = field->kind, .size = field->size};
    return encode_items(codec, out, &item, items, field->count, field->size);
  }
  size_t size = strnlen(items, field->count);
  if (size == field->count)
    return noh__codec_fail(codec, "an array of char needs a final zero: use uint8_t for bytes");
  noh__pack_blob(out, MPACK_TOKEN_STR, (struct text){items, size});
  return true;
}

bool noh__encode(struct codec *codec, struct packer *out, const noh_field *field,
                 const void *value) {
  return noh__codec_knows(codec, field) &&
         (field->count > 0 ? encode_array : encode_one)(codec, out, field, value) &&
         (!out->overflowed ||
          noh__codec_fail(codec, "the message is over the limit of %zu bytes", out->limit));
}
