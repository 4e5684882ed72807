/* Changes of noise and slope: accuracy, calibration, and speed beside R's changepoint and cpop. One
 * thread. ARGS may be one of `accuracy`, `peers` and `growth`, or `full` for growth up to 10^7. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bench/samples_file.h"
#include "bench/timing.h"

#include "tests/support/changing.h"
#include "tests/support/host.h"

enum { LENGTH = 1000, CHANGES = 4, DRAWS = 50 };
static const double CLEAR = 2.5, FAINT = 1.2;
static const char *const set_names[CHANGE_SETS] = {"noise",       "level,noise", "slope",
                                                   "level,slope", "noise,slope", "all three"};

static double share(size_t part, size_t whole)
{
    return (double)part / (double)whole;
}

static void report_accuracy(void)
{
    printf("%d draws of %d samples. The share of draws with no change that get none, and the F1 "
           "of %d\nchanges within a sixth of a segment\n%-18s",
           DRAWS, LENGTH, CHANGES, "");
    for (size_t set = 0; set < CHANGE_SETS; set++)
        printf(" %11s", set_names[set]);
    puts("  intervals, sizes, sure");
    change_tally none[CHANGE_SETS] = {0};
    for (const surrounding *s = surroundings; s < surroundings + surrounding_count; s++) {
        change_tally row = {0};
        printf("%-18s", s->name);
        for (size_t set = 0; set < CHANGE_SETS; set++) {
            size_t before = none[set].quiet;
            if (!is_fair(&s->how, change_sets[set], 0)) {
                printf(" %11s", "");
                continue;
            }
            tally_draws(s->how, LENGTH, change_sets[set], 0, 0, DRAWS, &none[set]);
            printf("   %4.2f", share(none[set].quiet - before, DRAWS));
            if (!is_fair(&s->how, change_sets[set], CHANGES)) {
                printf(" %4s", "");
                continue;
            }
            row.right = row.planted = row.found = 0;
            tally_draws(s->how, LENGTH, change_sets[set], CHANGES, CLEAR, DRAWS, &row);
            printf(" %4.2f", tally_f1(&row));
        }
        printf("  %5.3f %5.3f %5.3f\n", share(row.covered, row.real), share(row.sized, row.stepped),
               share(row.sure_real, row.sure));
    }
    printf("%-18s", "all, with none");
    for (size_t set = 0; set < CHANGE_SETS; set++)
        printf("   %5.3f    ", share(none[set].quiet, none[set].draws));

    puts("\n\nIn white noise: the F1, the shares that intervals and two errors of the size cover, "
         "and the\nshare that is real of those with a probability of 0.95; clear changes, then "
         "faint");
    for (size_t set = 0; set < CHANGE_SETS; set++) {
        printf("%-18s", set_names[set]);
        for (int faint = 0; faint < 2; faint++) {
            change_tally t = {0};
            tally_draws((recipe){0}, LENGTH, change_sets[set], CHANGES, faint ? FAINT : CLEAR,
                        6 * (size_t)DRAWS, &t);
            printf("   %5.3f %5.3f %5.3f %5.3f", tally_f1(&t), share(t.covered, t.real),
                   t.stepped > 0 ? share(t.sized, t.stepped) : NAN, share(t.sure_real, t.sure));
        }
        putchar('\n');
    }
}

/* Fits the signal and returns the CPU seconds, as the peers do. */
static double timed_fit(const fl_context *ctx, const changing *signal, change_tally *tally)
{
    fl_segment_options options = options_for_changing(signal);
    fl_segmentation fit;
    clock_t start = clock();
    if (fl_segment(ctx, &signal->drawn.series, &options, signal->drawn.x, &fit) != FL_OK)
        exit(EXIT_FAILURE);
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    tally_changes(signal, &fit.jumps, tally);
    fl_segmentation_free(ctx, &fit);
    return seconds;
}

typedef struct {
    const char *peer, *surrounding;
    size_t set, n, count, draws;
} contest;

static const contest contests[] = {
    {"cpt.var", "white noise", 0, 1000, 4, 50},
    {"cpt.var", "white noise", 0, 10000, 9, 10},
    {"cpt.var", "white noise", 0, 50000, 9, 1},
    {"cpt.var", "white noise", 0, 1000000, 5000, 1},
    {"cpt.var", "heavy tails", 0, 1000, 4, 50},
    {"cpt.var", "correlated noise", 0, 1000, 4, 50},
    {"cpt.meanvar", "white noise", 1, 1000, 4, 50},
    {"cpt.meanvar", "white noise", 1, 10000, 9, 10},
    {"cpt.meanvar", "white noise", 1, 50000, 9, 1},
    {"cpt.meanvar", "white noise", 1, 1000000, 5000, 1},
    {"cpt.meanvar", "heavy tails", 1, 1000, 4, 50},
    {"cpt.meanvar", "correlated noise", 1, 1000, 4, 50},
    {"cpop", "white noise", 2, 500, 4, 10},
    {"cpop", "white noise", 2, 2000, 19, 1},
    {"cpop", "correlated noise", 2, 500, 4, 10},
};

