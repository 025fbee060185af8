/* Entropy from each source. The linker sends the library's getrandom and read through this file. */
#include "os/os.h"
#include "support/support.h"

#include <errno.h>
#include <sys/random.h>
#include <unistd.h>

static bool refuse_getrandom, refuse_read;
static size_t bytes_from_getrandom, bytes_from_read;

__typeof__(getrandom) __real_getrandom, __wrap_getrandom;
__typeof__(read) __real_read, __wrap_read;

/* Interrupts every other call, and delivers little in the rest. */
ssize_t __wrap_getrandom(void *buffer, size_t size, unsigned flags) {
  static unsigned calls;
  if (refuse_getrandom || calls++ % 2 == 0) {
    errno = refuse_getrandom ? ENOSYS : EINTR;
    return -1;
  }
  size = size < 100 ? size : 100;
  bytes_from_getrandom += size;
  return __real_getrandom(buffer, size, flags);
}

ssize_t __wrap_read(int file, void *buffer, size_t size) {
  if (refuse_read)
    return 0;
  bytes_from_read += size;
  return __real_read(file, buffer, size);
}

enum { WORDS = 64, BYTES_DRAWN = sizeof(uint64_t[2][WORDS]) };

static void draw_twice(void) {
  bytes_from_getrandom = bytes_from_read = 0;
  uint64_t first[WORDS] = {0}, second[WORDS] = {0};
  noh__os_entropy(first, sizeof first);
  noh__os_entropy(second, sizeof second);
  for (size_t i = 0; i < WORDS; i++)
    assert_int_not_equal(first[i], second[i]);
}

static void interrupted_and_short_calls_are_resumed(void **state) {
  (void)state;
  refuse_getrandom = refuse_read = false;
  draw_twice();
  assert_int_equal(bytes_from_getrandom, BYTES_DRAWN);
  assert_int_equal(bytes_from_read, 0);
}

static void device_stands_in_for_getrandom(void **state) {
  (void)state;
  refuse_getrandom = true;
  refuse_read = false;
  draw_twice();
  assert_int_equal(bytes_from_read, BYTES_DRAWN);
}

static void bytes_differ_with_no_source_at_all(void **state) {
  (void)state;
  refuse_getrandom = refuse_read = true;
  draw_twice();
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(interrupted_and_short_calls_are_resumed),
      cmocka_unit_test(device_stands_in_for_getrandom),
      cmocka_unit_test(bytes_differ_with_no_source_at_all),
  };
  return RUN_TESTS(tests);
}
