#include "server/process/machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The first or second number in a group's file. NaN, which fmin passes over, if it sets no limit:
 * the file is absent, or says "max" or -1. */
static double read_limit(const char *folder, const char *name, int column)
{
    char path[PATH_MAX + 32], words[2][32] = {"", ""};
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return NAN;
    int count = fscanf(file, "%31s %31s", words[0], words[1]);
    fclose(file);
    double limit = count > column ? strtod(words[column], NULL) : 0;
    return limit > 0 ? limit : NAN;
}

typedef struct {
    double cpus, memory;
} allowance;

static void apply_group(allowance *allowed, const char *folder)
{
    double cpus_v1 =
        read_limit(folder, "cpu.cfs_quota_us", 0) / read_limit(folder, "cpu.cfs_period_us", 0);
    double cpus_v2 = read_limit(folder, "cpu.max", 0) / read_limit(folder, "cpu.max", 1);
    double memory_v1 = read_limit(folder, "memory.limit_in_bytes", 0);
    double memory_v2 = read_limit(folder, "memory.max", 0);
    allowed->cpus = fmin(allowed->cpus, fmin(cpus_v1, cpus_v2));
    allowed->memory = fmin(allowed->memory, fmin(memory_v1, memory_v2));
}

/* Every ancestor's limit binds too. The walk also reaches a container's own group, which is
 * mounted at the top whatever path /proc gives. */
static void apply_ancestry(allowance *allowed, const char *root, const char *controllers,
                           char *group)
{
    for (;;) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, group);
        apply_group(allowed, folder);
        char *slash = strrchr(group, '/');
        if (!slash)
            return;
        *slash = '\0';
    }
}

static void apply_control_groups(allowance *allowed, const char *root)
{
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file)
        return;
    /* Lines are "id:controllers:group", with no controllers in version 2. */
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        if (group)
            apply_ancestry(allowed, root, controllers, group);
    }
    fclose(file);
}

machine_limits machine_limits_read(const char *root)
{
    allowance allowed = {
        .cpus = (double)sysconf(_SC_NPROCESSORS_ONLN),
        .memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE),
    };
    cpu_set_t affinity;
    if (sched_getaffinity(0, sizeof affinity, &affinity) == 0)
        allowed.cpus = CPU_COUNT(&affinity);
    apply_control_groups(&allowed, root);
    return (machine_limits){.cpus = (size_t)ceil(allowed.cpus), .memory = (size_t)allowed.memory};
}

/* The bytes on a line such as "VmSize: 100 kB", or NaN. */
static double read_kilobytes(const char *root, const char *name, const char *label)
{
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/%s", root, name);
    FILE *file = fopen(line, "re");
    if (!file)
        return NAN;
    double bytes = NAN;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0)
            bytes = 1024 * strtod(line + strlen(label), NULL);
    fclose(file);
    return bytes;
}

static double room_under(int resource, const char *root, const char *label)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    return (double)limit.rlim_cur - fmax(0, read_kilobytes(root, "proc/self/status", label));
}

double machine_address_space(const char *root)
{
    enum { STRICT_OVERCOMMIT = 2 };
    double room =
        fmin(room_under(RLIMIT_AS, root, "VmSize:"), room_under(RLIMIT_DATA, root, "VmData:"));
    if (read_limit(root, "proc/sys/vm/overcommit_memory", 0) == STRICT_OVERCOMMIT)
        room = fmin(room, read_kilobytes(root, "proc/meminfo", "CommitLimit:") -
                              read_kilobytes(root, "proc/meminfo", "Committed_AS:"));
    return fmax(0, room);
}
