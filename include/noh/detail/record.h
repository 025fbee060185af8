/* From parsed fields to a struct and its descriptor. State, messages, frames and NOH_STRUCTs are
 * all such records. These macros work at file scope and inside a function.
 *
 * The way of a field list through the macro layer:
 *
 *   parse.h        reads it once, with the help of list.h and tokens.h
 *   describe.h     finds each type's kind and traits, from meta.h, structural.h and registry.h
 *   rules.h        refuses a type that may not stand there
 *   record.h       lays out the struct and its descriptor
 *   parameters.h   makes parameters of the fields, and packs and unpacks them
 *
 * actor_type.h, behaviour.h, address_type.h and resume.h build the public definitions from these.
 * store.h, handle_ops.h and future_ops.h describe expressions instead of fields, and context.h
 * tells any of them where it stands. describe.h says how to add a kind or a trait, and rules.h how
 * to add a rule.
 *
 * To add a macro that takes fields, follow NOH_DEFINE_STATE_, or NOH_DEFINE_DO_ for a function:
 *
 *   1. Give it a fixed argument just before the fields, as the list's head, so they may be none.
 *   2. Pass NOH_PARSE_(id, head, fields...) to a second macro. The id is a name that the user owns.
 *   3. There, use NOH_RECORD_ for a struct, or NOH_DESCRIBE_FIELDS_ and then parameters.h. Walk the
 *      fields with NOH_EACH_FIELD_, whose uses cannot nest.
 *   4. Name whatever else it declares with NOH_OWN_, and add a use to tests/compile/names.c. */
#ifndef NOH_DETAIL_RECORD_H
#define NOH_DETAIL_RECORD_H

#include "parse.h"
#include "rules.h"

/* Describes each field and holds it to `rule`; `owner` names the list in errors. Declares the
 * constant noh_traits_<id>_. The other macros here need this one before them. */
#define NOH_DESCRIBE_FIELDS_(id, owner, rule, fields)         \
  NOH_EACH_FIELD_(NOH_CHECK_FORM_, owner, fields)             \
  NOH_EACH_FIELD_(NOH_DESCRIBE_FIELD_, (rule, owner), fields) \
  enum { NOH_OWN_(traits, id) = 0 NOH_EACH_FIELD_(NOH_FIELD_TRAITS_, ~, fields) };

#define NOH_CHECK_FORM_(owner, form, key, T, name, count, written) \
  NOH_CHECK_##form##_(owner ": ", name, count, written)
