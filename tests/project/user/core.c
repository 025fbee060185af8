/* A user's program that needs only libnoh. */
#include <noh/noh.h>
#include <stdio.h>

NOH_ACTOR(Greeter);
NOH_STATE(Greeter, (int, number));
NOH_INIT(Greeter, (int, number)) { self->number = number; }
NOH_DO(Greeter, greet, (int, more)) { printf("hello %d\n", self->number + more); }

NOH_MAIN(argc, argv) {
  (void)argv;
  Greeter_greet(Greeter_new(41), argc);
  return 0;
}
