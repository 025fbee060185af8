/* Linkage and attributes of the plain layer. Without gcc or clang it is standard C11 or C++11. */
#ifndef NOH_DETAIL_ATTRIBUTES_H
#define NOH_DETAIL_ATTRIBUTES_H

#ifdef __cplusplus
#define NOH_EXTERN_C_BEGIN_ extern "C" {
#define NOH_EXTERN_C_END_ }
#else
#define NOH_EXTERN_C_BEGIN_
#define NOH_EXTERN_C_END_
#endif

#ifdef __GNUC__
#define NOH_API __attribute__((visibility("default")))
#define NOH_NORETURN_ __attribute__((noreturn))
#define NOH_PURE_ __attribute__((pure))
#define NOH_PRINTF_(text, first) __attribute__((format(printf, text, first)))
#else
#define NOH_API
#define NOH_NORETURN_
#define NOH_PURE_
#define NOH_PRINTF_(text, first)
#endif

#endif
