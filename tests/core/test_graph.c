/* The fit on a graph, proved from x alone by code that shares nothing with the solver. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "core/chain/chain.h"
#include "core/graph/fit.h"
#include "tests/support/faults.h"
#include "tests/support/graphs.h"
#include "tests/support/host.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

enum { MOST = 1200, MOST_EDGES = 5 * MOST, LARGE = 40000 };

typedef struct {
    double x[LARGE];
    uint32_t regions[LARGE];
    fl_graph_fit fit;
} answer;

static answer first, second;

static fl_status try_solve(const fl_context *ctx, const fl_graph *graph, double lambda1,
                           double lambda2, answer *found)
{
    found->fit = (fl_graph_fit){{lambda1, lambda2}, NAN, found->x, .regions = found->regions};
    return fl_graph_solve(ctx, graph, &found->fit);
}

static void solve(const fl_graph *graph, double lambda1, double lambda2, answer *found)
{
    ck_assert_int_eq(try_solve(NULL, graph, lambda1, lambda2, found), FL_OK);
}

/* What each vertex must send out along the edges that do not jump. Arcs 2k and 2k + 1 are one edge.
 */
typedef struct {
    long double supply[MOST + 1], room[2 * (MOST_EDGES + MOST)];
    int last_arc[MOST + 1], head[2 * (MOST_EDGES + MOST)], earlier[2 * (MOST_EDGES + MOST)], arcs;
} flow_problem;

static void add_edge(flow_problem *flow, int u, int v, double drop, long double capacity)
{
    if (drop != 0) {
        flow->supply[u] -= drop > 0 ? capacity : -capacity;
        flow->supply[v] += drop > 0 ? capacity : -capacity;
        return;
    }
    for (int k = 0; k < 2; k++, flow->arcs++) {
        flow->head[flow->arcs] = k ? u : v;
        flow->room[flow->arcs] = capacity;
        flow->earlier[flow->arcs] = flow->last_arc[k ? v : u];
        flow->last_arc[k ? v : u] = flow->arcs;
    }
}

/* Sends what it can along a shortest path to a vertex that lacks some (Edmonds and Karp). */
static bool augment(flow_problem *flow, int from)
{
    int queue[MOST + 1] = {from}, via[MOST + 1], count = 1, to = from;
    bool seen[MOST + 1] = {0};
    seen[from] = true;
    for (int k = 0; flow->supply[to] >= 0; to = queue[k]) {
        for (int a = flow->last_arc[to]; a >= 0; a = flow->earlier[a])
            if (flow->room[a] > 0 && !seen[flow->head[a]])
                seen[queue[count++] = flow->head[a]] = true, via[flow->head[a]] = a;
        if (++k == count)
            return false;
    }
    long double amount = fminl(flow->supply[from], -flow->supply[to]);
    for (int v = to; v != from; v = flow->head[via[v] ^ 1])
        amount = fminl(amount, flow->room[via[v]]);
    for (int v = to; v != from; v = flow->head[via[v] ^ 1])
        flow->room[via[v]] -= amount, flow->room[via[v] ^ 1] += amount;
    flow->supply[from] -= amount;
    flow->supply[to] += amount;
    return true;
}

static double edge_weight(const fl_graph *graph, size_t e)
{
    return graph->edge_weights ? graph->edge_weights[e] : 1;
}

static double sample_weight(const fl_graph *graph, size_t i)
{
    return isnan(graph->y[i]) ? 0 : graph->w ? graph->w[i] : 1;
}

/* x is optimal if a flow takes w (y - x) out of each vertex and fills every jump. lambda1 is an
 * edge to one more vertex, held at 0. This is what no flow can carry, relative to sum w |y|. */
static double unmet_supply(const fl_graph *graph, fl_penalty penalties, const double *x)
{
    static flow_problem flow;
    int n = (int)graph->n;
    memset(flow.supply, 0, sizeof flow.supply);
    memset(flow.last_arc, -1, sizeof flow.last_arc);
    flow.arcs = 0;
    long double size = LDBL_MIN, unmet = 0;
    for (int i = 0; i < n; i++) {
        long double w = sample_weight(graph, (size_t)i);
        if (w == 0)
            continue;
        flow.supply[i] += w * ((long double)graph->y[i] - x[i]);
        flow.supply[n] -= w * ((long double)graph->y[i] - x[i]);
        size += w * fabs(graph->y[i]);
        add_edge(&flow, i, n, x[i], w * penalties.lambda1);
    }
    for (size_t e = 0; e < graph->n_edges; e++) {
        int u = (int)graph->ends[2 * e], v = (int)graph->ends[2 * e + 1];
        if (edge_weight(graph, e) > 0 && !isnan(x[u]))
            add_edge(&flow, u, v, x[u] - x[v],
                     (long double)penalties.lambda2 * edge_weight(graph, e));
    }
    for (int i = 0; i <= n; i++) {
        while (flow.supply[i] > 0 && augment(&flow, i))
            ;
        unmet += fmaxl(flow.supply[i], 0);
    }
    return (double)(unmet / size);
}

