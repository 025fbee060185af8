/* Running a function in a fresh copy of the test program.
 *
 * The function travels in the environment as its distance from run_child, which is the same
 * wherever the program is loaded. Output goes to files, so no pipe can fill up. */
#include "child.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUEST "NOH_TEST_CHILD" /* "distance:argument" */

enum { DEFAULT_SECONDS = 30 };

static char *child_argument;
static char *last_out, *last_err;

void become_child_if_asked(void) {
  const char *request = getenv(REQUEST);
  if (!request)
    return;
  char *colon;
  uintptr_t distance = (uintptr_t)strtoumax(request, &colon, 10);
  child_function *function = (child_function *)((uintptr_t)run_child + distance);
  child_argument = strdup(colon + 1);
  set_variable(REQUEST, NULL);
  prepare_as_child();
  int status = function(child_argument);
  exit(status == 0 && take_failed_checks() ? EXIT_FAILURE : status);
}

static bool is_overridden(const char *variable, const child_options *options) {
  size_t length = strcspn(variable, "=");
  for (size_t i = 0; i < COUNT_OF(options->environment); i++) {
    const char *change = options->environment[i];
    if (change && strcspn(change, "=") == length && strncmp(change, variable, length) == 0)
      return true;
  }
  return false;
}

/* The caller frees the array, but not its strings. */
static char **child_environment(char *request, const child_options *options) {
  size_t inherited = 0;
  while (environ[inherited])
    inherited++;
  char **variables = calloc(inherited + COUNT_OF(options->environment) + 2, sizeof *variables);
  if (!variables)
    abort();
  char **next = variables;
  *next++ = request;
  for (size_t i = 0; i < inherited; i++)
    if (!is_overridden(environ[i], options))
      *next++ = environ[i];
  for (size_t i = 0; i < COUNT_OF(options->environment); i++)
    if (options->environment[i] && strchr(options->environment[i], '='))
      *next++ = (char *)options->environment[i];
  return variables;
}

/* Replaces *text with the file's contents, and closes the file. */
static const char *collect(int file, char **text) {
  size_t size = (size_t)lseek(file, 0, SEEK_END);
  free(*text);
  *text = calloc(size + 1, 1);
  if (!*text)
    abort();
  assert_int_equal(lseek(file, 0, SEEK_SET), 0);
  assert_int_equal(read(file, *text, (unsigned)size), size);
  close(file);
  return *text;
}

child_result run_child(child_function *function, const child_options *options) {
  static const child_options defaults;
  if (!options)
    options = &defaults;
  char *request;
  if (asprintf(&request, REQUEST "=%" PRIuPTR ":%s", (uintptr_t)function - (uintptr_t)run_child,
               options->argument ? options->argument : "") < 0)
    abort();
  char **environment = child_environment(request, options);
  int out = open_capture(), err = open_capture();
  child_result result =
      run_copy(environment, out, err, options->seconds ? options->seconds : DEFAULT_SECONDS);
  free(environment);
  free(request);
  result.out = collect(out, &last_out);
  result.err = collect(err, &last_err);
  return result;
}

static void describe(child_result child) {
  if (child.timed_out)
    fprintf(stderr, "but the child ran out of time\n");
  else if (child.signal)
    fprintf(stderr, "but the child got signal %d\n", child.signal);
  else
    fprintf(stderr, "but the child exited with %d\n", child.status);
  fprintf(stderr, "its standard output:\n%s\nits standard error:\n%s\n", child.out, child.err);
}

void assert_exited_(child_result child, int status, const char *file, int line) {
  if (child.status == status && !child.timed_out)
    return;
  fprintf(stderr, "expected exit status %d, ", status);
  describe(child);
  _fail(file, line);
}

void assert_panicked_(child_result child, const char *part, const char *file, int line) {
  if (child.signal == SIGABRT && strstr(child.err, part))
    return;
  fprintf(stderr, "expected a panic that says \"%s\", ", part);
  describe(child);
  _fail(file, line);
}
