/* Using more values of __COUNTER__ than there are points and places. */
#include <noh/noh.h>

NOH_ACTOR(Box);
NOH_STATE(Box);

#define TAKE_1() __COUNTER__
#define TAKE_5() TAKE_1() + TAKE_1() + TAKE_1() + TAKE_1() + TAKE_1()
#define TAKE_20() TAKE_5() + TAKE_5() + TAKE_5() + TAKE_5()
#define TAKE_95() TAKE_20() + TAKE_20() + TAKE_20() + TAKE_20() + TAKE_5() + TAKE_5() + TAKE_5()
#define TAKE_380() TAKE_95() + TAKE_95() + TAKE_95() + TAKE_95()

enum { TAKE_475 = TAKE_380() + TAKE_95() };

NOH_STRUCT(Late, (int, n));

NOH_DO(Box, run, (Late, late)) {
  NOH_BEGIN(f);
  NOH_YIELD();
  NOH_YIELD();
  NOH_YIELD();
#ifdef ONE_AWAIT_PAST_THE_LIMIT
  // error: NOH_END comes after more than 480 uses of __COUNTER__
  // errors: 1
  NOH_YIELD();
#endif

#ifdef AWAITS_PAST_THE_LIMIT
  // error: NOH_END comes after more than 480 uses of __COUNTER__
  // errors: 1
  NOH_YIELD();
  NOH_YIELD();
  NOH_YIELD();
#endif

  NOH_END;
}

enum { TAKE_1520 = TAKE_380() + TAKE_380() + TAKE_380() + TAKE_380() };

#ifdef STRUCT_PAST_THE_LIMIT
// error: Later comes after more than 2000 uses of __COUNTER__
NOH_STRUCT(Later, (int, n));
#endif
