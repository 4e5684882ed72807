#include "core/segment/changes/fit.h"

#include "core/segment/changes/estimate.h"
#include "core/segment/changes/search.h"
#include "core/segment/model/parts.h"

/* Added to a count's mean for its variance, so that a run of zeros has a finite weight. */
static const double LEAST_COUNT = 3.0 / 8;
/* The first mean of a count is that of so many samples on each side. */
enum { COUNT_REACH = 8 };
enum { FEWEST_USED = 8 };
/* Backfitting ends within these rounds, or with one that gains fewer nats. */
enum { MOST_BACKFITS = 5 };
static const double SMALL_GAIN = 1;

/* So small a share of outliers leaves the evidence in most windows as it was. */
static const double FEW_OUTLIERS = 0.003;
/* In logs. A smaller change of the dispersion and the inflation is not worth a search. */
static const double SAME_SHAPE = 0.15;

fl_status fl_fit_make_view(fl_change_fit *fit, bool afresh)
{
    const fl_candidate *candidate = &fit->candidate;
    fl_view *view = &fit->problem.view;
    *view = fit->data;
    /* A wave does not follow the scale of counts, as it would then know their mean. */
    view->scale = fl_has(&candidate->model, FL_UNEVEN) ? candidate->scale : NULL;
    fit->scale = fit->counts ? candidate->scale : view->scale;
    if (fl_has(&candidate->model, FL_CYCLE)) {
        FL_TRY(fl_fit_reserve(fit, &fit->y));
        for (size_t i = 0; i < view->series.n; i++)
            fit->y[i] = view->series.y[i] - candidate->cycle[i];
        view->series.y = fit->y;
    }
    for (size_t g = 0; g < view->series.n_groups; g++) {
        size_t first = fl_group_start(&view->series, g), end = fl_group_start(&view->series, g + 1);
        /* A short group has no readings to spare. */
        size_t skip = end - first >= FEWEST_USED * fit->stride ? fit->stride - 1 : 0;
        for (size_t i = first; i < end; i++)
            if (afresh || fit->w[i] > 0)
                fit->w[i] = i & skip ? 0 : fl_fit_weight(fit, i);
    }
    view->series.w = fit->w;
    return FL_OK;
}

fl_status fl_review_changes(fl_change_problem *problem, fl_cuts *cuts, fl_diagnostics *diagnostics)
{
    FL_TRY(fl_diagnose_changes(problem, cuts, diagnostics));
    double dispersion = fl_may_change(problem, FL_CHANGE_NOISE) ? diagnostics->dispersion : 1;

    /* A few heavy-tailed innovations can make a short segment, or a jump in a wave, which a normal
     * approximation makes far too unlikely. */
    double inflation =
        sqrt(fl_disturbance_parts(&problem->disturbance) ? diagnostics->dispersion : dispersion);
    inflation *= problem->changes == FL_CHANGE_NOISE ? 1 : diagnostics->inflation;
    if (fabs(log(dispersion / problem->dispersion)) + fabs(log(inflation / problem->inflation)) <
        SAME_SHAPE)
        return FL_OK;
    problem->dispersion = dispersion, problem->inflation = inflation;
    return fl_search_changes(problem, cuts, true);
}

fl_status fl_fit_evidence(const fl_change_fit *fit, const fl_change_problem *problem,
                          const fl_cuts *cuts, double *evidence)
{
    const fl_model *model = &fit->candidate.model;
    FL_TRY(fl_cuts_evidence(problem, cuts, evidence));
    *evidence -= fl_disturbance_cost(problem);
    for (fl_part_id part = 0; part < FL_PARTS; part++)
        *evidence -= fl_has(model, FL_WITH(part)) ? model->costs[part] : 0;
    for (size_t i = 0; fit->scale && i < problem->view.series.n; i++)
        *evidence -= problem->view.series.w[i] > 0 ? log(fit->scale[i]) / 2 : 0;
    return FL_OK;
}

fl_status fl_fit_search(fl_change_fit *fit, bool afresh)
{
    fl_change_problem *problem = &fit->problem;
    double share = 0;
    FL_TRY(fl_fit_make_view(fit, afresh));
    if (afresh) {
        FL_TRY(fl_measure_blocks(problem, fit->blocks));
        FL_TRY(fl_drop_outliers(problem, fit->blocks, NULL, fit->w, &share));
    }
    fl_free(problem->ctx, fit->cuts.at);
    fit->cuts.at = NULL;
    FL_TRY(fl_propose_changes(problem, fit->blocks, &fit->cuts));
    FL_TRY(fl_search_changes(problem, &fit->cuts, true));
    if (afresh) {
        FL_TRY(fl_fit_make_view(fit, true));
        FL_TRY(fl_drop_outliers(problem, fit->blocks, &fit->cuts, fit->w, &share));
        FL_TRY(fl_search_changes(problem, &fit->cuts, share > FEW_OUTLIERS));
    }
    FL_TRY(fl_review_changes(problem, &fit->cuts, &fit->diagnostics));
    return fl_fit_evidence(fit, problem, &fit->cuts, &fit->evidence);
}

