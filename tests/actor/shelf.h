/* Nested shared values, for the tests that write to them. */
#ifndef NOH_TESTS_ACTOR_SHELF_H
#define NOH_TESTS_ACTOR_SHELF_H

#include "actor/fixtures.h"

NOH_VECTOR(Ints, int);
NOH_VECTOR(Words, noh_str);
NOH_MAP(Counts, noh_str, int);

NOH_DECLARE_RECORD(Tree);
NOH_VECTOR(Trees, Tree);
NOH_MAP(Index, int, Tree);
NOH_STRUCT(Label, (noh_str, text), (Ints, marks));
NOH_DEFINE_RECORD(Tree, (int, n), (Label, label), (int, grid, 3), (Tree, next), (Trees, kids),
                  (Index, index));

#define assert_same(a, b) assert_ptr_equal(NOH_TO_POINTER(a), NOH_TO_POINTER(b))
#define assert_apart(a, b) assert_ptr_not_equal(NOH_TO_POINTER(a), NOH_TO_POINTER(b))

#define INTS(...) Ints_from((int[]){__VA_ARGS__}, COUNT_OF(((int[]){__VA_ARGS__})))

#endif
