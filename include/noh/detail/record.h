/* From parsed fields to a struct and its descriptor. State, messages, frames and NOH_STRUCTs are
 * all such records. These macros work at file scope and inside a function. */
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

/* Passes choose by a field's form, by pasting it into a macro's name. A malformed field's generated
 * name is no parameter, so the `extern` declares it for the code that packs the arguments. */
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

/* `k[3]` or `*k` in the place of a name would declare a member that its descriptor does not fit.
 * As a parameter, only a plain name leaves the type a char. */
#define NOH_CHECK_NAME_(where, name)                           \
  NOH_REQUIRE_(NOH_IS_SAME_TYPE_(void(char name), void(char)), \
               where #name " is not a name: write (type *, name) or (type, name, count)");

#define NOH_DESCRIBE_FIELD_(with, form, key, T, name, count, written) \
  NOH_DESCRIBE_(key, T) NOH_APPLY_RULE_(key, count, #name, NOH_OPEN_ with)
#define NOH_APPLY_RULE_(...) NOH_APPLY_RULE_TO_(__VA_ARGS__)
#define NOH_APPLY_RULE_TO_(key, count, name, rule, owner) rule(key, count, owner ": field " name)

#define NOH_FIELD_TRAITS_(with, form, key, T, name, count, written) \
  | NOH_TRAITS_IN_(NOH_OWN_(meta, key))

/* The struct's members. TYPE(key, T) gives the type of one that is no array. */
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

#endif
