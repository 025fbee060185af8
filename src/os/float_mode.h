/* A thread's floating-point mode: its rounding, its treatment of tiny numbers and its traps, but
 * not the exceptions that it has raised. */
#ifndef NOH_OS_FLOAT_MODE_H
#define NOH_OS_FLOAT_MODE_H

#include <stdint.h>

typedef uint64_t float_mode;

#if defined(__x86_64__)

/* The vector unit's control bits, and above them those of the x87, which serves long double. */
enum { RAISED_EXCEPTIONS = 0x3f };

static inline float_mode float_mode_get(void) {
  uint32_t vector;
  uint16_t x87;
  __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(vector), "=m"(x87));
  return (float_mode)x87 << 32 | (vector & ~(uint32_t)RAISED_EXCEPTIONS);
}

/* It clears the raised exceptions, which a trap that it turns on would otherwise take. */
static inline void float_mode_set(float_mode mode) {
  uint32_t vector = (uint32_t)mode;
  uint16_t x87 = (uint16_t)(mode >> 32);
  __asm__ volatile("ldmxcsr %0\n\tfnclex\n\tfldcw %1" : : "m"(vector), "m"(x87) : "memory");
}

#elif defined(__aarch64__)

static inline float_mode float_mode_get(void) {
  float_mode mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

static inline void float_mode_set(float_mode mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

#else

#include <fenv.h>

static inline float_mode float_mode_get(void) { return (float_mode)fegetround(); }
static inline void float_mode_set(float_mode mode) { (void)fesetround((int)mode); }

#endif

#endif
