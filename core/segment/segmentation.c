#include "core/segment/segmentation.h"

fl_status fl_segmentation_reserve(const fl_context *ctx, fl_segmentation *result)
{
    result->ends = fl_alloc(ctx, result->n_segments, sizeof *result->ends);
    result->std_errors = fl_alloc(ctx, result->n_segments, sizeof *result->std_errors);
    result->outliers = fl_alloc(ctx, result->n_outliers, sizeof *result->outliers);
    return result->ends && result->std_errors && result->outliers ? FL_OK : FL_ENOMEM;
}

void fl_segmentation_free(const fl_context *ctx, fl_segmentation *result)
{
    fl_free(ctx, result->ends);
    fl_free(ctx, result->std_errors);
    fl_free(ctx, result->outliers);
    fl_free(ctx, result->baseline);
    *result = (fl_segmentation){0};
}
