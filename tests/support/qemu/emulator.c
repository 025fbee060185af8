/* What qemu needs in order to pass for Linux. The linker sends these calls through here. */
#include "os/os.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

__typeof__(posix_spawn) __real_posix_spawn, __wrap_posix_spawn;
__typeof__(open) __real_open, __wrap_open;
__typeof__(noh__os_thread_count) __real_noh__os_thread_count, __wrap_noh__os_thread_count;

/* The host cannot run a copy of this program by itself. */
int __wrap_posix_spawn(pid_t *restrict child, const char *restrict path,
                       const posix_spawn_file_actions_t *restrict actions,
                       const posix_spawnattr_t *restrict attributes,
                       char *const arguments[restrict], char *const environment[restrict]) {
  char own[PATH_MAX] = "";
  if (strcmp(path, "/proc/self/exe") != 0 || readlink(path, own, sizeof own - 1) < 0)
    return __real_posix_spawn(child, path, actions, attributes, arguments, environment);
  return posix_spawnp(child, EMULATOR, actions, attributes, (char *[]){EMULATOR, own, NULL},
                      environment);
}

/* qemu makes up this file, with no threads in it. Under another name it is the kernel's. */
int __wrap_open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return __real_open(strcmp(path, "/proc/self/stat") == 0 ? "/proc/self/./stat" : path, flags,
                     mode);
}

static unsigned emulator_threads;

__attribute__((constructor)) static void count_emulator_threads(void) {
  emulator_threads = __real_noh__os_thread_count() - 1;
}

unsigned __wrap_noh__os_thread_count(void) {
  return __real_noh__os_thread_count() - emulator_threads;
}
