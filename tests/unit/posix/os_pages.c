/* Mapping and unmapping. The linker sends the library's mmap and munmap through this file. */
#include "os/compiler.h"
#include "os/os.h"
#include "support/support.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

static const size_t block = (size_t)64 << 10;

static size_t system_calls, bytes_mapped;
static bool out_of_map_entries;

__typeof__(mmap) __real_mmap, __wrap_mmap;
__typeof__(munmap) __real_munmap, __wrap_munmap;

void *__wrap_mmap(void *hint, size_t size, int access, int flags, int file, off_t offset) {
  system_calls++;
  void *start = __real_mmap(hint, size, access, flags, file, offset);
  if (start != MAP_FAILED)
    bytes_mapped += size;
  return start;
}

int __wrap_munmap(void *start, size_t size) {
  system_calls++;
  if (out_of_map_entries) {
    errno = ENOMEM;
    return -1;
  }
  bytes_mapped -= size;
  return __real_munmap(start, size);
}

static void memory_is_aligned_zeroed_and_exact(void **state) {
  (void)state;
  test_random random = random_stream(0);
  for (int round = 0; round < 200; round++) {
    size_t alignment = block << random_below(&random, 7);
    size_t size = alignment * (1 + (size_t)random_below(&random, 3));
    size_t before = bytes_mapped;
    char *start = noh__os_map(size, alignment, round % 16 == 0);
    assert_non_null(start);
    assert_int_equal((uintptr_t)start % alignment, 0);
    assert_int_equal(bytes_mapped - before, size);
    assert_int_equal(start[0] | start[size - 1], 0);
    start[0] = start[size - 1] = 1;
    noh__os_unmap(start, size);
    assert_int_equal(bytes_mapped, before);
  }
}

static void a_part_can_be_unmapped(void **state) {
  (void)state;
  char *start = noh__os_map(3 * block, block, false);
  memset(start, 1, 3 * block);
  noh__os_unmap(start + block, block);
  assert_int_equal(msync(start + block, block, MS_ASYNC), -1);
  assert_int_equal(start[block - 1] + start[2 * block], 2);
  noh__os_unmap(start, block);
  noh__os_unmap(start + 2 * block, block);
}

static void a_run_of_blocks_takes_about_two_calls_each(void **state) {
  (void)state;
  if (under_qemu) /* it places each mapping above the one before, and Linux below */
    skip();
  void *blocks[512];
  system_calls = 0;
  for (size_t i = 0; i < COUNT_OF(blocks); i++)
    blocks[i] = noh__os_map(4 * block, 4 * block, false);
  assert_in_range(system_calls, 1, COUNT_OF(blocks) * 9 / 4);
  for (size_t i = 0; i < COUNT_OF(blocks); i++)
    noh__os_unmap(blocks[i], 4 * block);
}

static void too_much_gives_null(void **state) {
  (void)state;
  assert_null(noh__os_map(SIZE_MAX - block + 1, block, false));
  assert_null(noh__os_map(SIZE_MAX / 2 + 1, SIZE_MAX / 2 + 1, false));
  assert_null(noh__os_map(SIZE_MAX / 2 + 1, block, true));
}

static void memory_goes_back_without_map_entries(void **state) {
  (void)state;
  char *start = noh__os_map(block, block, false);
  start[0] = 1;
  poison(start, block);
  out_of_map_entries = true;
  noh__os_unmap(start, block);
  out_of_map_entries = false;
  assert_int_equal(start[0], 0); /* a fresh page, and no longer poisoned */
  munmap(start, block);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(memory_is_aligned_zeroed_and_exact),
      cmocka_unit_test(a_part_can_be_unmapped),
      cmocka_unit_test(a_run_of_blocks_takes_about_two_calls_each),
      cmocka_unit_test(too_much_gives_null),
      cmocka_unit_test(memory_goes_back_without_map_entries),
  };
  return RUN_TESTS(tests);
}
