/* Child processes, as far as the systems agree. */
#include "io/child.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SUBJECT_SIZE = 256 };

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
  for (int number = 1; (child->running || child->unreaped) && number <= HIGHEST_SIGNAL; number++)
    if ((child->signals & bit_of(number)) || (unwanted && number == SIGKILL))
      noh__child_signal(child, number);
  child->signals = 0;
  if (unwanted && child->unreaped)
    noh__child_reap(child);
  if (unwanted && !child->running)
    noh__attachment_unlock_and_end(&child->attachment, NULL);
  else
    noh__channel_unlock(channel);
}

void noh__child_ended(struct child *child, int error, noh_process_result exit) {
  struct channel *channel = child->attachment.channel;
  channel_lock(channel);
  child->running = false;
  child->unreaped = error == 0 && child->own_group;
  if (error == 0)
    child->exit = exit;
  noh__channel_settle(channel, error);
  channel->ready |= NOH_READABLE;
  unlock_and_follow(child);
}

static void tend(struct errand *errand) {
  struct child *child = (struct child *)errand;
  struct channel *channel = child->attachment.channel;
  bool starts = channel_state(channel) == CHANNEL_OPENING; /* if that is stale, it is killed */
  int id = 0;
  int error = starts ? noh__child_start(child, channel->io, &id) : 0;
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
      error = noh__pipe_new(ends, we_write ? 0 : UV_NONBLOCK_PIPE, we_write ? UV_NONBLOCK_PIPE : 0);
    command->streams[i] = ends[!we_write];
    error = noh__socket_take_pipe(slots[i], ends[we_write], error);
  }
  return error;
}

noh_future(void) noh_process_start(noh_process *process, const char *const *arguments,
                                   const noh_process_options *options) {
  static const struct backend backend = {.close = noh__attachment_post};
  static const struct operation_type type = {OPENED_FIELDS("start"), .has_subject = true};
  static const noh_process_options defaults;
  if (!arguments || !arguments[0])
    noh_panic("noh_process_start was given no program");
  options = options ? options : &defaults;
  noh__io_check_reserved("noh_process_options", options->reserved, sizeof options->reserved);

  struct operation *starting = noh__operation_new(&type, sizeof *starting + SUBJECT_SIZE);
  (void)snprintf((char *)(starting + 1), SUBJECT_SIZE, "%.150s%s%s", arguments[0],
                 options->directory ? " in " : "", options->directory ? options->directory : "");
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
      struct child *child = noh__attachment_new(channel, sizeof *child, tend);
      child->command = command;
      child->own_group = options->own_group;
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
  io_refuse_inherited(channel->io);
  channel_lock(channel);
  if (channel_state(channel) < CHANNEL_FAILED)
    return (struct child *)channel->attachment;
  noh__channel_unlock(channel);
  return NULL;
}

void noh_process_signal(noh_process *process, int number) {
  if (number < 1 || number > HIGHEST_SIGNAL)
    noh_panic("noh_process_signal takes a signal from 1 to %d, and not %d", HIGHEST_SIGNAL, number);
  uint64_t cancelled = noh__signals_cancelled_by(number);
  struct child *child = lock_child(process);
  if (!child)
    return;
  child->signals = (child->signals & ~cancelled) | bit_of(number);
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
