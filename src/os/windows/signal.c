/* The signals that a program can ask noh to catch: INT is Ctrl+C, and BREAK is Ctrl+Break. */
#include "os/signals.h"

#include <signal.h>
#include <stdlib.h>
#include <windows.h>

enum { ABORT_MILLISECONDS = 20000, ABORT_STATUS = 3 };

typedef void signal_handler(int);

const struct signal_name noh__os_signal_names[] = {{"BREAK", SIGBREAK}, {"INT", SIGINT}, {NULL, 0}};

static SRWLOCK catching = SRWLOCK_INIT; /* guards the next */
static unsigned catchers[NSIG];

bool noh__os_signal_is_catchable(int signal) { return noh__os_signal_has_name(signal); }

const char *noh__os_signal_choices(void) { return "BREAK or INT"; }

/* The console calls these on a thread of its own, the newest first, until one takes the event. */
static BOOL take_if(bool is_wanted, int signal) {
  if (is_wanted)
    noh__os_signal_arrive(signal);
  return is_wanted;
}
static BOOL WINAPI on_break(DWORD event) { return take_if(event == CTRL_BREAK_EVENT, SIGBREAK); }
static BOOL WINAPI on_interrupt(DWORD event) { return take_if(event == CTRL_C_EVENT, SIGINT); }

void noh__os_signal_catch(int signal, bool catches) {
  AcquireSRWLockExclusive(&catching);
  if (catches ? catchers[signal]++ == 0 : --catchers[signal] == 0)
    SetConsoleCtrlHandler(signal == SIGBREAK ? on_break : on_interrupt, catches);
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
