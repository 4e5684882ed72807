#include "core/segment/report/scan.h"

#include <math.h>

/* The samples beyond a window tell its slope and its wave, but hardly past so many. */
enum { MARGIN = 64 };
/* A window's noise is estimated from its residuals and so many more with the model's noise. */
enum { LEANING = 8 };

fl_status fl_scanner_init(fl_scratch *scratch, const fl_draft *draft, const fl_traits *traits,
                          fl_scanner *scanner)
{
    const fl_model *model = &draft->candidate->model;
    size_t n = draft->data->series.n;
    bool dynamic = !model->recurring && fl_has(model, FL_WAVE | FL_LAG | FL_WALK | FL_SLOPE);
    double *size = fl_scratch_take(scratch, n, 2 * sizeof *size + dynamic * sizeof(fl_gain));
    if (!size)
        return FL_ENOMEM;
    *scanner = (fl_scanner){.ctx = scratch->ctx,
                            .candidate = draft->candidate,
                            .dynamics.white = {traits->white + traits->wave},
                            .gains = dynamic ? (fl_gain *)(size + 2 * n) : NULL,
                            .size = size,
                            .precision = size + n};
    if (dynamic)
        scanner->dynamics = fl_free_levels_dynamics(&model->levels);
    return fl_candidate_view(scratch, draft->data, draft->candidate, &scanner->view);
}

/* The precision of a sample, if the noise is white. */
static inline double precision_at(const fl_scanner *scanner, size_t i, double usual)
{
    const fl_view *view = &scanner->view;
    if (scanner->candidate->outlier[i])
        return 0;
    return view->scale || view->series.w
               ? 1 / (scanner->dynamics.white[0] * fl_view_variance(view, i) + view->floor)
               : usual;
}

/* The difference of the means on each side. Both are summed from their own end, so that a tall jump
 * costs neither its digits. Where the window's residuals are larger than the model has them, as
 * with heavy tails, they set the precision. */
static void scan_means(const fl_scanner *scanner, size_t start, size_t end)
{
    const double *y = scanner->view.series.y, *level = scanner->candidate->level;
    double *size = scanner->size, *precision = scanner->precision;
    double usual = 1 / (scanner->dynamics.white[0] + scanner->view.floor);
    double total = 0, weight = 0, squares = 0;
    for (size_t i = start; i < end; i++) {
        double w = precision_at(scanner, i, usual);
        size[i] = total, precision[i] = weight;
        total += w * y[i];
        weight += w;
        squares += w * (y[i] - level[i]) * (y[i] - level[i]);
    }
    double trust = fmin((double)(end - start - 2 + LEANING) / (squares + LEANING), 1) / weight;
    total = weight = 0;
    for (size_t i = end - 1; i > start; i--) {
        double w = precision_at(scanner, i, usual);
        total += w * y[i];
        weight += w;
        double product = weight * precision[i];
        size[i] = product > 0 ? (total * precision[i] - size[i] * weight) / product : 0;
        precision[i] = product > 0 ? product * trust : 0;
    }
}

fl_status fl_scan(const fl_scanner *scanner, const fl_cursor *window)
{
    size_t start = window->start, end = window->end, half = (end - start) / 2;
    if (!scanner->gains) {
        scan_means(scanner, start, end);
        return FL_OK;
    }
    size_t margin = half < MARGIN ? half : MARGIN;
    fl_shocks shocks = {.first = start > window->first + margin ? start - margin : window->first,
                        .limit = end + margin < window->limit ? end + margin : window->limit,
                        .start = start,
                        .end = end,
                        .last = scanner->candidate->last,
                        .outlier = scanner->candidate->outlier,
                        .gains = scanner->gains,
                        .size = scanner->size,
                        .precision = scanner->precision};
    return fl_search_kernel_best()->shocks(scanner->ctx, &scanner->view, &scanner->dynamics,
                                           &shocks);
}
