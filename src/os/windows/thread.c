/* Starting, joining and counting threads. */
#include "os/windows/internal.h"

#include <errno.h>
#include <limits.h>
#include <process.h>
#include <stdlib.h>
#include <tlhelp32.h>

/* What Linux gives by default. Only addresses are set aside. */
enum { DEFAULT_STACK = 8 << 20, LEAST_STACK = 64 << 10 };

struct os_thread {
  HANDLE handle;
  void (*main)(void *);
  void *argument;
  wchar_t name[16];
};

/* Windows has had the function only since version 1607. */
static void take_name(const wchar_t *name) {
  typedef HRESULT WINAPI naming(HANDLE, PCWSTR);
  FARPROC found = GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "SetThreadDescription");
  if (found)
    ((naming *)(void (*)(void))found)(GetCurrentThread(), name);
}

static unsigned WINAPI run_thread(void *argument) {
  os_thread *thread = argument;
  take_name(thread->name);
  thread->main(thread->argument);
  return 0;
}

int noh__os_thread_start(os_thread **thread, void (*main)(void *), void *argument,
                         size_t stack_size, const char *name) {
  *thread = NULL;
  os_thread *started = stack_size > UINT_MAX ? NULL : malloc(sizeof *started);
  if (!started)
    return ENOMEM;
  *started = (os_thread){.main = main, .argument = argument};
  for (size_t i = 0; name[i] && i + 1 < ARRAYSIZE(started->name); i++)
    started->name[i] = (unsigned char)name[i];
  unsigned stack = stack_size == 0            ? DEFAULT_STACK
                   : stack_size < LEAST_STACK ? LEAST_STACK
                                              : (unsigned)stack_size;
  started->handle = (HANDLE)_beginthreadex(NULL, stack, run_thread, started,
                                           STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
  if (!started->handle) {
    free(started);
    return EAGAIN;
  }
  *thread = started;
  return 0;
}

void noh__os_thread_join(os_thread *thread) {
  WaitForSingleObject(thread->handle, INFINITE);
  CloseHandle(thread->handle);
  free(thread);
}

unsigned noh__os_thread_count(void) {
  HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
  if (snapshot == INVALID_HANDLE_VALUE)
    return 0;
  PROCESSENTRY32W process = {.dwSize = sizeof process};
  bool found = Process32FirstW(snapshot, &process);
  while (found && process.th32ProcessID != GetCurrentProcessId())
    found = Process32NextW(snapshot, &process);
  CloseHandle(snapshot);
  return found ? (unsigned)process.cntThreads - noh__os_witness_count() : 0;
}

void noh__os_stack_bounds(uintptr_t *low, size_t *size) {
  ULONG_PTR bottom, top;
  GetCurrentThreadStackLimits(&bottom, &top);
  *low = bottom;
  *size = top - bottom;
}

/* Windows keeps them on the heap. */
bool noh__os_is_thread_local(const void *address) { return (void)address, false; }
