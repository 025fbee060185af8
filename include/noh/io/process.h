/* Child processes. A handler for SIGCHLD is installed while any runs. */
#ifndef NOH_IO_PROCESS_H
#define NOH_IO_PROCESS_H

#include "socket.h"

NOH_EXTERN_C_BEGIN_

/* A child process, from noh_process_start. */
NOH_RESOURCE_TYPE_(noh_process, noh_channel_destroy_);

/* How a child ended. `signal` is what killed it, or else 0 and `exit_code` is what it exited with.
 */
#ifdef NOH_MACRO_LAYER_
NOH_STRUCT(noh_process_result, (int, exit_code), (int, signal), (uint64_t, reserved, 3));
#else
typedef struct noh_process_result {
  int exit_code;
  int signal;
  uint64_t reserved[3];
} noh_process_result;
#endif

/* Set fields by name. A field left zero takes its default, which is what this process has. */
typedef struct noh_process_options {
  const char *const *environment; /* "NAME=value" strings, and then NULL */
  const char *directory;
  /* Each slot that is given is opened as a pipe to that standard stream of the child. The same
   * slot for `output` and `errors` takes both. */
  noh_socket *input;
  noh_socket *output;
  noh_socket *errors;
  /* The child leads a process group, with no terminal. Signals and the closing then reach all that
   * it has started and that has stayed in the group, even after its own end. ENOTSUP on Windows. */
  bool own_group;
  uint64_t reserved[6];
} noh_process_options;

/* Starts arguments[0], which is sought in this process's PATH unless it has a slash. `arguments`
 * ends with NULL, and no shell sees them. The child has no signal blocked or ignored. It goes on if
 * its future is let go. `options` may be NULL.
 *
 * Errors: ENOENT or EACCES if it cannot be run. Its pipes are then at their end. */
NOH_API NOH_FUTURE_OF_(void) noh_process_start(noh_process *process, const char *const *arguments,
                                               const noh_process_options *options);

/* Completes when the child has ended, as often as it is asked. Cancelling leaves the child be.
 *
 * Errors: ECHILD if other code has reaped it. */
NOH_API NOH_FUTURE_OF_(noh_process_result) noh_process_wait(noh_process *process);

/* Sends a signal, unless the child has ended and has no group. Panics unless `number` is from 1
 * to 64. */
NOH_API void noh_process_signal(noh_process *process, int number);

/* The child's process ID; 0 unless it has started. */
NOH_API int noh_process_id(const noh_process *process);

/* Kills the child if it still runs, as the end of its owner does. No zombie is left. */
NOH_API void noh_process_close(noh_process *process);

NOH_EXTERN_C_END_

#endif
