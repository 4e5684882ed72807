/* Three replicas behind Debian's nginx with docker/nginx/nginx.conf, all on loopback. Each test has
 * a cluster of its own. */
#ifndef TESTS_SHIPPING_CLUSTER_H
#define TESTS_SHIPPING_CLUSTER_H

#include "tests/server/fixture.h"

enum { REPLICAS = 3 };

extern running_program replicas[REPLICAS];

/* The replicas get `arguments`, and the fixture's client calls the balancer. */
void start_cluster(const char *arguments);
void stop_cluster(void);

/* Waits for the replica to end, and checks that SIGTERM gave a clean exit. */
void end_replica(running_program *replica, int signal_number);

/* On the port that it had. Returns once it is healthy. */
void start_replica(running_program *replica);

/* Waits until the metric, named in full, is at least `least` in a replica, and returns that one. */
running_program *await_replica_with(const char *metric, double least);

/* The most that any of nginx's workers has had resident. */
size_t balancer_peak_memory(void);

/* A socket bound to *port, or to a free one if that is 0. */
int bind_loopback(unsigned *port);

#endif
