/* Small tools for asking about types, and for choosing between them. */
#ifndef NOH_DETAIL_TYPE_TOOLS_H
#define NOH_DETAIL_TYPE_TOOLS_H

#include <stdint.h>

/* Any object pointer as void *, with no warning about its qualifiers. */
static inline void *noh_untyped_(const volatile void *pointer) {
  return (void *)(uintptr_t)pointer;
}

#define NOH_IS_SAME_TYPE_(A, B) __builtin_types_compatible_p(A, B)
#define NOH_IS_VOID_(T) NOH_IS_SAME_TYPE_(T, void)

/* What __builtin_classify_type says of an object of type T. */
#define NOH_CLASS_(T) __builtin_classify_type(*(T *)0)
enum { NOH_CLASS_POINTER_ = 5, NOH_CLASS_STRUCT_ = 12, NOH_CLASS_UNION_ = 13 };

/* A if the constant `condition` holds, else B. The choice is between pointers, as a type such as
 * void has no value to choose. */
#define NOH_TYPE_IF_(condition, A, B) __typeof__(*__builtin_choose_expr(condition, (A *)0, (B *)0))

/* The type of the expression's value: unqualified, and a pointer in place of an array. The comma
 * operator makes both conversions. */
#define NOH_VALUE_TYPE_(...) __typeof__((void)0, (__VA_ARGS__))

#endif
