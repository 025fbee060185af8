/* Generates foreign types. Each is registered as a struct with no fields and a `destroy` hook. */
#ifndef NOH_DETAIL_FOREIGN_TYPE_H
#define NOH_DETAIL_FOREIGN_TYPE_H

#include "counted.h"
#include "describe.h"

/* `destruction` is an expression in noh_it_, a pointer to the value. The const member refuses `=`,
 * as in counted.h. */
#define NOH_DEFINE_FOREIGN_(Name, place, its_traits, members, destruction)                  \
  NOH_CHECK_COUNTER_(#Name, place, NOH_LAST_PLACE_);                                        \
  typedef union NOH_META_MARK_ Name {                                                       \
    members const char noh_a_limited_value_cannot_be_copied;                                \
    NOH_META_MEMBER_(NOH_META_(NOH_KIND_STRUCT, its_traits, place))                         \
  } Name;                                                                                   \
  static inline void NOH_OWN_(destroy, Name)(void *noh_value_) {                            \
    Name *noh_it_ = noh_value_;                                                             \
    (void)destruction;                                                                      \
  }                                                                                         \
  static const noh_type_hooks NOH_OWN_(hooks, Name) = {.destroy = NOH_OWN_(destroy, Name)}; \
  NOH_REGISTER_(Name, place,                                                                \
                {.name = #Name,                                                             \
                 .size = sizeof(Name),                                                      \
                 .traits = its_traits,                                                      \
                 .hooks = &NOH_OWN_(hooks, Name)})                                          \
  NOH_META_DECLARE_(Name, NOH_META_(NOH_KIND_STRUCT, its_traits, place))

#define NOH_DEFINE_NATIVE_(Name, place, P, destructor)                             \
  NOH_REQUIRE_(NOH_CLASS_(__typeof__(P)) == NOH_CLASS_POINTER_,                    \
               #Name ": NOH_NATIVE needs a pointer type");                         \
  NOH_DEFINE_FOREIGN_(Name, place, NOH_LIMITED_TRAITS_, __typeof__(P) noh_native_; \
                      __typeof__(P) const pointer;, destructor(noh_it_->pointer))

#define NOH_DEFINE_OPAQUE_(Name, place, T, destructor)                                          \
  NOH_DEFINE_FOREIGN_(Name, place, NOH_LIMITED_TRAITS_ | NOH_TRAIT_PINNED, __typeof__(T) value; \
                      , destructor(&noh_it_->value))

/* Describes the type of `slot`, with the key `owner`, and checks that it can take a move. */
#define NOH_DESCRIBE_OWNER_(who, slot)                                                         \
  NOH_DESCRIBE_(owner, __typeof__(slot))                                                       \
  NOH_REQUIRE_(NOH_IS_(LIMITED, owner) || NOH_IS_(BOXED, owner),                               \
               who " needs a limited value, such as a native pointer, or a box: use NOH_SET"); \
  NOH_REQUIRE_(!NOH_IS_(PINNED, owner), who " cannot move an opaque struct");                  \
  NOH_REQUIRE_(!NOH_IS_CONST_(owner), who " cannot store in what is const");

/* A box can be taken from any expression, but a limited value only from its owner. The branch not
 * chosen must compile as well. */
#define NOH_MOVE_(slot, source)                                                                  \
  __extension__({                                                                                \
    NOH_DESCRIBE_OWNER_("NOH_MOVE", slot)                                                        \
    NOH_REQUIRE_(NOH_IS_(LIMITED, owner)                                                         \
                     ? NOH_IS_SAME_TYPE_(__typeof__(source) *, noh_type_owner_ *)                \
                     : NOH_IS_SAME_TYPE_(__typeof__(source), noh_type_owner_),                   \
                 "NOH_MOVE needs a source of the same type as its destination, and not const");  \
    __builtin_choose_expr(                                                                       \
        NOH_IS_(LIMITED, owner),                                                                 \
        noh_move(                                                                                \
            NOH_KIND_AND_DESCRIPTOR_(noh_meta_owner_), &(slot),                                  \
            &__builtin_choose_expr(NOH_IS_(LIMITED, owner), source, *(char *)noh_untyped_(""))), \
        noh_set(NOH_KIND_AND_DESCRIPTOR_(noh_meta_owner_), &(slot), NOH_TEMPORARY_(source)));    \
  })

#endif
