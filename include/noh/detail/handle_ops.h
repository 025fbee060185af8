/* Checked access to what is inside handles, addresses and other counted values.
 * `who` names the public macro. Every argument is evaluated once. */
#ifndef NOH_DETAIL_HANDLE_OPS_H
#define NOH_DETAIL_HANDLE_OPS_H

#include "../actor.h"
#include "describe.h"

/* A void expression that refuses `x` unless accepts(its kind) holds. */
#define NOH_EXPECT_KIND_(accepts, x, message)            \
  __extension__({                                        \
    NOH_DESCRIBE_(given, __typeof__(x))                  \
    NOH_REQUIRE_(accepts(NOH_KIND_OF_(given)), message); \
  })

#define NOH_IS_STRONG_(kind) (kind == NOH_KIND_ACTOR)
#define NOH_IS_WEAK_(kind) (kind == NOH_KIND_WEAK)
#define NOH_IS_HANDLE_(kind) (NOH_IS_STRONG_(kind) || NOH_IS_WEAK_(kind))
#define NOH_IS_TARGET_(kind) (NOH_IS_HANDLE_(kind) || kind == NOH_KIND_ADDRESS)
#define NOH_IS_REFERENCE_(kind) (kind >= NOH_KIND_STR)
#define NOH_IS_ONE_WORD_(kind) (NOH_IS_REFERENCE_(kind) && kind != NOH_KIND_ADDRESS)

/* The first word of a counted value, which is null exactly when the value is. */
static inline void *noh_first_word_(const void *value) {
  void *word;
  __builtin_memcpy(&word, value, sizeof word);
  return word;
}

#define NOH_FIRST_WORD_(x) noh_first_word_(NOH_TEMPORARY_(x))
#define NOH_CHECKED_WORD_(accepts, x, message) \
  (NOH_EXPECT_KIND_(accepts, x, message), NOH_FIRST_WORD_(x))

/* The `related` member of a handle's union names the type of the result. */
#define NOH_CONVERT_HANDLE_(accepts, related, convert, x, message) \
  (NOH_EXPECT_KIND_(accepts, x, message), (__typeof__(*(x).related)){convert((x).noh_ref_)})

/* The kind of `a`, if it and `b` refer to actors of one type or are addresses of one type. */
#define NOH_COMMON_KIND_(accepts, a, b, message)                                          \
  __extension__({                                                                         \
    NOH_DESCRIBE_BOTH_(a, b)                                                              \
    NOH_REQUIRE_(accepts(NOH_KIND_OF_(first)) && accepts(NOH_KIND_OF_(second)), message); \
    NOH_REQUIRE_(NOH_IS_SAME_TYPE_(NOH_FAMILY_(first), NOH_FAMILY_(second)), message);    \
    (noh_kind) NOH_KIND_OF_(first);                                                       \
  })
/* A type that the strong and weak handles of one actor type share; see actor_type.h. */
#define NOH_FAMILY_(key) __typeof__(((NOH_OWN_(value, key) *)0)->noh_family_)

static inline bool noh_same_(noh_kind kind, const void *a, const void *b) {
  if (kind == NOH_KIND_ADDRESS)
    return noh_address_equal(*(const noh_address *)a, *(const noh_address *)b);
  return noh_actor_compare(noh_first_word_(a), noh_first_word_(b)) == 0;
}

/* `count` is noh_retain or noh_release. */
#define NOH_COUNT_(who, count, x)                                                    \
  __extension__({                                                                    \
    NOH_DESCRIBE_(held, __typeof__(x))                                               \
    NOH_REQUIRE_(NOH_IS_(COUNTED, held),                                             \
                 who " needs a counted value, or a NOH_STRUCT that holds one");      \
    NOH_REQUIRE_(!NOH_IS_(LIMITED, held) && !NOH_IS_(BOXED, held),                   \
                 who " cannot count a limited value or a box, which has one owner"); \
    const noh_value_held_ noh_held_ = (x);                                           \
    count(NOH_KIND_AND_DESCRIPTOR_(noh_meta_held_), &noh_held_);                     \
  })

#endif