/* Regions are the connected parts of one level, numbered by first appearance, and have a level
 * exactly if they have an observed sample. */
static void check_regions(const fl_graph *graph, const answer *found)
{
    uint32_t least[MOST], label[MOST], count = 0;
    bool observed[MOST] = {0};
    for (uint32_t i = 0; i < graph->n; i++)
        least[i] = i;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t k = 0; k < 2 * graph->n_edges; k++) {
            uint32_t u = graph->ends[k], v = graph->ends[k ^ 1];
            bool is_level = found->x[u] == found->x[v] || isnan(found->x[u]) || isnan(found->x[v]);
            if (edge_weight(graph, k / 2) > 0 && is_level && least[v] < least[u])
                least[u] = least[v], changed = true;
        }
    }
    for (size_t i = 0; i < graph->n; i++)
        observed[least[i]] |= sample_weight(graph, i) > 0;
    bool agree = true;
    for (size_t i = 0; i < graph->n; i++) {
        label[i] = least[i] == i ? count++ : label[least[i]];
        agree &= found->regions[i] == label[i] && observed[least[i]] == !isnan(found->x[i]);
    }
    ck_assert(agree);
    ck_assert_uint_eq(found->fit.n_regions, count);
}

static void prove(const fl_graph *graph, double lambda1, double lambda2)
{
    solve(graph, lambda1, lambda2, &first);
    ck_assert_double_le(unmet_supply(graph, first.fit.penalties, first.x), 1e-13);
    check_regions(graph, &first);
    double objective = graph_objective(graph, lambda1, first.fit.penalties.lambda2, first.x);
    ck_assert_double_le(fabs(first.fit.objective - objective), 1e-12 * objective);
    ck_assert_double_le(first.fit.gap, 1e-9);
}

static double pick(fl_random *random, const double *values, size_t count)
{
    return values[fl_random_below(random, count)];
}

/* Kind 0 is all ones, 1 has zeros and ties, 2 is smooth, and 3 spans eight powers of ten. */
static const double *draw_factors(fl_random *random, size_t count, double *factors)
{
    size_t kind = fl_random_below(random, 4);
    for (size_t i = 0; i < count; i++) {
        double u = fl_random_uniform(random);
        factors[i] = kind == 1 ? floor(3 * u) : kind == 2 ? 0.1 + u : pow(10, 8 * u - 4);
    }
    return kind > 0 ? factors : NULL;
}

/* Images of every small shape, and random edges with loops, repeats and several components. */
START_TEST(small_problems_are_optimal)
{
    static double y[MOST], w[MOST], edge_weights[MOST_EDGES];
    static uint32_t ends[2 * MOST_EDGES];
    fl_random random = fl_random_stream(1, (uint64_t)_i);
    for (int trial = 0; trial < 1500; trial++) {
        fl_graph graph = {.y = y, .ends = ends};
        if (_i % 2) {
            graph.columns = 1 + fl_random_below(&random, 11);
            graph.n = graph.columns * (1 + fl_random_below(&random, 11));
            graph.n_edges = list_image_edges(graph.n, graph.columns, ends);
        } else {
            graph.n = 1 + fl_random_below(&random, 40);
            graph.n_edges = fl_random_below(&random, 3 * graph.n);
            for (size_t k = 0; k < 2 * graph.n_edges; k++)
                ends[k] = (uint32_t)fl_random_below(&random, graph.n);
            graph.edge_weights = draw_factors(&random, graph.n_edges, edge_weights);
        }
        graph.w = draw_factors(&random, graph.n, w);
        w[0] = 1;
        double offset = pick(&random, (double[]){0, 0, 1e5}, 3);
        double missing = pick(&random, (double[]){0, 0, 0.1, 0.8}, 4);
        for (size_t i = 0; i < graph.n; i++) {
            y[i] = _i / 2 ? 0.1 * (double)fl_random_below(&random, 8) : fl_random_normal(&random);
            y[i] += i > 0 && fl_random_uniform(&random) < missing ? NAN : offset;
        }
        prove(&graph, pick(&random, (double[]){0, 0, 0.2}, 3),
              pick(&random, (double[]){0, 0.025, 0.1, 0.3, 1, 5, 1e30, NAN}, 8));
    }
}
END_TEST

