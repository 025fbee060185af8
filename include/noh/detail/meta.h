/* A type's meta: one integer constant that holds its kind, its traits and, for a NOH_STRUCT, its
 * place in the registry.
 *
 * A registered type carries its meta in such a way that it can be read from the type alone, and so
 * through any typedef or expression. To register `struct T`, or a union:
 *
 *     struct NOH_META_MARK_ T { members; NOH_META_MEMBER_(meta) };
 *     NOH_META_DECLARE_(struct T, meta);
 *
 * NOH_META_READ_(key, T) then declares the constant noh_carried_<key>_: the meta of the unqualified
 * object type T, or 0 if T is not registered. */
#ifndef NOH_DETAIL_META_H
#define NOH_DETAIL_META_H

#include "../type.h"
#include "tokens.h"

/* 6 bits of kind, 10 of traits and 11 of place. */
#define NOH_META_(kind, traits, place) ((kind) | (traits) << 6 | (place) << 16)
#define NOH_KIND_IN_(meta) ((meta) % 64)
#define NOH_TRAITS_IN_(meta) ((meta) / 64 % 1024)
#define NOH_PLACE_IN_(meta) ((meta) / 65536)
#define NOH_HAS_TRAIT_(meta, trait) ((NOH_TRAITS_IN_(meta) & (trait)) != 0)

#ifdef __clang__

/* The meta is in the return type of an overload, which is never called. Each registered type adds
 * one, and this is for all others. */
__attribute__((__overloadable__)) char (*noh_meta_overload_(const volatile void *))[1];

#define NOH_META_MARK_
#define NOH_META_MEMBER_(meta)
#define NOH_META_DECLARE_(T, meta) \
  __attribute__((__overloadable__)) char(*noh_meta_overload_(const volatile T *))[1 + (meta)]
#define NOH_META_READ_(key, T) \
  enum { NOH_OWN_(carried, key) = (int)sizeof(*noh_meta_overload_((T *)0)) - 1 };

#else

/* The meta is spelled in a last member of no size, a bit at a time: an array of one empty struct
 * is 0, and of two is 1. A zero-length array of char[meta] would be shorter to read, but gcc looks
 * at its item type when it passes the struct by value, which changes the calling convention. */
__extension__ typedef struct {
} noh_nothing_;

// clang-format off
#define NOH_EACH_META_BIT_(op, x)                                                                  \
  op(x, 0) op(x, 1) op(x, 2) op(x, 3) op(x, 4) op(x, 5) op(x, 6) op(x, 7) op(x, 8) op(x, 9)        \
  op(x, 10) op(x, 11) op(x, 12) op(x, 13) op(x, 14) op(x, 15) op(x, 16) op(x, 17) op(x, 18)        \
  op(x, 19) op(x, 20) op(x, 21) op(x, 22) op(x, 23) op(x, 24) op(x, 25) op(x, 26)
#define NOH_WRITE_BIT_(meta, n) noh_nothing_ bit##n[1 + ((meta) >> n & 1)];
#define NOH_READ_BIT_(bits, n) \
  | _Generic(&((bits *)0)->bit##n, noh_nothing_(*)[2]: 1 << n, default: 0)
// clang-format on

/* The mark has no effect, but it can be tested for, which a member's presence cannot. */
#define NOH_META_MARK_ __attribute__((__warn_if_not_aligned__(1)))
#define NOH_META_MEMBER_(meta)               \
  struct {                                   \
    NOH_EACH_META_BIT_(NOH_WRITE_BIT_, meta) \
  } noh_meta_[1];
#define NOH_META_DECLARE_(T, meta) NOH_TAKE_SEMICOLON_

struct noh_unregistered_ {
  NOH_META_MEMBER_(0)
};

/* Both branches of a choice must compile, so a type with no meta is swapped for one whose meta is 0
 * before the member is named. */
#define NOH_IS_MARKED_(T) __builtin_has_attribute(T, __warn_if_not_aligned__(1))
#define NOH_CARRIER_(T) \
  __builtin_choose_expr(NOH_IS_MARKED_(T), (T *)0, (struct noh_unregistered_ *)0)

#define NOH_META_READ_(key, T)                                         \
  typedef __typeof__(*NOH_CARRIER_(T)->noh_meta_) NOH_OWN_(bits, key); \
  enum { NOH_OWN_(carried, key) = 0 NOH_EACH_META_BIT_(NOH_READ_BIT_, NOH_OWN_(bits, key)) };

#endif

#endif
