#include "tests/support/scores.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/random.h"

enum { REFIT_EVERY = 50, OLD = 200 };

fl_segmentation fit_trace(const fl_context *ctx, const trace *drawn, fl_segment_options options)
{
    fl_segmentation fit;
    options.positions = drawn->positions;
    if (fl_segment(ctx, &drawn->series, &options, drawn->x, &fit) != FL_OK)
        abort();
    return fit;
}

/* The next jump after `place` in the given direction, or `limit`. */
static size_t next_jump(const double *x, size_t place, size_t limit, bool up)
{
    do
        place = fl_run_end(x, place, limit);
    while (place < limit && (x[place] > x[place - 1]) != up);
    return place;
}

typedef struct {
    size_t hits, misses, false_alarms;
} tally;

/* On a line, pairing the earliest jumps first pairs the most. */
static void match_jumps(const double *truth, size_t known, const double *x, size_t n, size_t slack,
                        tally *sums)
{
    for (int up = 0; up < 2; up++) {
        size_t due = next_jump(truth, 0, known, up), found = next_jump(x, 0, n, up);
        while (due < known || found < n) {
            bool missed = found == n || (due < known && due + slack < found);
            bool invented = !missed && (due == known || found + slack < due);
            sums->hits += !missed && !invented;
            sums->misses += missed;
            sums->false_alarms += invented;
            due = invented ? due : next_jump(truth, due, known, up);
            found = missed ? found : next_jump(x, found, n, up);
        }
    }
}

double jump_f1(const trace *drawn, size_t slack)
{
    tally sums = {0};
    for (size_t g = 0; g < drawn->series.n_groups; g++) {
        size_t first = fl_group_start(&drawn->series, g), n = fl_group(&drawn->series, g).n;
        match_jumps(drawn->levels + first, n, drawn->x + first, n, slack, &sums);
    }
    size_t errors = sums.misses + sums.false_alarms;
    return errors == 0 ? 1 : 2 * (double)sums.hits / (double)(2 * sums.hits + errors);
}

bool has_parts(fl_model_name name, fl_model_name parts)
{
    return (!parts.noise || parts.noise == name.noise) &&
           (!parts.baseline || parts.baseline == name.baseline) &&
           (!parts.states || parts.states == name.states);
}

scenario_score score_scenario(const scenario *setup, size_t draws)
{
    scenario_score sums = {0};
    for (size_t seed = 0; seed < draws; seed++) {
        trace drawn = draw_trace(&setup->how, seed);
        fl_segmentation fit = fit_trace(NULL, &drawn, fl_segment_defaults());
        double f1 = jump_f1(&drawn, setup->slack);
        sums.mean += setup->kind == SCENARIO_EXACT ? f1 == 1 : f1;
        sums.named += has_parts(fit.model.name, setup->model);
        for (size_t i = 1; i < drawn.series.n; i++)
            sums.jumps += drawn.levels[i] != drawn.levels[i - 1];
        fl_segmentation_free(NULL, &fit);
        free_trace(&drawn);
    }
    return (scenario_score){sums.mean / (double)draws, sums.named / (double)draws, sums.jumps};
}

double spread_when_thinned(const trace *drawn, size_t fits)
{
    trace thinned = draw_trace(&(recipe){.n = drawn->series.n}, 0);
    double fewest = INFINITY, most = 0;
    for (size_t k = 0; k < fits; k++) {
        fl_random random = fl_random_stream(1, k);
        size_t kept = 0;
        for (size_t i = 0; i < drawn->series.n; i++)
            if (fl_random_below(&random, 100) > 0)
                thinned.y[kept++] = drawn->y[i];
        trace part = {fl_series_of(kept, thinned.y, NULL), .x = thinned.x};
        fl_segmentation fit = fit_trace(NULL, &part, fl_segment_defaults());
        fewest = fmin(fewest, (double)fit.n_segments);
        most = fmax(most, (double)fit.n_segments);
        fl_segmentation_free(NULL, &fit);
    }
    free_trace(&thinned);
    return most / fewest;
}

void count_revisions(const trace *drawn, size_t slack, revisions *counts)
{
    double *before = calloc(drawn->series.n, sizeof *before);
    if (!before)
        abort();
    tally sums = {0};
    for (size_t n = OLD + REFIT_EVERY; n <= drawn->series.n; n += REFIT_EVERY) {
        trace part = {fl_series_of(n, drawn->y, NULL), .x = drawn->x};
        fl_segmentation fit = fit_trace(NULL, &part, fl_segment_defaults());
        fl_segmentation_free(NULL, &fit);
        if (n > OLD + REFIT_EVERY)
            match_jumps(before, n - REFIT_EVERY - OLD, drawn->x, n, slack, &sums);
        memcpy(before, drawn->x, n * sizeof *before);
    }
    counts->old += sums.hits + sums.misses;
    counts->withdrawn += sums.misses;
    free(before);
}