START_TEST(scenes_are_optimal)
{
    fl_random random = fl_random_stream(2, (uint64_t)_i);
    test_graph drawn = draw_graph(&random, (graph_layout)(_i / SCENES), (scene)(_i % SCENES), MOST);
    for (int pass = 0; pass < 2; pass++) {
        for (int power = -2; power < 5; power++)
            prove(&drawn.graph, 0, ldexp(1, power));
        for (size_t i = 0; i < drawn.graph.n; i += 1 + fl_random_below(&random, 5))
            drawn.y[i] = NAN;
    }
    free_graph(&drawn);
}
END_TEST

START_TEST(the_certificate_notices_a_small_error)
{
    fl_random random = fl_random_stream(3, 0);
    test_graph drawn = draw_graph(&random, LAYOUT_NEIGHBOURS, SCENE_SHAPES, 200);
    solve(&drawn.graph, 0, 0.5, &first);
    ck_assert_double_gt(unmet_supply(&drawn.graph, (fl_penalty){0, 0.500001}, first.x), 1e-9);
    free_graph(&drawn);
}
END_TEST

/* Tenths do not add up exactly in doubles, but whole numbers do. */
START_TEST(rounding_makes_no_region)
{
    enum { SIDE = 40, N = SIDE * SIDE };
    static double whole[N], tenths[N];
    fl_random random = fl_random_stream(4, (uint64_t)_i);
    for (size_t i = 0; i < N; i++) {
        whole[i] = (double)fl_random_below(&random, 12);
        tenths[i] = 7 + whole[i] / 10;
    }
    solve(&(fl_graph){N, whole, .columns = SIDE}, 0, 0.5 * _i, &first);
    solve(&(fl_graph){N, tenths, .columns = SIDE}, 0, 0.05 * _i, &second);
    ck_assert_mem_eq(first.regions, second.regions, sizeof(uint32_t[N]));
    if (_i == 0)
        ck_assert_mem_eq(second.x, tenths, sizeof tenths);
}
END_TEST

static void assert_close(size_t n, const double *x, const double *expected)
{
    double worst = 0;
    for (size_t i = 0; i < n; i++)
        worst = fabs(x[i] - expected[i]) <= worst ? worst : fabs(x[i] - expected[i]);
    ck_assert_double_le(worst, 1e-11);
}

/* An image starts from guesses, and a list of edges does not. */
START_TEST(a_large_image_is_its_list_of_edges_on_any_threads)
{
    fl_random random = fl_random_stream(5, (uint64_t)_i);
    test_graph drawn = draw_graph(&random, LAYOUT_IMAGE, (scene)_i, LARGE);
    test_host host;
    static double before[LARGE];
    for (int as_image = 1; as_image >= 0; as_image--) {
        drawn.graph.columns *= (size_t)as_image;
        memcpy(before, first.x, sizeof before);
        solve(&drawn.graph, 0, 0.5 + 2 * _i, &first);
        ck_assert_int_eq(
            try_solve(test_host_init(&host, 3), &drawn.graph, 0, 0.5 + 2 * _i, &second), FL_OK);
        ck_assert(memcmp(first.regions, second.regions, sizeof first.regions) == 0);
        ck_assert(memcmp((void *)first.x, (void *)second.x, sizeof first.x) == 0);
    }
    assert_close(LARGE, first.x, before);
    free_graph(&drawn);
}
END_TEST

START_TEST(a_path_is_a_chain)
{
    static uint32_t ends[2 * LARGE];
    fl_random random = fl_random_stream(6, 0);
    test_graph drawn = draw_graph(&random, LAYOUT_IMAGE, SCENE_SHAPES, LARGE);
    fl_series series = fl_series_of(LARGE, drawn.y, NULL);
    ck_assert_int_eq(fl_chain_fit(NULL, &series, 3, second.x), FL_OK);
    fl_graph path = {LARGE, drawn.y, .columns = (size_t[]){0, 1, LARGE}[_i],
                     .n_edges = list_image_edges(LARGE, LARGE, ends), .ends = ends};
    solve(&path, 0, 3, &first);
    assert_close(LARGE, first.x, second.x);
    free_graph(&drawn);
}
END_TEST

