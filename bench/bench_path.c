/* The whole FLSA path beside R's flsa, how it grows with n, and what tuning costs. One thread. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/samples_file.h"
#include "bench/timing.h"
#include "core/flsa/path.h"
#include "core/flsa/tune.h"
#include "core/preconditioned/tune.h"
#include "tests/support/host.h"
#include "tests/support/signals.h"

/* Short signals are taken in turn from this many samples, so that no branch is learnt. */
enum { SAMPLES_PER_ROUND = 200000, LONGEST = 10000000 };

typedef struct workload workload;
typedef fl_status method(const workload *work, const fl_series *series);

struct workload {
    method *run;
    const fl_context *ctx;
    size_t n, signals;
    double *y;
    fl_path path;
};

static fl_status whole_path(const workload *work, const fl_series *series)
{
    return fl_flsa_path(work->ctx, series, work->path);
}

static fl_status by_bic(const workload *work, const fl_series *series)
{
    return fl_flsa_tune(work->ctx, series, NULL, FL_FLSA_BIC, 1, &(fl_penalty){0, NAN});
}

static fl_status by_aic(const workload *work, const fl_series *series)
{
    return fl_flsa_tune(work->ctx, series, NULL, FL_FLSA_AIC, 1, &(fl_penalty){0, NAN});
}

static fl_status by_cv(const workload *work, const fl_series *series)
{
    return fl_flsa_tune(work->ctx, series, NULL, FL_FLSA_CV, 1, &(fl_penalty){0, NAN});
}

static fl_status both_by_bic(const workload *work, const fl_series *series)
{
    return fl_flsa_tune(work->ctx, series, NULL, FL_FLSA_BIC, 1, &(fl_penalty){NAN, NAN});
}

static fl_status preconditioned(const workload *work, const fl_series *series)
{
    return fl_preconditioned_tune(work->ctx, series, 1, &(double){0});
}

static void run_all(void *argument)
{
    const workload *work = argument;
    for (size_t k = work->signals; k-- > 0;) {
        fl_series series = fl_series_of(work->n, work->y + k * work->n, NULL);
        if (work->run(work, &series) != FL_OK)
            exit(EXIT_FAILURE);
    }
}

static void draw(workload *work, signal_shape shape, size_t n)
{
    fl_random random = fl_random_stream(shape, n);
    work->n = n;
    work->signals = n < SAMPLES_PER_ROUND ? SAMPLES_PER_ROUND / n : 1;
    for (size_t k = 0; k < work->signals; k++)
        draw_signal(&random, shape, n, work->y + k * n);
}

/* For one signal. The path left behind is that of the first. */
static double seconds_of(workload *work, method *run)
{
    work->run = run;
    return best_seconds(work->n < LONGEST ? 3 : 2, run_all, work) / (double)work->signals;
}

static void compare_with_r(workload *work, signal_shape shape, size_t n)
{
    draw(work, shape, n);
    double seconds = seconds_of(work, whole_path), answer[2];
    printf("%-10s %9zu %10.3f", shape_name(shape), n, 1e3 * seconds);
    if (peer_on_samples(answer, 2, n, work->y, "${RSCRIPT:-Rscript} bench/peers/path_flsa.R",
                        n < SAMPLES_PER_ROUND ? "20" : "1") < 2)
        puts("    skipped");
    else
        printf(" %10.1f %6.1fx %14.1e\n", 1e3 * answer[0], answer[0] / seconds,
               fabs(answer[1] / fl_path_lambda_max(n, work->path) - 1));
}

static void report_growth(workload *work, signal_shape shape)
{
    printf("%-10s", shape_name(shape));
    const size_t lengths[] = {PAPER_LENGTH, 10000, 100000, 1000000, LONGEST};
    test_host host;
    for (size_t k = 0; k < sizeof lengths / sizeof *lengths; k++) {
        work->ctx = test_host_init(&host, 1);
        draw(work, shape, lengths[k]);
        printf(" %8.1f", 1e9 * seconds_of(work, whole_path) / (double)work->n);
    }
    work->ctx = NULL;
    size_t input_and_output = 2 * sizeof(double) + sizeof(int8_t);
    printf(" %14.1f\n", (double)host.peak_bytes / LONGEST + (double)input_and_output);
}

static void report_tuning(workload *work, signal_shape shape, size_t n)
{
    method *const methods[] = {by_bic, by_aic, by_cv, both_by_bic, preconditioned};
    draw(work, shape, n);
    work->signals = work->signals / 4 + 1;
    printf("%-10s %9zu", shape_name(shape), n);
    for (size_t k = 0; k < sizeof methods / sizeof *methods; k++)
        printf(" %8.1f", 1e9 * seconds_of(work, methods[k]) / (double)n);
    putchar('\n');
}

int main(int argc, char **argv)
{
    bool full = argc > 1 && strcmp(argv[1], "full") == 0;
    workload work = {.y = must_allocate(LONGEST, sizeof(double)),
                     .path = {must_allocate(LONGEST, sizeof(double)), must_allocate(LONGEST, 1)}};
    setvbuf(stdout, NULL, _IOLBF, 0);

    puts("Whole FLSA path\nsignal             n         ms  R flsa ms   ratio  lambda_max gap");
    for (signal_shape shape = 0; shape < NOISY_SHAPES; shape++)
        compare_with_r(&work, shape, 10000);
    for (signal_shape shape = 0; shape < (full ? NOISY_SHAPES : 1); shape++)
        compare_with_r(&work, shape, 1000000);

    puts("\nWhole FLSA path, ns a sample\n"
         "signal          430     10^4     10^5     10^6     10^7 bytes a sample");
    for (signal_shape shape = 0; shape < SHAPES; shape++)
        report_growth(&work, shape);

    puts("\nChoosing penalties, ns a sample\n"
         "signal             n      BIC      AIC       CV +lambda1 preconditioned");
    for (signal_shape shape = 0; shape < (full ? SHAPES : 1); shape++) {
        report_tuning(&work, shape, PAPER_LENGTH);
        report_tuning(&work, shape, 10000);
        report_tuning(&work, shape, 1000000);
    }
    free(work.y);
    free(work.path.fuse_lambda);
    free(work.path.jump_signs);
    return EXIT_SUCCESS;
}
