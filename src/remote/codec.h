/* Values to and from the wire, by their descriptors. docs/wire.md has the format. */
#ifndef NOH_REMOTE_CODEC_H
#define NOH_REMOTE_CODEC_H

#include "remote/pack.h"
#include "remote/subject.h"

#include <noh/remote.h>

enum { MOST_FIELDS = 64, PATH_SIZE = 120, WORDS_SIZE = 400 };

struct wire_handle {
  struct text subject; /* empty for a null one */
  uint64_t lease_ms;   /* 0 if it needs no renewing */
};

/* One value's way. Set it up with codec_begin. */
struct codec {
  /* For a handle that is not null. Returns false after noh__codec_fail. */
  bool (*lend)(struct codec *codec, noh_actor *actor, struct wire_handle *handle);
  /* Gives a borrowed handle. */
  noh_actor *(*receive)(struct codec *codec, const struct wire_handle *handle);
  void *context;

  unsigned depth;
  unsigned boxes;  /* open; one that holds itself nests even where the bytes do not */
  size_t budget;   /* bytes that decoding may yet allocate */
  bool never_null; /* so that no bytes can make a behaviour send to a null handle, or open no box */

  char path[PATH_SIZE]; /* to what has failed, as "job.sizes[3]" */
  char words[WORDS_SIZE];
};

static inline void codec_begin(struct codec *codec) {
  codec->depth = codec->boxes = 0;
  codec->path[0] = '\0';
}

/* What decoding `size` bytes may allocate. The factor covers one-letter strings, and the rest
 * covers large structs that an older sender fills little of. */
static inline size_t decoding_budget(size_t size, size_t message_limit) {
  return 32 * size + 4 * message_limit;
}

static inline noh_field field_of_struct(const noh_type *type) {
  return (noh_field){.type = type, .kind = NOH_KIND_STRUCT, .size = type->size};
}

/* codec.c. The first four return false. */

bool noh__codec_fail(struct codec *codec, const char *format, ...) NOH_PRINTF_(2, 3);

/* Put a step before the path, on the way out of a failure. */
bool noh__codec_in_field(struct codec *codec, const char *name);
bool noh__codec_in_item(struct codec *codec, size_t index);

bool noh__codec_too_deep(struct codec *codec);

/* The path and the words together, borrowed. */
const char *noh__codec_fault(const struct codec *codec);

/* Whether the field's own kind has a wire form. What it holds is not looked at. */
bool noh__codec_knows(struct codec *codec, const noh_field *field);

/* Whether the behaviour can be called from another node. */
bool noh__codec_check(struct codec *codec, const noh_behaviour *behaviour);

static inline bool codec_descend(struct codec *codec) {
  return ++codec->depth <= NOH_MAX_REMOTE_DEPTH || noh__codec_too_deep(codec);
}

static inline bool codec_ascend(struct codec *codec) {
  codec->depth--;
  return true;
}

/* A box of the macro layer has one field, which stands for it. */
static inline noh_field box_content(const noh_type *type) {
  return type->field_count == 1 ? type->fields[0] : field_of_struct(type);
}

/* Whether items of this field go as binary data. */
static inline bool is_octet(const noh_field *field, size_t stride) {
  return field->kind == NOH_KIND_UINT && field->count == 0 && stride == 1;
}

static inline bool map_has_text_keys(const noh_type *type) {
  return type->fields[0].kind == NOH_KIND_STR && type->fields[0].count == 0;
}

/* encode.c: `value` is the field's own address. It also fails if the packer overflows. */
bool noh__encode(struct codec *codec, struct packer *out, const noh_field *field,
                 const void *value);

/* decode.c: `slot` is zeroed, and owns what is put in it, also after a failure. A value that is
 * `absent` reads as nil. */
bool noh__decode(struct codec *codec, struct text *rest, const noh_field *field, void *slot);
bool noh__decode_absent(struct codec *codec, const noh_field *field, void *slot);

#endif
