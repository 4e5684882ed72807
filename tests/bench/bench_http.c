/* Whole JSON requests beside a peer service, which listens on the loopback port in HTTP_PEER_PORT
 * and answers POST /v1/flsa with `estimate` and `jump_signs`. The client shares the processors. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "core/base/clock.h"
#include "tests/bench/bodies.h"
#include "tests/bench/timing.h"
#include "tests/support/signals.h"

enum { CONNECTIONS = 16, ROUNDS = 3, POOL_SAMPLES = 500000 };
static const double round_seconds = 1.5;
static const char target[] = "/v1/flsa?fields=estimate,jump_signs";

typedef struct {
    request_body *bodies; /* many, so that no branch predictor learns them */
    size_t count;
} body_pool;

static body_pool draw_bodies(size_t n)
{
    size_t count = POOL_SAMPLES / n + 1;
    body_pool pool = {must_allocate(count, sizeof(request_body)), count};
    double *y = must_allocate(n, sizeof *y);
    fl_random random = {n};
    for (size_t i = 0; i < count; i++) {
        draw_signal(&random, SHAPE_STEPS, n, y);
        pool.bodies[i] = make_body(DOOR_JSON, &(body_shape){.more = ",\"lambda2\":3"}, n, y);
    }
    free(y);
    return pool;
}

typedef struct {
    const body_pool *pool;
    unsigned port;
    double deadline;
    size_t first, done;
    pthread_t thread;
} caller;

static void *keep_calling(void *argument)
{
    caller *self = argument;
    http_client client = {.port = self->port};
    for (; fl_seconds() < self->deadline; self->done++) {
        const request_body *body =
            &self->pool->bodies[(self->first + self->done) % self->pool->count];
        must_call(&client, target, body);
    }
    http_close(&client);
    return NULL;
}

static double seconds_under_load(unsigned port, const body_pool *pool)
{
    caller callers[CONNECTIONS];
    double start = fl_seconds();
    for (size_t i = 0; i < CONNECTIONS; i++) {
        callers[i] = (caller){.pool = pool,
                              .port = port,
                              .deadline = start + round_seconds,
                              .first = i * pool->count / CONNECTIONS};
        if (pthread_create(&callers[i].thread, NULL, keep_calling, &callers[i]) != 0)
            exit(EXIT_FAILURE);
    }
    size_t done = 0;
    for (size_t i = 0; i < CONNECTIONS; i++) {
        pthread_join(callers[i].thread, NULL);
        done += callers[i].done;
    }
    return (fl_seconds() - start) / (double)done;
}

static double seconds_alone(unsigned port, const body_pool *pool)
{
    http_client client = {.port = port};
    double seconds = time_call(&client, target, pool->bodies, 4).whole;
    http_close(&client);
    return seconds;
}

static void compare(size_t n, bool under_load, unsigned port, unsigned peer_port)
{
    double (*measure)(unsigned, const body_pool *) =
        under_load ? seconds_under_load : seconds_alone;
    body_pool pool = draw_bodies(n);
    double ours = NAN, peer = NAN;
    for (int round = 0; round < ROUNDS; round++) {
        ours = fmin(ours, measure(port, &pool));
        if (peer_port)
            peer = fmin(peer, measure(peer_port, &pool));
    }
    if (under_load)
        printf("%8zu  requests a second %10.0f %10.0f", n, 1 / ours, 1 / peer);
    else
        printf("%8zu  ms for one alone  %10.1f %10.1f", n, 1e3 * ours, 1e3 * peer);
    printf(" %7.2fx\n", peer / ours);
    for (size_t i = 0; i < pool.count; i++)
        free(pool.bodies[i].bytes);
    free(pool.bodies);
}

int main(void)
{
    const char *peer = getenv("HTTP_PEER_PORT");
    unsigned peer_port = peer ? (unsigned)strtoul(peer, NULL, 10) : 0;
    puts("HTTP with JSON: noisy steps of 17 digits");
    if (!peer_port)
        puts("peer skipped: set HTTP_PEER_PORT");
    printf("%8s  %-17s %10s %10s %8s\n", "n", "", "ours", "peer", "ratio");
    running_program server = must_start("");
    compare(430, true, server.port, peer_port);
    compare(10000, true, server.port, peer_port);
    compare(1000000, false, server.port, peer_port);
    return program_stop(&server);
}
