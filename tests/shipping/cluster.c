#include "tests/shipping/cluster.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/clock.h"

static const double patience = 60;

running_program replicas[REPLICAS];
static const char *replica_arguments;
static pid_t balancer;
/* For nginx's files and everyone's log. A failed test leaves it behind. */
static char folder[] = "/tmp/fused-lasso-balancer-XXXXXX";

/* It lasts until the next call. */
static const char *in_folder(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

int bind_loopback(unsigned *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)*port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int on = 1, fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), 0);
    ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, size), 0);
    ck_assert_int_eq(getsockname(fd, (struct sockaddr *)&address, &size), 0);
    *port = ntohs(address.sin_port);
    return fd;
}

/* The socket stays bound but never listens. That keeps the port from others while its replica is
 * down, and lets the replica bind it too. */
static unsigned reserve_port(void)
{
    unsigned port = 0;
    bind_loopback(&port);
    return port;
}

static void await_health(unsigned port)
{
    http_client caller = {.port = port};
    for (double end = fl_seconds() + patience; http_get(&caller, "/healthz") != 200; usleep(5000))
        ck_assert_msg(fl_seconds() < end, "no answer on port %u: see %s", port, in_folder("log"));
    http_close(&caller);
}

void start_replica(running_program *replica)
{
    char arguments[200];
    snprintf(arguments, sizeof arguments, "--port %u %s", replica->port, replica_arguments);
    int log = open(in_folder("log"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    replica->pid = program_spawn(arguments, log);
    close(log);
    await_health(replica->port);
}

void end_replica(running_program *replica, int signal_number)
{
    ck_assert_int_gt(replica->pid, 0);
    kill(replica->pid, signal_number);
    ck_assert_int_eq(program_wait(replica->pid),
                     signal_number == SIGTERM ? 0 : 128 + signal_number);
    replica->pid = 0;
}

running_program *await_replica_with(const char *metric, double least)
{
    for (double end = fl_seconds() + patience; fl_seconds() < end; usleep(200))
        for (running_program *replica = replicas; replica < replicas + REPLICAS; replica++)
            if (program_metric(replica, metric) >= least)
                return replica;
    ck_abort_msg("%s stays below %g", metric, least);
    return NULL;
}

static void copy_shipped(const char *name)
{
    char path[PATH_MAX], text[1 << 14];
    snprintf(path, sizeof path, "docker/nginx/%s", name);
    FILE *from = fopen(path, "re"), *to = fopen(in_folder(name), "we");
    ck_assert(from && to);
    for (size_t size; (size = fread(text, 1, sizeof text, from)) > 0;)
        fwrite(text, 1, size, to);
    fclose(from);
    fclose(to);
}

static void write_addresses(void)
{
    FILE *file = fopen(in_folder("listen.conf"), "we");
    ck_assert_ptr_nonnull(file);
    fprintf(file, "listen 127.0.0.1:%u;\n", client.port);
    fclose(file);
    file = fopen(in_folder("replicas.conf"), "we");
    ck_assert_ptr_nonnull(file);
    for (int i = 0; i < REPLICAS; i++)
        fprintf(file, "server 127.0.0.1:%u max_fails=0;\n", replicas[i].port);
    fclose(file);
}

/* Check kills the test's process group as it ends, and so nginx too after a failure. */
static void start_balancer(void)
{
    /* Started by root, the workers run as nobody, and must be able to read the folder. */
    umask(022);
    ck_assert(chmod(folder, 0755) == 0 && mkdir(in_folder("spool"), 0755) == 0);
    copy_shipped("nginx.conf");
    client.port = reserve_port();
    write_addresses();
    balancer = fork();
    if (balancer == 0) {
        if (freopen(in_folder("log"), "a", stderr))
            execl("/usr/sbin/nginx", "nginx", "-p", folder, "-c", "nginx.conf", NULL);
        _exit(127);
    }
    ck_assert_int_gt(balancer, 0);
    await_health(client.port);
}

size_t balancer_peak_memory(void)
{
    char path[64], children[4096] = "";
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", (int)balancer, (int)balancer);
    FILE *file = fopen(path, "re");
    ck_assert(file && fgets(children, sizeof children, file));
    fclose(file);
    size_t most = 0;
    char *rest = children;
    for (running_program worker; (worker.pid = (pid_t)strtol(rest, &rest, 10)) > 0;) {
        size_t peak = program_memory(&worker, "VmHWM");
        most = peak > most ? peak : most;
    }
    return most;
}

void start_cluster(const char *arguments)
{
    ck_assert_ptr_nonnull(mkdtemp(folder));
    replica_arguments = arguments;
    for (int i = 0; i < REPLICAS; i++) {
        replicas[i].port = reserve_port();
        start_replica(&replicas[i]);
    }
    start_balancer();
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void stop_cluster(void)
{
    http_close(&client);
    kill(balancer, SIGTERM);
    ck_assert_int_eq(program_wait(balancer), 0);
    for (int i = 0; i < REPLICAS; i++)
        if (replicas[i].pid > 0)
            end_replica(&replicas[i], SIGTERM);
    ck_assert_int_eq(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}
