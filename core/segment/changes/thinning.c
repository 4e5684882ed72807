#include "core/segment/changes/thinning.h"

#include <string.h>

#include "core/base/scratch.h"
#include "core/base/select.h"
#include "core/segment/changes/estimate.h"
#include "core/segment/changes/line.h"
#include "core/segment/changes/search.h"
#include "core/segment/jumps/thin.h"

/* A run of merged segments: the line through their fit, with the noise in its squares. */
typedef struct {
    fl_line line;
    double from, to; /* the times of its start and of the next run's */
    double worth;    /* the evidence for its start, for each nat that the lines gained at first */
} run;

typedef struct {
    const fl_change_problem *problem;
    const fl_cuts *cuts;
    run *runs;
} runs;

static double gain_of(const runs *r, size_t left, size_t right)
{
    return 1 + fl_line_gain(&r->runs[left].line, &r->runs[right].line,
                            fl_may_change(r->problem, FL_CHANGE_SLOPE),
                            fl_may_change(r->problem, FL_CHANGE_NOISE), r->problem->view.floor);
}

static double evidence_of(void *data, size_t left, size_t right)
{
    const runs *r = data;
    return r->cuts->at[right].first ? INFINITY : r->runs[right].worth * gain_of(r, left, right);
}

static double sigma_of(const fl_line *line)
{
    return line->weight > 0 ? sqrt(line->squares / line->weight) : 0;
}

static double size_of(void *data, size_t left, size_t right)
{
    const runs *r = data;
    const run *a = &r->runs[left], *b = &r->runs[right];
    if (r->cuts->at[right].first)
        return INFINITY;
    double size = 0;
    if (fl_may_change(r->problem, FL_CHANGE_LEVEL))
        size = fabs(fl_line_at(&b->line, b->from) - fl_line_at(&a->line, b->from));
    if (b->to > a->from)
        size = fmax(size, fabs(b->line.slope - a->line.slope) * (a->to - a->from) *
                              (b->to - b->from) / (b->to - a->from));
    if (fl_may_change(r->problem, FL_CHANGE_NOISE))
        size = fmax(size, fabs(sigma_of(&b->line) - sigma_of(&a->line)));
    return size;
}

static void merge(void *data, size_t left, size_t right)
{
    const runs *r = data;
    run *a = &r->runs[left], *b = &r->runs[right];
    a->line = fl_line_join(&a->line, &b->line, fl_may_change(r->problem, FL_CHANGE_SLOPE));
    a->to = b->to;
}

/* Makes a run of each segment. */
static fl_status list_runs(fl_scratch *scratch, fl_change_problem *problem, fl_cuts *cuts,
                           double *fitted, runs *r)
{
    const fl_view *view = &problem->view;
    fl_fitted_line *lines = fl_scratch_take(scratch, cuts->count, sizeof *lines);
    *r = (runs){problem, cuts, fl_scratch_take(scratch, cuts->count, sizeof *r->runs)};
    if (!lines || !r->runs)
        return FL_ENOMEM;
    FL_TRY(fl_estimate_lines(problem, cuts, lines, fitted));
    for (size_t k = 0; k < cuts->count; k++) {
        const fl_cut *cut = &cuts->at[k];
        fl_line line =
            fl_line_of(view, cut->start, cut[1].start, fl_may_change(problem, FL_CHANGE_SLOPE));
        line.level = fl_fitted_at(&lines[k], line.time);
        line.slope = lines[k].slope;
        line.squares = 0;
        for (size_t i = cut->start; i < cut[1].start; i++)
            line.squares += view->series.w[i] * pow(view->series.y[i] - fitted[i], 2);
        r->runs[k] = (run){line, lines[k].time, fl_view_time(view, cut[1].start - cut[1].first), 0};
        if (!cut->first)
            r->runs[k].worth = cut->evidence / gain_of(r, k - 1, k);
    }
    return FL_OK;
}

fl_status fl_measure_changes(fl_change_problem *problem, fl_cuts *cuts, double *room,
                             double *median, double *largest)
{
    FL_SCRATCH(scratch, problem->ctx);
    runs r;
    size_t count = 0;
    FL_TRY(list_runs(&scratch, problem, cuts, room, &r));
    for (size_t k = 1; k < cuts->count; k++)
        if (!cuts->at[k].first)
            room[count++] = size_of(&r, k - 1, k);
    *median = fl_low_median(count, room);
    *largest = fl_select(count, room, count - 1);
    return FL_OK;
}

/* Below a strictness of 1, faint boundaries join the others. Each is judged on its own. */
static fl_status admit_faint(fl_change_problem *problem, const bool *dropped, double bound,
                             double min_jump, double *room, fl_cuts *cuts)
{
    FL_SCRATCH(scratch, problem->ctx);
    runs r;
    FL_TRY(fl_add_faint_changes(problem, cuts));
    FL_TRY(list_runs(&scratch, problem, cuts, room, &r));
    bool *goes = fl_scratch_take(&scratch, cuts->count, sizeof *goes);
    if (!goes)
        return FL_ENOMEM;
    for (size_t k = 0; k < cuts->count; k++)
        goes[k] = cuts->at[k].faint
                      ? cuts->at[k].evidence < bound || size_of(&r, k - 1, k) < min_jump
                      : *dropped++;
    fl_cuts_drop(cuts, goes);
    return FL_OK;
}

fl_status fl_thin_changes(fl_change_problem *problem, double strictness, double min_jump,
                          double *room, fl_cuts *cuts)
{
    FL_SCRATCH(scratch, problem->ctx);
    double bound = strictness * fl_needed_evidence(problem, cuts);
    bool *dropped = fl_scratch_zeroed(&scratch, cuts->count, sizeof *dropped);
    if (!dropped)
        return FL_ENOMEM;
    if (strictness > 1 || min_jump > 0) {
        runs r, again;
        FL_TRY(list_runs(&scratch, problem, cuts, room, &r));
        again = r;
        if (!(again.runs = fl_scratch_take(&scratch, cuts->count, sizeof *r.runs)))
            return FL_ENOMEM;
        memcpy(again.runs, r.runs, cuts->count * sizeof *r.runs);
        if (strictness > 1)
            FL_TRY(fl_thin(problem->ctx, cuts->count, &(fl_merging){&r, evidence_of, merge}, bound,
                           dropped));
        if (min_jump > 0)
            FL_TRY(fl_thin(problem->ctx, cuts->count, &(fl_merging){&again, size_of, merge},
                           min_jump, dropped));
    }
    if (strictness < 1)
        return admit_faint(problem, dropped, bound, min_jump, room, cuts);
    fl_cuts_drop(cuts, dropped);
    return FL_OK;
}
