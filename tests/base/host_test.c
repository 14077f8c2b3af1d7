// Each test builds the files of a cgroup hierarchy in a temporary folder.
#include "base/host.h"

#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/check.h"

static char root[64];

static int set_up(void **state) {
  (void)state;
  snprintf(root, sizeof root, "host_test.XXXXXX");
  return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk) {
  (void)info, (void)type, (void)walk;
  return remove(path);
}

static int tear_down(void **state) {
  (void)state;
  return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", root, name);
  for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs(text, file);
  fclose(file);
}

static int allowed_cpus(void) {
  cpu_set_t mask;
  assert_int_equal(sched_getaffinity(0, sizeof mask, &mask), 0);
  return CPU_COUNT(&mask);
}

TEST(without_a_limit_the_whole_host_counts) {
  put("proc/self/cgroup", "0::/\n3:cpu:/\n");
  put("sys/fs/cgroup/cpu.max", "max 100000\n");
  put("sys/fs/cgroup/memory.max", "max\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  assert_int_equal(bl_host_cpus(root), allowed_cpus());
  assert_int_equal(bl_host_memory(root), sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

TEST(version_2_takes_the_lowest_ancestor) {
  put("proc/self/cgroup", "0::/a/b\n");
  put("sys/fs/cgroup/a/b/cpu.max", "150000 100000\n");
  assert_int_equal(bl_host_cpus(root), allowed_cpus() > 1 ? 2 : 1);
  put("sys/fs/cgroup/a/cpu.max", "50000 100000\n");
  put("sys/fs/cgroup/a/b/memory.max", "9000000\n");
  put("sys/fs/cgroup/a/memory.max", "4000000\n");
  assert_int_equal(bl_host_cpus(root), 1);
  assert_int_equal(bl_host_memory(root), 4000000);
}

TEST(version_1_works_inside_a_container) {
  put("proc/self/cgroup", "5:cpuset:/x\n4:memory:/docker/x\n3:cpu,cpuacct:/docker/x\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000000\n");
  assert_int_equal(bl_host_cpus(root), 1);
  assert_int_equal(bl_host_memory(root), 5000000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(without_a_limit_the_whole_host_counts, set_up, tear_down),
      cmocka_unit_test_setup_teardown(version_2_takes_the_lowest_ancestor, set_up, tear_down),
      cmocka_unit_test_setup_teardown(version_1_works_inside_a_container, set_up, tear_down),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
