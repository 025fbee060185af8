/* Keeping and letting go of described values. */
#ifndef NOH_VALUE_VALUE_H
#define NOH_VALUE_VALUE_H

#include "os/compiler.h"

#include <noh/actor.h>
#include <string.h>

/* Whether a value of that kind, and for a struct that type, holds anything counted. */
static inline bool value_is_counted(uint32_t kind, const noh_type *type) {
  return kind == NOH_KIND_STRUCT ? (type->traits & NOH_TRAIT_COUNTED) != 0 : kind >= NOH_KIND_STR;
}

static inline bool kind_is_buffer(uint32_t kind) {
  return kind == NOH_KIND_STR || kind == NOH_KIND_BYTES;
}

static inline bool kind_is_nested(uint32_t kind) {
  return kind >= NOH_KIND_VECTOR && kind <= NOH_KIND_RECORD;
}

static inline bool kind_is_block(uint32_t kind) {
  return kind == NOH_KIND_LIST || kind == NOH_KIND_DICT || kind == NOH_KIND_RC;
}

static inline bool value_is_traced(uint32_t kind, const noh_type *type) {
  return kind == NOH_KIND_STRUCT ? (type->traits & NOH_TRAIT_TRACED) != 0
                                 : kind == NOH_KIND_GC || kind_is_block(kind);
}

static inline bool type_is_foreign(const noh_type *type) {
  return type->hooks && type->hooks->destroy;
}

/* Of a struct, or of a value of a counted kind. */
static inline size_t value_size(uint32_t kind, const noh_type *type) {
  return kind == NOH_KIND_STRUCT    ? type->size
         : kind == NOH_KIND_ADDRESS ? sizeof(noh_address)
                                    : sizeof(void *);
}

static inline size_t field_items(const noh_field *field) { return field->count ? field->count : 1; }

/* The pointer that a value of a counted kind begins with. */
static inline void *value_ref(const void *value) {
  void *ref;
  memcpy(&ref, value, sizeof ref);
  return ref;
}

static inline bool lies_in(const void *address, const void *start, size_t size) {
  return (uintptr_t)address - (uintptr_t)start < size;
}

/* A collected object that is given less than this in one store is not charged for it. */
enum { WORTH_CHARGING = 256 };

/* store.c: panics unless a shared value in `slot` may be written. */
void noh__check_owner(const void *slot);

/* Returns the bytes that it keeps. A vector, a map, a record or a box counts as WORTH_CHARGING. */
size_t noh__fields_retain(const noh_type *type, const void *fields);
void noh__fields_release(const noh_type *type, const void *fields);

static inline void fields_retain(const noh_type *type, const void *fields) {
  if (type->traits & NOH_TRAIT_COUNTED)
    noh__fields_retain(type, fields);
}

/* Last field first. */
static inline void fields_release(const noh_type *type, const void *fields) {
  if (type->traits & NOH_TRAIT_COUNTED)
    noh__fields_release(type, fields);
}

/* What a value holds: each counted reference that is not null, and each foreign value that is not
 * all zeros, whose kind is NOH_KIND_STRUCT. They are visited last first. */
typedef void held_visitor(noh_kind kind, const noh_type *type, void *held, void *context);
void noh__each_held(uint32_t kind, const noh_type *type, const void *value, held_visitor *visit,
                    void *context);

/* Lets go of what the value holds, and leaves zeros in its place. Plain fields stay. */
void noh__value_clear(uint32_t kind, const noh_type *type, void *value);

/* Lets go of what the value holds when the step ends. */
void noh__release_later(uint32_t kind, const noh_type *type, const void *value);

/* Destroys a slot that waited among the borrows, with the kind NOH_KIND_STRUCT. */
void noh__slot_destroy(void *ref);

/* Whether `address` lies in one of the newest that this thread has from noh_slot_new. */
bool noh__in_lent_slot(const void *address);

#endif
