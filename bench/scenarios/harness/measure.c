/* Clocks, and the kernel's accounts of this process. */
#include "../../durations.h"
#include "harness.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

static _Atomic uint64_t futex_calls; /* relaxed: only a count */

long __real_syscall(long number, ...);
long __wrap_syscall(long number, ...);

/* The linker sends the library's calls of `syscall` here. Like it, this passes on six words. */
long __wrap_syscall(long number, ...) {
  long word[6];
  va_list words;
  va_start(words, number);
  for (size_t i = 0; i < 6; i++)
    word[i] = va_arg(words, long);
  va_end(words);
  if (number == SYS_futex)
    atomic_fetch_add_explicit(&futex_calls, 1, memory_order_relaxed);
  return __real_syscall(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}

usage usage_now(void) {
  struct timespec cpu;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
  return (usage){.wall = noh_now(),
                 .cpu = NOH_SECONDS(cpu.tv_sec) + cpu.tv_nsec,
                 .futex_calls = atomic_load_explicit(&futex_calls, memory_order_relaxed)};
}

usage usage_since(usage start) {
  usage now = usage_now();
  return (usage){.wall = now.wall - start.wall,
                 .cpu = now.cpu - start.cpu,
                 .futex_calls = now.futex_calls - start.futex_calls};
}

double cores_used(usage used) { return (double)used.cpu / (double)used.wall; }

static double status_mib(const char *key) {
  FILE *status = fopen("/proc/self/status", "r");
  require(status, "/proc/self/status can be read");
  double kib = 0;
  for (char line[256]; fgets(line, sizeof line, status);)
    if (strncmp(line, key, strlen(key)) == 0)
      kib = strtod(line + strlen(key), NULL);
  (void)fclose(status);
  return kib / 1024;
}

double resident_mib(void) { return status_mib("VmRSS:"); }
double peak_resident_mib(void) { return status_mib("VmHWM:"); }

noh_duration percentile(noh_duration *samples, size_t count, unsigned percent) {
  qsort(samples, count, sizeof *samples, by_length);
  return samples[(count * percent + 99) / 100 - 1];
}

double in_ms(noh_duration duration) { return (double)duration / 1e6; }

void sleep_for(noh_duration duration) {
  nanosleep(&(struct timespec){duration / NOH_SECONDS(1), duration % NOH_SECONDS(1)}, NULL);
}

void compute_for(noh_duration duration) {
  for (noh_duration end = noh_now() + duration; noh_now() < end;)
    continue;
}
