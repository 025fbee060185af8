/* quota: the default number of workers follows the cgroup's CPU quota; quota_mask.c has
 * the rest.
 * Fixture files are written under a fresh folder, which stands for the root. */
#include "os/os.h"
#include "support/support.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define CGROUP "proc/self/cgroup"
#define MOUNTINFO "proc/self/mountinfo"
#define V1_MOUNT(top) "31 25 0:27 " top " /cg/cpu rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n"
#define V2_MOUNT(top) "30 25 0:26 " top " /cg/all rw,nosuid - cgroup2 cgroup2 rw,nsdelegate\n"

enum { AFFINITY = 16 };

static char root[PATH_MAX];

static int make_root(void **state) {
  (void)state;
  const char *folder = getenv("TMPDIR");
  snprintf(root, sizeof root, "%s/noh-quota-XXXXXX", folder ? folder : "/tmp");
  return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
  (void)about, (void)kind, (void)walk;
  return remove(path);
}

static int remove_root(void **state) {
  (void)state;
  return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text) {
  char path[2 * PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", root, name);
  for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs(text, file);
  assert_int_equal(fclose(file), 0);
}

static unsigned workers(void) { return noh__os_cpus_under_quota(root, AFFINITY); }

static const struct {
  const char *quota, *period;
  unsigned workers;
} quotas[] = {
    {"50000", "100000", 1},
    {"100000", "100000", 1},
    {"250000", "100000", 3},
    {"100001", "100000", 2},
    {"1000", "1000000", 1},
    {"20000", "5000", 4},
    {"6400000", "100000", AFFINITY},
    {"4294967297000", "1000", AFFINITY}, /* 1 in the low 32 bits */
    {"max", "100000", AFFINITY},
    {"-1", "100000", AFFINITY},
    {"0", "100000", AFFINITY},
    {"100000", "0", AFFINITY},
    {"100000", "", AFFINITY},
    {"", "", AFFINITY},
    {"99999999999999999999999", "1", AFFINITY},
};

static void v1_quota_is_rounded_up(void **state) {
  (void)state;
  put(CGROUP, "4:cpu,cpuacct:/job\n");
  put(MOUNTINFO, V1_MOUNT("/"));
  for (size_t i = 0; i < COUNT_OF(quotas); i++) {
    put("cg/cpu/job/cpu.cfs_quota_us", quotas[i].quota);
    put("cg/cpu/job/cpu.cfs_period_us", quotas[i].period);
    assert_int_equal(workers(), quotas[i].workers);
  }
}

static void v2_quota_is_rounded_up(void **state) {
  (void)state;
  put(CGROUP, "0::/job\n");
  put(MOUNTINFO, V2_MOUNT("/"));
  for (size_t i = 0; i < COUNT_OF(quotas); i++) {
    char text[64];
    snprintf(text, sizeof text, "%s %s\n", quotas[i].quota, quotas[i].period);
    put("cg/all/job/cpu.max", text);
    assert_int_equal(workers(), quotas[i].workers);
  }
}

static void affinity_caps_the_quota(void **state) {
  (void)state;
  put(CGROUP, "0::/\n");
  put(MOUNTINFO, V2_MOUNT("/"));
  put("cg/all/cpu.max", "250000 100000\n");
  assert_int_equal(noh__os_cpus_under_quota(root, 2), 2);
  assert_int_equal(noh__os_cpus_under_quota(root, 4), 3);
}

static void tightest_ancestor_wins(void **state) {
  (void)state;
  put(CGROUP, "0::/a/b/c\n");
  put(MOUNTINFO, V2_MOUNT("/"));
  put("cg/cpu.max", "100000 100000\n"); /* above the mount */
  put("cg/all/a/sibling/cpu.max", "100000 100000\n");
  put("cg/all/a/b/c/cpu.max", "800000 100000\n");
  put("cg/all/a/b/cpu.max", "max 100000\n");
  put("cg/all/a/cpu.max", "400000 100000\n");
  assert_int_equal(workers(), 4);
  put("cg/all/a/b/c/cpu.max", "200000 100000\n");
  assert_int_equal(workers(), 2);
}

static void hybrid_system_uses_the_cpu_controller(void **state) {
  (void)state;
  put(CGROUP, "5:cpuset:/other\n4:cpuacct,cpu:/job\n1:name=systemd:/other\n0::/other\n");
  put(MOUNTINFO, "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                 "29 25 0:25 / /cg/set rw - cgroup cgroup rw,cpuset\n" V2_MOUNT("/") V1_MOUNT("/"));
  put("cg/set/job/cpu.cfs_quota_us", "100000\n");
  put("cg/set/job/cpu.cfs_period_us", "100000\n");
  put("cg/cpu/other/cpu.cfs_quota_us", "100000\n");
  put("cg/cpu/other/cpu.cfs_period_us", "100000\n");
  put("cg/cpu/job/cpu.cfs_quota_us", "250000\n");
  put("cg/cpu/job/cpu.cfs_period_us", "100000\n");
  assert_int_equal(workers(), 3);
}

static void container_sees_its_own_group_at_the_mount(void **state) {
  (void)state;
  put(MOUNTINFO, V1_MOUNT("/pods/one"));
  put("cg/cpu/cpu.cfs_quota_us", "250000\n");
  put("cg/cpu/cpu.cfs_period_us", "100000\n");
  put("cg/cpu/inner/cpu.cfs_quota_us", "200000\n");
  put("cg/cpu/inner/cpu.cfs_period_us", "100000\n");
  put(CGROUP, "4:cpu,cpuacct:/pods/one\n");
  assert_int_equal(workers(), 3);
  put(CGROUP, "4:cpu,cpuacct:/pods/one/inner\n");
  assert_int_equal(workers(), 2);
}

static void mount_of_another_group_is_ignored(void **state) {
  (void)state;
  put("cg/all/cpu.max", "100000 100000\n");
  put(MOUNTINFO, V2_MOUNT("/pods/one"));
  put(CGROUP, "0::/pods/one-more\n");
  assert_int_equal(workers(), AFFINITY);
  put(CGROUP, "0::/pods\n");
  assert_int_equal(workers(), AFFINITY);
  put(MOUNTINFO, V2_MOUNT("/"));
  put(CGROUP, "0::/../outside\n");
  assert_int_equal(workers(), AFFINITY);
}

static void every_mount_of_the_hierarchy_counts(void **state) {
  (void)state;
  put(CGROUP, "0::/pods/one\n");
  put(MOUNTINFO, V2_MOUNT("/pods/one") "40 25 0:26 / /host rw - cgroup2 none rw\n");
  put("cg/all/cpu.max", "800000 100000\n");
  put("host/pods/cpu.max", "200000 100000\n");
  assert_int_equal(workers(), 2);
}

static void names_may_hold_spaces_colons_and_backslashes(void **state) {
  (void)state;
  put(CGROUP, "0::/a\\x2d b/c:d\n");
  put(MOUNTINFO, "30 25 0:26 /a\\134x2d\\040b /my\\040-\\040cg rw - cgroup2  rw");
  put("my - cg/c:d/cpu.max", "200000 100000\n");
  assert_int_equal(workers(), 2);
}

static void missing_and_malformed_lines_are_skipped(void **state) {
  (void)state;
  put("cg/all/cpu.max", "200000 100000\n");
  assert_int_equal(workers(), AFFINITY);
  put(CGROUP, "\nwords\n1:cpu\n0::/\n");
  assert_int_equal(workers(), AFFINITY);
  put(MOUNTINFO, "\nwords\n1 2 - cgroup2 a b\n1 2 3 / /\\04 rw - cgroup2 a b\n"
                 "1 2 3 / /cg rw - cgroup\n" V2_MOUNT("/"));
  assert_int_equal(workers(), 2);
}

#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void) {
  const struct CMUnitTest tests[] = {
      FIXTURE_TEST(v1_quota_is_rounded_up),
      FIXTURE_TEST(v2_quota_is_rounded_up),
      FIXTURE_TEST(affinity_caps_the_quota),
      FIXTURE_TEST(tightest_ancestor_wins),
      FIXTURE_TEST(hybrid_system_uses_the_cpu_controller),
      FIXTURE_TEST(container_sees_its_own_group_at_the_mount),
      FIXTURE_TEST(mount_of_another_group_is_ignored),
      FIXTURE_TEST(every_mount_of_the_hierarchy_counts),
      FIXTURE_TEST(names_may_hold_spaces_colons_and_backslashes),
      FIXTURE_TEST(missing_and_malformed_lines_are_skipped),
  };
  return RUN_TESTS(tests);
}
