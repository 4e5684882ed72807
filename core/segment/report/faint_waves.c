/* Waves too faint to win a place in the model still move the mean of a segment, often by more than
 * its white noise does. Their variance is the residuals' covariance at short lags. */
#include <math.h>

#include "core/segment/report/draft.h"

enum { LAGS = 8 };
/* A covariance within so many standard errors of 0 is chance, and would only widen the errors. */
static const double SIGNIFICANT = 2;
/* Waves are taken to last so many samples, and to average out over a longer segment. Much shorter
 * ones would have been found as a part of the model. */
static const double WAVE_SPAN = 64;

void fl_draft_measure_waves(fl_draft *draft)
{
    const fl_candidate *candidate = draft->candidate;
    if (candidate->model.recurring ||
        fl_has(&candidate->model, FL_CORRELATIONS | FL_WALK | FL_SLOPE))
        return;
    double products = 0, squares = 0, pairs = 0, lost = 0, precision = 0,
           n = (double)draft->data->series.n;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);) {
        double latest[LAGS] = {0}, sum = 0, own = 0;
        for (size_t i = at.start; i < at.end; i++) {
            double root = candidate->outlier[i] ? 0 : 1 / sqrt(fl_draft_variance(draft, i));
            double residual = root * (draft->y[i] - candidate->level[i]);
            products += residual * sum;
            squares += residual * residual;
            precision += root * root;
            own += i - at.start < LAGS ? (double)(i - at.start) : LAGS;
            sum += residual - latest[i % LAGS];
            latest[i % LAGS] = residual;
        }
        /* Taking off a segment's mean lowers each product by the variance of that mean. */
        pairs += own, lost += own / (double)(at.end - at.start);
    }
    double variance = squares / fmax(n - (double)fl_count_segments(draft), 1);
    double excess = products + lost * variance;
    if (excess > SIGNIFICANT * variance * sqrt(pairs))
        draft->faint_wave = excess / (pairs - lost) * n / precision;
}

double fl_draft_wave_error(const fl_draft *draft, size_t length)
{
    return draft->faint_wave * fmin(WAVE_SPAN / (double)length, 1);
}
