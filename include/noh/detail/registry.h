/* The descriptors of the NOH_STRUCTs that this file sees.
 *
 * A macro that has only an expression cannot name its struct's descriptor, but it can read a place
 * from the type. The place is the value that __COUNTER__ had at the NOH_STRUCT, so no two structs
 * share one. An entry's address is a constant, good for static initializers. Its contents are
 * written before the program's own constructors run. Pages with no entry are never touched. */
#ifndef NOH_DETAIL_REGISTRY_H
#define NOH_DETAIL_REGISTRY_H

#include "meta.h"

/* Bounded by the bits of a place. */
#define NOH_LAST_PLACE_ 2000

/* Refuses `who` if the value of __COUNTER__ that it took is above `last`. */
#define NOH_CHECK_COUNTER_(who, taken, last)   \
  NOH_REQUIRE_(                                \
      (taken) <= last,                         \
      who " comes after more than " NOH_TEXT_( \
          last) " uses of __COUNTER__, "       \
                "which each NOH_STRUCT, NOH_BEGIN, await and NOH_END takes: split this file")

static noh_type noh_registry_[NOH_LAST_PLACE_ + 1] NOH_UNUSED_;

#define NOH_REGISTER_(Name, place, ...)                                              \
  __attribute__((__constructor__(101))) static void NOH_OWN_(register, Name)(void) { \
    noh_registry_[place] = (noh_type)__VA_ARGS__;                                    \
  }

/* The descriptor of the struct that has this meta, or of what the vector, map, record or box holds.
 * It is NULL for any other kind. */
#define NOH_DESCRIPTOR_IN_(meta)                                \
  __builtin_choose_expr(NOH_IS_REGISTERED_(NOH_KIND_IN_(meta)), \
                        &noh_registry_[NOH_PLACE_IN_(meta)], (noh_type *)0)
#define NOH_IS_REGISTERED_(kind) \
  (kind == NOH_KIND_STRUCT || (kind >= NOH_KIND_VECTOR && kind <= NOH_KIND_BOX))

/* The first two arguments of noh_set and its like. */
#define NOH_KIND_AND_DESCRIPTOR_(meta) (noh_kind) NOH_KIND_IN_(meta), NOH_DESCRIPTOR_IN_(meta)

#endif
