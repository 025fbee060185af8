/* Running a function in a fresh copy of the test program.
 *
 * The function travels in the environment as its distance from run_child, which is the same
 * wherever the program is loaded. Output goes to files in memory, so no pipe can fill up. */
#include "support.h"

#include "os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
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
  unsetenv(REQUEST);

  /* No core files from panics, and no child left behind when its parent is killed. */
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  prctl(PR_SET_PDEATHSIG, SIGKILL);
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

static pid_t start_child(child_function *function, const child_options *options, int out, int err) {
  char *request;
  if (asprintf(&request, REQUEST "=%" PRIuPTR ":%s", (uintptr_t)function - (uintptr_t)run_child,
               options->argument ? options->argument : "") < 0)
    abort();
  char **environment = child_environment(request, options);
  char *arguments[] = {program_invocation_name, NULL};

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
  pid_t child;
  int error = posix_spawn(&child, "/proc/self/exe", &actions, NULL, arguments, environment);
  posix_spawn_file_actions_destroy(&actions);
  free(environment);
  free(request);
  assert_int_equal(error, 0);
  return child;
}

static child_result await_child(pid_t child, unsigned seconds) {
  uint64_t deadline = noh__os_now() + (uint64_t)NOH_SECONDS(seconds);
  bool timed_out = false;
  int status;
  pid_t ended;
  while ((ended = waitpid(child, &status, WNOHANG)) == 0) {
    if (!timed_out && noh__os_now() > deadline) {
      timed_out = true;
      kill(child, SIGKILL);
    }
    noh__os_sleep((uint64_t)NOH_US(250));
  }
  assert_int_equal(ended, child);
  return (child_result){.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                        .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                        .timed_out = timed_out};
}

/* Replaces *text with the file's contents, and closes the file. */
static const char *collect(int file, char **text) {
  struct stat about;
  assert_int_equal(fstat(file, &about), 0);
  free(*text);
  *text = calloc((size_t)about.st_size + 1, 1);
  if (!*text)
    abort();
  assert_int_equal(pread(file, *text, (size_t)about.st_size, 0), about.st_size);
  close(file);
  return *text;
}

child_result run_child(child_function *function, const child_options *options) {
  static const child_options defaults;
  if (!options)
    options = &defaults;
  int out = memfd_create("stdout", MFD_CLOEXEC);
  int err = memfd_create("stderr", MFD_CLOEXEC);
  assert_true(out >= 0 && err >= 0);
  /* Without this, two threads that write at once can be given the same offset. */
  fcntl(out, F_SETFL, O_APPEND);
  fcntl(err, F_SETFL, O_APPEND);
  pid_t child = start_child(function, options, out, err);
  child_result result = await_child(child, options->seconds ? options->seconds : DEFAULT_SECONDS);
  result.out = collect(out, &last_out);
  result.err = collect(err, &last_err);
  return result;
}

static void describe(child_result child) {
  if (child.timed_out)
    fprintf(stderr, "but the child ran out of time\n");
  else if (child.signal)
    fprintf(stderr, "but the child got signal %d (%s)\n", child.signal, strsignal(child.signal));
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
