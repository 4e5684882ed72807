/* Every endpoint through JSON, a table and binary, as the input grows. `ARGS=full` adds 10^7
 * samples with the server's peak memory; any other argument keeps only the jobs whose name has it.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/bodies.h"
#include "tests/bench/timing.h"
#include "tests/support/signals.h"

typedef struct {
    const char *name, *target;
    body_shape shape;
    size_t longest; /* 0 for no limit */
} job;

#define FIT "/v1/flsa?lambda2=3"
static const job jobs[] = {
    {"flsa", FIT, {0}, 0},
    {"flsa, few segments", "/v1/flsa?lambda2=100", {0}, 0},
    {"flsa, many segments", "/v1/flsa?lambda2=0.1", {0}, 0},
    {"flsa, 4 decimals", FIT, {.decimals = 4}, 0},
    {"flsa, integers", FIT, {.decimals = -1}, 0},
    {"flsa, missing", FIT, {.missing = true}, 0},
    {"flsa, weights", FIT, {.weights = true}, 0},
    {"flsa, groups", FIT, {.decimals = 4, .coordinates = true}, 0},
    {"flsa, groups, times", FIT, {.decimals = 4, .coordinates = true, .timestamps = true}, 0},
    {"flsa, batch", FIT, {.batch_rows = 1}, 0},
    {"flsa, as binary", FIT "&format=binary", {0}, 0},
    {"flsa, as csv", FIT "&format=csv", {0}, 0},
    {"flsa, tuned", "/v1/flsa?", {0}, 0},
    {"flsa/path", "/v1/flsa/path?", {0}, 0},
    {"preconditioned", "/v1/preconditioned?lambda=5", {0}, 0},
    {"preconditioned, tuned", "/v1/preconditioned?", {0}, 0},
    {"preconditioned, svd", "/v1/preconditioned?lambda=5&solver=svd", {0}, 4096},
    {"preconditioned/path", "/v1/preconditioned/path?", {0}, 0},
    {"puffer", "/v1/puffer?", {0}, 4096},
    {"segment", "/v1/segment?", {0}, 0},
    {"segment, all roles",
     "/v1/segment?",
     {.decimals = 4, .weights = true, .coordinates = true, .missing = true},
     0},
    {"diagnose", "/v1/diagnose?sigma=1", {.name = "truth", .decimals = -1}, 0},
};

enum { SIZES = 4, BATCH_LENGTH = 100 };
static const size_t sizes[SIZES] = {430, 10000, 1000000, 10000000};

static bool fits_through(const body_shape *shape, door way)
{
    if (way == DOOR_BINARY && (shape->weights || shape->coordinates))
        return false;
    return way == DOOR_JSON || !shape->batch_rows;
}

typedef struct {
    size_t n;
    call_timing time;
    double spare_bytes; /* a sample, at the peak, beyond the body and the reply */
} measurement;

/* On a server of its own, so that the peak is this request's. */
static measurement measure(const job *work, door way, size_t n, const double *y)
{
    body_shape shape = work->shape;
    if (shape.batch_rows) {
        shape.batch_rows = n / BATCH_LENGTH;
        n = shape.batch_rows * BATCH_LENGTH;
    }
    request_body body = make_body(way, &shape, n, y);
    running_program server = must_start("");
    double idle = (double)program_memory(&server, "VmRSS");
    http_client client = {.port = server.port};
    int rounds = n < sizes[2] ? 30 : 3;
    measurement result = {n, time_call(&client, work->target, &body, rounds), 0};
    result.spare_bytes =
        ((double)program_memory(&server, "VmHWM") - idle - (double)(body.size + client.body_size)) /
        (double)n;
    http_close(&client);
    program_stop(&server);
    fclose(server.output);
    free(body.bytes);
    return result;
}

static void print_row(const job *work, door way, size_t size_count, const double *y)
{
    static const char *const door_names[DOORS] = {"json", "table", "binary"};
    printf("%-22s %-6s", work->name, door_names[way]);
    measurement runs[SIZES];
    for (size_t s = 0; s < size_count; s++) {
        if (work->longest && sizes[s] > work->longest) {
            printf(" %9.3f at its limit, n = %zu\n",
                   1e3 * measure(work, way, work->longest, y).time.whole, work->longest);
            return;
        }
        runs[s] = measure(work, way, sizes[s], y);
        printf(" %9.*f", s < 2 ? 3 : 1, 1e3 * runs[s].time.whole);
    }
    printf(" %7.1f %7.1f %7.1f", 1e3 * runs[2].time.parse, 1e3 * runs[2].time.solve,
           1e3 * runs[2].time.encode);
    if (size_count == SIZES)
        printf(" %6.1fx %6.0f", runs[3].time.whole / runs[2].time.whole,
               fmax(0, runs[3].spare_bytes));
    putchar('\n');
    fflush(stdout);
}

int main(int argc, char **argv)
{
    bool full = argc > 1 && strcmp(argv[1], "full") == 0;
    const char *wanted = argc > 1 + full ? argv[1 + full] : "";
    size_t size_count = full ? SIZES : SIZES - 1;
    double *y = must_allocate(sizes[size_count - 1], sizeof *y);
    draw_signal(&(fl_random){7}, SHAPE_STEPS, sizes[size_count - 1], y);

    puts("Milliseconds for a whole request with default fields, and its parts at n = 10^6");
    printf("%-29s", "");
    for (size_t s = 0; s < size_count; s++)
        printf(" %9zu", sizes[s]);
    printf(" %7s %7s %7s%s\n", "parse", "solve", "encode", full ? "  growth  bytes" : "");
    for (const job *work = jobs; work < jobs + sizeof jobs / sizeof *jobs; work++)
        for (door way = DOOR_JSON; way < DOORS; way++)
            if (strstr(work->name, wanted) && fits_through(&work->shape, way))
                print_row(work, way, size_count, y);
    free(y);
    return EXIT_SUCCESS;
}
