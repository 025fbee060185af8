/* Counting and walking a macro's arguments.
 *
 * A list is a head, which is skipped, and then its items. The head is there because C11 does not
 * let `...` match nothing. */
#ifndef NOH_DETAIL_LIST_H
#define NOH_DETAIL_LIST_H

#include "tokens.h"

/* How many items the list has: a number up to 64, or else the word `many`. */
#define NOH_LENGTH_(...) NOH_LENGTH_AMONG_(__VA_ARGS__, NOH_LENGTHS_, ~)
#define NOH_LENGTH_AMONG_(...) NOH_LENGTH_PICK_(__VA_ARGS__)

/* The items push the lengths along until the right one is in the place of `picked`. Each length
 * ends in NOH_TALLY_, so `picked()` gives such as `3, tallied`. If the list is too long an item
 * lands there, and has no tally to call. */
// clang-format off
#define NOH_LENGTH_PICK_(a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, \
  a16, a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, a34, \
  a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48, a49, a50, a51, a52, a53, \
  a54, a55, a56, a57, a58, a59, a60, a61, a62, a63, a64, picked, ...) \
  NOH_LENGTH_READ_(picked(), many, ~)
#define NOH_LENGTH_READ_(...) NOH_CAT_(NOH_LENGTH_WAS_, NOH_SECOND_(__VA_ARGS__))(__VA_ARGS__)
#define NOH_LENGTH_WAS_tallied(length, ...) length
#define NOH_LENGTH_WAS_many(...) many
#define NOH_TALLY_() , tallied
#define NOH_LENGTHS_ \
  64 NOH_TALLY_, 63 NOH_TALLY_, 62 NOH_TALLY_, 61 NOH_TALLY_, 60 NOH_TALLY_, 59 NOH_TALLY_, \
  58 NOH_TALLY_, 57 NOH_TALLY_, 56 NOH_TALLY_, 55 NOH_TALLY_, 54 NOH_TALLY_, 53 NOH_TALLY_, \
  52 NOH_TALLY_, 51 NOH_TALLY_, 50 NOH_TALLY_, 49 NOH_TALLY_, 48 NOH_TALLY_, 47 NOH_TALLY_, \
  46 NOH_TALLY_, 45 NOH_TALLY_, 44 NOH_TALLY_, 43 NOH_TALLY_, 42 NOH_TALLY_, 41 NOH_TALLY_, \
  40 NOH_TALLY_, 39 NOH_TALLY_, 38 NOH_TALLY_, 37 NOH_TALLY_, 36 NOH_TALLY_, 35 NOH_TALLY_, \
  34 NOH_TALLY_, 33 NOH_TALLY_, 32 NOH_TALLY_, 31 NOH_TALLY_, 30 NOH_TALLY_, 29 NOH_TALLY_, \
  28 NOH_TALLY_, 27 NOH_TALLY_, 26 NOH_TALLY_, 25 NOH_TALLY_, 24 NOH_TALLY_, 23 NOH_TALLY_, \
  22 NOH_TALLY_, 21 NOH_TALLY_, 20 NOH_TALLY_, 19 NOH_TALLY_, 18 NOH_TALLY_, 17 NOH_TALLY_, \
  16 NOH_TALLY_, 15 NOH_TALLY_, 14 NOH_TALLY_, 13 NOH_TALLY_, 12 NOH_TALLY_, 11 NOH_TALLY_, \
  10 NOH_TALLY_, 9 NOH_TALLY_, 8 NOH_TALLY_, 7 NOH_TALLY_, 6 NOH_TALLY_, 5 NOH_TALLY_, \
  4 NOH_TALLY_, 3 NOH_TALLY_, 2 NOH_TALLY_, 1 NOH_TALLY_, 0 NOH_TALLY_
// clang-format on

/* The items of a list that has some. */
#define NOH_BEHEAD_(head, ...) __VA_ARGS__

/* 1 if there is exactly one argument, else 0. */
#define NOH_IS_SINGLE_(...) NOH_SECOND_(NOH_CAT_(NOH_LENGTH_IS_, NOH_LENGTH_(__VA_ARGS__)), 0, ~)
#define NOH_LENGTH_IS_0 ~, 1

/* An `op` for NOH_EACH_. After a 0, it gives a length that is a number even if the list is too
 * long. */
#define NOH_COUNT_ITEM_(with, n, x) +1

/* op(with, n, item) for each item in order, where n counts down to 1. A list that is too long gives
 * op(with, many, ~) alone. A macro cannot call itself, so each length has a row, and `op` cannot
 * use NOH_EACH_. */
#define NOH_EACH_(op, with, ...) \
  NOH_EACH_BY_(NOH_CAT_(NOH_EACH_, NOH_LENGTH_(__VA_ARGS__)), op, with, __VA_ARGS__)
