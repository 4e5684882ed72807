/* Exact fits of images and graphs, beside the time that peers take to come within 1e-6 of the same
 * objective. ARGS may name sections (images, graphs, large, tuning); "full" adds 10^6 vertices.
 *
 * PROX_TV is proxTV's shared library. CUT_PURSUIT is one with a cut_pursuit_solver named
 * cut_pursuit, around the class Cp_d1_ql1b. RSCRIPT has flsa. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/samples_file.h"
#include "bench/timing.h"
#include "core/base/clock.h"
#include "core/graph/fit.h"
#include "tests/support/graphs.h"
#include "tests/support/host.h"

/* The edges from vertex i end at heads[first[i]] and on. */
typedef void cut_pursuit_solver(uint32_t n, const uint32_t *first, const uint32_t *heads,
                                const double *y, double lambda, double tolerance, int rounds,
                                double *x);

static const double LAMBDAS[] = {0.5, 2, 10};

typedef struct {
    test_graph drawn;
    double lambda;
    test_host host;
    size_t threads;
    fl_graph_fit fit;
    double *peer_x;
} workload;

/* One thread is timed by the processor, which other work disturbs less. */
static double seconds_on(size_t threads)
{
    return threads == 1 ? (double)clock() / CLOCKS_PER_SEC : fl_seconds();
}

static void draw(workload *work, graph_layout layout, scene picture, size_t n)
{
    free_graph(&work->drawn);
    fl_random random = fl_random_stream(layout * SCENES + picture, n);
    work->drawn = draw_graph(&random, layout, picture, n);
}

static void run_fit(workload *work)
{
    work->fit.penalties = (fl_penalty){0, work->lambda};
    work->fit.sigma = NAN;
    const fl_context *ctx = test_host_init(&work->host, work->threads);
    if (fl_graph_solve(ctx, &work->drawn.graph, &work->fit) != FL_OK)
        exit(EXIT_FAILURE);
}

static double time_fit(workload *work, double lambda, size_t threads)
{
    work->lambda = lambda;
    work->threads = threads;
    double best = INFINITY;
    for (int rounds = work->drawn.graph.n < 500000 ? 3 : 1; rounds > 0; rounds--) {
        double start = seconds_on(threads);
        run_fit(work);
        best = fmin(best, seconds_on(threads) - start);
    }
    return best;
}

/* How far a peer's objective is above the fit's. None may be below. */
static double excess_of(const workload *work, double objective)
{
    double excess = objective / work->fit.objective - 1;
    if (excess < -1e-10) {
        fprintf(stderr, "a peer's objective is lower, by %g\n", -excess);
        exit(EXIT_FAILURE);
    }
    return excess;
}

static double peer_excess(const workload *work)
{
    return excess_of(work, graph_objective(&work->drawn.graph, 0, work->lambda, work->peer_x));
}

static void *peer_symbol(const char *variable, const char *name)
{
    const char *path = getenv(variable);
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    return library ? dlsym(library, name) : NULL;
}

enum { KOLMOGOROV, DOUGLAS_RACHFORD, YANG, DYKSTRA, CHAMBOLLE_POCK, METHODS };
static const char *const prox_tv_names[] = {"Kolmogorov2_TV", "DR2_TV", "Yang2_TV", "PD2_TV",
                                            "CondatChambollePock2_TV"};

/* The seconds that so many rounds take. Images are square, so the order of rows does not matter. */
static double run_prox_tv(const workload *work, int method, int rounds)
{
    typedef int simple(size_t, size_t, double *, double, double *, int, double *);
    typedef int with_variant(size_t, size_t, double *, double, double *, short, int, double *);
    typedef int with_norms(size_t, size_t, double *, double, double, double, double, double *, int,
                           int, double *);
    typedef int with_lists(double *, double *, double *, double *, double *, double *, int *, int,
                           int, int, int);
    void *solve = peer_symbol("PROX_TV", prox_tv_names[method]);
    size_t side = work->drawn.graph.columns;
    double *y = work->drawn.y, *x = work->peer_x, lambda = work->lambda, info[3];
    double start = seconds_on(1);
    if (method == DOUGLAS_RACHFORD)
        ((with_norms *)solve)(side, side, y, lambda, lambda, 1, 1, x, 1, rounds, info);
    else if (method == DYKSTRA)
        ((with_lists *)solve)(y, (double[]){lambda, lambda}, (double[]){1, 1}, (double[]){1, 2}, x,
                              info, (int[]){(int)side, (int)side}, 2, 2, 1, rounds);
    else if (method == CHAMBOLLE_POCK)
        ((with_variant *)solve)(side, side, y, lambda, x, 2, rounds, info);
    else
        ((simple *)solve)(side, side, y, lambda, x, rounds, info);
    return seconds_on(1) - start;
}

