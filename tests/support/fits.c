#include "tests/support/fits.h"

#include <check.h>

/* Check logs every assertion, so each loop has just one. */
static void assert_group_is_sound(const fl_series *series, size_t g, const double *x,
                                  const fl_segmentation *fit, size_t *segment)
{
    size_t first = fl_group_start(series, g), limit = fl_group_start(series, g + 1);
    bool sound = true;
    for (size_t start = first; sound && start < limit; start = fit->ends[(*segment)++]) {
        size_t end = *segment < fit->n_segments ? fit->ends[*segment] : 0;
        sound = start < end && end <= limit && isfinite(x[start]) &&
                fl_run_end(x, start, end) == end && isfinite(fit->std_errors[*segment]) &&
                fit->std_errors[*segment] >= 0;
        if (!sound)
            ck_abort_msg("segment %zu, from %zu to %zu", *segment, start, end);
    }
    double mean = 0, size = 0;
    for (size_t i = first; fit->baseline && i < limit; i++) {
        mean += fit->baseline[i] / (double)(limit - first);
        size = fmax(size, fabs(fit->baseline[i]) + fabs(x[i]));
    }
    ck_assert(isfinite(mean) && fabs(mean) <= 1e-9 * size);
}

fl_segmentation fit_of(const fl_context *ctx, fl_series series, fl_segment_options options,
                       double *x)
{
    fl_segmentation fit;
    ck_assert_int_eq(fl_segment(ctx, &series, &options, x, &fit), FL_OK);
    size_t segment = 0;
    for (size_t g = 0; g < series.n_groups; g++)
        assert_group_is_sound(&series, g, x, &fit, &segment);
    ck_assert_uint_eq(segment, fit.n_segments);
    ck_assert(!fit.baseline == (fit.model.name.baseline == FL_BASELINE_FLAT));
    bool ascending = true;
    for (size_t k = 0; k < fit.n_outliers; k++)
        ascending &= fit.outliers[k] < (k + 1 < fit.n_outliers ? fit.outliers[k + 1] : series.n);
    ck_assert(ascending);
    return fit;
}

void assert_same_segments(fl_segmentation a, fl_segmentation b)
{
    ck_assert_uint_eq(a.n_segments, b.n_segments);
    ck_assert_mem_eq(a.ends, b.ends, a.n_segments * sizeof *a.ends);
    ck_assert_uint_eq(a.n_outliers, b.n_outliers);
    fl_segmentation_free(NULL, &a);
    fl_segmentation_free(NULL, &b);
}
