/* The signals that a program can ask noh to catch. The C library makes INT of Ctrl+C, and BREAK of
 * Ctrl+Break. TERM comes only from `raise`. */
#include "os/signals.h"

#include <signal.h>
#include <stdlib.h>
#include <windows.h>

enum { ABORT_MILLISECONDS = 20000, ABORT_STATUS = 3 };

typedef void signal_handler(int);

const struct signal_name noh__os_signal_names[] = {
    {"BREAK", SIGBREAK}, {"INT", SIGINT}, {"TERM", SIGTERM}, {NULL, 0}};

static SRWLOCK catching = SRWLOCK_INIT; /* guards the next two */
static unsigned catchers[NSIG];
static signal_handler *before[NSIG];

bool noh__os_signal_is_catchable(int number) { return noh__os_signal_has_name(number); }

const char *noh__os_signal_choices(void) { return "BREAK, INT or TERM"; }

/* The C library removes a handler as it calls it. It interrupts no thread, so this may lock. */
static void on_signal(int number) {
  AcquireSRWLockExclusive(&catching);
  if (catchers[number] > 0)
    (void)signal(number, on_signal);
  ReleaseSRWLockExclusive(&catching);
  noh__os_signal_arrive(number);
}

void noh__os_signal_catch(int number, bool catches) {
  AcquireSRWLockExclusive(&catching);
  if (catches && catchers[number]++ == 0)
    before[number] = signal(number, on_signal);
  else if (!catches && --catchers[number] == 0)
    (void)signal(number, before[number]);
  ReleaseSRWLockExclusive(&catching);
}

/* Relaxed, wherever it is used: a pointer to code publishes nothing. */
static void (*_Atomic abort_hook)(void);

static DWORD WINAPI end_process_later(void *unused) {
  (void)unused;
  Sleep(ABORT_MILLISECONDS);
  return (DWORD)TerminateProcess(GetCurrentProcess(), ABORT_STATUS);
}

/* The abort may have come with a lock held that the hook needs. The thread then ends the process,
 * which `abort` otherwise does once this returns. */
static void on_abort(int number) {
  (void)number;
  CreateThread(NULL, 0, end_process_later, NULL, 0, NULL);
  atomic_load_explicit(&abort_hook, memory_order_relaxed)();
}

void noh__os_at_abort(void (*hook)(void)) {
  if (hook)
    atomic_store_explicit(&abort_hook, hook, memory_order_relaxed);
  /* Only setting a handler tells what it was. */
  signal_handler *found = signal(SIGABRT, hook ? on_abort : SIG_DFL);
  if (found != SIG_DFL && found != on_abort)
    (void)signal(SIGABRT, found);
}
