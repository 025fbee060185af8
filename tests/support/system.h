/* What tests ask of the operating system. posix/ and windows/ each implement it. */
#ifndef NOH_TESTS_SYSTEM_H
#define NOH_TESTS_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

extern const bool on_windows, under_qemu;

extern const char null_device[];

/* It can be caught, and nothing else uses it. The function sends it to this process. */
extern const int spare_signal;
void send_spare_signal(void);

/* A NULL value removes the variable. */
void set_variable(const char *name, const char *value);

/* Holds for the calling thread and those that it starts; on Windows, for the whole process. */
void confine_to_one_cpu(void);

/* Does nothing on Windows, which has no such limit. */
void limit_descriptors_to(unsigned most);

/* Measures of this process. On Windows the first counts every handle, and the second those of
 * files, pipes, sockets and processes: libuv and pthreads keep some events for good. */
size_t open_descriptors(void);
size_t open_files(void);
size_t address_space(void);
size_t peak_resident_bytes(void);

/* Call it before any thread starts, to keep the C library from taking addresses at no set time. */
void steady_address_space(void);

/* Runs `body` on a new thread and joins it. A thread keeps some memory until it exits, so this is
 * how a test gets all of it back. */
void on_own_thread(void *(*body)(void *), void *argument);

/* The lowest free key for a thread's own data is the next given, so this rises with each leak. */
size_t first_free_thread_key(void);

/* A socket of the system's own, which blocks. */
int open_tcp_socket(void);
void close_socket(int handle);

/* Gives SIGPIPE its default action, where there is one. */
void die_of_broken_pipes(void);

/* As pipe. */
int open_pipe(int ends[2]);

/* POSIX only. The first lets signals interrupt the calling thread, and the second sends it one. */
uintptr_t allow_interrupts(void);
void interrupt_thread(uintptr_t thread);

/* Plug-ins. Loading gives the address of `symbol`, or panics. */
const void *module_load(const char *path, const char *symbol, void **module);
void module_unload(void *module);
bool module_is_loaded(const char *path);

#endif
