/* Starting, joining and counting threads. */
#include "os/compiler.h"
#include "os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct os_thread {
  pthread_t id;
  void (*main)(void *);
  void *argument;
  char name[16]; /* the kernel's limit, terminator included */
};

/* A thread raises these on itself. If one is blocked then, the kernel skips the program's handler
 * and kills the process. */
static const int synchronous_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL,
                                          SIGTRAP, SIGSYS, SIGABRT};

static void fill_with_asynchronous_signals(sigset_t *set) {
  sigfillset(set);
  for (size_t i = 0; i < sizeof synchronous_signals / sizeof *synchronous_signals; i++)
    sigdelset(set, synchronous_signals[i]);
}

static void *run_thread(void *argument) {
  os_thread *thread = argument;
  /* The inherited mask also holds whatever the starter had blocked. */
  sigset_t blocked;
  fill_with_asynchronous_signals(&blocked);
  pthread_sigmask(SIG_SETMASK, &blocked, NULL);
  pthread_setname_np(pthread_self(), thread->name);
  thread->main(thread->argument);
  return NULL;
}

/* A thread inherits its starter's mask, so no signal can reach it before it sets its own. */
static int create_with_signals_blocked(os_thread *thread, const pthread_attr_t *attributes) {
  sigset_t blocked, before;
  fill_with_asynchronous_signals(&blocked);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  int error = pthread_create(&thread->id, attributes, run_thread, thread);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

static int set_stack_size(pthread_attr_t *attributes, size_t size) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  size_t least = (size_t)PTHREAD_STACK_MIN;
  if (size > SIZE_MAX / 2)
    return ENOMEM;
  if (size < least)
    size = least;
  return pthread_attr_setstacksize(attributes, (size + page - 1) / page * page);
}

static int create(os_thread *thread, size_t stack_size) {
  pthread_attr_t attributes;
  int error = pthread_attr_init(&attributes);
  if (error)
    return error;
  if (stack_size)
    error = set_stack_size(&attributes, stack_size);
  if (!error)
    error = create_with_signals_blocked(thread, &attributes);
  pthread_attr_destroy(&attributes);
  return error;
}

int noh__os_thread_start(os_thread **thread, void (*main)(void *), void *argument,
                         size_t stack_size, const char *name) {
  *thread = NULL;
  os_thread *started = malloc(sizeof *started);
  if (!started)
    return ENOMEM;
  *started = (os_thread){.main = main, .argument = argument};
  snprintf(started->name, sizeof started->name, "%s", name);
  int error = create(started, stack_size);
  if (error)
    free(started);
  else
    *thread = started;
  return error;
}

void noh__os_thread_join(os_thread *thread) {
  pthread_join(thread->id, NULL);
  free(thread);
}

/* Field `number` of a line of /proc/self/stat, or NULL. Field 2 is the program's name, which may
 * hold spaces and brackets, so counting starts from its end. */
static const char *stat_field(const char *line, int number) {
  const char *at = strrchr(line, ')');
  for (int field = 2; at && field < number; field++)
    at = strchr(at + 1, ' ');
  return at ? at + 1 : NULL;
}

unsigned noh__os_thread_count(void) {
  enum { STATE_FIELD = 3, THREADS_FIELD = 20 };
  char line[1024];
  int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return 0;
  ssize_t length = read(file, line, sizeof line - 1);
  close(file);
  line[length > 0 ? length : 0] = '\0';

  const char *state = stat_field(line, STATE_FIELD);
  const char *threads = stat_field(line, THREADS_FIELD);
  if (!state || !threads)
    return 0;
  unsigned count = (unsigned)strtoul(threads, NULL, 10);
  /* A main thread that has called pthread_exit stays in the kernel's count, as a zombie. */
  if (*state == 'Z' && count > 1)
    count--;
  /* ThreadSanitizer starts its own thread no later than the program's second. */
  if (THREAD_SANITIZER && count > 1)
    count--;
  return count;
}

void noh__os_stack_bounds(uintptr_t *low, size_t *size) {
  *low = 0;
  *size = 0;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0)
    return;
  void *start;
  if (pthread_attr_getstack(&attributes, &start, size) == 0)
    *low = (uintptr_t)start;
  pthread_attr_destroy(&attributes);
}