START_TEST(units_do_not_matter)
{
    static double w[MOST];
    const double y_unit = (double[]){1e-300, 1e300, 3, 1e-100}[_i];
    const double w_unit = (double[]){1e100, 1e-300, 7, 1e300}[_i];
    fl_random random = fl_random_stream(7, 0);
    test_graph drawn = draw_graph(&random, (graph_layout)(_i % 2), SCENE_CELLS, MOST);
    solve(&drawn.graph, 0, NAN, &first);
    for (size_t i = 0; i < drawn.graph.n; i++) {
        drawn.y[i] = (drawn.y[i] + 10) * y_unit;
        w[i] = w_unit;
    }
    drawn.graph.w = w;
    solve(&drawn.graph, 0, NAN, &second);
    ck_assert_double_eq_tol(second.fit.sigma / y_unit / sqrt(w_unit), first.fit.sigma, 1e-9);
    for (size_t i = 0; i < drawn.graph.n; i++)
        second.x[i] = second.x[i] / y_unit - 10;
    assert_close(drawn.graph.n, second.x, first.x);
    free_graph(&drawn);
}
END_TEST

/* Doubles near 2^52 are whole, and the best fit is not. */
START_TEST(what_doubles_cannot_hold_is_refused)
{
    const double y[] = {0x1p52, 0x1p52 + 1}, none[] = {NAN, NAN};
    ck_assert_int_eq(try_solve(NULL, &(fl_graph){2, y, .columns = 2}, 0, 9, &first), FL_ERANGE);
    ck_assert_int_eq(try_solve(NULL, &(fl_graph){2, none, .columns = 2}, 0, 9, &first), FL_EINVAL);
}
END_TEST

static double squared_error(const test_graph *drawn, const double *x)
{
    double total = 0;
    for (size_t i = 0; i < drawn->graph.n; i++)
        total += isnan(drawn->y[i]) ? 0 : pow(x[i] - drawn->truth[i], 2);
    return total;
}

/* Of the chosen penalty, on a fine grid. */
static double error_over_least(const test_graph *drawn)
{
    solve(&drawn->graph, 0, NAN, &first);
    double least = INFINITY;
    for (int step = -6; step <= 8; step++) {
        solve(&drawn->graph, 0, first.fit.penalties.lambda2 * exp2(step / 4.0), &second);
        least = fmin(least, squared_error(drawn, second.x));
    }
    return squared_error(drawn, first.x) / least;
}

/* With plain noise, with noise that grows with the level, with a fifth missing, coarsely rounded,
 * as ones and zeros, and with heavy tails. */
START_TEST(the_chosen_penalty_is_nearly_the_best)
{
    fl_random random = fl_random_stream(8, (uint64_t)_i);
    test_graph drawn = draw_graph(&random, (graph_layout)(_i % LAYOUTS),
                                  (scene)((_i + _i / LAYOUTS) % SCENES), 6400);
    for (size_t i = 0; i < drawn.graph.n; i++) {
        if (_i / LAYOUTS == 1)
            drawn.y[i] += (drawn.y[i] - drawn.truth[i]) * drawn.truth[i] / 10;
        if (_i / LAYOUTS == 2 && fl_random_below(&random, 5) == 0)
            drawn.y[i] = NAN;
        if (_i / LAYOUTS == 3) {
            double noise = drawn.y[i] - drawn.truth[i];
            drawn.truth[i] = round(drawn.truth[i]);
            drawn.y[i] = drawn.truth[i] + round(0.35 * noise);
        }
        if (_i / LAYOUTS == 4) {
            drawn.truth[i] = 1 / (1 + exp(1 - drawn.truth[i] / 2));
            drawn.y[i] = fl_random_uniform(&random) < drawn.truth[i];
        }
        if (_i / LAYOUTS == 5)
            drawn.y[i] = drawn.truth[i] + draw_student(&random);
    }
    ck_assert_double_le(error_over_least(&drawn), _i < 3 * LAYOUTS ? 1.1 : 1.25);
    free_graph(&drawn);
}
END_TEST

/* The noise grows twentyfold from the top of an image to its bottom, or from left to right. */
START_TEST(uneven_noise_is_not_taken_for_texture)
{
    size_t side = _i < 2 ? 96 : 107;
    fl_random random = fl_random_stream(12, 0);
    test_graph drawn = draw_graph(&random, LAYOUT_IMAGE, SCENE_SHAPES, side * side);
    for (size_t i = 0; i < drawn.graph.n; i++) {
        double place = (double)(_i % 2 ? i % side : i / side) / (double)side;
        drawn.y[i] = drawn.truth[i] + (0.1 + 1.9 * place) * fl_random_normal(&random);
    }
    ck_assert_double_le(error_over_least(&drawn), 1.15);
    free_graph(&drawn);
}
END_TEST

