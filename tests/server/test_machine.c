#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "server/process/machine.h"
#include "tests/server/fixture.h"

static void write_file(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static const struct {
    const char *groups;
    const char *files[4][2];
    size_t cpus, memory; /* 0 for the machine's own */
} layouts[] = {
    /* Version 2, in a container. */
    {"0::/\n", {{"cpu.max", "50000 100000\n"}, {"memory.max", "268435456\n"}}, 1, 256 << 20},
    {"0::/\n", {{"cpu.max", "max 100000\n"}, {"memory.max", "max\n"}}, 0, 0},
    {"0::/\n", {{"cpu.max", "999900000 100000\n"}}, 0, 0},
    /* A service whose slice is tighter than itself. */
    {"0::/a.slice/b.service\n",
     {{"a.slice/memory.max", "1048576\n"},
      {"a.slice/b.service/memory.max", "2097152\n"},
      {"a.slice/b.service/cpu.max", "100000 100000\n"}},
     1,
     1 << 20},
    /* Version 1, in a container that is told the host's path. */
    {"5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n",
     {{"memory/memory.limit_in_bytes", "134217728\n"},
      {"cpu,cpuacct/cpu.cfs_quota_us", "20000\n"},
      {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}},
     1,
     128 << 20},
    {"5:memory:/\n3:cpu:/\n",
     {{"memory/memory.limit_in_bytes", "9223372036854771712\n"},
      {"cpu/cpu.cfs_quota_us", "-1\n"},
      {"cpu/cpu.cfs_period_us", "100000\n"}},
     0,
     0},
};

START_TEST(obeys_control_groups)
{
    char root[] = "/tmp/fused-lasso-test-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(root));
    machine_limits bare = machine_limits_read(root);
    write_file(root, "proc/self/cgroup", layouts[_i].groups);
    for (int i = 0; layouts[_i].files[i][0]; i++) {
        char name[128];
        snprintf(name, sizeof name, "sys/fs/cgroup/%s", layouts[_i].files[i][0]);
        write_file(root, name, layouts[_i].files[i][1]);
    }
    machine_limits limits = machine_limits_read(root);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    ck_assert_uint_eq(limits.cpus, layouts[_i].cpus ? layouts[_i].cpus : bare.cpus);
    ck_assert_uint_eq(limits.memory, layouts[_i].memory ? layouts[_i].memory : bare.memory);
}
END_TEST

START_TEST(threads_follow_the_affinity_mask)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    start_server("");
    ck_assert_double_eq(program_metric(&server, "fused_lasso_threads_limit"), 1);
    stop_server();
}
END_TEST

START_TEST(obeys_strict_overcommit)
{
    char root[] = "/tmp/fused-lasso-test-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(root));
    write_file(root, "proc/meminfo", "MemTotal: 9 kB\nCommitLimit:  7 kB\nCommitted_AS:  3 kB\n");
    write_file(root, "proc/sys/vm/overcommit_memory", "0\n");
    double lenient = machine_address_space(root);
    write_file(root, "proc/sys/vm/overcommit_memory", "2\n");
    double strict = machine_address_space(root);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    ck_assert_double_gt(lenient, 4096);
    ck_assert_double_eq(strict, 4096);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, obeys_control_groups, 0, COUNT(layouts));
    tcase_add_test(tests, obeys_strict_overcommit);
    tcase_add_test(tests, threads_follow_the_affinity_mask);
}
