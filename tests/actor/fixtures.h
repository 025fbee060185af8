/* What the tests of the macro layer share. Each is one file, so this header holds definitions.
 *
 * The tests do not depend on timing. The main thread lets the runtime go idle, looks at what has
 * happened, and then makes the next thing happen. */
#ifndef NOH_TESTS_ACTOR_FIXTURES_H
#define NOH_TESTS_ACTOR_FIXTURES_H

#include "support/support.h"

#include "os/os.h"
#include "value/buffer.h"

#include <noh/noh.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CHILD(name) static int name(const char *argument __attribute__((unused)))

#define CHECK_TEXT(text, expected) CHECK(strcmp(noh_str_data(text), expected) == 0)

/* Longer than any test may take. */
#define AGES NOH_SECONDS(3600)

/* A journal of events, parted by spaces. Any thread may write in it. */

static pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;
static char journal[4096];

NOH_PRINTF_(1, 2) static inline void note(const char *format, ...) {
  char event[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(event, sizeof event, format, arguments);
  va_end(arguments);
  pthread_mutex_lock(&journal_lock);
  size_t used = strlen(journal);
  snprintf(journal + used, sizeof journal - used, "%s%s", used ? " " : "", event);
  pthread_mutex_unlock(&journal_lock);
}

/* Empties the journal. The result lasts until the next call. */
static inline const char *take_journal(void) {
  static char taken[sizeof journal];
  pthread_mutex_lock(&journal_lock);
  memcpy(taken, journal, sizeof journal);
  journal[0] = '\0';
  pthread_mutex_unlock(&journal_lock);
  return taken;
}

/* Waits until the runtime is idle, and asserts all that was noted since the last time. */
#define assert_events(expected) \
  assert_string_equal((noh_wait_until_idle(), take_journal()), expected)

/* Asserts that a future of an integer comes to this value. */
#define assert_answer(future, expected)              \
  do {                                               \
    __typeof__(future) awaited_ = (future);          \
    assert_int_equal(NOH_WAIT(awaited_), NOH_OK);    \
    assert_int_equal(NOH_VALUE(awaited_), expected); \
  } while (0)

/* How many borrows, slots and messages keep a string. Relaxed: read where nobody changes it. */
static inline size_t holders(noh_str text) {
  const struct buffer *buffer = NOH_TO_POINTER(text);
  return atomic_load_explicit(&buffer->count, memory_order_relaxed);
}

static inline size_t occurrences(const char *text, const char *part) {
  size_t count = 0;
  for (; (text = strstr(text, part)); text++)
    count++;
  return count;
}

static inline bool is_set(void *flag) { return atomic_load((atomic_bool *)flag); }

/* Runs `body` on `count` threads at once, and joins them. Each is given its index. */
static inline void run_threads(size_t count, void *(*body)(void *)) {
  pthread_t threads[16];
  assert_true(count <= COUNT_OF(threads));
  for (size_t i = 0; i < count; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, body, (void *)i), 0);
  for (size_t i = 0; i < count; i++)
    assert_int_equal(pthread_join(threads[i], NULL), 0);
}

/* An actor that keeps each request in a numbered slot, until it is told what to do with it. */

NOH_ACTOR(Gate);
NOH_STATE(Gate, (noh_reply(int), waiting, 8));
NOH_INIT(Gate) {}
NOH_ASK(Gate, int, echo, (int, value)) { return value; }
NOH_ASK(Gate, int, wait, (int, slot)) {
  NOH_SET(self->waiting[slot], NOH_DEFER());
  return -1;
}
NOH_DO(Gate, answer, (int, slot), (int, value)) {
  CHECK(NOH_REPLY(self->waiting[slot], value));
  NOH_SET(self->waiting[slot], NULL);
}
NOH_DO(Gate, forget, (int, slot)) { NOH_SET(self->waiting[slot], NULL); }
NOH_DO(Gate, stop) { noh_quit(); }
NOH_DO(Gate, fail) { noh_fail("the gate broke"); }

/* Answers once the request has had time to arrive, and waits for what follows from that. */
static inline void open_gate(Gate gate, int slot, int value) {
  noh_wait_until_idle();
  Gate_answer(gate, slot, value);
  noh_wait_until_idle();
}

#endif
