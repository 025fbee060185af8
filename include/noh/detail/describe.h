/* Finds the meta of any type.
 *
 * A type is described once, under a key: a word that is unique in its scope, and is pasted into the
 * names of what is declared. Other macros then take the key in the place of the type.
 *
 * To add a kind, number it in type.h, below 64, and give it a type in one of two ways:
 *
 *   - a declared type carries its meta, as in counted.h (meta.h has the general form);
 *   - a type with no declaration is NOH_STRUCTURAL_(kind, T), and has NOH_STRUCTURAL_TRAITS_.
 *
 * handle_ops.h takes every kind from NOH_KIND_STR up to be counted, and null when its first word
 * is. The library keeps and lets go of each kind in src/value.
 *
 * A trait is a bit in type.h, of which a meta holds ten. A struct has those of all its fields,
 * and NOH_IS_ tests for one. tests/compile/clean/types.c pins the kind and traits of each type. */
#ifndef NOH_DETAIL_DESCRIBE_H
#define NOH_DETAIL_DESCRIBE_H

#include "registry.h"
#include "structural.h"

/* Declares what NOH_RECOGNISE_ does, and the constant noh_meta_<key>_. */
#define NOH_DESCRIBE_(key, T)                                                      \
  NOH_RECOGNISE_(key, T)                                                           \
  NOH_META_READ_(key, NOH_OWN_(value, key))                                        \
  NOH_DESCRIBE_AS_(NOH_OWN_(meta, key), NOH_OWN_(type, key), NOH_OWN_(value, key), \
                   NOH_OWN_(pointer, key), (int)NOH_OWN_(carried, key),            \
                   (int)NOH_OWN_(structural, key))

/* A collected reference has to be a true pointer, to a struct that may be incomplete. All that can
 * set it apart from a raw one is its typedef, which so claims less alignment than a pointer has.
 * That survives other typedefs and __typeof__ of an lvalue, which is all that field lists need. */
#define NOH_GC_ALIGNMENT_ (sizeof(void *) / 2)
#define NOH_IS_GC_(T)                                                                          \
  (NOH_CLASS_(T) == NOH_CLASS_POINTER_ && __extension__ __alignof__(T) == NOH_GC_ALIGNMENT_ && \
   sizeof(T) == sizeof(void *))

// clang-format off
#define NOH_DESCRIBE_AS_(meta, Type, Value, Pointer, carried, structural)                          \
  NOH_CLANG_QUIET_("-Wpointer-type-mismatch")                                                      \
  __extension__ enum {                                                                             \
    meta = NOH_IS_VOID_(Type)   ? NOH_META_(NOH_KIND_VOID, 0, 0)                                   \
           : carried != 0       ? carried                                                          \
           : structural != 0    ? NOH_META_(structural, NOH_STRUCTURAL_TRAITS_(structural), 0)     \
           : NOH_IS_GC_(Value)  ? NOH_META_(NOH_KIND_GC, NOH_GC_TRAITS_(Pointer), 0)               \
           : NOH_IS_RAW_(Value) ? NOH_META_(NOH_KIND_RAW, NOH_TRAIT_LOCAL | NOH_TRAIT_RAW, 0)   \
                                : NOH_META_(NOH_NUMBER_KIND_(Value), 0, 0)                         \
  };                                                                                               \
  NOH_CLANG_QUIET_END_

/* A loop's passes may share a reference to const, a T_ro. structural.h explains the conditional. */
#define NOH_GC_TRAITS_(Pointer)                                                                    \
  (NOH_TRAIT_LOCAL | NOH_TRAIT_TRACED |                                                            \
   _Generic(1 ? (Pointer)0 : (void *)1, const void *: 0, default: NOH_TRAIT_UNSHAREABLE))

/* An enum matches its integer type. Complex numbers, vectors and the like are plain bytes. */
#define NOH_NUMBER_KIND_(T)                                                                        \
  _Generic(*(T *)0,                                                                                \
      _Bool: NOH_KIND_BOOL, char: NOH_KIND_CHAR,                                                   \
      signed char: NOH_KIND_INT, unsigned char: NOH_KIND_UINT,                                     \
      short: NOH_KIND_INT, unsigned short: NOH_KIND_UINT,                                          \
      int: NOH_KIND_INT, unsigned: NOH_KIND_UINT,                                                  \
      long: NOH_KIND_INT, unsigned long: NOH_KIND_UINT,                                            \
      long long: NOH_KIND_INT, unsigned long long: NOH_KIND_UINT,                                  \
      float: NOH_KIND_FLOAT, double: NOH_KIND_FLOAT, long double: NOH_KIND_FLOAT,                  \
      default: NOH_KIND_RAW)
// clang-format on

#define NOH_IS_RAW_(T)                                                          \
  (NOH_CLASS_(T) == NOH_CLASS_POINTER_ || NOH_CLASS_(T) == NOH_CLASS_STRUCT_ || \
   NOH_CLASS_(T) == NOH_CLASS_UNION_)

/* Questions about a described type. */
#define NOH_KIND_OF_(key) NOH_KIND_IN_(NOH_OWN_(meta, key))
#define NOH_IS_(trait, key) NOH_HAS_TRAIT_(NOH_OWN_(meta, key), NOH_TRAIT_##trait)
#define NOH_IS_CONST_(key) NOH_IS_SAME_TYPE_(NOH_OWN_(type, key) *, const NOH_OWN_(type, key) *)
#define NOH_ARE_ALIKE_(a, b) NOH_IS_SAME_TYPE_(NOH_OWN_(value, a), NOH_OWN_(value, b))

/* Arrays and functions are the types whose values are pointers though they are not. */
#define NOH_IS_ARRAY_(key)                                            \
  (NOH_CLASS_(NOH_OWN_(value, key)) == NOH_CLASS_POINTER_ &&          \
   !NOH_IS_SAME_TYPE_(NOH_OWN_(type, key), NOH_OWN_(pointer, key)) && \
   !NOH_IS_SAME_TYPE_(NOH_OWN_(type, key), _Atomic(NOH_OWN_(pointer, key))))

/* A counted structural type has no const member to refuse `=`, so its fields are const. */
#define NOH_NEEDS_CONST_(key) (NOH_OWN_(structural, key) != 0 && NOH_IS_(COUNTED, key))

/* Such a field of a shared record is volatile too, or it would pass for a slot. */
#define NOH_IS_WRITABLE_(key) \
  (!NOH_IS_CONST_(key) ||     \
   (NOH_NEEDS_CONST_(key) &&  \
    !NOH_IS_SAME_TYPE_(NOH_OWN_(type, key) *, volatile NOH_OWN_(type, key) *)))

/* Describes the types of two expressions, as `first` and `second`. Neither is evaluated. No name is
 * in scope yet where `b` stands, so macros that use this can nest there with no -Wshadow. */
#define NOH_DESCRIBE_BOTH_(a, b) \
  NOH_DESCRIBE_(second, __typeof__(b)) NOH_DESCRIBE_(first, __typeof__(a))

/* The address of a temporary that holds the value of `x`. It is an array of one, since
 * (T){x} would put a struct `x` in the first member. */
#define NOH_TEMPORARY_(x) ((NOH_VALUE_TYPE_(x)[1]){x})

#endif
