/* Walking what a value holds. A walk recurses only as deep as struct types nest, which the
 * program's text bounds. Keeping and letting go are on every message's path, and so have loops of
 * their own. */
#include "value/value.h"

#include "base/hooks.h"
#include "value/borrow.h"
#include "value/retain.h"

static bool is_zero(const char *bytes, size_t size) {
  return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static ALWAYS_INLINE void release_ref(uint32_t kind, const void *value) {
  void *ref = value_ref(value);
  if (ref)
    noh__ref_release((noh_kind)kind, ref);
}

/* For a field that is an array or a struct. */
static NEVER_INLINE size_t retain_items(const noh_field *field, const char *items) {
  size_t bytes = 0;
  if (value_is_counted(field->kind, field->type))
    for (size_t left = field_items(field); left > 0; left--, items += field->size)
      bytes += field->kind == NOH_KIND_STRUCT ? noh__fields_retain(field->type, items)
                                              : retain_ref(field->kind, items);
  return bytes;
}

static NEVER_INLINE void release_items(const noh_field *field, const char *items) {
  if (value_is_counted(field->kind, field->type))
    for (size_t i = field_items(field); i-- > 0;)
      noh_release((noh_kind)field->kind, field->type, items + i * field->size);
}

size_t noh__fields_retain(const noh_type *type, const void *fields) {
  size_t bytes = 0;
  const noh_field *field = type->fields;
  for (size_t left = type->field_count; left > 0; left--, field++) {
    if (field->kind < NOH_KIND_STRUCT)
      continue;
    const char *item = (const char *)fields + field->offset;
    bytes += LIKELY(field->kind >= NOH_KIND_STR && field->count == 0)
                 ? retain_ref(field->kind, item)
                 : retain_items(field, item);
  }
  return bytes;
}

/* A destructor may run while borrows are being let go, so it gets a step of its own. */
static NEVER_INLINE void destroy_foreign(const noh_type *type, void *value) {
  struct borrow_mark mark = borrows_begin();
  type->hooks->destroy(value);
  noh__borrows_end(&mark);
  noh__borrows.floor = mark.floor;
}

void noh__fields_release(const noh_type *type, const void *fields) {
  if (UNLIKELY(type_is_foreign(type))) {
    if (!is_zero(fields, type->size))
      destroy_foreign(type, (void *)(uintptr_t)fields);
    return;
  }
  const noh_field *first = type->fields;
  for (const noh_field *field = first + type->field_count; field != first;) {
    if ((--field)->kind < NOH_KIND_STRUCT)
      continue;
    const char *item = (const char *)fields + field->offset;
    if (LIKELY(field->kind >= NOH_KIND_STR && field->count == 0))
      release_ref(field->kind, item);
    else if (field->count == 0 && field->kind == NOH_KIND_STRUCT)
      fields_release(field->type, item);
    else
      release_items(field, item);
  }
}

void noh_retain(noh_kind kind, const noh_type *type, const void *value) {
  if (kind >= NOH_KIND_STR)
    retain_ref(kind, value);
  else if (kind == NOH_KIND_STRUCT)
    fields_retain(type, value);
}

void noh_release(noh_kind kind, const noh_type *type, const void *value) {
  if (kind >= NOH_KIND_STR)
    release_ref(kind, value);
  else if (kind == NOH_KIND_STRUCT)
    fields_release(type, value);
}

void noh__each_held(uint32_t kind, const noh_type *type, const void *value, held_visitor *visit,
                    void *context) {
  if (!value_is_counted(kind, type))
    return;
  if (kind != NOH_KIND_STRUCT || type_is_foreign(type)) {
    if (kind == NOH_KIND_STRUCT ? !is_zero(value, type->size) : value_ref(value) != NULL)
      visit((noh_kind)kind, type, (void *)(uintptr_t)value, context);
    return;
  }
  for (size_t i = type->field_count; i-- > 0;) {
    const noh_field *field = &type->fields[i];
    const char *items = (const char *)value + field->offset;
    if (value_is_counted(field->kind, field->type))
      for (size_t k = field_items(field); k-- > 0;)
        noh__each_held(field->kind, field->type, items + k * field->size, visit, context);
  }
}

static void clear(noh_kind kind, const noh_type *type, void *held, void *unused) {
  (void)unused;
  if (kind == NOH_KIND_STRUCT) {
    destroy_foreign(type, held);
    memset(held, 0, type->size);
    return;
  }
  void *ref = value_ref(held);
  memset(held, 0, value_size(kind, type));
  noh__ref_release(kind, ref);
}

void noh__value_clear(uint32_t kind, const noh_type *type, void *value) {
  noh__each_held(kind, type, value, clear, NULL);
}
