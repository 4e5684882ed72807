#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "core/preconditioned/puffer.h"
#include "tests/support/faults.h"
#include "tests/support/host.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

enum { LONGEST = 601, DENSE = 41 };
static const size_t ROOMY = (size_t)1 << 26;

static double y[LONGEST], a[LONGEST], scores[LONGEST], values[LONGEST];

static const fl_svd *borrow(fl_svd_cache *cache, size_t n)
{
    const fl_svd *svd = NULL;
    ck_assert_int_eq(fl_svd_cache_borrow(cache, NULL, n, &svd), FL_OK);
    return svd;
}

static void use(fl_svd_cache *cache, size_t n)
{
    fl_svd_cache_return(cache, NULL, borrow(cache, n));
}

/* Lemma 2 of Qian and Jia. */
static void assert_closed_form(const fl_svd *svd)
{
    fl_svd_singular_values(svd, values);
    for (size_t k = 1; k < svd->n; k++)
        if (fabs(values[k - 1] * 2 * sin((double)k * M_PI / 2 / (double)svd->n) - 1) > 1e-12)
            ck_abort_msg("singular value %zu of length %zu is %.17g", k, svd->n, values[k - 1]);
}

/* The scores here are LAPACK's own, with no difference put in their place. */
START_TEST(decomposition_has_the_known_values_and_scores)
{
    fl_svd_cache *cache = fl_svd_cache_new(0);
    fl_random random = fl_random_stream(1, 0);
    for (size_t n = 1; n <= LONGEST; n += n < 70 ? 1 : 177) {
        const fl_svd *svd = borrow(cache, n);
        assert_closed_form(svd);
        for (signal_shape shape = 0; shape < SHAPES; shape++) {
            draw_signal(&random, shape, n, y);
            double norm = 0;
            for (size_t i = 0; i < n; i++)
                norm = hypot(norm, y[i]);
            ck_assert_int_eq(fl_svd_transform(NULL, svd, y, NULL, scores), FL_OK);
            for (size_t i = 0; i + 1 < n; i++)
                if (fabs(scores[i] - (y[i + 1] - y[i])) > 128 * DBL_EPSILON * norm)
                    ck_abort_msg("score %zu of length %zu is %.17g", i, n, scores[i]);
        }
        fl_svd_cache_return(cache, NULL, svd);
    }
    fl_svd_cache_free(cache);
}
END_TEST

START_TEST(transformation_meets_its_dense_definition)
{
    size_t n = (size_t)_i, p = n - 1;
    double design[DENSE * DENSE], u[DENSE * DENSE], vt[DENSE * DENSE], d[DENSE], unused[DENSE];
    for (size_t j = 0; j < p; j++)
        for (size_t i = 0; i < n; i++)
            design[j * n + i] = (i > j) - (double)(p - j) / (double)n;
    ck_assert_int_eq(LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'S', 'S', _i, _i - 1, design, _i, d, u, _i,
                                    vt, _i - 1, unused),
                     0);

    fl_random random = fl_random_stream(2, n);
    draw_signal(&random, SHAPE_SINE, n, y);
    fl_svd_cache *cache = fl_svd_cache_new(ROOMY);
    ck_assert_int_eq(fl_puffer_signal(NULL, cache, n, y, 0, (fl_puffer){values, a, scores, NULL}),
                     FL_OK);
    fl_svd_cache_free(cache);

    for (size_t k = 0; k < p; k++) {
        ck_assert_double_eq_tol(values[k], d[k], 1e-12);
        double c = 0;
        for (size_t i = 0; i < n; i++)
            c += u[k * n + i] * y[i] / d[k];
        for (size_t i = 0; i < n; i++)
            a[i] -= u[k * n + i] * c;
        for (size_t j = 0; j < p; j++)
            scores[j] -= vt[j * p + k] * c;
    }
    for (size_t i = 0; i < n; i++)
        ck_assert_double_eq_tol(fabs(a[i]) + (i < p ? fabs(scores[i]) : 0), 0, 1e-11);
}
END_TEST

static size_t bytes_of(size_t n)
{
    fl_svd_cache *cache = fl_svd_cache_new(ROOMY);
    use(cache, n);
    size_t bytes = fl_svd_cache_read_stats(cache).bytes;
    fl_svd_cache_free(cache);
    return bytes;
}

static void assert_stats(fl_svd_cache *cache, fl_svd_cache_stats expected)
{
    fl_svd_cache_stats stats = fl_svd_cache_read_stats(cache);
    ck_assert_mem_eq(&stats, &expected, sizeof stats);
}

START_TEST(least_recently_used_goes_first)
{
    size_t budget = bytes_of(30) + bytes_of(32);
    fl_svd_cache *cache = fl_svd_cache_new(budget);
    const size_t lengths[] = {30, 31, 30, 32, 30, 32};
    for (int k = 0; k < COUNT(lengths); k++)
        use(cache, lengths[k]);
    assert_stats(cache, (fl_svd_cache_stats){budget, 2, .hits = 3, .misses = 3, .evictions = 1});
    fl_svd_cache_free(cache);
}
END_TEST

START_TEST(a_loan_outlasts_any_pressure)
{
    fl_svd_cache *cache = fl_svd_cache_new(bytes_of(30) + bytes_of(20));
    const fl_svd *held = borrow(cache, 30);
    use(cache, 19);
    use(cache, 20);
    const fl_svd *too_large = borrow(cache, 29);
    assert_closed_form(too_large);
    assert_closed_form(held);
    assert_stats(cache,
                 (fl_svd_cache_stats){bytes_of(30) + bytes_of(20), 2, .misses = 4, .evictions = 1});
    fl_svd_cache_return(cache, NULL, too_large);
    fl_svd_cache_return(cache, NULL, held);
    fl_svd_cache_free(cache);
}
END_TEST

