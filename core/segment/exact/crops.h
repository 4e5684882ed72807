/* Every segmentation that the plain objective gives over a range of penalties, by CROPS (Haynes,
 * Eckley and Fearnhead 2017). The outlier threshold stays fixed, so that each has one loss. */
#ifndef FL_CROPS_H
#define FL_CROPS_H

#include <stdint.h>

#include "core/segment/exact/fit.h"

/* A group with d more segments at the least penalty than at the greatest takes up to d more fits.
 * These limit the total samples in those fits, and the total segment ends that they may store. */
enum { FL_PATH_MOST_SAMPLES = 2000000000, FL_PATH_MOST_ENDS = 50000000 };

/* Solutions in order of rising penalty, and so of fewer segments. */
typedef struct {
    size_t count;
    double *penalties;  /* count + 1: solution k is optimal from item k to item k + 1 */
    double *losses;     /* the objective without its penalty */
    uint32_t *segments; /* how many, in all groups */
    uint32_t *ends;     /* of each solution's segments in turn; NULL unless wanted */
    /* The segments at the two ends of the range, once they are known. They stay set after a
     * failure. */
    size_t most_segments, fewest_segments;
} fl_penalty_path;

/* For penalties from setting->penalty to `high`, which may be infinite. A solution that is optimal
 * at one penalty only, where it ties, is left out unless the range is that penalty. FL_ETOOSLOW,
 * with the segments set, after two fits if a limit above could be passed; or, without them, as
 * fl_sweep_run. Free the path whatever the status. */
fl_status fl_crops(const fl_context *ctx, const fl_series *series, const fl_setting *setting,
                   double high, bool wants_ends, fl_penalty_path *path);

void fl_penalty_path_free(const fl_context *ctx, fl_penalty_path *path);

#endif
