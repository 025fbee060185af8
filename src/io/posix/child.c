/* uv_spawn is not used. It forks, which stalls the I/O thread for as long as it takes to copy a
 * large server's page tables, and it closes a pipe in a way that ThreadSanitizer cannot see. */
#include "io/child.h"

#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* The I/O thread's, while it has a child to reap. */
struct brood {
  uv_signal_t signal;
  struct link children;
};

static void reap(struct child *child) {
  siginfo_t info = {0};
  int flags = WEXITED | WNOHANG | (child->own_group ? WNOWAIT : 0);
  int error = waitid(P_PID, (id_t)child->id, &info, flags) != 0 ? errno : 0; /* others reaped it */
  if (error == 0 && info.si_pid == 0)
    return;
  list_remove(&child->link);
  noh__child_ended(child, error,
                   info.si_code == CLD_EXITED ? (noh_process_result){.exit_code = info.si_status}
                                              : (noh_process_result){.signal = info.si_status});
}

void noh__child_reap(struct child *child) { (void)waitpid(child->id, NULL, WNOHANG); }

static void free_brood(uv_handle_t *signal) { free(signal); }

static void end_brood_if_empty(struct io *io) {
  if (io->brood && list_empty(&io->brood->children)) {
    uv_close((uv_handle_t *)&io->brood->signal, free_brood);
    io->brood = NULL;
  }
}

static void reap_all(uv_signal_t *signal, int number) {
  (void)number;
  struct io *io = signal->data;
  struct link *children = &io->brood->children;
  for (struct link *link = children->next, *next; link != children; link = next) {
    next = link->next;
    reap(CONTAINER_OF(link, struct child, link));
  }
  end_brood_if_empty(io);
}

static int begin_brood(struct io *io) {
  sigset_t only_child; /* every other thread may have it blocked */
  sigemptyset(&only_child);
  sigaddset(&only_child, SIGCHLD);
  pthread_sigmask(SIG_UNBLOCK, &only_child, NULL);

  struct brood *brood = noh__io_alloc(sizeof *brood);
  int error = -uv_signal_init(&io->reactor.uv, &brood->signal);
  if (error) {
    free(brood);
    return error;
  }
  list_init(&brood->children);
  brood->signal.data = io;
  io->brood = brood;
  return -uv_signal_start(&brood->signal, reap_all, SIGCHLD);
}

static int add_actions(posix_spawn_file_actions_t *actions, const struct command *command) {
  int error = 0;
  for (int i = 0; i < STREAMS && !error; i++)
    if (command->streams[i] != NO_HANDLE)
      error = posix_spawn_file_actions_adddup2(actions, command->streams[i], i);
  if (!error && command->errors_join_output)
    error = posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO);
  if (!error && command->directory)
    error = posix_spawn_file_actions_addchdir_np(actions, command->directory);
  return error;
}

static int spawn(const struct command *command, bool own_group, pid_t *id) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  if (posix_spawn_file_actions_init(&actions) != 0 || posix_spawnattr_init(&attributes) != 0)
    noh_panic("out of memory for starting a process");
  sigset_t none, all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                (own_group ? POSIX_SPAWN_SETSID : 0)));
  int error = add_actions(&actions, command);
  if (error == 0)
    error = posix_spawnp(id, command->arguments[0], &actions, &attributes, command->arguments,
                         command->environment ? command->environment : environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

/* The signal is watched first, or a child that ends at once would be missed. */
int noh__child_start(struct child *child, struct io *io, int *id) {
  int error = io->brood ? 0 : begin_brood(io);
  if (error == 0 && (error = spawn(&child->command, child->own_group, id)) == 0)
    list_append(&io->brood->children, &child->link);
  end_brood_if_empty(io);
  return error;
}

void noh__child_signal(struct child *child, int number) {
  (void)kill(child->own_group ? -child->id : child->id, number);
}

/* As the system does with pending ones, for they are sent by number. */
uint64_t noh__signals_cancelled_by(int number) {
  return number == SIGCONT ? bit_of(SIGSTOP) | bit_of(SIGTSTP) | bit_of(SIGTTIN) | bit_of(SIGTTOU)
                           : 0;
}