static void set_count_scale(fl_change_fit *fit, size_t i, double reading)
{
    reading += fit->steps ? fit->steps[i] : 0;
    double typical = fit->readings->origin, mean = typical + fit->readings->unit * reading;
    double scale = (fmax(mean, 0) + LEAST_COUNT) / (typical + LEAST_COUNT);
    /* As for weights, a wider range only costs precision. */
    fit->candidate.scale[i] = fmax(0x1p-20, fmin(scale, 0x1p20));
}

static void guess_count_scales(fl_change_fit *fit)
{
    const fl_series *series = &fit->data.series;
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t first = fl_group_start(series, g), limit = fl_group_start(series, g + 1);
        for (size_t i = first; i < limit; i++) {
            double sum = 0, count = 0;
            for (size_t j = i > first + COUNT_REACH ? i - COUNT_REACH : first;
                 j < limit && j <= i + COUNT_REACH; j++)
                sum += series->y[j], count++;
            set_count_scale(fit, i, sum / count);
        }
    }
}

fl_status fl_fit_estimate_scale(fl_change_fit *fit)
{
    FL_SCRATCH(scratch, fit->scratch->ctx);
    fl_candidate *candidate = &fit->candidate, bare;
    size_t n = fit->data.series.n;
    double *residuals = candidate->level, sigma = sqrt(fit->problem.variance);
    double *w = fl_scratch_take(&scratch, n, sizeof *w);
    if (!w)
        return FL_ENOMEM;
    FL_TRY(fl_fit_reserve(fit, &candidate->scale));
    FL_TRY(fl_estimate_lines(&fit->problem, &fit->cuts, NULL, residuals));
    for (size_t i = 0; i < n; i++) {
        double weight = fl_series_weight(&fit->data.series, i);
        residuals[i] = (fit->problem.view.series.y[i] - residuals[i]) / sigma;
        w[i] = weight > 0 ? weight : 1;
    }
    fl_view view = {.series = fit->data.series, .floor = fit->data.floor / fit->problem.variance};
    view.series.y = residuals, view.series.w = w;
    bare = (fl_candidate){.model.required = candidate->model.required, .scale = candidate->scale};
    FL_TRY(fl_estimate_uneven(scratch.ctx, &view, true, &bare));
    candidate->model.costs[FL_PART_UNEVEN] = bare.model.costs[FL_PART_UNEVEN];
    for (size_t i = 0; isfinite(bare.model.costs[FL_PART_UNEVEN]) && i < n; i++)
        candidate->scale[i] += view.floor / bare.model.unit_variance;
    return FL_OK;
}

fl_status fl_fit_backfit(fl_change_fit *fit)
{
    fl_candidate *candidate = &fit->candidate;
    /* Under drift the first estimate, from differences, is the better. */
    bool cycle = fl_has(&candidate->model, FL_CYCLE) && !fl_drifts(&fit->problem.disturbance);
    /* Only a slow cycle trades with the lines, and so needs more than one round. */
    bool slow = cycle && candidate->model.cycles[0].period > FL_SLOW_CYCLE;
    for (int round = 0; round < (slow ? MOST_BACKFITS : cycle || fit->counts); round++) {
        double before = fit->evidence;
        /* The doubtful boundaries may be following its errors. */
        if (slow)
            FL_TRY(fl_keep_clear_changes(&fit->problem, &fit->cuts));
        FL_TRY(fl_estimate_lines(&fit->problem, &fit->cuts, NULL, candidate->level));
        candidate->decoded = true;
        if (cycle)
            FL_TRY(fl_estimate_cycle(fit->scratch->ctx, &fit->data, false, candidate));
        for (size_t i = 0; fit->counts && i < fit->data.series.n; i++)
            set_count_scale(fit, i, candidate->level[i] + fl_candidate_cycle(candidate, i));
        FL_TRY(fl_fit_search(fit, false));
        if (fit->evidence < before + SMALL_GAIN)
            break;
    }
    return FL_OK;
}

fl_status fl_fit_begin(fl_change_fit *fit)
{
    size_t blocks = fl_local_blocks(fit->data.series.n);
    FL_TRY(fl_fit_reserve(fit, &fit->w));
    if (!(fit->blocks = fl_scratch_take(fit->scratch, blocks, sizeof *fit->blocks)))
        return FL_ENOMEM;
    if (fit->counts) {
        FL_TRY(fl_fit_reserve(fit, &fit->candidate.scale));
        guess_count_scales(fit);
    }
    FL_TRY(fl_fit_search(fit, true));
    return fl_fit_backfit(fit);
}
