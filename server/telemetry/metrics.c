#include "server/telemetry/metrics.h"

#include <dirent.h>
#include <math.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double bucket_tops[] = {0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1,
                                     0.25,   1,       2.5,   10,     25,   100,   INFINITY};
enum { BUCKETS = sizeof bucket_tops / sizeof bucket_tops[0], STATUSES = 600 };

typedef struct {
    atomic_size_t by_status[STATUSES], by_bucket[BUCKETS];
    atomic_ullong microseconds;
} route_counts;

struct request_metrics {
    atomic_ullong bytes_in, bytes_out, microseconds_queued;
    route_counts routes[];
};

request_metrics *metrics_new(void)
{
    return calloc(1, sizeof(request_metrics) + route_count() * sizeof(route_counts));
}

void metrics_free(request_metrics *metrics)
{
    free(metrics);
}

void metrics_count(request_metrics *metrics, const request_record *record)
{
    size_t bucket = 0;
    while (record->seconds > bucket_tops[bucket])
        bucket++;
    route_counts *counts = &metrics->routes[record->route];
    counts->by_status[record->status % STATUSES]++;
    counts->by_bucket[bucket]++;
    counts->microseconds += (unsigned long long)(record->seconds * 1e6);
    metrics->microseconds_queued += (unsigned long long)(record->seconds_queued * 1e6);
    metrics->bytes_in += record->bytes_in;
    metrics->bytes_out += record->bytes_out;
}

static void print_heading(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metrics_print_value(FILE *out, const char *name, const char *help, double value)
{
    bool counts = strcmp(strrchr(name, '_'), "_total") == 0;
    print_heading(out, name, counts ? "counter" : "gauge", help);
    fprintf(out, "%s %.15g\n", name, value);
}

static void print_statuses(FILE *out, const request_metrics *metrics)
{
    const char *name = "fused_lasso_requests_total";
    print_heading(out, name, "counter", "Requests that have ended.");
    for (route_id route = 0; route < route_count(); route++)
        for (unsigned status = 0; status < STATUSES; status++) {
            size_t count = metrics->routes[route].by_status[status];
            if (count > 0)
                fprintf(out, "%s{route=\"%s\",status=\"%u\"} %zu\n", name, route_name(route),
                        status, count);
        }
}

static void print_durations(FILE *out, const request_metrics *metrics)
{
    const char *name = "fused_lasso_request_duration_seconds";
    print_heading(out, name, "histogram", "From a request's headers to the end of its reply.");
    for (route_id route = 0; route < route_count(); route++) {
        const route_counts *counts = &metrics->routes[route];
        const char *path = route_name(route);
        size_t count = 0;
        for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
            char top[16] = "+Inf";
            if (isfinite(bucket_tops[bucket]))
                snprintf(top, sizeof top, "%g", bucket_tops[bucket]);
            count += counts->by_bucket[bucket];
            fprintf(out, "%s_bucket{route=\"%s\",le=\"%s\"} %zu\n", name, path, top, count);
        }
        fprintf(out, "%s_sum{route=\"%s\"} %.6f\n", name, path,
                1e-6 * (double)counts->microseconds);
        fprintf(out, "%s_count{route=\"%s\"} %zu\n", name, path, count);
    }
}

void metrics_print_requests(FILE *out, const request_metrics *metrics)
{
    print_statuses(out, metrics);
    print_durations(out, metrics);
    metrics_print_value(out, "fused_lasso_received_bytes_total", "Bodies of requests.",
                        (double)metrics->bytes_in);
    metrics_print_value(out, "fused_lasso_sent_bytes_total", "Bodies of replies.",
                        (double)metrics->bytes_out);
    metrics_print_value(out, "fused_lasso_queued_seconds_total", "Time spent waiting for a thread.",
                        1e-6 * (double)metrics->microseconds_queued);
}

static double resident_bytes(void)
{
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return NAN;
    double pages = NAN;
    int found = fscanf(file, "%*s %lf", &pages);
    fclose(file);
    return found == 1 ? pages * (double)sysconf(_SC_PAGESIZE) : NAN;
}

static double open_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return NAN;
    double count = -3; /* ".", ".." and the folder's own */
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

void metrics_print_process(FILE *out)
{
    metrics_print_value(out, "process_resident_memory_bytes", "Resident memory.", resident_bytes());
    metrics_print_value(out, "process_open_fds", "Open file descriptors.", open_descriptors());
    metrics_print_value(out, "process_cpu_seconds_total", "User and system processor time.",
                        (double)clock() / CLOCKS_PER_SEC);
}