/* A caller on its own thread. A gated one stalls in its first allocation, which is LAPACK's
 * scratch, until it is told whether it may have the memory. */
typedef struct {
    fl_context ctx;
    fl_svd_cache *cache;
    size_t n;
    enum { OPEN, SHUT, REFUSING } _Atomic gate;
    atomic_bool at_gate, polled, stop;
    pthread_t thread;
    fl_status status;
} caller;

static void *gated_resize(void *host, void *block, size_t bytes)
{
    caller *c = host;
    if (bytes == 0) {
        free(block);
        return NULL;
    }
    c->at_gate = true;
    while (c->gate == SHUT)
        sched_yield();
    return c->gate == REFUSING ? NULL : realloc(block, bytes);
}

static bool note_poll(void *host)
{
    caller *c = host;
    c->polled = true;
    return c->stop;
}

static void *call(void *argument)
{
    caller *c = argument;
    const fl_svd *svd;
    if ((c->status = fl_svd_cache_borrow(c->cache, &c->ctx, c->n, &svd)) == FL_OK)
        fl_svd_cache_return(c->cache, &c->ctx, svd);
    return NULL;
}

/* Returns once the caller is held up, at its gate or waiting for another. */
static void start(caller *c, fl_svd_cache *cache, size_t n, int gate)
{
    *c = (caller){.ctx = {gated_resize, note_poll, .max_threads = 1, .host = c},
                  .cache = cache,
                  .n = n,
                  .gate = gate};
    ck_assert_int_eq(pthread_create(&c->thread, NULL, call, c), 0);
    while (!c->at_gate && !c->polled)
        sched_yield();
}

static fl_status finish(caller *c)
{
    pthread_join(c->thread, NULL);
    return c->status;
}

START_TEST(a_new_length_is_computed_once_and_holds_up_nobody_else)
{
    bool first_fails = _i;
    fl_svd_cache *cache = fl_svd_cache_new(ROOMY);
    caller first, waiters[4];
    start(&first, cache, 50, SHUT);
    for (int k = 0; k < COUNT(waiters); k++)
        start(&waiters[k], cache, 50, OPEN);
    use(cache, 20);
    waiters[0].stop = true;
    ck_assert_int_eq(finish(&waiters[0]), FL_ESTOPPED);

    first.gate = first_fails ? REFUSING : OPEN;
    ck_assert_int_eq(finish(&first), first_fails ? FL_ENOMEM : FL_OK);
    for (int k = 1; k < COUNT(waiters); k++)
        ck_assert_int_eq(finish(&waiters[k]), FL_OK);
    assert_stats(cache, (fl_svd_cache_stats){bytes_of(50) + bytes_of(20), 2,
                                             .hits = 3U - first_fails, .misses = 2U + first_fails});
    fl_svd_cache_free(cache);
}
END_TEST

enum { TIGHT = 12000 };

static fl_status transform_one(void *cache, size_t index, size_t worker)
{
    (void)worker;
    fl_random random = fl_random_stream(3, index);
    size_t n = 18 + fl_random_below(&random, 8) * 3;
    double signal[DENSE], result[DENSE];
    draw_signal(&random, SHAPE_NOISE, n, signal);
    fl_status status = fl_puffer_signal(NULL, cache, n, signal, 0, (fl_puffer){.scores = result});
    for (size_t i = 0; i + 1 < n && status == FL_OK; i++)
        if (fabs(result[i] - (signal[i + 1] - signal[i])) > 1e-12)
            status = FL_ERANGE;
    return fl_svd_cache_read_stats(cache).bytes > TIGHT ? FL_ENOMEM : status;
}

START_TEST(many_threads_share_a_tight_budget)
{
    enum { CALLS = 2000 };
    test_host host;
    fl_svd_cache *cache = fl_svd_cache_new(TIGHT);
    ck_assert_int_eq(fl_parallel_for(test_host_init(&host, 6), CALLS, transform_one, cache), FL_OK);
    fl_svd_cache_stats stats = fl_svd_cache_read_stats(cache);
    ck_assert_uint_eq(stats.hits + stats.misses, CALLS);
    ck_assert(stats.hits > 0 && stats.evictions > 0);
    fl_svd_cache_free(cache);
}
END_TEST

static fl_status fill_new_cache(const fl_context *ctx, void *unused)
{
    (void)unused;
    fl_svd_cache *cache = fl_svd_cache_new(ROOMY);
    const fl_svd *svd;
    fl_status status = fl_svd_cache_borrow(cache, ctx, 100, &svd);
    if (status == FL_OK)
        fl_svd_cache_return(cache, ctx, svd);
    ck_assert_uint_eq(fl_svd_cache_read_stats(cache).entries, status == FL_OK);
    ck_assert_int_eq(fl_svd_cache_borrow(cache, ctx, FL_SVD_MAX_LENGTH + 1, &svd), FL_EINVAL);
    fl_svd_cache_free(cache);
    return status;
}

START_TEST(failed_work_leaves_no_entry)
{
    assert_survives_faults(fill_new_cache, NULL);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, decomposition_has_the_known_values_and_scores);
    tcase_add_loop_test(tests, transformation_meets_its_dense_definition, 2, 6);
    tcase_add_loop_test(tests, transformation_meets_its_dense_definition, DENSE - 1, DENSE + 1);
    tcase_add_test(tests, least_recently_used_goes_first);
    tcase_add_test(tests, a_loan_outlasts_any_pressure);
    tcase_add_loop_test(tests, a_new_length_is_computed_once_and_holds_up_nobody_else, 0, 2);
    tcase_add_test(tests, many_threads_share_a_tight_budget);
    tcase_add_test(tests, failed_work_leaves_no_entry);
}