/* Each of its pixels is far above all four neighbours. */
START_TEST(a_diagonal_line_is_not_taken_for_spikes)
{
    enum { SIDE = 64 };
    fl_random random = fl_random_stream(13, 0);
    test_graph drawn = draw_graph(&random, LAYOUT_IMAGE, SCENE_SHAPES, (size_t)SIDE * SIDE);
    for (size_t i = 0; i < drawn.graph.n; i += SIDE + 1) {
        drawn.truth[i] += 15;
        drawn.y[i] += 15;
    }
    ck_assert_double_le(error_over_least(&drawn), 1.15);
    free_graph(&drawn);
}
END_TEST

START_TEST(one_wild_sample_does_not_flatten_the_rest)
{
    fl_random random = fl_random_stream(14, 0);
    test_graph drawn = draw_graph(&random, (graph_layout)_i, SCENE_CELLS, 6400);
    solve(&drawn.graph, 0, NAN, &first);
    drawn.y[3000] = 1e6;
    solve(&drawn.graph, 0, NAN, &second);
    ck_assert_double_eq_tol(second.fit.penalties.lambda2 / first.fit.penalties.lambda2, 1, 0.25);
    free_graph(&drawn);
}
END_TEST

/* The first quarter is blank, and the rest has stripes. One long row is tuned on an excerpt, which
 * must come from all over. */
START_TEST(neither_a_mask_nor_stripes_mislead_the_noise)
{
    enum { LONG = 1000000 };
    static double y[LONG], x[LONG];
    static uint32_t regions[LONG];
    fl_graph image = {_i ? LONG : 24000, y, .columns = _i ? LONG : 160};
    fl_random random = fl_random_stream(11, 0);
    for (size_t i = image.n / 4; i < image.n; i++)
        y[i] = fl_random_normal(&random) +
               (_i ? 1e3 * (i % 64 < 32) : 20 * sin((double)(i % 160) / 9));
    fl_graph_fit fit = {{0, NAN}, NAN, x, .regions = regions};
    ck_assert_int_eq(fl_graph_solve(NULL, &image, &fit), FL_OK);
    ck_assert_double_eq_tol(fit.sigma, sqrt(0.75), 0.06);
}
END_TEST

START_TEST(a_noiseless_image_is_kept)
{
    fl_random random = fl_random_stream(9, 0);
    test_graph drawn = draw_graph(&random, LAYOUT_IMAGE, SCENE_SHAPES, 10000);
    drawn.graph.y = drawn.truth;
    solve(&drawn.graph, 0, NAN, &first);
    assert_close(drawn.graph.n, first.x, drawn.truth);
    free_graph(&drawn);
}
END_TEST

static fl_status solve_job(const fl_context *ctx, void *graph)
{
    return try_solve(ctx, graph, 0.1, ((fl_graph *)graph)->n < MOST ? NAN : 1, &first);
}

START_TEST(it_survives_every_fault)
{
    fl_random random = fl_random_stream(10, 0);
    test_graph drawn =
        draw_graph(&random, (graph_layout)(_i % 2), SCENE_SHAPES, _i < 2 ? 100 : LARGE / 4);
    drawn.y[7] = NAN;
    assert_survives_faults(solve_job, &drawn.graph);
    free_graph(&drawn);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, small_problems_are_optimal, 0, 4);
    tcase_add_loop_test(tests, scenes_are_optimal, 0, LAYOUTS * SCENES);
    tcase_add_test(tests, the_certificate_notices_a_small_error);
    tcase_add_loop_test(tests, rounding_makes_no_region, 0, 5);
    tcase_add_loop_test(tests, a_large_image_is_its_list_of_edges_on_any_threads, 0, SCENES);
    tcase_add_loop_test(tests, a_path_is_a_chain, 0, 3);
    tcase_add_loop_test(tests, units_do_not_matter, 0, 4);
    tcase_add_test(tests, what_doubles_cannot_hold_is_refused);
    tcase_add_loop_test(tests, the_chosen_penalty_is_nearly_the_best, 0, 6 * LAYOUTS);
    tcase_add_loop_test(tests, uneven_noise_is_not_taken_for_texture, 0, 4);
    tcase_add_test(tests, a_diagonal_line_is_not_taken_for_spikes);
    tcase_add_loop_test(tests, one_wild_sample_does_not_flatten_the_rest, 0, LAYOUTS);
    tcase_add_loop_test(tests, neither_a_mask_nor_stripes_mislead_the_noise, 0, 2);
    tcase_add_test(tests, a_noiseless_image_is_kept);
    tcase_add_loop_test(tests, it_survives_every_fault, 0, 4);
}
