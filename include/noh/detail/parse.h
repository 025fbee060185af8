/* Reads a user's field list once, into a form that later passes need not check.
 *
 * NOH_PARSE_(id, head, fields...) gives (~, parsed, parsed, ...), where each parsed field is
 *
 *     (form, key, type, name, count, written)
 *
 * `form` is `scalar` or `array`. Anything else is of the form `malformed` or `surplus` and becomes
 * an int of a generated name, so that the one error that reports it is not followed by a flood.
 *
 * `key` is field<n>_<id>, where n counts down to 1 for the last field. NOH_VECTOR, NOH_MAP and
 * NOH_BOX spell such keys out. */
#ifndef NOH_DETAIL_PARSE_H
#define NOH_DETAIL_PARSE_H

#include "list.h"

#define NOH_PARSE_(id, ...) (~NOH_EACH_(NOH_PARSE_ITEM_, id, __VA_ARGS__))

#define NOH_PARSE_ITEM_(id, n, item) \
  , NOH_PARSE_AS_(NOH_SECOND_(NOH_PARSE_IF_##n, NOH_PARSER_FOR_(item), ~), field##n##_##id, item)
#define NOH_PARSE_AS_(parser, key, item) parser(key, item)
#define NOH_PARSE_IF_many ~, NOH_PARSE_SURPLUS_

/* Names the parser of an item, by its shape:
 *
 *   int k               BARE
 *   (int k)             UNSPLIT
 *   (int, k)            SCALAR
 *   (int, k, 3)         ARRAY
 *   (int, a) (int, b)   GARBLED, as is one with more commas */
#define NOH_PARSER_FOR_(item) \
  NOH_PICK_(NOH_IS_TUPLE_(item), NOH_PARSER_FOR_TUPLE_, NOH_PARSER_FOR_BARE_)(item)
#define NOH_PARSER_FOR_BARE_(item) NOH_PARSE_BARE_
#define NOH_PARSER_FOR_TUPLE_(item) \
  NOH_PICK_(NOH_IS_TUPLE_(NOH_DROP_ item), NOH_PARSER_FOR_JOINED_, NOH_PARSER_BY_LENGTH_)(item)
#define NOH_PARSER_FOR_JOINED_(item) NOH_PARSE_GARBLED_
#define NOH_PARSER_BY_LENGTH_(item) \
  NOH_SECOND_(NOH_CAT_(NOH_PARSE_IF_COMMAS_, NOH_LENGTH_(NOH_OPEN_ item)), NOH_PARSE_GARBLED_, ~)
#define NOH_PARSE_IF_COMMAS_0 ~, NOH_PARSE_UNSPLIT_
#define NOH_PARSE_IF_COMMAS_1 ~, NOH_PARSE_SCALAR_
#define NOH_PARSE_IF_COMMAS_2 ~, NOH_PARSE_ARRAY_

#define NOH_PARSE_SCALAR_(key, item) (scalar, key, NOH_OPEN_ item, 0, ~)
#define NOH_PARSE_ARRAY_(key, item) (array, key, NOH_OPEN_ item, ~)

/* `int k` and `(int k)` are still declared as written, so that the body's uses of k compile. */
#define NOH_PARSE_BARE_(key, item) (malformed, key, int, key, 0, (#item, item))
#define NOH_PARSE_UNSPLIT_(key, item) (malformed, key, int, key, 0, (#item, NOH_OPEN_ item))
#define NOH_PARSE_GARBLED_(key, item) (malformed, key, int, key, 0, (#item, int key##_))
#define NOH_PARSE_SURPLUS_(key, item) (surplus, key, int, key, 0, ~)

/* op(with, form, key, type, name, count, written) for each of the parsed `fields`. */
#define NOH_EACH_FIELD_(op, with, fields) NOH_EACH_(NOH_VISIT_FIELD_, (op, with), NOH_OPEN_ fields)
#define NOH_VISIT_FIELD_(visitor, n, field) NOH_VISIT_OPENED_(NOH_OPEN_ visitor, NOH_OPEN_ field)
#define NOH_VISIT_OPENED_(...) NOH_VISIT_WITH_(__VA_ARGS__)
#define NOH_VISIT_WITH_(op, ...) op(__VA_ARGS__)

/* The two halves of a malformed field's `written`. */
#define NOH_WRITTEN_TEXT_(text, declaration) text
#define NOH_WRITTEN_DECLARATION_(text, declaration) declaration

#endif
