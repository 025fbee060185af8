#include "run.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_SIZE = 64 * 1024 };

static int spawn(pid_t *pid, char **command, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  int error = posix_spawnp(pid, command[0], &actions, &attributes, command, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

int run_start(struct run *run, char **command, uint64_t seed) {
  *run = (struct run){.seed = seed, .output = run->output ? run->output : allocate(KEPT_OUTPUT, 1)};
  char digits[24];
  (void)snprintf(digits, sizeof digits, "%" PRIu64, seed);
  int ends[2];
  if (setenv("NOH_SEED", digits, 1) != 0 || pipe2(ends, O_CLOEXEC) != 0)
    return errno;
  (void)fcntl(ends[0], F_SETFL, O_NONBLOCK);
  pid_t pid;
  int error = spawn(&pid, command, ends[1]);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    return error;
  }
  run->pid = pid;
  run->pipe = ends[0];
  return 0;
}

static void close_pipe(struct run *run) {
  if (run->pipe >= 0)
    close(run->pipe);
  run->pipe = -1;
}

bool run_read(struct run *run, void (*on_line)(const char *line)) {
  char bytes[READ_SIZE];
  ssize_t count = run->pipe < 0 ? 0 : read(run->pipe, bytes, sizeof bytes);
  if (count == 0)
    close_pipe(run);
  for (ssize_t i = 0; i < count; i++) {
    run->output[run->bytes++ % KEPT_OUTPUT] = bytes[i];
    if (bytes[i] == '\n') {
      run->line[run->line_size] = '\0';
      run->line_size = 0;
      on_line(run->line);
    } else if (run->line_size + 1 < LONGEST_LINE) {
      run->line[run->line_size++] = bytes[i];
    }
  }
  return count > 0;
}

/* The process is left unreaped, so that its group's number is not yet free for another. */
bool run_has_exited(const struct run *run) {
  siginfo_t info = {0};
  return waitid(P_PID, (id_t)run->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0;
}

void run_end(struct run *run, void (*on_line)(const char *line)) {
  kill(-run->pid, SIGKILL);
  kill(run->pid, SIGKILL); /* it may have left its group */
  waitpid(run->pid, &run->status, 0);
  run->pid = 0;
  /* A process that has left the group could write for ever. */
  for (uint64_t most = run->bytes + KEPT_OUTPUT; run->bytes < most && run_read(run, on_line);) {
  }
  close_pipe(run);
}

void run_print_output(const struct run *run) {
  uint64_t first = run->bytes > KEPT_OUTPUT ? run->bytes - KEPT_OUTPUT : 0;
  if (first > 0)
    printf("[the first %" PRIu64 " bytes are left out]\n", first);
  for (uint64_t i = first; i < run->bytes; i++)
    putchar(run->output[i % KEPT_OUTPUT]);
  if (run->bytes > 0 && run->output[(run->bytes - 1) % KEPT_OUTPUT] != '\n')
    putchar('\n');
}
