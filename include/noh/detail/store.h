/* Storing a value of any type: the common part of NOH_SET, NOH_LET, the awaits and NOH_WAIT. */
#ifndef NOH_DETAIL_STORE_H
#define NOH_DETAIL_STORE_H

#include "../shared.h"
#include "context.h"
#include "describe.h"

/* Describes the type of `lvalue`, with the key `slot`, and checks that it can be written.
 * `who` names the public macro. */
#define NOH_DESCRIBE_SLOT_(who, lvalue)                                                   \
  NOH_DESCRIBE_(slot, __typeof__(lvalue))                                                 \
  NOH_REQUIRE_(!NOH_IS_ARRAY_(slot), who " cannot store a whole array: store its items"); \
  NOH_REQUIRE_(!NOH_IS_(LIMITED, slot),                                                   \
               who " cannot copy a limited value: use NOH_MOVE or NOH_ADOPT");            \
  NOH_REQUIRE_(NOH_IS_WRITABLE_(slot), who " cannot store in what is const, such as a parameter");

/* After that macro, refuses to bind a counted place that NOH_EDIT gives, since that is an owner. It
 * hides the tag of context.h, and compiles the lvalue once more, for a NOH_EDIT in it to notice. */
#define NOH_CHECK_BOUND_(lvalue)                    \
  {                                                 \
    struct noh_in_binding_ {                        \
      char inside[NOH_IS_(COUNTED, slot) ? 64 : 1]; \
    };                                              \
    (void)sizeof(&(lvalue));                        \
  }
#define NOH_CHECK_NOTHING_(lvalue)

/* After NOH_DESCRIBE_SLOT_, stores the lvalue `value` through the variable `pointer`: by `keep`,
 * which is noh_set or noh_let, if the type is counted, else by `=`. The branch not chosen must
 * compile as well, so for a counted type it assigns to a char. */
#define NOH_STORE_(keep, pointer, value)                                                   \
  __builtin_choose_expr(                                                                   \
      NOH_IS_(COUNTED, slot),                                                              \
      keep(NOH_KIND_AND_DESCRIPTOR_(noh_meta_slot_), noh_untyped_(pointer), &value),       \
      (void)(*__builtin_choose_expr(NOH_IS_(COUNTED, slot), (char *)noh_untyped_(pointer), \
                                    pointer) =                                             \
                 __builtin_choose_expr(NOH_IS_(COUNTED, slot), (char)0, value)))

/* Declares `name`, the value to be stored in a slot that is described with `key`. It is shared
 * before the slot is evaluated, which may be a write to that very value. */
#define NOH_TAKE_VALUE_(key, who, name, ...)                                                       \
  typedef NOH_VALUE_TYPE_(__VA_ARGS__) NOH_OWN_(offered, key);                                     \
  NOH_REQUIRE_(                                                                                    \
      !NOH_IS_(COUNTED, key) || NOH_IS_SAME_TYPE_(NOH_OWN_(offered, key), NOH_OWN_(value, key)) || \
          (NOH_OWN_(structural, key) != 0 && NOH_IS_SAME_TYPE_(NOH_OWN_(offered, key), void *)),   \
      who " needs a value of the same type as its destination");                                   \
  const NOH_OWN_(value, key) name = (__VA_ARGS__);                                                 \
  __builtin_choose_expr(NOH_IS_(NESTED, key),                                                      \
                        noh_share(NOH_KIND_AND_DESCRIPTOR_(NOH_OWN_(meta, key)), &name), (void)0);

/* The value is evaluated before the slot, so it may move the array that the slot is in. */
#define NOH_ASSIGN_(who, keep, CHECK, lvalue, ...)                \
  __extension__({                                                 \
    NOH_DESCRIBE_SLOT_(who, lvalue)                               \
    NOH_REQUIRE_(NOH_IS_(LIMITED, slot) || !NOH_IS_(BOXED, slot), \
                 who " cannot copy a box: use NOH_MOVE");         \
    CHECK(lvalue)                                                 \
    NOH_TAKE_VALUE_(slot, who, noh_new_, __VA_ARGS__)             \
    noh_type_slot_ *const noh_slot_ = &(lvalue);                  \
    NOH_STORE_(keep, noh_slot_, noh_new_);                        \
  })

/* Declarations that refuse `lvalue` unless it has exactly the type of the answer of `Future`. */
#define NOH_DESCRIBE_DESTINATION_(who, lvalue, Future)                                          \
  typedef NOH_PAYLOAD_((Future)0) noh_answer_type_;                                             \
  NOH_REQUIRE_(!NOH_IS_VOID_(noh_answer_type_), who " takes no destination for a void answer"); \
  NOH_DESCRIBE_SLOT_(who, lvalue)                                                               \
  NOH_REQUIRE_(NOH_IS_VOID_(noh_answer_type_) ||                                                \
                   NOH_IS_SAME_TYPE_(noh_answer_type_, noh_value_slot_),                        \
               who " needs a destination of exactly the type of the answer");

/* After that macro, stores the answer at the pointer `answer` in `lvalue`. */
#define NOH_TAKE_ANSWER_(keep, lvalue, answer)        \
  {                                                   \
    const noh_value_slot_ *const noh_new_ = (answer); \
    noh_type_slot_ *const noh_slot_ = &(lvalue);      \
    NOH_STORE_(keep, noh_slot_, *noh_new_);           \
  }

#endif
