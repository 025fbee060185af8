/* Child processes, through uv_spawn. */
#include "io/child.h"

#include <stdlib.h>

static void free_process(uv_handle_t *process) { free(process); }

static void on_end(uv_process_t *process, int64_t status, int number) {
  struct child *child = process->data;
  uv_close((uv_handle_t *)process, free_process);
  noh__child_ended(child, status < 0 ? noh__errno_of((int)status) : 0,
                   (noh_process_result){.exit_code = number ? 0 : (int)status, .signal = number});
}

int noh__child_start(struct child *child, struct io *io, int *id) {
  if (child->own_group)
    return ENOTSUP;
  const struct command *command = &child->command;
  uv_stdio_container_t streams[STREAMS];
  for (int i = 0; i < STREAMS; i++)
    streams[i] = (uv_stdio_container_t){
        .flags = UV_INHERIT_FD,
        .data.fd = command->streams[i] == NO_HANDLE ? i : command->streams[i]};
  if (command->errors_join_output)
    streams[2] = streams[1];
  uv_process_options_t options = {.exit_cb = on_end,
                                  .file = command->arguments[0],
                                  .args = command->arguments,
                                  .env = command->environment,
                                  .cwd = command->directory,
                                  .stdio_count = STREAMS,
                                  .stdio = streams};
  uv_process_t *process = child->process = noh__io_alloc(sizeof *process);
  int error = noh__errno_of(uv_spawn(&io->reactor.uv, process, &options));
  process->data = child;
  *id = process->pid;
  if (error)
    uv_close((uv_handle_t *)process, free_process);
  return error;
}

void noh__child_signal(struct child *child, int number) {
  (void)uv_process_kill(child->process, number);
}

/* No child has a group here. */
void noh__child_reap(struct child *child) { (void)child; }

uint64_t noh__signals_cancelled_by(int number) {
  if (number != SIGINT && number != SIGKILL && number != SIGTERM)
    noh_panic("noh_process_signal: Windows can only end a child, with signal 2, 9 or 15, and "
              "cannot send it %d",
              number);
  return 0;
}
