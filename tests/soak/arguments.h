/* The command lines of both programs: pairs such as `--seconds 60`. */
#ifndef NOH_TESTS_SOAK_ARGUMENTS_H
#define NOH_TESTS_SOAK_ARGUMENTS_H

#include "support/support.h"

struct argument {
  const char *name;
  const char *meaning;
  uint64_t value; /* the default, until it is given */
  bool given;
};

/* On a mistake it says which, lists the arguments and exits with status 2. */
void read_arguments(char **words, struct argument *arguments, size_t count);

/* NOH_TEST_SEED, or else an unpredictable number. It is printed. */
uint64_t announce_seed(void);

/* Shows what a child wrote to standard error, and how it ended. */
void show_end(const child_result *child);

#endif
