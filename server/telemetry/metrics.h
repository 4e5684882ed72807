/* Counts of requests, and the text of /metrics in Prometheus's format. */
#ifndef SERVER_METRICS_H
#define SERVER_METRICS_H

#include <stdio.h>

#include "server/telemetry/record.h"

/* Safe to share among threads. */
typedef struct request_metrics request_metrics;

/* NULL if out of memory. */
request_metrics *metrics_new(void);
void metrics_free(request_metrics *metrics);

void metrics_count(request_metrics *metrics, const request_record *record);

void metrics_print_requests(FILE *out, const request_metrics *metrics);

/* A metric with no labels. It is a counter if its name ends in "_total", else a gauge. */
void metrics_print_value(FILE *out, const char *name, const char *help, double value);

/* The standard process_ metrics of memory, descriptors and processor time. */
void metrics_print_process(FILE *out);

#endif