static void run_contest(const contest *c, ratio_summary *ratios)
{
    size_t total = c->n * c->draws;
    changing *signals = must_allocate(c->draws, sizeof *signals);
    double *y = must_allocate(total, sizeof *y), *answer = must_allocate(total, sizeof *answer);
    uint32_t *index = must_allocate(c->n, sizeof *index);
    change_tally ours = {0}, theirs = {0};
    double seconds = 0;
    for (size_t k = 0; k < c->draws; k++) {
        signals[k] = draw_changing(surrounding_named(c->surrounding), c->n, change_sets[c->set],
                                   c->count, CLEAR, k);
        memcpy(y + k * c->n, signals[k].drawn.y, c->n * sizeof *y);
        seconds += timed_fit(NULL, &signals[k], &ours) / (double)c->draws;
    }
    printf("%-12s %-17s %8zu %5zu %9.2f %5.3f", c->peer, c->surrounding, c->n, c->count,
           1e3 * seconds, tally_f1(&ours));
    char arguments[100];
    snprintf(arguments, sizeof arguments, "%s %zu", c->peer, c->draws);
    size_t numbers = peer_on_samples(answer, total, total, y,
                                     "${RSCRIPT:-Rscript} bench/peers/changes_r.R", arguments);
    for (size_t k = 0, next = 1; k < c->draws; k++, next++) {
        fl_jumps jumps = {.index = index};
        while (next < numbers && answer[next] >= 0)
            index[jumps.count++] = (uint32_t)answer[next++];
        tally_changes(&signals[k], &jumps, &theirs);
        free_changing(&signals[k]);
    }
    if (numbers > 0) {
        printf(" %9.2f %5.3f %7.1fx", 1e3 * answer[0], tally_f1(&theirs), answer[0] / seconds);
        ratio_add(ratios, answer[0] / seconds);
    }
    puts(numbers > 0 ? "" : "   skipped");
    free(signals), free(y), free(answer), free(index);
}

static void report_peers(void)
{
    printf("\n%-30s %8s %5s %9s %5s %9s %5s\n", "Beside R", "n", "true", "our ms", "F1", "its ms",
           "F1");
    ratio_summary ratios = {0};
    for (size_t k = 0; k < sizeof contests / sizeof *contests; k++)
        run_contest(&contests[k], &ratios);
    if (ratios.count > 0)
        printf("%.1fx as a geometric mean, and at least %.1fx\n", ratio_geometric_mean(&ratios),
               ratios.least);
}

static void report_growth(size_t longest)
{
    static const struct {
        const char *surrounding;
        size_t set;
    } cases[] = {{"white noise", 1},      {"white noise", 2},   {"white noise", 5},
                 {"correlated noise", 2}, {"a random walk", 1}, {"a cycle", 3}};
    printf("\n%-35s %11zu %11zu %11zu bytes a sample\n", "ns a sample, and F1", longest / 100,
           longest / 10, longest);
    for (size_t k = 0; k < 2 * (sizeof cases / sizeof *cases); k++) {
        test_host host;
        printf("%-12s %-17s %-4s", set_names[cases[k / 2].set], cases[k / 2].surrounding,
               k % 2 ? "many" : "few");
        for (size_t n = longest / 100; n <= longest; n *= 10) {
            changing signal =
                draw_changing(surrounding_named(cases[k / 2].surrounding), n,
                              change_sets[cases[k / 2].set], k % 2 ? n / 200 : 9, CLEAR, 0);
            change_tally tally = {0};
            double seconds = timed_fit(test_host_init(&host, 1), &signal, &tally);
            printf(" %6.0f %4.2f", 1e9 * seconds / (double)n, tally_f1(&tally));
            free_changing(&signal);
            if (n == longest)
                printf(" %14.0f\n", share(host.peak_bytes, n) + 2 * sizeof(double));
        }
    }
}

int main(int argc, char **argv)
{
    const char *part = argc > 1 ? argv[1] : NULL;
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (!part || strcmp(part, "accuracy") == 0)
        report_accuracy();
    if (!part || strcmp(part, "peers") == 0)
        report_peers();
    if (!part || strcmp(part, "growth") == 0 || strcmp(part, "full") == 0)
        report_growth(part && strcmp(part, "full") == 0 ? 10000000 : 1000000);
    return EXIT_SUCCESS;
}
