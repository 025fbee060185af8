/* Counting the affinity mask. The linker puts this file in the place of the kernel's mask and of
 * the quota, which scenarios/posix/quota.c covers. */
#include "os/os.h"
#include "support/support.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <unistd.h>

static size_t machine_cpus; /* every second one is allowed; 0 refuses the call */
static unsigned quota = UINT_MAX;

__typeof__(sched_getaffinity) __wrap_sched_getaffinity;
__typeof__(noh__os_cpus_under_quota) __wrap_noh__os_cpus_under_quota;

int __wrap_sched_getaffinity(pid_t thread, size_t size, cpu_set_t *mask) {
  (void)thread;
  if (machine_cpus == 0 || size * CHAR_BIT < machine_cpus) {
    errno = machine_cpus ? EINVAL : EPERM;
    return -1;
  }
  CPU_ZERO_S(size, mask);
  for (size_t cpu = 1; cpu < machine_cpus; cpu += 2)
    CPU_SET_S(cpu, size, mask);
  return 0;
}

unsigned __wrap_noh__os_cpus_under_quota(const char *root, unsigned affinity) {
  assert_string_equal(root, "");
  return affinity < quota ? affinity : quota;
}

static void masks_of_any_size_are_counted(void **state) {
  (void)state;
  const size_t sizes[] = {2, 64, 1024, 1026, 8192};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    machine_cpus = sizes[i];
    assert_int_equal(noh__os_cpu_count(), machine_cpus / 2);
  }
}

static void without_a_mask_the_online_processors_count(void **state) {
  (void)state;
  machine_cpus = 0;
  assert_int_equal(noh__os_cpu_count(), sysconf(_SC_NPROCESSORS_ONLN));
}

static void quota_caps_the_count(void **state) {
  (void)state;
  machine_cpus = 64;
  quota = 3;
  assert_int_equal(noh__os_cpu_count(), 3);
  quota = UINT_MAX;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(masks_of_any_size_are_counted),
      cmocka_unit_test(without_a_mask_the_online_processors_count),
      cmocka_unit_test(quota_caps_the_count),
  };
  return RUN_TESTS(tests);
}
