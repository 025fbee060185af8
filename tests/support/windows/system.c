#include "support/support.h"

#include <fcntl.h>
#include <io.h>
#include <process.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include <psapi.h> /* needs windows.h */

enum { HANDLE_STEP = 4, HANDLES_SOUGHT = 256 };

const bool on_windows = true, under_qemu = false;
const char null_device[] = "NUL";
const int spare_signal = SIGBREAK;

/* An empty value removes the variable too. */
void set_variable(const char *name, const char *value) {
  CHECK_EQUAL(_putenv_s(name, value ? value : ""), 0);
}

void confine_to_one_cpu(void) {
  DWORD_PTR own = 0, system;
  CHECK(GetProcessAffinityMask(GetCurrentProcess(), &own, &system));
  CHECK(SetProcessAffinityMask(GetCurrentProcess(), own & -own));
}

void limit_descriptors_to(unsigned most) { (void)most; }

/* Wine's GetProcessHandleCount always gives 0. Handles are small multiples of four. */
size_t open_descriptors(void) {
  size_t count = 0;
  DWORD flags;
  for (uintptr_t i = 1; i <= HANDLES_SOUGHT; i++)
    count += GetHandleInformation((HANDLE)(i * HANDLE_STEP), &flags) != 0;
  return count;
}

size_t open_files(void) {
  size_t count = 0;
  for (uintptr_t i = 1; i <= HANDLES_SOUGHT; i++) {
    HANDLE handle = (HANDLE)(i * HANDLE_STEP);
    count += GetFileType(handle) != FILE_TYPE_UNKNOWN || GetProcessId(handle) != 0;
  }
  return count;
}

/* It leaves out stacks, which have a guard page: Wine frees one only when the next thread exits. */
size_t address_space(void) {
  size_t size = 0;
  const void *stack = NULL;
  MEMORY_BASIC_INFORMATION run;
  for (uintptr_t at = 0; VirtualQuery((void *)at, &run, sizeof run); at += run.RegionSize) {
    if (run.State == MEM_FREE || run.AllocationBase == stack)
      continue;
    if (run.State == MEM_COMMIT && (run.Protect & PAGE_GUARD)) {
      stack = run.AllocationBase;
      size -= at - (uintptr_t)stack;
    } else {
      size += run.RegionSize;
    }
  }
  return size;
}

void steady_address_space(void) {}

size_t peak_resident_bytes(void) {
  PROCESS_MEMORY_COUNTERS counters;
  assert_true(GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters));
  return counters.PeakWorkingSetSize;
}

struct call {
  void *(*body)(void *);
  void *argument;
};

static unsigned WINAPI make_call(void *argument) {
  const struct call *call = argument;
  call->body(call->argument);
  return 0;
}

/* Not through pthreads, whose own locks each open an event for good when they are first contended.
 * That happens at no set time, and would look like a leak. */
void on_own_thread(void *(*body)(void *), void *argument) {
  struct call call = {body, argument};
  HANDLE thread = (HANDLE)_beginthreadex(NULL, 0, make_call, &call, 0, NULL);
  assert_int_equal(WaitForSingleObject(thread, INFINITE), WAIT_OBJECT_0);
  CloseHandle(thread);
}

size_t first_free_thread_key(void) {
  DWORD key = TlsAlloc();
  assert_true(TlsFree(key));
  return key;
}

/* A console delivers an event by starting a thread in this routine. A test may have no console. */
void send_spare_signal(void) {
  FARPROC routine = GetProcAddress(GetModuleHandleW(L"kernelbase.dll"), "CtrlRoutine");
  HANDLE thread = CreateThread(NULL, 0, (LPTHREAD_START_ROUTINE)(void (*)(void))routine,
                               (void *)CTRL_BREAK_EVENT, 0, NULL);
  assert_int_equal(WaitForSingleObject(thread, INFINITE), WAIT_OBJECT_0);
  CloseHandle(thread);
}

void die_of_broken_pipes(void) {}

int open_pipe(int ends[2]) { return _pipe(ends, 0, _O_BINARY); }

uintptr_t allow_interrupts(void) { noh_panic("no signal interrupts a thread on Windows"); }
void interrupt_thread(uintptr_t thread) { (void)thread, (void)allow_interrupts(); }

const void *module_load(const char *path, const char *symbol, void **module) {
  *module = LoadLibraryA(path);
  FARPROC address = *module ? GetProcAddress(*module, symbol) : NULL;
  if (!address)
    noh_panic("cannot load %s from %s: error %lu", symbol, path, GetLastError());
  return (const void *)(uintptr_t)address;
}

void module_unload(void *module) { CHECK(FreeLibrary(module)); }

bool module_is_loaded(const char *path) {
  const char *slash = strrchr(path, '/');
  return GetModuleHandleA(slash ? slash + 1 : path) != NULL;
}
