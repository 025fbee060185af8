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

/* On Windows one declaration serves the static library and the DLL, which exports by name. */
#if defined(__GNUC__) && !defined(_WIN32)
#define NOH_API __attribute__((visibility("default")))
#else
#define NOH_API
#endif

/* To gcc on Windows, `printf` means Microsoft's formats. The library takes those of C. */
#if defined(_WIN32) && !defined(__clang__)
#define NOH_FORMATS_ gnu_printf
#else
#define NOH_FORMATS_ printf
#endif

#ifdef __GNUC__
#define NOH_NORETURN_ __attribute__((noreturn))
#define NOH_PURE_ __attribute__((pure))
#define NOH_PRINTF_(text, first) __attribute__((format(NOH_FORMATS_, text, first)))
#else
#define NOH_NORETURN_
#define NOH_PURE_
#define NOH_PRINTF_(text, first)
#endif

#endif