/* A lower bound on a method's time to 1e-6: that of the most rounds that were seen to fall short.
 * With a time to beat, it starts from the rounds that take so long. */
static double time_prox_tv(const workload *work, int method, double to_beat)
{
    int few = 0, enough = 0;
    int rounds = isinf(to_beat) ? 64 : (int)(8 * to_beat / run_prox_tv(work, method, 8)) + 1;
    double seconds = 0;
    while (enough == 0 || enough - few > enough / 8 + 1) {
        double taken = run_prox_tv(work, method, rounds);
        if (peer_excess(work) <= FL_GRAPH_GAP)
            enough = rounds;
        else if (enough == 0 && !isinf(to_beat))
            return to_beat;
        else
            few = rounds, seconds = taken;
        rounds = enough > 0 ? (few + enough) / 2 : 2 * rounds;
    }
    return seconds;
}

static void bench_images(workload *work)
{
    puts("512 x 512\nscene   lambda  regions      ms  two threads  prox_tv ms   ratios");
    bool has_peer = peer_symbol("PROX_TV", prox_tv_names[0]);
    for (scene picture = 0; picture < SCENES; picture++) {
        draw(work, LAYOUT_IMAGE, picture, (size_t)512 * 512);
        for (size_t k = 0; k < sizeof LAMBDAS / sizeof *LAMBDAS; k++) {
            double one = time_fit(work, LAMBDAS[k], 1), two = time_fit(work, LAMBDAS[k], 2);
            printf("%-7s %6g %8zu %7.0f %12.0f", scene_name(picture), LAMBDAS[k],
                   work->fit.n_regions, 1e3 * one, 1e3 * two);
            double peer = INFINITY;
            int best = 0;
            for (int method = 0; has_peer && method < METHODS; method++) {
                double seconds = time_prox_tv(work, method, peer);
                best = seconds < peer ? method : best;
                peer = fmin(peer, seconds);
            }
            if (has_peer)
                printf(" %11.0f %5.1fx %5.1fx  %s\n", 1e3 * peer, peer / one, peer / two,
                       prox_tv_names[best]);
            else
                puts("     skipped");
        }
    }
}

/* At the loosest tolerance that reaches 1e-6, or else at the tightest tried. NaN with no peer. */
static double time_cut_pursuit(const workload *work, double *excess)
{
    cut_pursuit_solver *solve = (cut_pursuit_solver *)peer_symbol("CUT_PURSUIT", "cut_pursuit");
    const fl_graph *graph = &work->drawn.graph;
    uint32_t *first = must_allocate(graph->n + 1, sizeof *first);
    uint32_t *heads = must_allocate(graph->n_edges, sizeof *heads);
    for (size_t e = 0; e < graph->n_edges; e++) {
        first[graph->ends[2 * e] + 1]++;
        heads[e] = graph->ends[2 * e + 1];
    }
    for (size_t i = 0; i < graph->n; i++)
        first[i + 1] += first[i];
    double seconds = *excess = NAN;
    for (int digits = 1; solve && digits <= 5 && !(*excess <= FL_GRAPH_GAP); digits++) {
        double start = seconds_on(1);
        solve((uint32_t)graph->n, first, heads, graph->y, work->lambda, pow(10, -digits), 30,
              work->peer_x);
        seconds = seconds_on(1) - start;
        *excess = peer_excess(work);
    }
    free(first);
    free(heads);
    return seconds;
}

/* NaN if it is absent, or has not ended some seconds after the time to beat. */
static double time_r_flsa(const workload *work, double to_beat)
{
    const fl_graph *graph = &work->drawn.graph;
    size_t count = graph->n + 2 * graph->n_edges;
    double *numbers = must_allocate(count, sizeof *numbers), answer[2];
    for (size_t k = 0; k < count; k++)
        numbers[k] = k < graph->n ? graph->y[k] : graph->ends[k - graph->n];
    char script[100], arguments[50];
    snprintf(script, sizeof script, "timeout %.0f ${RSCRIPT:-Rscript} bench/peers/graph_flsa.R",
             4 + fmax(to_beat, 0));
    snprintf(arguments, sizeof arguments, "%zu %g", graph->n, work->lambda);
    bool ended = peer_on_samples(answer, 2, count, numbers, script, arguments) == 2;
    free(numbers);
    return ended && excess_of(work, answer[1]) <= FL_GRAPH_GAP ? answer[0] : NAN;
}

