/* What the headers compile into a program's binary, and no exported symbol's type shows. The values
 * of the public constants are in tests/frozen. */
#include <noh/noh.h>

/* NOH_NEW lays out small objects itself. */
_Static_assert(NOH_GC_HEADER_ == 8 && NOH_GC_LARGE_ == 4096, "an object's header and limit");
_Static_assert(NOH_GC_SPAN_(8) == 16 && NOH_GC_SPAN_(9) == 32, "an object's span");

/* The library writes these arguments for a program's behaviour. */
_Static_assert(offsetof(noh_end_notice, tag) == 0 && offsetof(noh_end_notice, cause) == 8 &&
                   offsetof(noh_end_notice, reason) == 16 && sizeof(noh_end_notice) == 24,
               "a monitor's notice");
