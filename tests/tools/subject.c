/* A program to be traced and dumped: subject work|fail|exit|abort|twice|dump NAME COUNT */
#include <noh/noh.h>
#include <noh/timer.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

NOH_GC(Cell);
NOH_STRUCT(Cell, (int, value));

NOH_PAR_FOLD(size_t, indices, 0, NOH_ADD, i) { return i; }

NOH_ACTOR(Echo);
NOH_STATE(Echo, (Cell_gc, cell), (noh_timer, timer), (noh_reply(void), kept));
NOH_INIT(Echo) {}
NOH_FINAL(Echo) {}
NOH_ASK(Echo, int, echo, (int, value)) { return value; }
NOH_ASK(Echo, void, keep) { NOH_SET(self->kept, NOH_DEFER()); }
NOH_DO(Echo, quit) { noh_quit(); }
NOH_DO(Echo, fail) { noh_fail("as planned"); }
NOH_DO(Echo, tick, (uint64_t, expiries)) {}
NOH_DO(Echo, churn) {
  self->cell = NOH_NEW(self, Cell, .value = (int)indices(0, 10000));
  noh_gc_collect(self);
  noh_timer_start(&self->timer, NOH_ADDRESS_OF(noh_tick, Echo, tick, Echo_self(self)),
                  &(noh_timer_options){.every = NOH_SECONDS(3600), .background = true});
}
NOH_DO(Echo, leave, (bool, aborts)) {
  if (aborts)
    abort();
  exit(3);
}

NOH_ACTOR(Caller);
NOH_STATE(Caller);
NOH_INIT(Caller) {}
NOH_DO(Caller, call, (Echo, echo), (int, count)) {
  NOH_BEGIN(f, (int, done));
  while (f->done < count)
    NOH_AWAIT(f->done, Echo_echo(echo, f->done + 1));
  NOH_END;
}
NOH_DO(Caller, hold, (Echo, echo)) {
  NOH_BEGIN(f, (noh_status, status));
  Echo_churn(NOH_SPAWN(Echo, &(noh_spawn_options){.owner = self}));
  NOH_TRY_AWAIT_HOLDING(f->status, Echo_keep(echo));
  NOH_END;
}

/* Not in getchar: ThreadSanitizer would hold a signal's handler back until that had returned. */
static void wait_for_input(void) {
  fflush(stdout);
  while (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1) < 1) {
  }
}

static void work(const char *mode, const char *name, int count) {
  Echo echo = NOH_SPAWN(Echo, &(noh_spawn_options){.name = name});
  Caller caller = Caller_new();
  Caller_call(caller, echo, count);
  Caller_call(Caller_new(), echo, count);
  Echo_churn(echo);
  noh_wait_until_idle();
  if (strcmp(mode, "exit") == 0 || strcmp(mode, "abort") == 0)
    Echo_leave(echo, strcmp(mode, "abort") == 0);
  if (strcmp(mode, "fail") == 0)
    Echo_fail(echo);
  if (strcmp(mode, "dump") != 0)
    return;
  Caller_hold(caller, echo);
  Caller_call(caller, echo, 0);
  noh_wait_until_idle();
  printf("%s", noh_str_data(noh_dump(NULL, NOH_DUMP_JSON)));
  if (getenv("NOH_DUMP_SIGNAL"))
    wait_for_input();
  Echo_quit(echo);
}

NOH_MAIN(argc, argv) {
  if (argc != 4)
    return EXIT_FAILURE;
  work(argv[1], argv[2], (int)strtol(argv[3], NULL, 10));
  if (strcmp(argv[1], "twice") != 0)
    return 0;
  noh_runtime *second;
  if (noh_runtime_create(NULL, &second) != NOH_OK)
    return EXIT_FAILURE;
  noh_runtime_use(second);
  NOH_SCOPE { work("work", "second", 1); }
  return (int)noh_runtime_destroy(second);
}
