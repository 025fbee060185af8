#include "support/child.h"

#include <fcntl.h>
#include <io.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { ABORT_STATUS = 3 };

/* What it writes is compared byte by byte. */
void prepare_as_child(void) {
  SetErrorMode(SEM_NOGPFAULTERRORBOX);
  _setmode(_fileno(stdout), _O_BINARY);
  _setmode(_fileno(stderr), _O_BINARY);
}

int open_capture(void) {
  char folder[MAX_PATH], path[MAX_PATH];
  assert_true(GetTempPathA(sizeof folder, folder) && GetTempFileNameA(folder, "noh", 0, path));
  SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = TRUE};
  HANDLE file = CreateFileA(path, GENERIC_READ | FILE_APPEND_DATA | SYNCHRONIZE, 0, &inherited,
                            OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE, NULL);
  assert_true(file != INVALID_HANDLE_VALUE);
  return _open_osfhandle((intptr_t)file, _O_BINARY);
}

/* The variables one after another, and then an empty one. The caller frees it. */
static char *joined(char **environment) {
  size_t size = 1;
  for (char **each = environment; *each; each++)
    size += strlen(*each) + 1;
  char *block = calloc(size, 1), *next = block;
  if (!block)
    abort();
  for (char **each = environment; *each; each++)
    next += sprintf(next, "%s", *each) + 1;
  return block;
}

/* It kills its processes when this one ends. */
static HANDLE new_job(void) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                     JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
  HANDLE job = CreateJobObjectA(NULL, NULL);
  assert_true(
      SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits));
  return job;
}

/* Windows has no death by a signal, but these two statuses stand for one. */
static child_result result_of(DWORD status) {
  int number = status == ABORT_STATUS                 ? SIGABRT
               : status == EXCEPTION_ACCESS_VIOLATION ? SIGSEGV
                                                      : 0;
  return (child_result){.status = number ? -1 : (int)status, .signal = number};
}

child_result run_copy(char **environment, int out, int err, unsigned seconds) {
  char program[MAX_PATH], *block = joined(environment);
  GetModuleFileNameA(NULL, program, sizeof program);
  STARTUPINFOA streams = {.cb = sizeof streams,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                          .hStdOutput = (HANDLE)_get_osfhandle(out),
                          .hStdError = (HANDLE)_get_osfhandle(err)};
  PROCESS_INFORMATION child;
  bool started = CreateProcessA(program, NULL, NULL, NULL, TRUE, 0, block, NULL, &streams, &child);
  free(block);
  assert_true(started);
  HANDLE job = new_job();
  AssignProcessToJobObject(job, child.hProcess);

  bool timed_out = WaitForSingleObject(child.hProcess, seconds * 1000) == WAIT_TIMEOUT;
  if (timed_out) {
    TerminateProcess(child.hProcess, 1);
    WaitForSingleObject(child.hProcess, INFINITE);
  }
  DWORD status = 0;
  assert_true(GetExitCodeProcess(child.hProcess, &status));
  CloseHandle(child.hThread);
  CloseHandle(child.hProcess);
  CloseHandle(job);
  child_result result = result_of(status);
  result.timed_out = timed_out;
  return result;
}

child_result run_fork(void (*function)(void)) {
  (void)function;
  noh_panic("Windows has no fork: the test needs only_on_posix");
}
