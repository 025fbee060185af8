/* What Relacy does for C code: threads, a clock, memory, and a search through their schedules. */
#ifndef NOH_MODELS_ENGINE_H
#define NOH_MODELS_ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One atomic operation. */

enum model_operation {
  MODEL_LOAD,
  MODEL_STORE,
  MODEL_EXCHANGE,
  MODEL_COMPARE,
  MODEL_ADD,
  MODEL_SUB,
  MODEL_AND,
  MODEL_OR,
  MODEL_XOR,
  MODEL_OPERATIONS
};

extern const char *const model_operation_names[MODEL_OPERATIONS];

enum { MODEL_ACQUIRE = 1, MODEL_RELEASE = 2, MODEL_SEQ_CST = 4 };

struct model_access {
  void *object;
  size_t size;
  enum model_operation operation;
  uint64_t operand;
  unsigned order;
  const char *function;
  int line;

  /* For MODEL_COMPARE. */
  uint64_t expected;
  unsigned failure_order;
  bool may_fail;
};

/* What it would write over `old`. */
uint64_t model_result(const struct model_access *access, uint64_t old);

/* Returns the value that it read, and sets *wrote. */
uint64_t model_perform(const struct model_access *access, bool *wrote);

/* Plain memory. No block is used twice in one schedule. `code` is for the report of a race. */

void model_touch(const volatile void *address, size_t size, bool writes, const void *code);
void *model_allocate(size_t alignment, size_t size);
size_t model_size_of(const void *block);
void model_free(void *block);

/* Threads. A wake orders nothing. */

struct os_thread;
struct os_thread *model_start(void (*main)(void *), void *argument);
void model_join(struct os_thread *thread);
void model_at_thread_exit(void (*hook)(void));
void model_yield(void);

/* A deadline that is 50 ms away or more never comes, so that none hides a lost wake. */
void model_wait(void *word, uint32_t expected, uint64_t deadline);
void model_wake(void *word);

/* Each reading moves the clock by a step, which is 20 us at first. */
uint64_t model_now(void);
void model_set_clock_step(uint64_t nanoseconds);

/* The search. */

/* A number below `count`. A search that is not random tries each. */
unsigned model_choose(unsigned count);

#ifdef __cplusplus
[[noreturn]]
#else
_Noreturn
#endif
void model_fail(const char *what, const char *function, int line);

struct model_search {
  void (*run)(void);
  bool random;
  uint64_t size; /* schedules if random, and else preemptions in each */
  uint64_t seed;
};

/* Returns what went wrong, or NULL. *schedules becomes how many it ran. */
const char *model_explore(const struct model_search *search, uint64_t *schedules);

/* The end of the schedule that went wrong. */
void model_print_trace(void);

#ifdef __cplusplus
}
#endif

#endif