#define NOH_CHECK_scalar_(where, name, count, written) NOH_CHECK_NAME_(where, name)
#define NOH_CHECK_array_(where, name, count, written) \
  NOH_CHECK_NAME_(where, name)                        \
  NOH_REQUIRE_((count) > 0, where "field " #name " needs a count above 0");
#define NOH_CHECK_malformed_(where, name, count, written)                     \
  NOH_REQUIRE_(0, where NOH_WRITTEN_TEXT_ written                             \
               " is not a field: write (type, name) or (type, name, count)"); \
  extern int name;
#define NOH_CHECK_surplus_(where, name, count, written) \
  NOH_REQUIRE_(0, where "a list takes at most 64 fields: group some in a NOH_STRUCT");

/* `k[3]` or `*k` in the place of a name would declare a member that its descriptor does not fit. */
#define NOH_CHECK_NAME_(where, name)                           \
  NOH_REQUIRE_(NOH_IS_SAME_TYPE_(void(char name), void(char)), \
               where #name " is not a name: write (type *, name) or (type, name, count)");

#define NOH_DESCRIBE_FIELD_(with, form, key, T, name, count, written) \
  NOH_DESCRIBE_(key, T) NOH_APPLY_RULE_(key, count, #name, NOH_OPEN_ with)
#define NOH_APPLY_RULE_(...) NOH_APPLY_RULE_TO_(__VA_ARGS__)
#define NOH_APPLY_RULE_TO_(key, count, name, rule, owner) rule(key, count, owner ": field " name)

#define NOH_FIELD_TRAITS_(with, form, key, T, name, count, written) \
  | NOH_TRAITS_IN_(NOH_OWN_(meta, key))

/* The struct's members. */
#define NOH_MEMBERS_(fields) NOH_MEMBERS_AS_(NOH_MEMBER_TYPE_, fields)
#define NOH_MEMBERS_AS_(TYPE, fields) NOH_EACH_FIELD_(NOH_MEMBER_, TYPE, fields)

#define NOH_MEMBER_(TYPE, form, key, T, name, count, written) \
  NOH_MEMBER_##form##_(TYPE, key, T, name, count, written)
#define NOH_MEMBER_scalar_(TYPE, key, T, name, count, written) TYPE(key, T) name NOH_REALIGN_(key);
#define NOH_MEMBER_array_(TYPE, key, T, name, count, written) \
  NOH_MEMBER_TYPE_(key, T) name[count] NOH_REALIGN_(key);     \
  NOH_GUARD_ARRAY_(key)
#define NOH_MEMBER_malformed_(TYPE, key, T, name, count, written) \
  T name;                                                         \
  NOH_WRITTEN_DECLARATION_ written;
#define NOH_MEMBER_surplus_(TYPE, key, T, name, count, written) T name;

/* It spells T rather than the typedef, so that errors and debuggers show the user's own words. */
#define NOH_MEMBER_TYPE_(key, T) \
  NOH_TYPE_IF_(NOH_NEEDS_CONST_(key), const NOH_OWN_(value, key), __typeof__(T))

/* Gives a collected reference the place that any other pointer would have. */
#define NOH_REALIGN_(key) \
  __attribute__((__aligned__(NOH_KIND_OF_(key) == NOH_KIND_GC ? sizeof(void *) : 1)))

/* clang does not look inside an array for const members, and would allow `=` on a struct whose
 * counted fields are all arrays. A const bit-field of no width refuses it. Before clang 15 such a
 * field changes how a struct of floats is passed, except on x86-64. */
#if defined(__clang__) && (__clang_major__ >= 15 || defined(__x86_64__))
#define NOH_GUARD_ARRAY_(key) NOH_TYPE_IF_(NOH_IS_(COUNTED, key), const char, char) : 0;
#else
#define NOH_GUARD_ARRAY_(key)
#endif

/* Defines noh_table_<id>_, the field descriptors of the complete struct type `Record`. */
#define NOH_FIELD_TABLE_(id, Record, fields)                                                \
  NOH_REQUIRE_(sizeof(Record) <= UINT32_MAX, "a list of fields must take less than 4 GiB"); \
  __extension__ static const noh_field NOH_OWN_(table, id)[] NOH_UNUSED_ = {                \
      NOH_EACH_FIELD_(NOH_FIELD_ENTRY_, Record, fields)};

#define NOH_FIELD_ENTRY_(Record, form, key, T, member, items, written) \
  {.name = #member,                                                    \
   .type = NOH_DESCRIPTOR_IN_(NOH_OWN_(meta, key)),                    \
   .kind = NOH_KIND_OF_(key),                                          \
   .offset = __builtin_offsetof(Record, member),                       \
   .size = sizeof(NOH_OWN_(value, key)),                               \
   .count = (items)},

/* The initializer of the record's noh_type. */
#define NOH_RECORD_TYPE_(id, Record, text) \
  NOH_HOOKED_TYPE_(id, Record, text, NOH_OWN_(traits, id), NULL)
#define NOH_HOOKED_TYPE_(id, Record, text, its_traits, its_hooks)                        \
  {                                                                                      \
    .name = text, .fields = NOH_OWN_(table, id), .size = sizeof(Record),                 \
    .field_count = sizeof NOH_OWN_(table, id) / sizeof(noh_field), .traits = its_traits, \
    .hooks = its_hooks                                                                   \
  }

/* All of the above, for `struct tag`. */
#define NOH_RECORD_(id, tag, owner, rule, fields) \
  NOH_RECORD_AS_(NOH_MEMBER_TYPE_, id, tag, owner, rule, fields)
#define NOH_RECORD_AS_(TYPE, id, tag, owner, rule, fields)    \
  NOH_DESCRIBE_FIELDS_(id, owner, rule, fields)               \
  __extension__ struct tag { NOH_MEMBERS_AS_(TYPE, fields) }; \
  NOH_FIELD_TABLE_(id, struct tag, fields)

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
