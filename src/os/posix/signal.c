/* The signals that a program can ask noh to catch. It catches none unasked. */
#include "os/signals.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { ABORT_SECONDS = 20 };

const struct signal_name noh__os_signal_names[] = {
    {"USR1", SIGUSR1}, {"USR2", SIGUSR2}, {"QUIT", SIGQUIT}, {"HUP", SIGHUP},
    {"INT", SIGINT},   {"TERM", SIGTERM}, {NULL, 0}};

static pthread_mutex_t catching = PTHREAD_MUTEX_INITIALIZER; /* guards the next two */
static unsigned catchers[NSIG];
static struct sigaction before[NSIG];

bool noh__os_signal_is_catchable(int signal) {
  return noh__os_signal_has_name(signal) || (signal >= SIGRTMIN && signal <= SIGRTMAX);
}

const char *noh__os_signal_choices(void) {
  return "USR1, USR2, QUIT, HUP, INT, TERM or a real-time signal";
}

void noh__os_signal_catch(int signal, bool catches) {
  struct sigaction action = {.sa_handler = noh__os_signal_arrive, .sa_flags = SA_RESTART};
  pthread_mutex_lock(&catching);
  if (catches && catchers[signal]++ == 0)
    sigaction(signal, &action, &before[signal]);
  else if (!catches && --catchers[signal] == 0)
    sigaction(signal, &before[signal], NULL);
  pthread_mutex_unlock(&catching);
}

/* Relaxed, wherever it is used: a pointer to code publishes nothing. */
static void (*_Atomic abort_hook)(void);

/* The abort may have come with a lock held that the hook needs. The alarm then ends the process. */
static void on_abort(int signal) {
  struct sigaction fatal = {.sa_handler = SIG_DFL};
  sigset_t alarm_only;
  sigemptyset(&alarm_only);
  sigaddset(&alarm_only, SIGALRM);
  sigaction(SIGALRM, &fatal, NULL);
  pthread_sigmask(SIG_UNBLOCK, &alarm_only, NULL);
  alarm(ABORT_SECONDS);
  atomic_load_explicit(&abort_hook, memory_order_relaxed)();
  sigaction(signal, &fatal, NULL);
  (void)raise(signal);
}

void noh__os_at_abort(void (*hook)(void)) {
  struct sigaction action;
  sigaction(SIGABRT, NULL, &action);
  if (action.sa_handler != (hook ? SIG_DFL : on_abort))
    return;
  if (hook)
    atomic_store_explicit(&abort_hook, hook, memory_order_relaxed);
  sigaction(SIGABRT, &(struct sigaction){.sa_handler = hook ? on_abort : SIG_DFL}, NULL);
}
