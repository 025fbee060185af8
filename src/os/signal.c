/* The signals that a program can ask noh to catch. It catches none unasked. */
#include "os/os.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ABORT_SECONDS = 20 };

static const struct {
  const char *name;
  int number;
} names[] = {{"USR1", SIGUSR1}, {"USR2", SIGUSR2}, {"QUIT", SIGQUIT},
             {"HUP", SIGHUP},   {"INT", SIGINT},   {"TERM", SIGTERM}};

_Atomic uint32_t noh__os_signal_bell;

static _Atomic uint32_t arrivals[NSIG];
static pthread_mutex_t catching = PTHREAD_MUTEX_INITIALIZER; /* guards the next two */
static unsigned catchers[NSIG];
static struct sigaction before[NSIG];

int noh__os_signal_named(const char *name) {
  name += strncmp(name, "SIG", 3) == 0 ? 3 : 0;
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (strcmp(name, names[i].name) == 0)
      return names[i].number;
  return 0;
}

bool noh__os_signal_is_catchable(int signal) {
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (signal == names[i].number)
      return true;
  return signal >= SIGRTMIN && signal <= SIGRTMAX;
}

void noh__os_signal_ring(void) {
  /* [bell] release: whoever sees it rung sees why. */
  atomic_fetch_add_explicit(&noh__os_signal_bell, 1, memory_order_release);
  noh__os_wake(&noh__os_signal_bell);
}

static void on_signal(int signal) {
  int error = errno;
  atomic_fetch_add_explicit(&arrivals[signal], 1, memory_order_relaxed); /* the bell publishes it */
  noh__os_signal_ring();
  errno = error;
}

uint32_t noh__os_signal_arrivals(int signal) {
  return atomic_load_explicit(&arrivals[signal], memory_order_relaxed); /* as above */
}

void noh__os_signal_catch(int signal, bool catches) {
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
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
