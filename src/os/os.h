/* What noh asks of the operating system. Every platform #ifdef lives in this folder. posix/ and
 * windows/ each implement this header, and the build takes one of them. */
#ifndef NOH_OS_OS_H
#define NOH_OS_OS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Time: monotonic nanoseconds. */

#define OS_NEVER UINT64_MAX

uint64_t noh__os_now(void);
void noh__os_sleep(uint64_t nanoseconds);
void noh__os_yield(void);

/* Futex. A wait returns when woken, at `deadline`, when *word != expected, or for no reason.
 * Waking never touches *word, so it is harmless after the waiter has freed it. */

void noh__os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t deadline);
void noh__os_wake(_Atomic uint32_t *word); /* every waiter */

/* Threads. */

typedef struct os_thread os_thread;

/* Starts a named thread with every asynchronous signal blocked. A `stack_size` of 0 is the
 * system's default; one under the system's minimum is raised. Returns 0 or an errno value. */
int noh__os_thread_start(os_thread **thread, void (*main)(void *), void *argument,
                         size_t stack_size, const char *name);
void noh__os_thread_join(os_thread *thread); /* also frees it */

/* Threads of this process, not counting a sanitizer's own; 0 if unknown. The kernel may go on
 * counting a thread for a moment after it has been joined. */
unsigned noh__os_thread_count(void);

/* The calling thread's stack is [*low, *low + *size); both are 0 if unknown. */
void noh__os_stack_bounds(uintptr_t *low, size_t *size);

/* Whether `address`, which is within those bounds, lies in a thread-local variable. Slow. */
bool noh__os_is_thread_local(const void *address);

/* Process life. Each hook is one function for the whole library: every call passes the same. */

/* Calls `hook` when the calling thread exits, but not when the process does. Called again from the
 * hook, it runs it again, for at most four runs in all. */
void noh__os_at_thread_exit(void (*hook)(void));

/* Calls `hook` when the library is unloaded or the process exits. If it returns true, or none
 * was given, no thread-exit hook runs from then on. A DLL hears of the exit only once Windows has
 * killed the other threads, whatever locks they held, and so does not call it then. */
void noh__os_at_unload(bool (*hook)(void));

/* Calls `hook` in the child after each fork, once however often it was registered. */
void noh__os_at_fork_child(void (*hook)(void));

/* Turns a later exit status of 0 into 1. Other statuses, other exit handlers and forked children
 * are unaffected. A shared object that holds this code stays loaded from then on, unless its
 * destructors are already due: then the call does nothing. */
void noh__os_fail_exit_status(void);

/* The environment variable's value; NULL if it is empty or not set, or the program runs with more
 * rights than its user. */
const char *noh__os_setting(const char *name);

/* Writing a file from its start, with no use of malloc. A failure gives -1 or false, and errno. */
int noh__os_file_open(const char *path);
bool noh__os_file_write(int file, const char *data, size_t size);
bool noh__os_file_close(int file);

/* Makes or empties a file. Returns a path to it that outlasts a change of directory, which the
 * caller frees; or NULL, with errno set. */
char *noh__os_create_file(const char *path);

/* Where a function was called: the address that it returns to, and the one that its caller does. */
struct call_site {
  const void *returns[2];
};

/* `caller` is the first of those, for a function on the stack. Slow. */
void noh__os_call_site(struct call_site *site, const void *caller);

/* As "program+0x12f4", which is what addr2line takes. */
void noh__os_describe_return(const void *address, char *text, size_t size);

/* Signals. */

/* A futex, raised at each signal that is caught, and by noh__os_signal_ring. */
extern _Atomic uint32_t noh__os_signal_bell;
void noh__os_signal_ring(void);

/* For "USR1" or "SIGUSR1" and the like; 0 for a name that is not catchable. */
int noh__os_signal_named(const char *name);
bool noh__os_signal_is_catchable(int signal);
const char *noh__os_signal_choices(void); /* the catchable ones, in words */

/* Calls are counted: after the last catcher has left, the signal does what it did before. */
void noh__os_signal_catch(int signal, bool catches);
uint32_t noh__os_signal_arrivals(int signal);

/* Calls `hook` when the process aborts, unless the program handles that itself. NULL undoes it. */
void noh__os_at_abort(void (*hook)(void));

/* Pages. */

/* Zeroed memory at a multiple of `alignment`, a power of two of 64 KiB or more that divides
 * `size`. Any aligned part of it may be unmapped by itself. `huge` asks for large pages.
 * Returns NULL when there is none. */
void *noh__os_map(size_t size, size_t alignment, bool huge);
void noh__os_unmap(void *start, size_t size);

/* A hint to take the page faults of mapped memory now, all in one. */
void noh__os_populate(void *start, size_t size);

/* Processors. */

/* How many processors this process may use: its affinity mask, capped by its CPU quota. */
unsigned noh__os_cpu_count(void);

/* Linux only: the smaller of `affinity` and the tightest quota, rounded up, of the process's cgroup
 * (v1 or v2) and its ancestors. `root` is put before each path read: "" outside tests. */
unsigned noh__os_cpus_under_quota(const char *root, unsigned affinity);

/* Fills `buffer` with bytes that an outsider cannot guess. */
void noh__os_entropy(void *buffer, size_t size);

#endif
