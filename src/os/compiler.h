/* The compiler's and the sanitizers' extensions, under names that the other folders can use. */
#ifndef NOH_OS_COMPILER_H
#define NOH_OS_COMPILER_H

#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))

#ifdef _WIN32
#define HIDDEN /* the linker picks a DLL's exports by name */
#else
#define HIDDEN __attribute__((visibility("hidden")))
#endif

/* Initial-exec access is one instruction. The price: all such variables together must fit the
 * loader's reserve for plug-ins, about 1.6 KiB in glibc, so large state goes behind a pointer.
 *
 * Under UndefinedBehaviorSanitizer, gcc's null test reads the flags of an initial-exec `add` that
 * the linker then turns into a `lea`, which sets none. Windows has no such models. */
#if defined(NOH_UNDEFINED_SANITIZER) || defined(_WIN32)
#define THREAD_LOCAL _Thread_local
#else
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#endif

#ifdef _WIN32
/* gcc calls a function for the address of such a variable. windows/variables.c has a better one. */
void *noh_thread_variable_(void *control);
__asm__(".set __emutls_get_address, noh_thread_variable_");
#endif

/* Two lines, since processors fetch them in pairs. */
#define CACHE_LINE 128

/* As aligned_alloc and free. Windows lacks the first, and has a free of its own for such blocks. */
#ifdef _WIN32
void *noh__os_aligned_new(size_t alignment, size_t size);
#define aligned_new noh__os_aligned_new
static inline void aligned_delete(void *block) { _aligned_free(block); }
#else
static inline void *aligned_new(size_t alignment, size_t size) {
  return aligned_alloc(alignment, size);
}
static inline void aligned_delete(void *block) { free(block); }
#endif

static inline void cpu_relax(void) {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

static inline void prefetch_for_write(const void *address) { __builtin_prefetch(address, 1); }

/* The isnan of mingw-w64 draws a warning about conversions. */
#define IS_NAN(number) __builtin_isnan(number)

#define RETURN_ADDRESS() __builtin_return_address(0)

/* Every caller's local variables lie above this address. */
static ALWAYS_INLINE uintptr_t stack_position(void) {
  return (uintptr_t)__builtin_frame_address(0);
}

/* Neither is defined for 0. */
static inline unsigned lowest_bit(uint64_t bits) { return (unsigned)__builtin_ctzll(bits); }
static inline unsigned highest_bit(uint64_t bits) { return 63U - (unsigned)__builtin_clzll(bits); }

#if defined(__SANITIZE_ADDRESS__)
#define ADDRESS_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ADDRESS_SANITIZER 1
#endif
#endif

#if defined(__SANITIZE_THREAD__)
#define THREAD_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define THREAD_SANITIZER 1
#endif
#endif

#ifndef THREAD_SANITIZER
#define THREAD_SANITIZER 0
#endif

/* For a word that only the calling thread writes; relaxed. No compiler fuses an atomic load and
 * store into the one instruction that x86 has for them. */
static ALWAYS_INLINE void add_as_sole_writer(_Atomic uint64_t *word, uint64_t amount) {
#if defined(__x86_64__) && !defined(ADDRESS_SANITIZER) && !THREAD_SANITIZER
  __asm__ volatile("addq %1, %0" : "+m"(*word) : "er"(amount));
#else
  atomic_store_explicit(word, atomic_load_explicit(word, memory_order_relaxed) + amount,
                        memory_order_relaxed);
#endif
}

/* Neither saves a signal mask. The compiler's own pair costs three stores, which every spawn pays,
 * but the sanitizers cannot follow it. A function that sets a buffer may not also jump to it. */
#if defined(__x86_64__) && defined(__linux__) && !defined(ADDRESS_SANITIZER) && !THREAD_SANITIZER
typedef void *jump_buffer[5];
#define JUMP_SET(buffer) __builtin_setjmp(buffer)
#define JUMP_TO(buffer) __builtin_longjmp(buffer, 1)
#elif defined(_WIN32)
/* With no frame to unwind to, longjmp only restores registers, and runs no handler on its way. */
typedef jmp_buf jump_buffer;
#define JUMP_SET(buffer) _setjmp(buffer, NULL)
#define JUMP_TO(buffer) longjmp(buffer, 1)
#else
typedef sigjmp_buf jump_buffer;
#define JUMP_SET(buffer) sigsetjmp(buffer, 0)
#define JUMP_TO(buffer) siglongjmp(buffer, 1)
#endif

#ifdef ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>

static inline void poison(const void *start, size_t size) {
  __asan_poison_memory_region(start, size);
}
static inline void unpoison(const void *start, size_t size) {
  __asan_unpoison_memory_region(start, size);
}

/* AddressSanitizer may keep local variables off the real stack. */
static inline bool on_sanitizer_stack(void *address) {
  return __asan_addr_is_in_fake_stack(__asan_get_current_fake_stack(), address, NULL, NULL) != NULL;
}
#else
#define ADDRESS_SANITIZER 0

static inline void poison(const void *start, size_t size) { (void)start, (void)size; }
static inline void unpoison(const void *start, size_t size) { (void)start, (void)size; }
static inline bool on_sanitizer_stack(void *address) { return (void)address, false; }
#endif

#endif
