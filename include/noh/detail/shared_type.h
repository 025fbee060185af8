/* Generates the types of vectors, maps and records. What each holds is a record in the sense of
 * record.h, whose descriptor has the type's place in the registry. */
#ifndef NOH_DETAIL_SHARED_TYPE_H
#define NOH_DETAIL_SHARED_TYPE_H

#include "../shared.h"
#include "container_type.h"

#define NOH_SHARED_UNION_(Name, kind, place, members) \
  NOH_CHECK_COUNTER_(#Name, place, NOH_LAST_PLACE_);  \
  NOH_UNION_OF_META_(                                 \
      Name, NOH_META_(kind, NOH_TRAIT_COUNTED | NOH_TRAIT_NESTED, place), void *noh_ref_; members)

/* Defines `struct tag`, and registers it under the name of what holds it. */
#define NOH_CONTENTS_(Name, place, tag, rule, fields) \
  NOH_CONTENTS_AS_(NOH_MEMBER_TYPE_, Name, place, tag, rule, fields)
#define NOH_CONTENTS_AS_(TYPE, Name, place, tag, rule, fields) \
  NOH_RECORD_AS_(TYPE, Name, tag, #Name, rule, fields)         \
  NOH_REGISTER_(Name, place, NOH_RECORD_TYPE_(Name, struct tag, #Name))

/* `noh_key_` has the type of a step into the value, and `noh_item_` that of where it leads. */
#define NOH_TABLE_UNION_(Name, kind, place, Key, item) \
  NOH_SHARED_UNION_(Name, kind, place, Key *noh_key_;  \
                    NOH_MEMBER_TYPE_(item, NOH_OWN_(value, item)) * noh_item_;)

#define NOH_DEFINE_VECTOR_(Name, place, key, T)                       \
  NOH_CONTENTS_(Name, place, NOH_OWN_(entry, Name), NOH_RULE_SHARED_, \
                NOH_PARSE_(Name, ~, (T, item)))                       \
  NOH_TABLE_UNION_(Name, NOH_KIND_VECTOR, place, size_t, key);        \
  NOH_VECTOR_FUNCTIONS_(Name, NOH_OWN_(value, key), &noh_registry_[place])

#define NOH_VECTOR_FUNCTIONS_(Name, Item, type)                                              \
  NOH_INLINE_ Name Name##_from(const Item *noh_items_, size_t noh_count_) {                  \
    return (Name){noh_vector_from(type, noh_items_, noh_count_)};                            \
  }                                                                                          \
  NOH_INLINE_ size_t Name##_size(Name noh_in_) { return noh_vector_size(noh_in_.noh_ref_); } \
  NOH_INLINE_ Item Name##_get(Name noh_in_, size_t noh_index_) {                             \
    return *(const Item *)noh_vector_at(noh_in_.noh_ref_, noh_index_);                       \
  }                                                                                          \
  NOH_INLINE_ const Item *Name##_items(Name noh_in_) {                                       \
    return noh_vector_items(noh_in_.noh_ref_);                                               \
  }                                                                                          \
  NOH_TAKE_SEMICOLON_

#define NOH_DEFINE_MAP_(Name, place, first, K, second, V)                      \
  NOH_CONTENTS_(Name, place, NOH_OWN_(entry, Name), NOH_RULE_SHARED_,          \
                NOH_PARSE_(Name, ~, (K, key), (V, value)))                     \
  NOH_CHECK_FLAT_(first, #Name ": the key")                                    \
  NOH_TABLE_UNION_(Name, NOH_KIND_MAP, place, NOH_OWN_(value, first), second); \
  NOH_MAP_FUNCTIONS_(Name, NOH_OWN_(value, first), NOH_OWN_(value, second),    \
                     struct NOH_OWN_(entry, Name))

#define NOH_MAP_FUNCTIONS_(Name, Key, Item, Entry)                                        \
  NOH_INLINE_ size_t Name##_size(Name noh_in_) { return noh_map_size(noh_in_.noh_ref_); } \
  NOH_INLINE_ const Item *Name##_find(Name noh_in_, Key noh_key_) {                       \
    return noh_map_find(noh_in_.noh_ref_, &noh_key_);                                     \
  }                                                                                       \
  NOH_GET_OR_ZEROS_(Name, Key, Item)                                                      \
  NOH_INLINE_ Key Name##_key_at(Name noh_in_, size_t noh_index_) {                        \
    return ((const Entry *)noh_map_at(noh_in_.noh_ref_, noh_index_))->key;                \
  }                                                                                       \
  NOH_INLINE_ Item Name##_value_at(Name noh_in_, size_t noh_index_) {                     \
    return ((const Entry *)noh_map_at(noh_in_.noh_ref_, noh_index_))->value;              \
  }                                                                                       \
  NOH_TAKE_SEMICOLON_

/* clang names the first const member when it refuses `=`, so one with advice precedes `fields`. */
#define NOH_DECLARE_RECORD_(Name, taken) NOH_DECLARE_NAMED_RECORD_(Name, taken)
#define NOH_DECLARE_NAMED_RECORD_(Name, taken)                                                     \
  typedef struct Name##_fields Name##_fields;                                                      \
  enum { NOH_OWN_(place, Name) = taken };                                                          \
  NOH_SHARED_UNION_(Name, NOH_KIND_RECORD, taken, void *const noh_assign_with_NOH_SET_or_NOH_LET_; \
                    const Name##_fields *const fields; Name##_fields * noh_fields_;)

/* See NOH_IS_WRITABLE_. */
#define NOH_SHARED_MEMBER_TYPE_(key, T) \
  NOH_TYPE_IF_(NOH_NEEDS_CONST_(key), const volatile NOH_OWN_(value, key), __typeof__(T))

#define NOH_DEFINE_RECORD_(...) NOH_DEFINE_NAMED_RECORD_(__VA_ARGS__)
#define NOH_DEFINE_NAMED_RECORD_(Name, ...)                                             \
  NOH_CONTENTS_AS_(NOH_SHARED_MEMBER_TYPE_, Name, NOH_OWN_(place, Name), Name##_fields, \
                   NOH_RULE_SHARED_, NOH_PARSE_(Name, __VA_ARGS__))                     \
  NOH_TAKE_SEMICOLON_

#define NOH_MAKE_RECORD_(...) NOH_MAKE_NAMED_RECORD_(__VA_ARGS__)
#define NOH_MAKE_NAMED_RECORD_(Name, ...)                                            \
  __extension__({                                                                    \
    NOH_CHECK_LITERAL_(Name##_fields, __VA_ARGS__)                                   \
    (Name){noh_untyped_(noh_record_new(&noh_registry_[NOH_OWN_(place, Name)],        \
                                       NOH_VALUE_OF_(Name##_fields, __VA_ARGS__)))}; \
  })

#endif
