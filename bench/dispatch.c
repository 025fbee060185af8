/* The cost of one dispatch while N calls wait: all on a fixed port, or one on each of N dynamic
 * ports. The server replaces each call that it answers with one of its own, so exactly N wait at
 * every choice, and no other actor's turns blur the count.
 *
 * It prints nanoseconds a dispatch, and then words a waiting call: from malloc, where the entry
 * scheduler lives and calls do not, and resident in all. dispatch.py adds the instructions. */
#include <malloc.h>
#include <noh/noh.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WAITING = 10000000, MOST_DISPATCHES = 1000000000, WARM_UP = 10000, EXIT_USAGE = 2 };

NOH_STRUCT(Memory, (double, allocated), (double, resident));

static Memory words_in_use(void) {
  char line[128];
  FILE *statm = fopen("/proc/self/statm", "r");
  if (!statm || !fgets(line, sizeof line, statm))
    noh_panic("cannot read /proc/self/statm");
  (void)fclose(statm);
  double pages = strtod(line + strcspn(line, " "), NULL);
  struct mallinfo2 heap = mallinfo2();
  return (Memory){.allocated = (double)(heap.uordblks + heap.hblkhd) / sizeof(void *),
                  .resident = pages * (double)sysconf(_SC_PAGESIZE) / sizeof(void *)};
}

/* callgrind counts from one to the other by their names. The pointers keep them out of line. */
static noh_duration elapsed;
static void start_measuring(void) { elapsed = -noh_now(); }
static void stop_measuring(void) { elapsed += noh_now(); }
static void (*volatile const start)(void) = start_measuring;
static void (*volatile const stop)(void) = stop_measuring;

NOH_PORT_TYPE(Line, uint64_t, (uint64_t, index));
static Line lines[MOST_WAITING];

NOH_ACTOR(Server);
NOH_STATE(Server, (noh_port_set(Line), set), (bool, dynamic), (uint64_t, waiting));
NOH_PORT(Server, uint64_t, fixed, (uint64_t, index));

NOH_INIT(Server, (bool, dynamic), (uint64_t, waiting)) {
  NOH_SET(self->set, NOH_PORT_SET_NEW(Line));
  self->dynamic = dynamic;
  self->waiting = waiting;
}

static void call(Server_state *self, uint64_t index) {
  if (self->dynamic)
    Line_call(lines[index], index);
  else
    Server_fixed(Server_self(self), index);
}

static void fill(Server_state *self) {
  for (uint64_t i = 0; i < self->waiting; i++)
    NOH_SCOPE {
      if (self->dynamic)
        NOH_SET(lines[i], NOH_PORT_OPEN(self->set, i));
      call(self, i);
    }
}

static void check_that_all_wait(const Server_state *self) {
  size_t found = NOH_PORT_WAITING(NOH_FIXED_PORT(Server_fixed));
  for (uint64_t i = 0; self->dynamic && i < self->waiting; i++)
    found += NOH_PORT_WAITING(lines[i]);
  if (found != self->waiting)
    noh_fail("%zu calls wait, which is not as many as were made", found);
}

NOH_ASYNC(Server, void, dispatch, (uint64_t, count)) {
  NOH_BEGIN(f, (uint64_t, done));
  for (; f->done < count; f->done++) {
    NOH_ALT(NOH_FOREVER, (Server_fixed), (Line, true, self->set));
    uint64_t index = NOH_GOT(Line) ? NOH_ARG(Line, index) : NOH_ARG(Server_fixed, index);
    if (NOH_GOT(Line))
      NOH_ANSWER(Line, index);
    else
      NOH_ANSWER(Server_fixed, index);
    call(self, index);
  }
  NOH_YIELD();
  NOH_END;
}

NOH_DO(Server, measure, (uint64_t, dispatches)) {
  NOH_BEGIN(f, (Memory, before));
  NOH_ALT(0, (Server_fixed)); /* so that the actor's own tables are not charged to the calls */
  f->before = words_in_use();
  fill(self);
  NOH_AWAIT(Server_dispatch(self, WARM_UP));
  start();
  NOH_AWAIT(Server_dispatch(self, dispatches));
  stop();
  check_that_all_wait(self);

  Memory after = words_in_use();
  printf("%.1f %.2f %.2f\n", (double)elapsed / (double)dispatches,
         (after.allocated - f->before.allocated) / (double)self->waiting,
         (after.resident - f->before.resident) / (double)self->waiting);
  noh_quit();
  NOH_END;
}

/* 0 unless it is from 1 to `most`. */
static uint64_t count_in(const char *text, long most) {
  char *end;
  long count = strtol(text, &end, 10);
  return *end == '\0' && count > 0 && count <= most ? (uint64_t)count : 0;
}

NOH_MAIN(argc, argv) {
  uint64_t waiting = argc == 4 ? count_in(argv[2], MOST_WAITING) : 0;
  uint64_t dispatches = argc == 4 ? count_in(argv[3], MOST_DISPATCHES) : 0;
  if (!waiting || !dispatches ||
      (strcmp(argv[1], "callers") != 0 && strcmp(argv[1], "ports") != 0)) {
    (void)fprintf(stderr,
                  "usage: bench-dispatch callers|ports N DISPATCHES\n"
                  "N is from 1 to %d, and DISPATCHES from 1 to %d.\n",
                  MOST_WAITING, MOST_DISPATCHES);
    return EXIT_USAGE;
  }
  noh_configure(&(noh_options){.workers = 1, .seed = 1});
  Server_measure(Server_new(strcmp(argv[1], "ports") == 0, waiting), dispatches);
}
