/* Child processes. Only the I/O thread signals or reaps one, so no signal goes to a reused id.
 *
 * uv_spawn is not used. It forks, which stalls the I/O thread for as long as it takes to copy a
 * large server's page tables, and it closes a pipe in a way that ThreadSanitizer cannot see. */
#include "io/channel.h"

#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAMS = 3, HIGHEST_SIGNAL = 64 };

/* The I/O thread's, once it has been posted. */
struct command {
  char **arguments;
  char **environment;
  char *directory;
  int streams[STREAMS]; /* the child's ends of pipes, or NO_HANDLE */
  bool errors_join_output;
};

/* The I/O thread's, while it has a child to reap. */
struct brood {
  uv_signal_t signal;
  struct link children;
};

struct child {
  struct attachment attachment;
  struct command command;
  struct link link; /* in the brood, while it runs */

  /* Under the channel's lock. */
  bool running;
  int id;
  uint64_t signals; /* to be sent */
  noh_process_result exit;
};

static uint64_t bit_of(int signal) { return (uint64_t)1 << (signal - 1); }

static char **copy_list(const char *const *list) {
  if (!list)
    return NULL;
  size_t count = 0;
  while (list[count])
    count++;
  char **copy = noh__io_alloc((count + 1) * sizeof *copy);
  for (size_t i = 0; i < count; i++)
    copy[i] = noh__io_copy_text(list[i]);
  return copy;
}

static void free_list(char **list) {
  for (char **item = list; item && *item; item++)
    free(*item);
  free(list);
}

static void clear_command(struct command *command) {
  free_list(command->arguments);
  free_list(command->environment);
  free(command->directory);
  for (int i = 0; i < STREAMS; i++)
    if (command->streams[i] != NO_HANDLE)
      close(command->streams[i]);
  *command = (struct command){.streams = {NO_HANDLE, NO_HANDLE, NO_HANDLE}};
}

/* Ends a section under the lock. A closed channel's child stays until it has been reaped. */
static void unlock_and_follow(struct child *child) {
  struct channel *channel = child->attachment.channel;
  bool unwanted = channel_state(channel) >= CHANNEL_FAILED;
  for (int number = 1; child->running && number <= HIGHEST_SIGNAL; number++)
    if ((child->signals & bit_of(number)) || (unwanted && number == SIGKILL))
      (void)kill(child->id, number);
  child->signals = 0;
  if (unwanted && !child->running)
    noh__attachment_unlock_and_end(&child->attachment, NULL);
  else
    noh__channel_unlock(channel);
}

static void reap(struct child *child) {
  int status;
  pid_t found = waitpid(child->id, &status, WNOHANG);
  if (found == 0)
    return;
  int error = found < 0 ? errno : 0; /* the program has reaped it */
  struct channel *channel = child->attachment.channel;
  list_remove(&child->link);
  channel_lock(channel);
  child->running = false;
  if (error == 0)
    child->exit = WIFSIGNALED(status) ? (noh_process_result){.signal = WTERMSIG(status)}
                                      : (noh_process_result){.status = WEXITSTATUS(status)};
  noh__channel_settle(channel, error);
  channel->ready |= NOH_READABLE;
  unlock_and_follow(child);
}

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

