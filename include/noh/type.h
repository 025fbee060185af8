/* Plain layer: type descriptors. Keeping and letting go of a value derive from them.
 *
 * A descriptor must outlive everything it describes. Fill one in by field name and leave the
 * rest zero: later versions give the reserved fields a meaning. */
#ifndef NOH_TYPE_H
#define NOH_TYPE_H

#include "base.h"

NOH_EXTERN_C_BEGIN_

/* No state, message, answer or frame may need more alignment than this. */
#define NOH_MAX_ALIGN 16

typedef enum noh_kind {
  NOH_KIND_VOID = 0,
  NOH_KIND_BOOL = 1,
  NOH_KIND_CHAR = 2,
  NOH_KIND_INT = 3,
  NOH_KIND_UINT = 4,
  NOH_KIND_FLOAT = 5,
  NOH_KIND_OPAQUE = 6, /* bytes that noh copies and never looks into, such as a raw pointer */
  NOH_KIND_STRUCT = 7, /* described by a noh_type */

  /* The counted kinds. All-zero bytes are a valid null value of each. */
  NOH_KIND_STR = 16,     /* noh_str */
  NOH_KIND_BYTES = 17,   /* noh_bytes */
  NOH_KIND_ACTOR = 18,   /* noh_actor *, a handle */
  NOH_KIND_WEAK = 19,    /* noh_weak *, a weak handle */
  NOH_KIND_ADDRESS = 20, /* noh_address */
  NOH_KIND_REPLY = 21,   /* noh_reply * */
  NOH_KIND_FUTURE = 22,  /* noh_future *; Local */
  NOH_KIND_GROUP = 23    /* noh_group *; Local */
} noh_kind;

/* A type's traits are those of all its fields, or-ed together. */
enum {
  NOH_TRAIT_COUNTED = 1, /* holds a counted kind; without this trait noh never reads the fields */
  NOH_TRAIT_LOCAL = 2,   /* must stay in its actor */
  NOH_TRAIT_RAW = 4      /* holds a raw pointer or an undescribed struct; implies Local */
};

typedef struct noh_type noh_type;

typedef struct noh_field {
  const char *name;
  const noh_type *type; /* for NOH_KIND_STRUCT */
  uint32_t kind;        /* a noh_kind */
  uint32_t offset;
  uint32_t size;  /* of one item */
  uint32_t count; /* items of an array; 0 for a field that is no array */
} noh_field;

struct noh_type {
  const char *name;
  const noh_field *fields;
  uint32_t size;
  uint16_t field_count;
  uint16_t traits;
  const void *reserved;
};

/* In the next four, `value` and `slot` point to a value of a counted `kind`, or to a struct that
 * `type` describes. `type` is read for NOH_KIND_STRUCT alone. */

/* Keeps *value in *slot, which must hold a kept value or zeros. What it overwrites stays valid
 * until the step ends. Panics if `slot` is a local variable. */
NOH_API void noh_set(noh_kind kind, const noh_type *type, void *slot, const void *value);

/* Copies *value to the variable *slot, whose old bytes are not read, and keeps it valid until the
 * step ends, past any inner scope. Panics if `slot` is in the running actor's state or frame. */
NOH_API void noh_let(noh_kind kind, const noh_type *type, void *slot, const void *value);

/* For values kept in memory that noh does not know. Each retain needs one release, which takes
 * effect at once. Any thread may call them, unless the value is Local. */
NOH_API void noh_retain(noh_kind kind, const noh_type *type, const void *value);
NOH_API void noh_release(noh_kind kind, const noh_type *type, const void *value);

NOH_EXTERN_C_END_

#endif
