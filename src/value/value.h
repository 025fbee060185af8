/* Keeping and letting go of described values. */
#ifndef NOH_VALUE_VALUE_H
#define NOH_VALUE_VALUE_H

#include "os/compiler.h"

#include <noh/type.h>

/* Whether a value of that kind, and for a struct that type, holds anything counted. */
static inline bool value_is_counted(uint32_t kind, const noh_type *type) {
  return kind == NOH_KIND_STRUCT ? (type->traits & NOH_TRAIT_COUNTED) != 0 : kind >= NOH_KIND_STR;
}

static inline void fields_retain(const noh_type *type, const void *fields) {
  if (type->traits & NOH_TRAIT_COUNTED)
    noh_retain(NOH_KIND_STRUCT, type, fields);
}

/* Last field first. */
static inline void fields_release(const noh_type *type, const void *fields) {
  if (type->traits & NOH_TRAIT_COUNTED)
    noh_release(NOH_KIND_STRUCT, type, fields);
}

#endif
