/* recv and send for a socket, in line. Neither waits or raises a signal. Each returns the bytes
 * moved, or an errno value negated.
 *
 * A trip through the kernel leaves the processor unable to predict the returns of the calls that
 * led to it, and the C library adds two atomic operations for thread cancellation. That comes to
 * several percent of a short request. A sanitizer must see these calls, so its builds have none. */
#ifndef NOH_OS_SOCKET_CALLS_H
#define NOH_OS_SOCKET_CALLS_H

#include "os/compiler.h"

#if defined(__linux__) && defined(__x86_64__) && defined(__LP64__) && !ADDRESS_SANITIZER && \
    !THREAD_SANITIZER
#define HAS_INLINE_SOCKET_CALLS

#include <sys/socket.h>
#include <sys/syscall.h>

static ALWAYS_INLINE long socket_call(long number, long handle, const void *data, size_t size,
                                      long flags) {
  register long fourth __asm__("r10") = flags;
  register long address __asm__("r8") = 0;
  register long address_size __asm__("r9") = 0;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(handle), "S"(data), "d"(size), "r"(fourth), "r"(address), "r"(address_size)
                   : "rcx", "r11", "memory");
  return number;
}

static ALWAYS_INLINE long receive_inline(int handle, void *data, size_t size) {
  return socket_call(SYS_recvfrom, handle, data, size, MSG_DONTWAIT);
}

static ALWAYS_INLINE long send_inline(int handle, const void *data, size_t size) {
  return socket_call(SYS_sendto, handle, data, size, MSG_DONTWAIT | MSG_NOSIGNAL);
}
#endif

#endif
