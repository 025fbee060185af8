#include "support/child.h"

#include "os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FORK_SECONDS = 30 };

void prepare_as_child(void) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

int open_capture(void) {
  int file = memfd_create("output", MFD_CLOEXEC);
  assert_true(file >= 0);
  fcntl(file, F_SETFL, O_APPEND); /* or two threads that write at once can get the same offset */
  return file;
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
  if (ended != child)
    abort();
  return (child_result){.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                        .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                        .timed_out = timed_out};
}

child_result run_copy(char **environment, int out, int err, unsigned seconds) {
  char *arguments[] = {program_invocation_name, NULL};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
  pid_t child;
  int error = posix_spawn(&child, "/proc/self/exe", &actions, NULL, arguments, environment);
  posix_spawn_file_actions_destroy(&actions);
  assert_int_equal(error, 0);
  return await_child(child, seconds);
}

child_result run_fork(void (*function)(void)) {
  fflush(NULL);
  pid_t child = fork();
  if (child < 0)
    abort();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    function();
    _exit(0);
  }
  child_result result = await_child(child, FORK_SECONDS);
  result.out = result.err = "";
  return result;
}
