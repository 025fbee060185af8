/* Turning a clean exit into a failed one.
 *
 * Only an on_exit handler is told the status. If it calls exit again, glibc runs the remaining
 * handlers once each, flushes the streams and uses the new status. But unlike an atexit handler,
 * it stays registered after dlclose has unmapped its code. */
#include "os/os.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What atexit calls to tie a handler to this object. ThreadSanitizer's atexit drops the tie. */
int __cxa_atexit(void (*handler)(void *), void *argument, void *object);
extern void *__dso_handle;

/* A forked child inherits the handler, but not the failure. */
static _Atomic pid_t failed_process;
static atomic_bool unloading;

static void replace_clean_status(int status, void *unused) {
  (void)unused;
  if ((status & 0xff) == 0 && atomic_load(&failed_process) == getpid())
    exit(1);
}

__attribute__((destructor)) static void note_unloading(void) { atomic_store(&unloading, true); }

/* As an atexit handler, this runs either in exit, before any destructor, or in dlclose, after the
 * one above. In exit, a handler registered now is the next to run. */
static void register_unless_unloading(void *unused) {
  (void)unused;
  if (!atomic_load(&unloading))
    on_exit(replace_clean_status, NULL);
}

/* The name of the shared object that holds this code, or NULL if the program itself does. */
static const char *own_shared_object(void) {
  Dl_info symbol;
  void *found = NULL;
  if (!dladdr1(&failed_process, &symbol, &found, RTLD_DL_LINKMAP))
    return NULL;
  const struct link_map *object = found;
  return object->l_name[0] ? object->l_name : NULL;
}

/* Takes a reference that is never given back. Naming dlopen directly would give every fully
 * static program a linker warning. */
static void pin(const char *name) {
  void *(*open_object)(const char *, int);
  void *address = dlsym(RTLD_DEFAULT, "dlopen");
  memcpy(&open_object, &address, sizeof open_object);
  if (open_object)
    open_object(name, RTLD_LAZY | RTLD_NOLOAD);
}

void noh__os_fail_exit_status(void) {
  if (atomic_exchange(&failed_process, getpid()) != 0)
    return;
  const char *name = own_shared_object();
  if (!name) {
    on_exit(replace_clean_status, NULL);
    return;
  }
  /* The pin comes too late if dlclose is already running the destructor that called us. */
  pin(name);
  __cxa_atexit(register_unless_unloading, NULL, __dso_handle);
}
