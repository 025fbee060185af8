#include "support/support.h"

#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#ifndef UNDER_QEMU
#define UNDER_QEMU false
#endif

const bool on_windows = false, under_qemu = UNDER_QEMU;
const char null_device[] = "/dev/null";
const int spare_signal = SIGUSR2;

void set_variable(const char *name, const char *value) {
  CHECK_EQUAL(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

void confine_to_one_cpu(void) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  CPU_SET((size_t)sched_getcpu(), &mask);
  CHECK_EQUAL(sched_setaffinity(0, sizeof mask, &mask), 0);
}

void limit_descriptors_to(unsigned most) {
  CHECK_EQUAL(setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most}), 0);
}

size_t open_descriptors(void) {
  DIR *folder = opendir("/proc/self/fd");
  size_t count = 0;
  assert_non_null(folder);
  while (readdir(folder))
    count++;
  closedir(folder);
  return count;
}

size_t open_files(void) { return open_descriptors(); }

size_t address_space(void) {
  char line[256] = "";
  FILE *file = fopen("/proc/self/statm", "r");
  assert_non_null(file);
  assert_non_null(fgets(line, sizeof line, file));
  fclose(file);
  return strtoul(line, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

/* Each arena would take 64 MiB. */
void steady_address_space(void) { mallopt(M_ARENA_MAX, 1); }

size_t peak_resident_bytes(void) {
  struct rusage usage;
  assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
  return (size_t)usage.ru_maxrss * 1024;
}

void on_own_thread(void *(*body)(void *), void *argument) {
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, body, argument), 0);
  assert_int_equal(pthread_join(thread, NULL), 0);
}

size_t first_free_thread_key(void) {
  pthread_key_t key;
  assert_int_equal(pthread_key_create(&key, NULL), 0);
  pthread_key_delete(key);
  return key;
}

void send_spare_signal(void) { assert_int_equal(raise(spare_signal), 0); }

void die_of_broken_pipes(void) { signal(SIGPIPE, SIG_DFL); }

int open_pipe(int ends[2]) { return pipe(ends); }

static void do_nothing(int number) { (void)number; }

uintptr_t allow_interrupts(void) {
  sigaction(spare_signal, &(struct sigaction){.sa_handler = do_nothing}, NULL);
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, spare_signal);
  pthread_sigmask(SIG_UNBLOCK, &set, NULL);
  return pthread_self();
}

void interrupt_thread(uintptr_t thread) { pthread_kill(thread, spare_signal); }

const void *module_load(const char *path, const char *symbol, void **module) {
  *module = dlopen(path, RTLD_NOW);
  const void *address = *module ? dlsym(*module, symbol) : NULL;
  if (!address)
    noh_panic("%s", dlerror());
  return address;
}

void module_unload(void *module) { CHECK_EQUAL(dlclose(module), 0); }

bool module_is_loaded(const char *path) {
  void *module = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
  if (module)
    dlclose(module);
  return module;
}
