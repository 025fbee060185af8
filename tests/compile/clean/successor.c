/* Every row of the table that chains awaits. */
#include <noh/noh.h>

#define CHECK_ROW(n) _Static_assert(NOH_SUCCESSOR_(n) == n + 1, "row " #n);
#define CHECK_NEXT(n) CHECK_ROW(n)
#define CHECK_1() CHECK_NEXT(__COUNTER__)
#define CHECK_5() CHECK_1() CHECK_1() CHECK_1() CHECK_1() CHECK_1()
#define CHECK_20() CHECK_5() CHECK_5() CHECK_5() CHECK_5()
#define CHECK_80() CHECK_20() CHECK_20() CHECK_20() CHECK_20()
#define CHECK_480() CHECK_80() CHECK_80() CHECK_80() CHECK_80() CHECK_80() CHECK_80()

CHECK_480()
_Static_assert(__COUNTER__ == NOH_LAST_POINT_, "every row was checked");