#define NOH_EACH_BY_(walk, ...) walk(__VA_ARGS__, ~)
#define NOH_EACH_many(op, with, ...) op(with, many, ~)
#define NOH_EACH_0(...)
#define NOH_EACH_1(op, with, head, x, ...) op(with, 1, x) NOH_EACH_0(op, with, ~, __VA_ARGS__)
#define NOH_EACH_2(op, with, head, x, ...) op(with, 2, x) NOH_EACH_1(op, with, ~, __VA_ARGS__)
#define NOH_EACH_3(op, with, head, x, ...) op(with, 3, x) NOH_EACH_2(op, with, ~, __VA_ARGS__)
#define NOH_EACH_4(op, with, head, x, ...) op(with, 4, x) NOH_EACH_3(op, with, ~, __VA_ARGS__)
#define NOH_EACH_5(op, with, head, x, ...) op(with, 5, x) NOH_EACH_4(op, with, ~, __VA_ARGS__)
#define NOH_EACH_6(op, with, head, x, ...) op(with, 6, x) NOH_EACH_5(op, with, ~, __VA_ARGS__)
#define NOH_EACH_7(op, with, head, x, ...) op(with, 7, x) NOH_EACH_6(op, with, ~, __VA_ARGS__)
#define NOH_EACH_8(op, with, head, x, ...) op(with, 8, x) NOH_EACH_7(op, with, ~, __VA_ARGS__)
#define NOH_EACH_9(op, with, head, x, ...) op(with, 9, x) NOH_EACH_8(op, with, ~, __VA_ARGS__)
#define NOH_EACH_10(op, with, head, x, ...) op(with, 10, x) NOH_EACH_9(op, with, ~, __VA_ARGS__)
#define NOH_EACH_11(op, with, head, x, ...) op(with, 11, x) NOH_EACH_10(op, with, ~, __VA_ARGS__)
#define NOH_EACH_12(op, with, head, x, ...) op(with, 12, x) NOH_EACH_11(op, with, ~, __VA_ARGS__)
#define NOH_EACH_13(op, with, head, x, ...) op(with, 13, x) NOH_EACH_12(op, with, ~, __VA_ARGS__)
#define NOH_EACH_14(op, with, head, x, ...) op(with, 14, x) NOH_EACH_13(op, with, ~, __VA_ARGS__)
#define NOH_EACH_15(op, with, head, x, ...) op(with, 15, x) NOH_EACH_14(op, with, ~, __VA_ARGS__)
#define NOH_EACH_16(op, with, head, x, ...) op(with, 16, x) NOH_EACH_15(op, with, ~, __VA_ARGS__)
#define NOH_EACH_17(op, with, head, x, ...) op(with, 17, x) NOH_EACH_16(op, with, ~, __VA_ARGS__)
#define NOH_EACH_18(op, with, head, x, ...) op(with, 18, x) NOH_EACH_17(op, with, ~, __VA_ARGS__)
#define NOH_EACH_19(op, with, head, x, ...) op(with, 19, x) NOH_EACH_18(op, with, ~, __VA_ARGS__)
#define NOH_EACH_20(op, with, head, x, ...) op(with, 20, x) NOH_EACH_19(op, with, ~, __VA_ARGS__)
#define NOH_EACH_21(op, with, head, x, ...) op(with, 21, x) NOH_EACH_20(op, with, ~, __VA_ARGS__)
#define NOH_EACH_22(op, with, head, x, ...) op(with, 22, x) NOH_EACH_21(op, with, ~, __VA_ARGS__)
#define NOH_EACH_23(op, with, head, x, ...) op(with, 23, x) NOH_EACH_22(op, with, ~, __VA_ARGS__)
#define NOH_EACH_24(op, with, head, x, ...) op(with, 24, x) NOH_EACH_23(op, with, ~, __VA_ARGS__)
#define NOH_EACH_25(op, with, head, x, ...) op(with, 25, x) NOH_EACH_24(op, with, ~, __VA_ARGS__)
#define NOH_EACH_26(op, with, head, x, ...) op(with, 26, x) NOH_EACH_25(op, with, ~, __VA_ARGS__)
#define NOH_EACH_27(op, with, head, x, ...) op(with, 27, x) NOH_EACH_26(op, with, ~, __VA_ARGS__)
#define NOH_EACH_28(op, with, head, x, ...) op(with, 28, x) NOH_EACH_27(op, with, ~, __VA_ARGS__)
#define NOH_EACH_29(op, with, head, x, ...) op(with, 29, x) NOH_EACH_28(op, with, ~, __VA_ARGS__)
#define NOH_EACH_30(op, with, head, x, ...) op(with, 30, x) NOH_EACH_29(op, with, ~, __VA_ARGS__)
#define NOH_EACH_31(op, with, head, x, ...) op(with, 31, x) NOH_EACH_30(op, with, ~, __VA_ARGS__)
#define NOH_EACH_32(op, with, head, x, ...) op(with, 32, x) NOH_EACH_31(op, with, ~, __VA_ARGS__)
#define NOH_EACH_33(op, with, head, x, ...) op(with, 33, x) NOH_EACH_32(op, with, ~, __VA_ARGS__)
#define NOH_EACH_34(op, with, head, x, ...) op(with, 34, x) NOH_EACH_33(op, with, ~, __VA_ARGS__)
#define NOH_EACH_35(op, with, head, x, ...) op(with, 35, x) NOH_EACH_34(op, with, ~, __VA_ARGS__)
#define NOH_EACH_36(op, with, head, x, ...) op(with, 36, x) NOH_EACH_35(op, with, ~, __VA_ARGS__)
#define NOH_EACH_37(op, with, head, x, ...) op(with, 37, x) NOH_EACH_36(op, with, ~, __VA_ARGS__)
#define NOH_EACH_38(op, with, head, x, ...) op(with, 38, x) NOH_EACH_37(op, with, ~, __VA_ARGS__)
#define NOH_EACH_39(op, with, head, x, ...) op(with, 39, x) NOH_EACH_38(op, with, ~, __VA_ARGS__)
#define NOH_EACH_40(op, with, head, x, ...) op(with, 40, x) NOH_EACH_39(op, with, ~, __VA_ARGS__)
#define NOH_EACH_41(op, with, head, x, ...) op(with, 41, x) NOH_EACH_40(op, with, ~, __VA_ARGS__)
#define NOH_EACH_42(op, with, head, x, ...) op(with, 42, x) NOH_EACH_41(op, with, ~, __VA_ARGS__)
#define NOH_EACH_43(op, with, head, x, ...) op(with, 43, x) NOH_EACH_42(op, with, ~, __VA_ARGS__)
#define NOH_EACH_44(op, with, head, x, ...) op(with, 44, x) NOH_EACH_43(op, with, ~, __VA_ARGS__)
#define NOH_EACH_45(op, with, head, x, ...) op(with, 45, x) NOH_EACH_44(op, with, ~, __VA_ARGS__)
#define NOH_EACH_46(op, with, head, x, ...) op(with, 46, x) NOH_EACH_45(op, with, ~, __VA_ARGS__)
#define NOH_EACH_47(op, with, head, x, ...) op(with, 47, x) NOH_EACH_46(op, with, ~, __VA_ARGS__)
#define NOH_EACH_48(op, with, head, x, ...) op(with, 48, x) NOH_EACH_47(op, with, ~, __VA_ARGS__)
#define NOH_EACH_49(op, with, head, x, ...) op(with, 49, x) NOH_EACH_48(op, with, ~, __VA_ARGS__)
#define NOH_EACH_50(op, with, head, x, ...) op(with, 50, x) NOH_EACH_49(op, with, ~, __VA_ARGS__)
#define NOH_EACH_51(op, with, head, x, ...) op(with, 51, x) NOH_EACH_50(op, with, ~, __VA_ARGS__)
#define NOH_EACH_52(op, with, head, x, ...) op(with, 52, x) NOH_EACH_51(op, with, ~, __VA_ARGS__)
#define NOH_EACH_53(op, with, head, x, ...) op(with, 53, x) NOH_EACH_52(op, with, ~, __VA_ARGS__)
#define NOH_EACH_54(op, with, head, x, ...) op(with, 54, x) NOH_EACH_53(op, with, ~, __VA_ARGS__)
#define NOH_EACH_55(op, with, head, x, ...) op(with, 55, x) NOH_EACH_54(op, with, ~, __VA_ARGS__)
#define NOH_EACH_56(op, with, head, x, ...) op(with, 56, x) NOH_EACH_55(op, with, ~, __VA_ARGS__)
#define NOH_EACH_57(op, with, head, x, ...) op(with, 57, x) NOH_EACH_56(op, with, ~, __VA_ARGS__)
#define NOH_EACH_58(op, with, head, x, ...) op(with, 58, x) NOH_EACH_57(op, with, ~, __VA_ARGS__)
#define NOH_EACH_59(op, with, head, x, ...) op(with, 59, x) NOH_EACH_58(op, with, ~, __VA_ARGS__)
#define NOH_EACH_60(op, with, head, x, ...) op(with, 60, x) NOH_EACH_59(op, with, ~, __VA_ARGS__)
#define NOH_EACH_61(op, with, head, x, ...) op(with, 61, x) NOH_EACH_60(op, with, ~, __VA_ARGS__)
#define NOH_EACH_62(op, with, head, x, ...) op(with, 62, x) NOH_EACH_61(op, with, ~, __VA_ARGS__)
#define NOH_EACH_63(op, with, head, x, ...) op(with, 63, x) NOH_EACH_62(op, with, ~, __VA_ARGS__)
#define NOH_EACH_64(op, with, head, x, ...) op(with, 64, x) NOH_EACH_63(op, with, ~, __VA_ARGS__)

#endif