static int spawn(const struct command *command, pid_t *id) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  if (posix_spawn_file_actions_init(&actions) != 0 || posix_spawnattr_init(&attributes) != 0)
    noh_panic("out of memory for starting a process");
  sigset_t none, all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  int error = add_actions(&actions, command);
  if (error == 0)
    error = posix_spawnp(id, command->arguments[0], &actions, &attributes, command->arguments,
                         command->environment ? command->environment : environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

/* The signal is watched first, or a child that ends at once would be missed. */
static int start(struct child *child, struct io *io, pid_t *id) {
  int error = io->brood ? 0 : begin_brood(io);
  if (error == 0 && (error = spawn(&child->command, id)) == 0)
    list_append(&io->brood->children, &child->link);
  end_brood_if_empty(io);
  return error;
}

static void tend(struct errand *errand) {
  struct child *child = (struct child *)errand;
  struct channel *channel = child->attachment.channel;
  bool starts = channel_state(channel) == CHANNEL_OPENING; /* if that is stale, it is killed */
  pid_t id = 0;
  int error = starts ? start(child, channel->io, &id) : 0;
  clear_command(&child->command);
  channel_lock(channel);
  if (starts) {
    child->running = error == 0;
    child->id = error == 0 ? id : 0;
    noh__channel_settle(channel, error);
  }
  unlock_and_follow(child);
}

/* After an error it only fails the other slots. */
static int open_pipes(struct command *command, const noh_process_options *options, int error) {
  command->errors_join_output = options->errors && options->errors == options->output;
  noh_socket *const slots[STREAMS] = {options->input, options->output,
                                      command->errors_join_output ? NULL : options->errors};
  for (int i = 0; i < STREAMS; i++) {
    if (!slots[i])
      continue;
    bool we_write = i == STDIN_FILENO;
    uv_file ends[2] = {NO_HANDLE, NO_HANDLE};
    if (error == 0)
      error = -uv_pipe(ends, we_write ? 0 : UV_NONBLOCK_PIPE, we_write ? UV_NONBLOCK_PIPE : 0);
    command->streams[i] = ends[!we_write];
    error = noh__socket_take_pipe(slots[i], ends[we_write], error);
  }
  return error;
}

noh_future(void) noh_process_start(noh_process *process, const char *const *arguments,
                                   const noh_process_options *options) {
  static const struct backend backend = {.close = noh__attachment_post};
  static const struct operation_type type = OPENED_TYPE("start a process");
  static const noh_process_options defaults;
  if (!arguments || !arguments[0])
    noh_panic("noh_process_start was given no program");
  options = options ? options : &defaults;
  noh__io_check_reserved("noh_process_options", options->reserved, sizeof options->reserved);

  struct operation *starting = noh__operation_new(&type, sizeof *starting);
  struct channel *channel;
  noh__io_name_outsider(noh__io_here(), "it starts a child process");
  int error = noh__channel_new(noh__io_here(), &backend, &channel);
  NOH_ADOPT(*process, channel);
  struct command command = {.arguments = copy_list(arguments),
                            .environment = copy_list(options->environment),
                            .directory = noh__io_copy_text(options->directory),
                            .streams = {NO_HANDLE, NO_HANDLE, NO_HANDLE}};
  error = open_pipes(&command, options, error);
  bool posted = false;
  if (channel) {
    channel_lock(channel);
    if (error)
      noh__channel_settle(channel, error);
    if ((posted = channel_state(channel) == CHANNEL_OPENING)) {
      ((struct child *)noh__attachment_new(channel, sizeof(struct child), tend))->command = command;
      noh__attachment_post(channel);
    }
    noh__channel_unlock(channel);
  }
  if (!posted)
    clear_command(&command);
  return channel ? noh__operation_submit(starting, channel)
                 : noh__operation_refuse(starting, error);
}

static int try_wait(struct operation *operation) {
  const struct child *child = (struct child *)operation->channel->attachment;
  operation->value.exit = child->exit;
  return child->running ? EAGAIN : 0;
}

noh_future(noh_process_result) noh_process_wait(noh_process *process) {
  static const struct operation_type type = {
      .name = "wait for a process", .events = NOH_READABLE, .attempt = try_wait};
  return noh__operation_submit(noh__operation_new(&type, sizeof(struct operation)),
                               process->pointer);
}

/* Returns the child with its channel locked, or NULL. */
static struct child *lock_child(const noh_process *process) {
  struct channel *channel = process->pointer;
  if (!channel)
    return NULL;
  noh__io_refuse_inherited(channel->io);
  channel_lock(channel);
  if (channel_state(channel) < CHANNEL_FAILED)
    return (struct child *)channel->attachment;
  noh__channel_unlock(channel);
  return NULL;
}

void noh_process_signal(noh_process *process, int number) {
  if (number < 1 || number > HIGHEST_SIGNAL)
    noh_panic("noh_process_signal takes a signal from 1 to %d, and not %d", HIGHEST_SIGNAL, number);
  struct child *child = lock_child(process);
  if (!child)
    return;
  if (number == SIGCONT) /* as the system does with pending ones, for they are sent by number */
    child->signals &= ~(bit_of(SIGSTOP) | bit_of(SIGTSTP) | bit_of(SIGTTIN) | bit_of(SIGTTOU));
  child->signals |= bit_of(number);
  noh__attachment_post(process->pointer);
  noh__channel_unlock(process->pointer);
}

int noh_process_id(const noh_process *process) {
  const struct child *child = lock_child(process);
  if (!child)
    return 0;
  int id = child->id;
  noh__channel_unlock(process->pointer);
  return id;
}

void noh_process_close(noh_process *process) { noh__channel_close_slot(&process->noh_native_); }
