/* Structural types, such as noh_future(T): the same type in every file, with no declaration.
 *
 * C compares structs by name, but pointers and arrays by structure. So a structural type is a
 * pointer type that nobody would write by chance, with T and the kind folded into it. Its value is
 * the plain layer's pointer, converted; it is never followed. */
#ifndef NOH_DETAIL_STRUCTURAL_H
#define NOH_DETAIL_STRUCTURAL_H

#include "meta.h"
#include "type_tools.h"

#define NOH_STRUCTURAL_BASE_ 28160 /* arbitrary, and a multiple of the 64 possible kinds */

/* A pointer to a const volatile pointer to an array of pointers to T. The length holds the kind. */
#define NOH_STRUCTURAL_(kind, T) \
  __typeof__(__typeof__(T) *(*const volatile *)[NOH_STRUCTURAL_BASE_ + (kind)])

/* The T of a structural value `x`, which is not evaluated. */
#define NOH_PAYLOAD_(x) __typeof__(****(x))

/* Declares, for any type T:
 *
 *   noh_type_<key>_        T itself
 *   noh_value_<key>_       the type of its values, or char if T is void
 *   noh_pointer_<key>_     that type if it is a pointer, else char *
 *   noh_structural_<key>_  T's kind if it is structural, else 0
 *
 * Each stage peels one layer off, and passes on a stand-in if the layer is not there, so that the
 * next stage compiles whatever T is. A conditional with void * shows a pointee's qualifiers without
 * needing it to be complete. Its void * is not null, or it would take the other's type. */
// clang-format off
#define NOH_RECOGNISE_(key, T)                                                                     \
  NOH_RECOGNISE_AS_(T, NOH_OWN_(type, key), NOH_OWN_(value, key), NOH_OWN_(pointer, key),          \
                    NOH_OWN_(outer, key), NOH_OWN_(inner, key), NOH_OWN_(structural, key))
#define NOH_RECOGNISE_AS_(T, Type, Value, Pointer, Outer, Inner, kind)                             \
  typedef __typeof__(T) Type;                                                                      \
  typedef NOH_VALUE_TYPE_(*(NOH_TYPE_IF_(NOH_IS_VOID_(Type), char, Type) *)0) Value;               \
  typedef NOH_TYPE_IF_(NOH_CLASS_(Value) == NOH_CLASS_POINTER_, Value, char *) Pointer;            \
  NOH_CLANG_QUIET_("-Wpointer-type-mismatch")                                                      \
  __extension__ typedef NOH_VALUE_TYPE_(*__builtin_choose_expr(                                    \
      _Generic(1 ? (Pointer)0 : (void *)1, const volatile void *: 1, default: 0) &&                \
          !NOH_IS_SAME_TYPE_(Pointer, const volatile void *),                                      \
      (Pointer)0, (char *)0)) Outer;                                                               \
  NOH_CLANG_QUIET_END_                                                                             \
  typedef NOH_TYPE_IF_(NOH_CLASS_(Outer) == NOH_CLASS_POINTER_, Outer, char *) Inner;              \
  enum { kind = NOH_STRUCTURAL_KIND_((int)(sizeof(*(Inner)0) / sizeof(void *))) };
// clang-format on

#define NOH_STRUCTURAL_KIND_(length) \
  ((length) / 64 == NOH_STRUCTURAL_BASE_ / 64 ? (length) % 64 : 0)

/* The traits of a structural kind. noh_unsafe is the raw one, and has none. */
#define NOH_STRUCTURAL_TRAITS_(kind) \
  ((int)(kind) == NOH_KIND_RAW ? 0   \
   : (int)(kind) == NOH_KIND_REPLY   \
       ? NOH_TRAIT_COUNTED           \
       : NOH_TRAIT_COUNTED | NOH_TRAIT_LOCAL | NOH_TRAIT_UNSHAREABLE | NOH_TRAIT_BOUND)

/* A statement that refuses `x` unless it is of a structural `kind`. It does not evaluate `x`, and
 * its names are not yet in scope where `x` stands, so macros that use it can nest. */
#define NOH_EXPECT_STRUCTURAL_(kind, x, message)                 \
  {                                                              \
    NOH_RECOGNISE_(given, __typeof__(x))                         \
    NOH_REQUIRE_((int)noh_structural_given_ == (kind), message); \
  }

#endif
