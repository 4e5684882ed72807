#include "core/segment/report/draft.h"

#include <math.h>
#include <string.h>

/* In squared sigmas. Beyond this, the search would have taken a sample for an outlier. */
static const double OUTLYING = 16;

/* Likewise. After a short segment, the level has come back if it is this near to where it was. */
static const double BACK = 4;

static size_t group_limit(const fl_series *series, size_t first)
{
    size_t low = 0, high = series->n_groups;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(fl_group_start(series, middle) <= first ? &low : &high) = middle;
    }
    return fl_group_start(series, high);
}

static size_t segment_end(const fl_draft *draft, size_t start)
{
    const bool *last = draft->candidate->last;
    return (size_t)((bool *)memchr(last + start, true, draft->data->series.n - start) - last) + 1;
}

bool fl_next_segment(const fl_draft *draft, fl_cursor *at)
{
    at->start = at->end;
    if (at->start == draft->data->series.n)
        return false;
    if (at->start == at->limit) {
        at->first = at->start;
        at->limit = group_limit(&draft->data->series, at->first);
    }
    at->end = segment_end(draft, at->start);
    return true;
}

size_t fl_count_segments(const fl_draft *draft)
{
    const fl_series *series = &draft->data->series;
    return fl_count_jumps(series, draft->candidate->last) + series->n_groups;
}

double fl_draft_outlier_odds(const fl_draft *draft, double squared)
{
    double width = FL_USUAL_OUTLIER_WIDTH;
    return draft->outlier_rate * sqrt(2 / M_PI) * width / (width * width + squared);
}

void fl_draft_level(fl_draft *draft, size_t start, size_t end)
{
    fl_view view = {.series = draft->data->series};
    view.series.y = draft->y;
    fl_candidate_average(draft->candidate, &view, start, end);
}

fl_slope fl_draft_slope(const fl_draft *draft, const fl_cursor *at)
{
    double middle = (double)(at->start + at->end - 1) / 2, product = 0, squares = 1e-300,
           misfit = 0;
    for (size_t i = at->start; i < at->end; i++) {
        double time = (double)i - middle,
               w = draft->candidate->outlier[i] ? 0 : 1 / fl_draft_variance(draft, i);
        product += w * time * (draft->y[i] - draft->candidate->level[i]);
        squares += w * time * time;
        misfit += w * pow(draft->y[i] - draft->candidate->level[i], 2);
    }
    double length = (double)(at->end - at->start),
           scatter = (misfit - product * product / squares) / length;
    return (fl_slope){product / squares * length, product / sqrt(squares * fmax(scatter, 1))};
}

void fl_draft_merge(fl_draft *draft, fl_cursor *at)
{
    fl_candidate *candidate = draft->candidate;
    double *level = candidate->level, own = level[at->start];
    size_t start = at->start, end = at->end;
    bool inner = start > at->first && end < at->limit;
    bool back =
        end == at->limit || (inner && fabs(own - level[start - 1]) <= fabs(own - level[end]));
    size_t host = back ? start - 1 : end;
    for (size_t i = start; i < end; i++) {
        level[i] = level[host];
        candidate->state[i] = candidate->state[host];
        candidate->outlier[i] =
            pow(draft->y[i] - level[i], 2) > OUTLYING * fl_draft_variance(draft, i);
    }
    double gap = inner ? fabs(level[end] - level[start - 1]) : INFINITY;
    bool returns = gap < fabs(draft->y[start] - level[start]) / 2 &&
                   gap * gap < BACK * fl_draft_variance(draft, start);
    if (back || returns || gap == 0)
        candidate->last[start - 1] = false;
    if (!back || returns || gap == 0) {
        candidate->last[end - 1] = false;
        at->end = segment_end(draft, end);
    }
}
