/* Generates a NOH_STRUCT: a record that carries its meta, and has a place in the registry. */
#ifndef NOH_DETAIL_STRUCT_TYPE_H
#define NOH_DETAIL_STRUCT_TYPE_H

#include "record.h"

/* Defines noh_copy_<Name>_, for NOH_NEW. A struct that is copied whole is first built on the stack,
 * and reading it back in wider pieces stalls the processor. */
#define NOH_FIELD_COPIER_(Name, fields)                                                    \
  NOH_UNUSED_ static inline void NOH_OWN_(copy, Name)(void *noh_to_ NOH_UNUSED_,           \
                                                      const void *noh_from_ NOH_UNUSED_) { \
    NOH_EACH_FIELD_(NOH_COPY_FIELD_, Name, fields)                                         \
  }
#define NOH_COPY_FIELD_(Name, form, key, T, name, count, written)            \
  __builtin_memcpy((char *)noh_to_ + __builtin_offsetof(Name, name),         \
                   (const char *)noh_from_ + __builtin_offsetof(Name, name), \
                   sizeof(((Name *)0)->name));

/* For NOH_NEW to refuse `Name *` where Name_gc was meant. */
#define NOH_OR_RAW_POINTER_TO_(Name, form, key, T, name, count, written) \
  | (NOH_IS_(RAW, key) && NOH_IS_SAME_TYPE_(NOH_OWN_(value, key), Name *))

/* A record that is registered, and so can be a field of others. TRAITS gives its traits from
 * those of its fields. */
#define NOH_DEFINE_STRUCT_(Name, place, ...) \
  NOH_DEFINE_PARSED_STRUCT_(Name, place, NOH_OPEN_, NULL, NOH_PARSE_(Name, __VA_ARGS__))
#define NOH_DEFINE_PARSED_STRUCT_(Name, place, TRAITS, hooks, fields)                          \
  NOH_CHECK_COUNTER_(#Name, place, NOH_LAST_PLACE_);                                           \
  typedef struct Name Name;                                                                    \
  NOH_DESCRIBE_FIELDS_(Name, #Name, NOH_RULE_STORED_, fields)                                  \
  enum {                                                                                       \
    NOH_OWN_(struct, Name) = NOH_META_(NOH_KIND_STRUCT, TRAITS(NOH_OWN_(traits, Name)), place) \
  };                                                                                           \
  __extension__ struct NOH_META_MARK_ Name {                                                   \
    NOH_MEMBERS_(fields) NOH_META_MEMBER_(NOH_OWN_(struct, Name))                              \
  };                                                                                           \
  NOH_FIELD_COPIER_(Name, fields)                                                              \
  enum { NOH_OWN_(self_raw, Name) = 0 NOH_EACH_FIELD_(NOH_OR_RAW_POINTER_TO_, Name, fields) }; \
  NOH_FIELD_TABLE_(Name, Name, fields)                                                         \
  NOH_REGISTER_(                                                                               \
      Name, place,                                                                             \
      NOH_HOOKED_TYPE_(Name, Name, #Name, NOH_TRAITS_IN_(NOH_OWN_(struct, Name)), hooks))      \
  NOH_META_DECLARE_(Name, NOH_OWN_(struct, Name))

#endif
