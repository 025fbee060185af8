/* A child process, its pipe and its time limit, as straight code with awaits. */
#define _POSIX_C_SOURCE 200809L

#include "runner.h"

#include <noh/io.h>
#include <signal.h>

NOH_STATE(Runner, (Task, task), (noh_process, shell), (noh_socket, pipe), (Outcome, outcome),
          (noh_future(noh_process_result), ended), (bool, interrupted));

NOH_INIT(Runner, (Task, task)) { NOH_SET(self->task, task); }

/* The shell has a process group, so that a signal reaches all that it starts. */
static noh_future(void) start_shell(Runner_state *self) {
  const char *arguments[] = {"sh", "-c", noh_str_data(self->task.fields->command), NULL};
  noh_socket *input = NOH_SLOT(noh_socket); /* it closes with this step, so the input is empty */
  return noh_process_start(
      &self->shell, arguments,
      &(noh_process_options){
          .input = input, .output = &self->pipe, .errors = &self->pipe, .own_group = true});
}

static void keep_output(Outcome *outcome, noh_bytes bytes) {
  size_t room = ((size_t)MAX_OUTPUT_MIB << 20) - noh_bytes_size(outcome->output);
  size_t kept = noh_bytes_size(bytes) < room ? noh_bytes_size(bytes) : room;
  noh_bytes_append(&outcome->output, noh_bytes_data(bytes), kept);
  outcome->lost += noh_bytes_size(bytes) - kept;
}

NOH_ASYNC(Runner, void, drain) {
  NOH_BEGIN(f, (noh_status, status), (noh_bytes, bytes));
  for (;;) {
    NOH_TRY_AWAIT(f->status, f->bytes, noh_socket_read(&self->pipe, NOH_MAX_READ));
    if (f->status != NOH_OK)
      break;
    keep_output(&self->outcome, f->bytes);
  }
  NOH_END;
}

static void judge(Outcome *outcome, Verdict verdict, noh_str why) {
  outcome->verdict = verdict;
  NOH_SET(outcome->why, why);
}

static void judge_end(Runner_state *self, noh_status status, noh_process_result result) {
  Outcome *outcome = &self->outcome;
  if (status == NOH_CANCELLED)
    judge(outcome, STOPPED, (noh_str){0});
  else if (status == NOH_TIMED_OUT)
    judge(outcome, FAILED,
          noh_str_format("timed out after %g s",
                         (double)self->task.fields->timeout / (double)NOH_SECONDS(1)));
  else if (status != NOH_OK)
    judge(outcome, FAILED, noh_str_new(NOH_REASON(self->ended)));
  else if (result.signal != 0)
    judge(outcome, FAILED, noh_str_format("killed by signal %d", result.signal));
  else if (result.exit_code != 0)
    judge(outcome, FAILED, noh_str_format("exit status %d", result.exit_code));
}

NOH_ASK(Runner, Outcome, run) {
  NOH_BEGIN(f, (noh_status, status), (noh_process_result, result), (noh_future(void), drained));
  if (noh_str_size(self->task.fields->command) == 0)
    return self->outcome;
  NOH_TRY_AWAIT(f->status, start_shell(self));
  if (f->status != NOH_OK)
    noh_fail("%s", NOH_REASON(noh_awaited()));
  NOH_SET(f->drained, Runner_drain(self));
  NOH_SET(self->ended, NOH_WITHIN(self->task.fields->timeout, noh_process_wait(&self->shell)));
  if (self->interrupted)
    NOH_CANCEL(self->ended);
  NOH_TRY_AWAIT(f->status, f->result, self->ended);
  judge_end(self, f->status, f->result);

  /* Whatever is left of the group gets time to clean up, and to say so. */
  noh_process_signal(&self->shell, SIGTERM);
  NOH_TRY_AWAIT(f->status, NOH_WITHIN(NOH_SECONDS(GRACE_SECONDS),
                                      NOH_ALL(noh_process_wait(&self->shell), f->drained)));
  noh_process_signal(&self->shell, SIGKILL);
  NOH_TRY_AWAIT(f->status, noh_process_wait(&self->shell));
  noh_process_close(&self->shell);
  noh_socket_close(&self->pipe); /* a process that left the group may hold it open for ever */
  NOH_END;
  return self->outcome;
}

NOH_DO(Runner, interrupt) {
  self->interrupted = true;
  if (!NOH_IS_NULL(self->ended))
    NOH_CANCEL(self->ended);
}
