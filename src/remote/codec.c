/* What has a wire form, and the words for what has not. */
#include "remote/codec.h"

#include <stdarg.h>
#include <stdio.h>

bool noh__codec_fail(struct codec *codec, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(codec->words, sizeof codec->words, format, arguments);
  va_end(arguments);
  return false;
}

/* A path that is too long loses its end. */
static bool prepend(struct codec *codec, const char *step) {
  char path[2 * PATH_SIZE];
  bool dotted = codec->path[0] != '\0' && codec->path[0] != '[';
  (void)snprintf(path, sizeof path, "%.64s%s%s", step, dotted ? "." : "", codec->path);
  if (strlen(path) >= PATH_SIZE)
    memcpy(path + PATH_SIZE - sizeof "...", "...", sizeof "...");
  memcpy(codec->path, path, strlen(path) + 1);
  return false;
}

bool noh__codec_in_field(struct codec *codec, const char *name) { return prepend(codec, name); }

bool noh__codec_in_item(struct codec *codec, size_t index) {
  char step[24];
  (void)snprintf(step, sizeof step, "[%zu]", index);
  return prepend(codec, step);
}

bool noh__codec_too_deep(struct codec *codec) {
  return noh__codec_fail(codec, "values are nested more than %d deep", NOH_MAX_REMOTE_DEPTH);
}

const char *noh__codec_fault(const struct codec *codec) {
  return noh_str_data(
      noh_str_format("%s%s%s", codec->path, codec->path[0] ? ": " : "", codec->words));
}

static const char *name_of_stranger(const noh_field *field) {
  switch (field->kind) {
  case NOH_KIND_INT:
  case NOH_KIND_UINT:
    return field->size <= sizeof(uint64_t) ? NULL : "an integer of over 64 bits";
  case NOH_KIND_FLOAT:
    return field->size <= sizeof(double) ? NULL : "a long double";
  case NOH_KIND_STRUCT:
  case NOH_KIND_RECORD:
  case NOH_KIND_BOX:
    return field->type->field_count > MOST_FIELDS ? "a struct of over 64 fields"
           : field->type->field_count == 0 && field->type->size > 0
               ? "a struct whose fields are not described"
               : NULL;
  case NOH_KIND_VOID:
  case NOH_KIND_BOOL:
  case NOH_KIND_CHAR:
  case NOH_KIND_STR:
  case NOH_KIND_BYTES:
  case NOH_KIND_ACTOR:
    return NULL;
  case NOH_KIND_VECTOR:
  case NOH_KIND_MAP:
    return field->type->size > 0 ? NULL : "a vector or map of empty structs";
  case NOH_KIND_RAW:
    return "a raw pointer, or a type that noh cannot look into,";
  case NOH_KIND_WEAK:
    return "a weak handle";
  case NOH_KIND_ADDRESS:
    return "an address";
  case NOH_KIND_REPLY:
    return "a reply";
  case NOH_KIND_PORT:
    return "a port";
  case NOH_KIND_STREAM:
    return "a stream";
  case NOH_KIND_NODE:
    return "a node";
  default:
    return "a Local value";
  }
}

bool noh__codec_knows(struct codec *codec, const noh_field *field) {
  const char *stranger = name_of_stranger(field);
  return !stranger || noh__codec_fail(codec, "%s cannot leave its process", stranger);
}

/* `seen` is the slot of a vector of types, since records may refer to each other. */
static bool check(struct codec *codec, const noh_field *field, noh_vector **seen) {
  static const noh_field pointer = {"item", .kind = NOH_KIND_RAW, .size = sizeof(void *)};
  static const noh_type pointers = {"types", &pointer, sizeof(void *), .field_count = 1};
  if (!noh__codec_knows(codec, field))
    return false;
  const noh_type *type = field->type;
  if (field->kind != NOH_KIND_STRUCT && field->kind < NOH_KIND_VECTOR)
    return true;
  for (size_t i = 0; i < noh_vector_size(*seen); i++)
    if (*(const noh_type *const *)noh_vector_at(*seen, i) == type)
      return true;
  noh_vector_push(seen, &pointers, &type);
  for (size_t i = 0; i < type->field_count; i++)
    if (!check(codec, &type->fields[i], seen))
      return noh__codec_in_field(codec, type->fields[i].name);
  return true;
}

bool noh__codec_check(struct codec *codec, const noh_behaviour *behaviour) {
  noh_vector **seen = noh_slot_new(NOH_KIND_VECTOR, NULL);
  const noh_field args = field_of_struct(&behaviour->args);
  if (behaviour->flags & NOH_BEHAVIOUR_PORT)
    noh__codec_fail(codec, "a port cannot be called from afar: call it from a NOH_ASK");
  else if (check(codec, &args, seen) &&
           (check(codec, &behaviour->answer, seen) || noh__codec_in_field(codec, "answer")))
    return true;
  return noh__codec_in_field(codec, behaviour->args.name);
}
