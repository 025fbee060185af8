/* Small tools for handling tokens. Each expands its arguments first: `#` and `##` would take one as
 * written, so a second macro, ..._AS_IS_, does the work.
 *
 * Here and in all of detail/, `~` fills a place whose argument is never used. */
#ifndef NOH_DETAIL_TOKENS_H
#define NOH_DETAIL_TOKENS_H

#define NOH_CAT_(a, b) NOH_CAT_AS_IS_(a, b)
#define NOH_CAT_AS_IS_(a, b) a##b

#define NOH_TEXT_(...) NOH_TEXT_AS_IS_(__VA_ARGS__)
#define NOH_TEXT_AS_IS_(...) #__VA_ARGS__

#define NOH_FIRST_(...) NOH_FIRST_AS_IS_(__VA_ARGS__, ~)
#define NOH_FIRST_AS_IS_(first, ...) first

/* The preprocessor's switch. NOH_SECOND_(probe, no, ~) gives `yes` if the probe expands to
 * `~, yes`, and else `no`. A probe is mostly a pasted name, such as NOH_PARSE_IF_##n, that is a
 * macro only in the cases that matter. So a search for its whole name finds no use. */
#define NOH_SECOND_(...) NOH_SECOND_AS_IS_(__VA_ARGS__)
#define NOH_SECOND_AS_IS_(first, second, ...) second

/* Written before a list in parentheses, these give its contents, or nothing. */
#define NOH_OPEN_(...) __VA_ARGS__
#define NOH_DROP_(...)

/* 1 if `x` begins with a parenthesis, else 0. */
#define NOH_IS_TUPLE_(x) NOH_SECOND_(NOH_TUPLE_PROBE_ x, 0, ~)
#define NOH_TUPLE_PROBE_(...) ~, 1,

/* `yes` if `bit` is 1, `no` if it is 0. Both are names of macros, to be called by what follows,
 * so that only the chosen one sees the arguments. */
#define NOH_PICK_(bit, yes, no) NOH_CAT_(NOH_PICK_, bit)(yes, no)
#define NOH_PICK_1(yes, no) yes
#define NOH_PICK_0(yes, no) no

/* The user's name X_member, and a generated name noh_role_id_. An id is a name that the user
 * already owns, so generated names collide only where the user's own would. */
#define NOH_MEMBER_NAME_(X, member) NOH_MEMBER_NAME_AS_IS_(X, member)
#define NOH_MEMBER_NAME_AS_IS_(X, member) X##_##member
#define NOH_OWN_(role, id) noh_##role##_##id##_

#define NOH_UNUSED_ __attribute__((__unused__))
#define NOH_INLINE_ NOH_UNUSED_ static inline
#define NOH_PRAGMA_(...) _Pragma(#__VA_ARGS__)

/* These two enclose code in which clang is to keep one warning to itself. */
#ifdef __clang__
#define NOH_CLANG_QUIET_(warning) \
  NOH_PRAGMA_(clang diagnostic push) NOH_PRAGMA_(clang diagnostic ignored warning)
#define NOH_CLANG_QUIET_END_ NOH_PRAGMA_(clang diagnostic pop)
#else
#define NOH_CLANG_QUIET_(warning)
#define NOH_CLANG_QUIET_END_
#endif

/* A compile error unless `condition` holds. Reducing it to a literal keeps clang from printing it
 * before the message. */
#define NOH_REQUIRE_(condition, message) \
  _Static_assert(__builtin_choose_expr(condition, 1, 0), "noh: " message)

/* The expression `...`, once the statement `check` has compiled. Unlike a bare cast, it can be
 * left unused without a warning. */
#define NOH_CHECKED_(check, ...) __extension__({ check __VA_ARGS__; })

/* Ends a macro at file scope, where the user's semicolon would otherwise be a stray one. */
#define NOH_TAKE_SEMICOLON_ _Static_assert(1, "")

#endif
