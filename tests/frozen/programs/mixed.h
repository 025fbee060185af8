/* An actor that C defines with the macros, as both languages see it. */
#ifndef MIXED_H
#define MIXED_H

#include <noh/noh.h>

#ifdef __cplusplus
union Counter {
  noh_actor *actor;
};
#define FUTURE(T) noh_future *
extern "C" {
#else
NOH_ACTOR(Counter);
#define FUTURE(T) noh_future(T)
#endif

Counter Counter_new(long start);
void Counter_add(Counter to, long n);
FUTURE(noh_str) Counter_describe(Counter to, noh_str label);

#ifdef __cplusplus
}
#endif

#endif
