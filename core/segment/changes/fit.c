#include "core/segment/changes/fit.h"

#include "core/base/sum.h"
#include "core/segment/changes/estimate.h"
#include "core/segment/changes/search.h"
#include "core/segment/model/parts.h"

/* Added to a count's mean for its variance, so that a run of zeros has a finite weight. */
static const double LEAST_COUNT = 3.0 / 8;
/* The first mean of a count is that of so many samples on each side. */
enum { COUNT_REACH = 8 };
enum { FEWEST_USED = 8 };
/* Smoothing over this part of a period on each side hardly lowers a cycle. */
static const double SMOOTHED = 100;
/* Backfitting ends within these rounds, or with one that gains fewer nats. */
enum { MOST_BACKFITS = 5 };
static const double SMALL_GAIN = 1;

/* So small a share of wild samples leaves the evidence in most windows as it was. */
static const double FEW_WILD = 0.003;
/* In logs. A smaller change of the tempering is not worth a search. */
static const double SAME_SHAPE = 0.15;

/* Points *array at room for the readings, unless it has some. */
static fl_status reserve(fl_change_fit *fit, double **array)
{
    if (!*array)
        *array = fl_scratch_take(fit->scratch, fit->data.series.n, sizeof **array);
    return *array ? FL_OK : FL_ENOMEM;
}

fl_status fl_fit_make_view(fl_change_fit *fit, bool afresh)
{
    const fl_account *account = &fit->account;
    fl_view *view = &fit->problem.view;
    *view = fit->data;
    /* A wave does not follow the scale of counts, as it would then know their mean. */
    view->scale = fl_has(&account->model, FL_UNEVEN) ? account->scale : NULL;
    fit->scale = fit->counts ? account->scale : view->scale;
    if (fl_has(&account->model, FL_CYCLE)) {
        FL_TRY(reserve(fit, &fit->y));
        for (size_t i = 0; i < view->series.n; i++)
            fit->y[i] = view->series.y[i] - account->cycle[i];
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
    const fl_model *model = &fit->account.model;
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
        FL_TRY(fl_search_changes(problem, &fit->cuts, share > FEW_WILD));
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
    fit->account.scale[i] = fmax(0x1p-20, fmin(scale, 0x1p20));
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
    fl_account *account = &fit->account, bare;
    size_t n = fit->data.series.n;
    double *residuals = account->level, sigma = sqrt(fit->problem.variance);
    double *w = fl_scratch_take(&scratch, n, sizeof *w);
    if (!w)
        return FL_ENOMEM;
    FL_TRY(reserve(fit, &account->scale));
    FL_TRY(fl_estimate_lines(&fit->problem, &fit->cuts, NULL, residuals));
    for (size_t i = 0; i < n; i++) {
        double weight = fl_series_weight(&fit->data.series, i);
        residuals[i] = (fit->problem.view.series.y[i] - residuals[i]) / sigma;
        w[i] = weight > 0 ? weight : 1;
    }
    fl_view view = {.series = fit->data.series, .floor = fit->data.floor / fit->problem.variance};
    view.series.y = residuals, view.series.w = w;
    bare = (fl_account){.model.insists = account->model.insists, .scale = account->scale};
    FL_TRY(fl_estimate_uneven(scratch.ctx, &view, true, &bare));
    account->model.costs[FL_PART_UNEVEN] = bare.model.costs[FL_PART_UNEVEN];
    for (size_t i = 0; isfinite(bare.model.costs[FL_PART_UNEVEN]) && i < n; i++)
        account->scale[i] += view.floor / bare.model.unit_variance;
    return FL_OK;
}

fl_status fl_fit_backfit(fl_change_fit *fit)
{
    fl_account *account = &fit->account;
    /* Under drift the first estimate, from differences, is the better. */
    bool cycle = fl_has(&account->model, FL_CYCLE) && !fl_drifts(&fit->problem.disturbance);
    /* Only a slow cycle trades with the lines, and so needs more than one round. */
    bool slow = cycle && account->model.cycles[0].period > SMOOTHED;
    for (int round = 0; round < (slow ? MOST_BACKFITS : cycle || fit->counts); round++) {
        double before = fit->evidence;
        /* The doubtful boundaries may be following its errors. */
        if (slow)
            FL_TRY(fl_keep_clear_changes(&fit->problem, &fit->cuts));
        FL_TRY(fl_estimate_lines(&fit->problem, &fit->cuts, NULL, account->level));
        account->decoded = true;
        if (cycle)
            FL_TRY(fl_estimate_cycle(fit->scratch->ctx, &fit->data, false, account));
        for (size_t i = 0; fit->counts && i < fit->data.series.n; i++)
            set_count_scale(fit, i, account->level[i] + fl_account_cycle(account, i));
        FL_TRY(fl_fit_search(fit, false));
        if (fit->evidence < before + SMALL_GAIN)
            break;
    }
    return FL_OK;
}

/* The mean of up to `reach` samples on each side, and as many on one as on the other. */
static void average_nearby(const fl_series *series, const double *from, size_t reach, double *to)
{
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t first = fl_group_start(series, g), end = fl_group_start(series, g + 1);
        fl_sum sum = {0};
        for (size_t i = first, low = first, high = first; i < end; i++) {
            size_t side = i - first < end - 1 - i ? i - first : end - 1 - i;
            side = side < reach ? side : reach;
            for (; high <= i + side; high++)
                fl_sum_add(&sum, from[high]);
            for (; low < i - side; low++)
                fl_sum_add(&sum, -from[low]);
            to[i] = fl_sum_value(sum) / (double)(high - low);
        }
    }
}

fl_status fl_fit_estimate_cycle(fl_change_fit *fit)
{
    FL_SCRATCH(scratch, fit->scratch->ctx);
    const fl_model *model = &fit->account.model;
    bool known = model->cycles_sought == FL_MOST_CYCLES;
    FL_TRY(reserve(fit, &fit->account.cycle));
    if (!known)
        FL_TRY(fl_estimate_cycle(scratch.ctx, &fit->data, true, &fit->account));
    double period = model->cycles[0].harmonics > 0 ? model->cycles[0].period : 0;
    if (model->cycles[1].harmonics > 0)
        period = fmin(period, model->cycles[1].period);
    /* In the differences, a slow cycle is lost beside one noisy sample, and boundaries would take
     * up its errors for good. So it is fitted to the readings smoothed twice. */
    fl_view smooth = fit->data;
    size_t n = smooth.series.n, reach = (size_t)fmin(period / SMOOTHED, (double)n);
    if (reach > 0) {
        double *once = fl_scratch_take(&scratch, n, 2 * sizeof *once);
        if (!once)
            return FL_ENOMEM;
        average_nearby(&smooth.series, smooth.series.y, reach, once);
        average_nearby(&smooth.series, once, reach, once + n);
        smooth.series.y = once + n;
    }
    return known || reach > 0 ? fl_estimate_cycle(scratch.ctx, &smooth, true, &fit->account)
                              : FL_OK;
}

fl_status fl_fit_begin(fl_change_fit *fit)
{
    size_t blocks = fl_local_blocks(fit->data.series.n);
    FL_TRY(reserve(fit, &fit->w));
    if (!(fit->blocks = fl_scratch_take(fit->scratch, blocks, sizeof *fit->blocks)))
        return FL_ENOMEM;
    if (fit->counts) {
        FL_TRY(reserve(fit, &fit->account.scale));
        guess_count_scales(fit);
    }
    FL_TRY(fl_fit_search(fit, true));
    return fl_fit_backfit(fit);
}
