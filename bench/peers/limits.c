/* Costs that bound any actor runtime on this hardware (Linux only).
 *
 *   limits              prints them all
 *   limits round_trip   prints one quick reading of the cache line round trip, in ns
 */
#define _GNU_SOURCE
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { RUNS = 9, LOCAL_OPS = 10000000, ROUND_TRIPS = 50000, WAKES = 501, SETTLE_US = 200 };

static int cpus[2];
static _Alignas(128) atomic_int word;
static _Alignas(128) _Atomic double woke_at;

static double now_ns(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return (double)t.tv_sec * 1e9 + (double)t.tv_nsec;
}

static int ascending(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static double sorted_median(double *values, size_t count) {
  qsort(values, count, sizeof *values, ascending);
  return values[count / 2];
}

static void pin(pthread_t thread, int cpu) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET((size_t)cpu, &set);
  if (pthread_setaffinity_np(thread, sizeof set, &set) != 0)
    abort();
}

static pthread_t start_on_other_cpu(void *(*body)(void *)) {
  pthread_t thread;
  word = 0;
  if (pthread_create(&thread, NULL, body, NULL) != 0)
    abort();
  pin(thread, cpus[1]);
  return thread;
}

static double exchange(void) {
  double start = now_ns();
  for (int i = 0; i < LOCAL_OPS; i++)
    atomic_exchange(&word, i);
  return (now_ns() - start) / LOCAL_OPS;
}

static double malloc_free(void) {
  double start = now_ns();
  for (int i = 0; i < LOCAL_OPS; i++) {
    void *volatile block = malloc(32);
    free(block);
  }
  return (now_ns() - start) / LOCAL_OPS;
}

static void spin_until(int value) {
  while (atomic_load_explicit(&word, memory_order_acquire) != value) {
  }
}

static void *echo(void *unused) {
  for (int i = 0; i <= ROUND_TRIPS; i++) {
    spin_until(1);
    atomic_store_explicit(&word, 0, memory_order_release);
  }
  return unused;
}

static double round_trip(void) {
  pthread_t thread = start_on_other_cpu(echo);
  word = 1; /* an untimed first trip, while the thread starts */
  spin_until(0);
  double start = now_ns();
  for (int i = 0; i < ROUND_TRIPS; i++) {
    atomic_store_explicit(&word, 1, memory_order_release);
    spin_until(0);
  }
  double elapsed = now_ns() - start;
  pthread_join(thread, NULL);
  return elapsed / ROUND_TRIPS;
}

static void *sleeper(void *unused) {
  for (int i = 0; i < WAKES; i++) {
    while (word == 0)
      syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
    woke_at = now_ns();
    word = 0;
  }
  return unused;
}

/* Wakes a sleeping thread; times either its arrival or the waker's system call. */
static double futex_wake(int until_running) {
  double samples[WAKES];
  pthread_t thread = start_on_other_cpu(sleeper);
  for (int i = 0; i < WAKES; i++) {
    usleep(SETTLE_US);
    double start = now_ns();
    word = 1;
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    double returned = now_ns();
    spin_until(0);
    samples[i] = (until_running ? woke_at : returned) - start;
  }
  pthread_join(thread, NULL);
  return sorted_median(samples, WAKES);
}

static double wake_to_run(void) { return futex_wake(1); }
static double wake_call(void) { return futex_wake(0); }

static void report(const char *name, double (*measure)(void)) {
  double runs[RUNS];
  for (int i = 0; i < RUNS; i++)
    runs[i] = measure();
  double median = sorted_median(runs, RUNS);
  printf("%-28s min %9.1f ns   median %9.1f ns\n", name, runs[0], median);
}

int main(int argc, char **argv) {
  cpu_set_t allowed;
  int found = 0;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
      if (CPU_ISSET((size_t)cpu, &allowed))
        cpus[found++] = cpu;
  if (found < 2) {
    fputs("limits: needs two CPUs\n", stderr);
    return 1;
  }
  pin(pthread_self(), cpus[0]);
  if (argc == 2 && strcmp(argv[1], "round_trip") == 0) {
    printf("%.0f\n", round_trip());
    return 0;
  }
  report("uncontended atomic exchange", exchange);
  report("cache line round trip", round_trip);
  report("futex wake to run", wake_to_run);
  report("futex wake, waker's cost", wake_call);
  report("malloc and free, 32 bytes", malloc_free);
  return 0;
}
