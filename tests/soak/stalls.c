/* Each thread has a timer, whose signal makes it yield or sleep wherever it happens to be. The
 * linker routes thread starts and waits through here, so the library is the one that users get.
 *
 * A timer is off while its thread waits: a signal then would hide a lost wake-up. Threads that wait
 * elsewhere, as in libuv, have a timer that counts only their processor time, and is coarser.
 *
 * No sanitizer sees this file or its handler. ThreadSanitizer would put a signal off until a point
 * of its own choice, or run the handler inside its own locks. */
#include "stalls.h"

#include "os/os.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { STALL_SIGNAL = SIGSYS }; /* noh's threads block all but the signals of faults */

/* All relaxed: a thread's start orders the settings, and the rest are only counts. */
static _Atomic noh_duration mean_gap;
static _Atomic uint64_t next_dice, stalls;

static _Thread_local struct {
  volatile noh_duration gap; /* 0 without a timer */
  int timer;
  uint64_t dice;
} mine;

struct start {
  void (*main)(void *);
  void *argument;
  clockid_t clock;
};

int __sigaction(int number, const struct sigaction *action, struct sigaction *before);

static long below(noh_duration bound) {
  mine.dice = mine.dice * 6364136223846793005U + 1442695040888963407U;
  return (long)((mine.dice >> 33) % (uint64_t)bound);
}

static void set_timer(bool on) {
  if (mine.gap == 0)
    return;
  int error = errno;
  struct itimerspec when = {.it_value.tv_nsec = on ? 1 + below(2 * mine.gap) : 0};
  syscall(SYS_timer_settime, mine.timer, 0, &when, NULL);
  errno = error;
}

static void stall(int number) {
  (void)number;
  if (mine.gap == 0)
    return;
  int error = errno;
  atomic_fetch_add_explicit(&stalls, 1, memory_order_relaxed);
  if (below(2) == 0)
    syscall(SYS_sched_yield);
  else /* a long one outlasts the runtime's spins and lookouts */
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0,
            &(struct timespec){.tv_nsec = below(below(100) == 0 ? NOH_MS(3) : NOH_US(30))}, NULL);
  errno = error;
  set_timer(true);
}

static void begin_stalls(clockid_t clock) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = STALL_SIGNAL};
  event._sigev_un._tid = gettid();
  if (syscall(SYS_timer_create, clock, &event, &mine.timer) != 0)
    noh_panic("no timer for a thread's stalls: %s", strerror(errno));
  mine.dice = atomic_fetch_add_explicit(&next_dice, 0x9e3779b97f4a7c15, memory_order_relaxed);
  mine.gap = atomic_load_explicit(&mean_gap, memory_order_relaxed);
  set_timer(true);
}

static void end_stalls(void) {
  mine.gap = 0;
  syscall(SYS_timer_delete, mine.timer);
}

static void run_stalled(void *argument) {
  struct start start = *(struct start *)argument;
  free(argument);
  begin_stalls(start.clock);
  start.main(start.argument);
  end_stalls();
}

/* The threads of libnoh-io and libnoh-remote have names such as "noh-files". A worker is "noh-0",
 * and an actor's own thread "noh-Agent". */
static bool waits_elsewhere(const char *name) {
  return strncmp(name, "noh-", 4) == 0 && name[4] >= 'a';
}

__typeof__(noh__os_thread_start) __real_noh__os_thread_start, __wrap_noh__os_thread_start;
int __wrap_noh__os_thread_start(os_thread **thread, void (*main)(void *), void *argument,
                                size_t stack_size, const char *name) {
  if (atomic_load_explicit(&mean_gap, memory_order_relaxed) == 0)
    return __real_noh__os_thread_start(thread, main, argument, stack_size, name);
  struct start *start = malloc(sizeof *start);
  if (!start)
    return ENOMEM;
  *start = (struct start){main, argument,
                          waits_elsewhere(name) ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC};
  int error = __real_noh__os_thread_start(thread, run_stalled, start, stack_size, name);
  if (error)
    free(start);
  return error;
}

__typeof__(noh__os_thread_join) __real_noh__os_thread_join, __wrap_noh__os_thread_join;
void __wrap_noh__os_thread_join(os_thread *thread) {
  set_timer(false);
  __real_noh__os_thread_join(thread);
  set_timer(true);
}

__typeof__(noh__os_wait) __real_noh__os_wait, __wrap_noh__os_wait;
void __wrap_noh__os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t deadline) {
  set_timer(false);
  __real_noh__os_wait(word, expected, deadline);
  set_timer(true);
}

__typeof__(epoll_wait) __real_epoll_wait, __wrap_epoll_wait;
int __wrap_epoll_wait(int epoll, struct epoll_event *events, int most, int milliseconds) {
  if (milliseconds == 0)
    return __real_epoll_wait(epoll, events, most, 0);
  set_timer(false);
  int ready = __real_epoll_wait(epoll, events, most, milliseconds);
  set_timer(true);
  return ready;
}

__typeof__(ppoll) __real_ppoll, __wrap_ppoll;
int __wrap_ppoll(struct pollfd *watches, nfds_t count, const struct timespec *limit,
                 const sigset_t *mask) {
  set_timer(false);
  int ready = __real_ppoll(watches, count, limit, mask);
  set_timer(true);
  return ready;
}

void stalls_set(noh_duration gap, uint64_t seed) {
  __sigaction(STALL_SIGNAL, &(struct sigaction){.sa_handler = stall, .sa_flags = SA_RESTART}, NULL);
  atomic_store_explicit(&mean_gap, gap, memory_order_relaxed);
  atomic_store_explicit(&next_dice, seed, memory_order_relaxed);
  if (mine.gap > 0)
    end_stalls();
  if (gap > 0)
    begin_stalls(CLOCK_MONOTONIC);
}

uint64_t stalls_made(void) { return atomic_load_explicit(&stalls, memory_order_relaxed); }
