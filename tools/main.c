/* The program noh: explores seeds, and reads traces. */
#include "tool.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: noh explore [--seeds N] [--jobs N] [--timeout SECONDS] -- PROGRAM [ARGUMENT...]\n"
    "       noh trace [--svg OUTPUT [--last N]] FILE\n"
    "       noh --version\n"
    "\n"
    "explore runs PROGRAM in the simulator with NOH_SEED=1, 2 and so on. It exits with 0 if\n"
    "every run does. Else it shows the lowest seed that fails, and exits with 1.\n"
    "\n"
    "  --seeds N          how many to try; default 1000\n"
    "  --jobs N           how many at once; default: one for each processor\n"
    "  --timeout SECONDS  a run that takes longer fails; default 10\n"
    "\n"
    "trace reads a FILE that NOH_TRACE wrote, and sums up time and queueing by behaviour.\n"
    "\n"
    "  --svg OUTPUT       draws the last messages as a sequence diagram instead\n"
    "  --last N           how many; default 40\n";

void refuse(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)fputs("noh: ", stderr);
  (void)vfprintf(stderr, format, arguments);
  (void)fputc('\n', stderr);
  va_end(arguments);
  exit(EXIT_USAGE);
}

const char *take_option(char ***words, const char *name) {
  const char *word = **words;
  size_t length = strlen(name);
  if (strncmp(word, name, length) != 0 || (word[length] != '=' && word[length] != '\0'))
    return NULL;
  const char *value = word[length] == '=' ? word + length + 1 : *++*words;
  if (!value)
    refuse("%s needs a value", name);
  ++*words;
  return value;
}

bool take_count(char ***words, const char *name, uint64_t most, uint64_t *count) {
  const char *value = take_option(words, name);
  if (!value)
    return false;
  char *end;
  errno = 0;
  *count = strtoull(value, &end, 10);
  if (!isdigit((unsigned char)*value) || *end || errno != 0 || *count < 1 || *count > most)
    refuse("%s is \"%s\", but must be a whole number from 1 to %" PRIu64, name, value, most);
  return true;
}

void *allocate(size_t count, size_t size) {
  void *block = calloc(count > 0 ? count : 1, size);
  if (!block)
    refuse("out of memory");
  return block;
}

static bool asks_for_help(const char *word) {
  return word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0);
}

static int run(char **words) {
  if (asks_for_help(words[0]) || asks_for_help(words[1]))
    return fputs(usage, stdout) < 0;
  if (strcmp(words[0], "--version") == 0)
    return printf("noh %d.%d.%d\n", NOH_VERSION_MAJOR, NOH_VERSION_MINOR, NOH_VERSION_PATCH) < 0;
  if (strcmp(words[0], "explore") == 0)
    return explore_command(words + 1);
  if (strcmp(words[0], "trace") == 0)
    return trace_command(words + 1);
  refuse("there is no command \"%s\": see noh --help", words[0]);
}

int main(int argc, char **argv) {
  if (argc < 2) {
    (void)fputs(usage, stderr);
    return EXIT_USAGE;
  }
  int status = run(argv + 1);
  if (fflush(stdout) != 0 || ferror(stdout))
    refuse("cannot write to standard output: %s", strerror(errno));
  return status;
}
