/* The OS layer against Windows' own calls: pages, entropy and threads. */
#include "os/os.h"
#include "os/seal.h"
#include "support/support.h"

#include <signal.h>
#include <string.h>
#include <windows.h>

static const size_t block = (size_t)64 << 10;

static DWORD state_of(const void *address) {
  MEMORY_BASIC_INFORMATION run;
  return VirtualQuery(address, &run, sizeof run) ? run.State : 0;
}

static void memory_is_aligned_and_zeroed_and_all_goes_back(void **state) {
  (void)state;
  test_random random = random_stream(0);
  size_t before = address_space();
  for (int round = 0; round < 200; round++) {
    size_t alignment = block << random_below(&random, 7);
    size_t size = alignment * (1 + (size_t)random_below(&random, 3));
    char *start = noh__os_map(size, alignment, round % 16 == 0);
    assert_non_null(start);
    assert_int_equal((uintptr_t)start % alignment, 0);
    assert_int_equal(start[0] | start[size - 1], 0);
    start[0] = start[size - 1] = 1;
    noh__os_unmap(start, size);
  }
  assert_int_equal(address_space(), before);
}

static void the_addresses_go_with_the_last_part(void **state) {
  (void)state;
  static const size_t orders[][3] = {{0, 1, 2}, {1, 0, 2}, {2, 1, 0}, {0, 2, 1}};
  for (size_t i = 0; i < COUNT_OF(orders); i++) {
    const size_t part = 4 * block, *order = orders[i];
    char *start = noh__os_map(3 * part, part, false);
    memset(start, 1, 3 * part);
    for (size_t gone = 0; gone < 2; gone++) {
      noh__os_unmap(start + order[gone] * part, part);
      assert_int_equal(state_of(start + order[gone] * part), MEM_RESERVE);
      assert_int_equal(start[order[2] * part], 1);
    }
    noh__os_unmap(start + order[2] * part, part);
    assert_int_equal(state_of(start), MEM_FREE);
  }
}

static int read_sealed(const char *unused) {
  (void)unused;
  char *start = noh__os_map(2 * block, block, false);
  noh__os_seal(start, block);
  noh__os_unmap(start + block, block);
  return state_of(start) == MEM_FREE ? 0 : *(volatile char *)start;
}

static void sealed_pages_keep_their_addresses_and_fault(void **state) {
  (void)state;
  assert_int_equal(run_child(read_sealed, NULL).signal, SIGSEGV);
}

static void too_much_gives_null(void **state) {
  (void)state;
  assert_null(noh__os_map(SIZE_MAX - block + 1, 2 * block, false));
  assert_null(noh__os_map(SIZE_MAX / 2 + 1, block, true));
}

static void entropy_differs(void **state) {
  (void)state;
  uint64_t first[8] = {0}, second[8] = {0};
  noh__os_entropy(first, sizeof first);
  noh__os_entropy(second, sizeof second);
  for (size_t i = 0; i < COUNT_OF(first); i++)
    assert_int_not_equal(first[i], second[i]);
}

static void check_name(void *expected) {
  typedef HRESULT WINAPI getter(HANDLE, PWSTR *);
  FARPROC found = GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "GetThreadDescription");
  PWSTR name = NULL;
  CHECK(found && SUCCEEDED(((getter *)(void (*)(void))found)(GetCurrentThread(), &name)) &&
        wcscmp(name, expected) == 0);
  LocalFree(name);
}

static void long_name_is_cut(void **state) {
  (void)state;
  os_thread *thread;
  assert_int_equal(noh__os_thread_start(&thread, check_name, L"a-name-of-more-", 0,
                                        "a-name-of-more-than-15-bytes"),
                   0);
  noh__os_thread_join(thread);
}

static int count_after_failing(const char *unused) {
  (void)unused;
  noh__os_fail_exit_status();
  return thread_count_settles_at(1) ? 5 : 6;
}

static void the_witness_of_the_exit_status_is_not_counted(void **state) {
  (void)state;
  assert_exited(run_child(count_after_failing, NULL), 5);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(memory_is_aligned_and_zeroed_and_all_goes_back),
      cmocka_unit_test(the_addresses_go_with_the_last_part),
      cmocka_unit_test(sealed_pages_keep_their_addresses_and_fault),
      cmocka_unit_test(too_much_gives_null),
      cmocka_unit_test(entropy_differs),
      cmocka_unit_test(long_name_is_cut),
      cmocka_unit_test(the_witness_of_the_exit_status_is_not_counted),
  };
  return RUN_TESTS(tests);
}
