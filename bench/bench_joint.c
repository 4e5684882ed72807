/* Channels that share their boundaries: how often the fit is right, how its time grows, and that
 * time beside ruptures and jointseg. One thread, in CPU time. ARGS may be `speed`, or a word for
 * the cases that have it and then a count of draws. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bench/samples_file.h"
#include "core/signal/noise.h"
#include "tests/support/cohorts.h"
#include "tests/support/host.h"

/* KernelCPD takes time in proportion to the values times the length of a segment. */
static const double MOST_PELT_WORK = 2e10;

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void print_share(size_t part, size_t whole)
{
    if (whole > 0)
        printf(" %8.3f", (double)part / (double)whole);
    else
        printf(" %8s", "");
}

static void report_accuracy(const char *word, size_t draws)
{
    printf(
        "%zu draws each. The shares of real jumps in their intervals, of their sizes within two\n"
        "errors, and of the jumps with probability 0.95 that are real\n"
        "%-34s %6s %6s %8s %8s %8s %8s\n",
        draws, "", "score", "target", "interval", "size", "real", "ms");
    for (const cohort_case *item = cohort_cases; item < cohort_cases + cohort_case_count; item++) {
        if (!strstr(item->name, word))
            continue;
        double start = cpu_seconds();
        cohort_score sums = score_cohort(item, draws);
        printf("%-34s %6.3f %6.2f", item->name, sums.score, item->target);
        print_share(sums.covered, sums.real);
        print_share(sums.sizes_within, sums.sizes);
        print_share(sums.sure_real, sums.real > 0 ? sums.sure : 0);
        printf(" %8.1f%s\n", 1e3 * (cpu_seconds() - start) / (double)draws,
               sums.score < item->target ? "  missed" : "");
    }
}

typedef struct {
    double seconds, bytes;
    size_t jumps;
} timing;

static timing time_fit(const cohort *drawn, fl_segment_options options, int rounds)
{
    timing best = {.seconds = INFINITY};
    while (rounds-- > 0) {
        test_host host;
        const fl_context *ctx = test_host_init(&host, 1);
        double start = cpu_seconds();
        fl_segmentation *fits = fit_cohort(ctx, drawn, options);
        best = (timing){fmin(best.seconds, cpu_seconds() - start), (double)host.peak_bytes,
                        fits->jumps.count};
        free_fits(ctx, drawn, fits);
    }
    return best;
}

static cohort draw_faint_jumps(size_t channels, recipe each, size_t jumps)
{
    return draw_cohort(&(cohort_recipe){channels, each, jumps, .low = 0.4, .high = 0.8}, 0);
}

/* A penalty needs channels of one scale. */
static void standardise(cohort *drawn)
{
    for (double *y = drawn->y, sigma; y < drawn->y + drawn->count * drawn->n; y += drawn->n) {
        fl_series series = fl_series_of(drawn->n, y, NULL);
        if (fl_noise_sigma(NULL, &series, &sigma) != FL_OK)
            exit(EXIT_FAILURE);
        for (size_t i = 0; i < drawn->n; i++)
            y[i] /= sigma;
    }
}

static void report_peer(const cohort *drawn, const char *script, double argument, double seconds)
{
    char arguments[100];
    double answer[2];
    snprintf(arguments, sizeof arguments, "%zu %.17g", drawn->count, argument);
    if (peer_on_samples(answer, 2, drawn->count * drawn->n, drawn->y, script, arguments) < 2)
        printf(" %22s", "skipped");
    else
        printf(" %8.2f %5.0f %6.1fx", answer[0], answer[1], answer[0] / seconds);
}

static void compare_with_peers(size_t jumps)
{
    enum { CHANNELS = 100, N = 100000, PENALTY = 300 };
    cohort drawn = draw_faint_jumps(CHANNELS, (recipe){.n = N}, jumps);
    fl_segment_options options = fl_segment_defaults();
    timing untuned = time_fit(&drawn, options, 3);
    standardise(&drawn);
    options.penalty = PENALTY;
    timing exact = time_fit(&drawn, options, 1);
    printf("%5zu %8.2f %5zu %8.2f %5zu", jumps, untuned.seconds, untuned.jumps, exact.seconds,
           exact.jumps);
    if ((double)CHANNELS * N * N / (double)jumps <= MOST_PELT_WORK)
        report_peer(&drawn, "${PYTHON:-python3} bench/peers/joint_ruptures.py", PENALTY,
                    untuned.seconds);
    else
        printf(" %22s", "quadratic");
    report_peer(&drawn, "${RSCRIPT:-Rscript} bench/peers/joint_jointseg.R", (double)jumps,
                untuned.seconds);
    putchar('\n');
    free_cohort(&drawn);
}

/* A `dwell` of 0 means three jumps at any length. */
static void report_growth(const char *name, size_t channels, recipe each, size_t dwell)
{
    const size_t most = 10000000;
    printf("%-36s", name);
    timing last = {0};
    for (size_t values = most / 100; values <= most; values *= 10) {
        each.n = values / channels;
        cohort drawn = draw_faint_jumps(channels, each, dwell ? each.n / dwell : 3);
        last = time_fit(&drawn, fl_segment_defaults(), 1);
        printf(" %8.0f", 1e9 * last.seconds / (double)values);
        free_cohort(&drawn);
    }
    printf(" %8.0f\n", last.bytes / (double)most);
}

static void report_speed(void)
{
    puts("100 channels of 10^5 samples: seconds, jumps found, and the ratio to the default\n"
         "jumps        default          exact              KernelCPD               jointseg");
    for (size_t jumps = 10; jumps <= 1000; jumps *= 10)
        compare_with_peers(jumps);
    printf("\n%-36s %8s %8s %8s %8s\n", "ns a value, of", "10^5", "10^6", "10^7", "bytes");
    report_growth("2 channels, few jumps", 2, (recipe){0}, 0);
    report_growth("20 channels, few jumps", 20, (recipe){0}, 0);
    report_growth("20 channels, many jumps", 20, (recipe){0}, 100);
    report_growth("1,000 channels, few jumps", 1000, (recipe){0}, 0);
    report_growth("5 correlated channels, few jumps", 5, (recipe){.rho = 0.5}, 0);
    report_growth("5 correlated channels, many jumps", 5, (recipe){.rho = 0.5}, 1000);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    bool speed = argc > 1 && strcmp(argv[1], "speed") == 0;
    if (!speed)
        report_accuracy(argc > 1 ? argv[1] : "", argc > 2 ? strtoul(argv[2], NULL, 10) : 30);
    if (speed || argc == 1)
        report_speed();
    return EXIT_SUCCESS;
}