static void bench_graphs(workload *work, size_t most)
{
    puts("\nGraphs; nan is a peer that is absent, or flsa when it is given up as the slower\n"
         "graph             n lambda  regions      ms  cut pursuit ms (excess)  flsa ms   ratio");
    for (graph_layout layout = LAYOUT_NEIGHBOURS; layout < LAYOUTS; layout++) {
        bool flsa_keeps_up = true;
        for (size_t n = 10000; n <= most; n *= 10) {
            draw(work, layout, SCENE_CELLS, n);
            for (size_t k = 0; k < sizeof LAMBDAS / sizeof *LAMBDAS; k++) {
                double seconds = time_fit(work, LAMBDAS[k], 1), excess;
                double pursuit = time_cut_pursuit(work, &excess);
                double flsa = flsa_keeps_up ? time_r_flsa(work, pursuit) : NAN;
                flsa_keeps_up = !isnan(flsa);
                printf("%-10s %8zu %6g %8zu %7.1f %15.1f %8.0e %8.0f %6.1fx\n", layout_name(layout),
                       n, LAMBDAS[k], work->fit.n_regions, 1e3 * seconds, 1e3 * pursuit, excess,
                       1e3 * flsa, fmin(pursuit, flsa) / seconds);
            }
        }
    }
}

static void bench_large(workload *work)
{
    puts("\n2,048 x 2,048 on two threads; nan is chosen\nlambda  regions       s  bytes a pixel");
    draw(work, LAYOUT_IMAGE, SCENE_SHAPES, (size_t)2048 * 2048);
    for (size_t k = 0; k < 4; k++) {
        double seconds = time_fit(work, k < 3 ? LAMBDAS[k] : NAN, 2);
        printf("%6g %8zu %7.1f %14zu\n", work->lambda, work->fit.n_regions, seconds,
               work->host.peak_bytes / work->drawn.graph.n);
    }
}

static double error_at(workload *work, double lambda)
{
    work->lambda = lambda;
    run_fit(work);
    return graph_objective(&(fl_graph){work->drawn.graph.n, .y = work->drawn.truth}, 0, 0,
                           work->fit.x);
}

static void bench_tuning(workload *work)
{
    puts("\nSquared error of the chosen penalty over the least on a fine grid, at 10^4 samples\n"
         "graph      scene    sigma 0.25      1      4");
    for (size_t k = 0; k < (size_t)LAYOUTS * SCENES; k++) {
        printf("%-10s %-12s", layout_name(k / SCENES), scene_name(k % SCENES));
        for (int power = -2; power <= 2; power += 2) {
            draw(work, k / SCENES, k % SCENES, 10000);
            double *y = work->drawn.y, *truth = work->drawn.truth;
            for (size_t i = 0; i < work->drawn.graph.n; i++)
                y[i] = truth[i] + ldexp(y[i] - truth[i], power);
            double chosen = error_at(work, NAN), lambda = work->fit.penalties.lambda2;
            double least = chosen;
            for (int step = -16; step <= 16; step++)
                least = fmin(least, error_at(work, lambda * exp2(step / 8.0)));
            printf(" %6.3f", chosen / least);
        }
        putchar('\n');
    }
}

static bool is_named(int argc, char **argv, const char *word)
{
    while (--argc > 0 && strcmp(argv[argc], word) != 0)
        ;
    return argc > 0;
}

int main(int argc, char **argv)
{
    enum { MOST = 2048 * 2048 };
    bool full = is_named(argc, argv, "full"), all = argc == 1 + full;
    workload work = {.threads = 1,
                     .fit = {.x = must_allocate(MOST, sizeof(double)),
                             .regions = must_allocate(MOST, sizeof(uint32_t))},
                     .peer_x = must_allocate(MOST, sizeof(double))};
    /* Cut pursuit counts the processors itself, and heeds only this. */
    setenv("OMP_THREAD_LIMIT", "1", true);
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (all || is_named(argc, argv, "images"))
        bench_images(&work);
    if (all || is_named(argc, argv, "graphs"))
        bench_graphs(&work, full ? 1000000 : 100000);
    if (all || is_named(argc, argv, "large"))
        bench_large(&work);
    if (all || is_named(argc, argv, "tuning"))
        bench_tuning(&work);
    free_graph(&work.drawn);
    free(work.fit.x);
    free(work.fit.regions);
    free(work.peer_x);
    return EXIT_SUCCESS;
}
