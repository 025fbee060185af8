/* One run of a program with one seed, in a process group of its own. */
#ifndef NOH_TOOLS_RUN_H
#define NOH_TOOLS_RUN_H

#include "tool.h"

#include <sys/types.h>

enum { KEPT_OUTPUT = 1 << 20, LONGEST_LINE = 1024 };

struct run {
  pid_t pid; /* 0 if it is not running */
  int pipe;  /* its standard output and error; -1 once that has ended */
  uint64_t seed;
  uint64_t deadline;
  int status; /* as from waitpid */
  bool timed_out;

  char *output;   /* a ring of KEPT_OUTPUT bytes */
  uint64_t bytes; /* that it has written */
  char line[LONGEST_LINE];
  size_t line_size;
};

/* Returns 0 or an errno value. */
int run_start(struct run *run, char **command, uint64_t seed);

/* Takes in some of what it has written, and passes each whole line on. Returns false if there was
 * nothing. */
bool run_read(struct run *run, void (*on_line)(const char *line));

bool run_has_exited(const struct run *run);

/* Kills whatever is left of its group, and takes its status and the rest of its output. */
void run_end(struct run *run, void (*on_line)(const char *line));

void run_print_output(const struct run *run);

#endif
