#include "core/chain/chain.h"
#include "tests/support/certificate.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

START_TEST(fits_are_optimal)
{
    enum { N = 300 };
    double y[N], w[N], x[N];
    fl_random random = fl_random_stream(1, (uint64_t)_i);
    for (size_t n = 1; n <= N; n++) {
        double lambda = 0.01 * (double)(1 << fl_random_below(&random, 14));
        draw_signal(&random, (signal_shape)_i, n, y);
        draw_weights(&random, n, w);
        fl_series series = fl_series_of(n, y, n % 2 ? w : NULL);
        ck_assert_int_eq(fl_chain_fit(NULL, &series, lambda, x), FL_OK);
        assert_flsa_optimal(&series, lambda, x);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, fits_are_optimal, 0, SHAPES);
}
