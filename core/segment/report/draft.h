/* A decoded candidate on its way to being reported. The likelihood uses jumps and outliers for
 * whatever the model lacks, and drift for a slow edge. The functions here relabel each as a person
 * would. */
#ifndef FL_DRAFT_H
#define FL_DRAFT_H

#include "core/segment/report/traits.h"

typedef struct {
    const fl_view *data;
    fl_candidate *candidate;
    double *y;    /* the readings less the baseline, with any filter undone */
    double noise; /* the variance of a typical one of those */
    double outlier_rate;
    double faint_wave; /* the variance of waves that the model lacks; 0 until they are measured */
} fl_draft;

/* Samples start to end - 1 of a group that runs from first to limit - 1. */
typedef struct {
    size_t first, limit, start, end;
} fl_cursor;

/* Moves to the next segment, starting from a zeroed cursor. False after the last. */
bool fl_next_segment(const fl_draft *draft, fl_cursor *at);

size_t fl_count_segments(const fl_draft *draft);

static inline double fl_draft_variance(const fl_draft *draft, size_t i)
{
    double scale = fl_candidate_scale(draft->candidate, i);
    return draft->noise * scale / fl_series_weight(&draft->data->series, i) + draft->data->floor;
}

/* The density of an outlier at this squared distance in sigmas, over an inlier's at the level. */
double fl_draft_outlier_odds(const fl_draft *draft, double squared);

/* Gives samples start to end - 1 the weighted mean of their inliers. If they have none, all are. */
void fl_draft_level(fl_draft *draft, size_t start, size_t end);

/* The least squares line through a segment's inliers: its whole rise, and that in standard errors.
 */
typedef struct {
    double rise, score;
} fl_slope;

fl_slope fl_draft_slope(const fl_draft *draft, const fl_cursor *at);

/* Merges the segment into the neighbour that is nearer in level, or into both if the level comes
 * back. Its samples become outliers if they are far from that. The cursor's end moves with the
 * segment's. */
void fl_draft_merge(fl_draft *draft, fl_cursor *at);

/* events.c */

/* Makes outliers of the segments that are too short to be more. */
void fl_draft_short_to_outliers(fl_draft *draft);
/* Makes segments of the runs of far outliers. */
void fl_draft_outliers_to_events(fl_draft *draft);

/* prominence.c */

/* Keeps only the prominent jumps of a crowd, if the model is a misfit or its stairs lean. Drops the
 * faint jumps among many of one size. */
fl_status fl_draft_compare_jumps(const fl_context *ctx, fl_draft *draft, bool misfit,
                                 bool may_drift);

/* stairs.c */

/* Makes steps of a cycle that, with any trend, is flat between sharp jumps. */
void fl_draft_cycle_to_steps(fl_draft *draft);

/* edges.c */

/* Makes one jump of each run of jumps in one direction whose segments slope that way. */
void fl_draft_join_edges(fl_draft *draft);
/* Makes one jump of filtered jumps that overlap, unless jumps are so many that they would by
 * chance. */
void fl_draft_join_clusters(fl_draft *draft, const fl_traits *traits);

/* drift_edges.c */

/* Makes a jump wherever the drift moves far more than on both sides. */
void fl_draft_drift_to_jumps(fl_draft *draft);

/* faint_waves.c */

/* Sets faint_wave from the residuals, if the model takes them for independent. */
void fl_draft_measure_waves(fl_draft *draft);
/* What that adds to the variance of the level of a segment so long. */
double fl_draft_wave_error(const fl_draft *draft, size_t length);

/* places.c */

/* Moves each jump to the middle of its posterior, given its neighbours. For independent noise. */
void fl_draft_place_jumps(fl_draft *draft);

#endif
