#include "arguments.h"

#include "os/os.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t number_for(const char *name, const char *text) {
  errno = 0;
  uint64_t number = strtoull(text, NULL, 10);
  if (errno == 0 && *text && !text[strspn(text, "0123456789")])
    return number;
  fprintf(stderr, "%s needs a whole number of at most 64 bits, not '%s'\n", name, text);
  exit(2);
}

void read_arguments(char **words, struct argument *arguments, size_t count) {
  for (char **word = words + 1; *word; word += 2) {
    size_t which = 0;
    while (which < count && strcmp(*word, arguments[which].name) != 0)
      which++;
    if (which == count) {
      fprintf(stderr, "'%s' is not an option. These are:\n", *word);
      for (size_t i = 0; i < count; i++)
        fprintf(stderr, "  %-10s N  %s\n", arguments[i].name, arguments[i].meaning);
      exit(2);
    }
    arguments[which].value = number_for(*word, word[1] ? word[1] : "");
    arguments[which].given = true;
  }
}

uint64_t announce_seed(void) {
  const char *given = noh__os_setting("NOH_TEST_SEED");
  uint64_t seed;
  if (given)
    seed = number_for("NOH_TEST_SEED", given);
  else
    noh__os_entropy(&seed, sizeof seed);
  setvbuf(stdout, NULL, _IOLBF, 0);
  printf("NOH_TEST_SEED=%" PRIu64 "\n", seed);
  return seed;
}

void show_end(const child_result *child) {
  fputs(child->err, stderr);
  if (child->timed_out)
    fprintf(stderr, "It ran out of time.\n");
  else if (child->signal)
    fprintf(stderr, "It got the signal \"%s\".\n", strsignal(child->signal));
  else
    fprintf(stderr, "It exited with status %d.\n", child->status);
}
