#include "core/segment/choice/adequacy.h"

#include "core/base/select.h"
#include "core/segment/exact/tuning.h"

/* A test fails at this many standard errors. About one white signal in a hundred fails any. */
static const double SIGNIFICANT = 3.3;
/* Where failing only costs the time of fitting a rival, a test fails sooner. */
static const double SUSPICIOUS = 2.5;

/* A jump of the plain fit is clear if the squares that it saves come to CLEAR + SHORT / length
 * penalties, for the mean length of a segment. Short segments need more, as the tests of their
 * residuals have little power. */
static const double CLEAR = 3, SHORT = 60;

/* Steps are evident, so that no baseline or correlation is tried, if:
 * - there are EVIDENT_JUMPS of them, or three times as many if they are brief;
 * - their typical squared size in sigmas exceeds SHARP (stairs fitted to a curve have about 9);
 * - they last over LEAST_DWELL samples on average, and over a share of INLIERS are no outliers;
 * - and either their squared size times their length exceeds FAR_APART, or their spacing has a
 *   coefficient of variation below REGULAR. */
static const double EVIDENT_JUMPS = 12, SHARP = 11, LEAST_DWELL = 3.5, INLIERS = 0.97;
static const double FAR_APART = 200, REGULAR = 0.25;

/* Up to so many jumps, and one more for each thousand samples, are too few to be a drift or states
 * in disguise. */
enum { FEW_JUMPS = 6 };

/* A model does not fit if over a share of MOST_LONE of the samples are lone outliers or segments of
 * one sample, or if its rates of jumps and outliers add up to over MOST_UNUSUAL. A single event can
 * do that in a short signal, so the first needs FEWEST_LONE of them and the second FEWEST_SAMPLES.
 */
static const double MOST_LONE = 0.05, MOST_UNUSUAL = 0.35;
enum { FEWEST_LONE = 10, FEWEST_SAMPLES = 30 };
/* The noise is then widened, but only if the tallest jump is still so many sigmas of it. */
static const double STANDS_OUT = 2;

/* Residuals are summed over blocks of 4, 16, 64, ... samples within segments. */
enum { SCALES = 9 };
/* A change of variance is sought between blocks of this length. */
enum { EVEN_BLOCK = 16 };

typedef struct {
    double count, segments;
    double squares, fourths, neighbours; /* sums of r^2, r^4 and r[i] r[i - 1] */
    double blocks[SCALES], freedom[SCALES];
    double size_total, sizes, size_blocks; /* the sum and squares of the even blocks' squares */
    double tilt, tilt_variance;            /* of slopes in the direction of the jumps around them */
    double slopes, sloped;   /* the squares of the slopes in any direction, and their count */
    double faintest;         /* the least that a jump saves in squares */
    double jumps, log_jumps; /* their count, and the sum of the logarithms of their squares */
} residual_sums;

typedef struct {
    const fl_series *series;
    const double *x; /* NULL means 0 */
    double unit, threshold;
    const bool *outlier; /* or NULL, for those beyond the threshold */
} residuals;

static inline double residual_at(const residuals *f, size_t i, double *root)
{
    double distance = f->series->y[i] - (f->x ? f->x[i] : 0);
    bool outlier = f->outlier ? f->outlier[i] : fabs(distance) > f->threshold;
    *root = outlier ? 0 : f->series->w ? sqrt(f->series->w[i]) : 1;
    return outlier ? 0 : distance * *root / f->unit;
}

static void add_segment(const residuals *f, size_t start, size_t end, double direction,
                        residual_sums *sums)
{
    double block[SCALES] = {0}, filled[SCALES] = {0}, size = 0, before = 0, tilt = 0, root;
    double middle = (double)(start + end - 1) / 2, length = (double)(end - start);
    for (size_t i = start; i < end; i++) {
        double r = residual_at(f, i, &root);
        sums->count += root > 0;
        sums->squares += r * r;
        sums->fourths += r * r * r * r;
        sums->neighbours += r * before;
        tilt += r * ((double)i - middle);
        size += r * r;
        block[0] += before = r;
        filled[0] += root > 0;
        size_t done = i + 1 - start;
        if (done % EVEN_BLOCK == 0) {
            sums->sizes += size * size;
            sums->size_total += size;
            sums->size_blocks++;
            size = 0;
        }
        for (size_t s = 0, span = 4;
             s < SCALES && span < end - start && (done % span == 0 || i + 1 == end);
             s++, span *= 4) {
            sums->blocks[s] += filled[s] > 0 ? block[s] * block[s] / filled[s] : 0;
            sums->freedom[s] += (filled[s] > 0) - (i + 1 == end);
            if (s + 1 < SCALES)
                block[s + 1] += block[s], filled[s + 1] += filled[s];
            block[s] = filled[s] = 0;
        }
    }
    sums->segments++;
    /* Each segment's slope counts alike, in its standard errors. */
    if (end - start > 1) {
        double score = tilt / sqrt(length * (length * length - 1) / 12);
        sums->slopes += score * score;
        sums->sloped++;
        sums->tilt += direction * score;
        sums->tilt_variance += direction * direction;
    }
}

static residual_sums sum_residuals(const residuals *f)
{
    residual_sums sums = {.faintest = INFINITY};
    for (size_t g = 0; g < f->series->n_groups; g++) {
        size_t first = fl_group_start(f->series, g), limit = fl_group_start(f->series, g + 1);
        double before = 0;
        for (size_t start = first, end; start < limit; start = end) {
            end = f->x ? fl_run_end(f->x, start, limit) : limit;
            double in = start > first ? copysign(1, f->x[start] - f->x[start - 1]) : 0;
            double out = end < limit ? copysign(1, f->x[end] - f->x[start]) : 0;
            add_segment(f, start, end, start == first && end == limit ? 1 : in + out, &sums);
            double weight = f->series->w ? 0 : (double)(end - start);
            for (size_t i = start; f->series->w && i < end; i++)
                weight += f->series->w[i];
            if (start > first) {
                double jump = (f->x[start] - f->x[start - 1]) / f->unit;
                double gain = jump * jump / (1 / before + 1 / weight);
                sums.faintest = fmin(sums.faintest, gain);
                sums.log_jumps += log(fmin(jump * jump * weight / (double)(end - start), 1e6));
                sums.jumps++;
            }
            before = weight;
        }
    }
    return sums;
}

/* The normal score of a chi-square (Wilson and Hilferty 1931). */
static double chi_square_score(double value, double freedom)
{
    double variance = 2 / (9 * freedom);
    return freedom >= 1 ? (cbrt(value / freedom) - 1 + variance) / sqrt(variance) : 0;
}

static double variance_of(const residual_sums *sums)
{
    return sums->squares / fmax(sums->count - sums->segments, 1);
}

/* The larger score of the tests for slopes within the segments: with the jumps, and any way. */
static double slope_score(const residual_sums *sums)
{
    double variance = variance_of(sums);
    return fmax(fabs(sums->tilt) / sqrt(variance * sums->tilt_variance + 1e-300),
                chi_square_score(sums->slopes / variance, sums->sloped));
}

/* The largest score among those and the tests for correlation. */
static double dependence_score(const residual_sums *sums)
{
    double variance = variance_of(sums);
    /* Taking off a segment's mean lowers the sum over neighbours by about one variance. */
    double correlation = (sums->neighbours / variance + sums->segments) / sqrt(sums->count);
    double worst = fmax(correlation, -correlation - 1);
    worst = fmax(worst, slope_score(sums));
    for (size_t s = 0; s < SCALES; s++) {
        worst = fmax(worst, chi_square_score(sums->blocks[s] / variance, sums->freedom[s]));
    }
    return worst;
}

/* The larger score of the tests for heavy tails and for a changing variance. */
static double unevenness_score(const residual_sums *sums)
{
    double kurtosis = sums->fourths * sums->count / (sums->squares * sums->squares);
    double mean = sums->size_total / sums->size_blocks;
    double spread = (sums->sizes / (mean * mean) - sums->size_blocks) * EVEN_BLOCK / 2;
    /* Both statistics have long upper tails, which the logarithm and the margin allow for. */
    return fmax(3 * log(kurtosis / 3) / sqrt(24 / sums->count),
                chi_square_score(spread, sums->size_blocks - 1) - 0.5);
}

/* An outlier beside another may be an event, and one at another segment's level a short dwell. */
static bool outliers_are_lone(const fl_series *series, const double *x, const fl_segmentation *fit)
{
    double low = x[0], high = x[0];
    for (size_t k = 0; k < fit->n_segments; k++) {
        low = fmin(low, x[fit->ends[k] - 1]);
        high = fmax(high, x[fit->ends[k] - 1]);
    }
    size_t between = 0;
    for (size_t k = 0; k < fit->n_outliers; k++) {
        double y = series->y[fit->outliers[k]];
        between += y > low - fit->outlier_threshold && y < high + fit->outlier_threshold;
        if (k > 0 && fit->outliers[k] == fit->outliers[k - 1] + 1)
            return false;
    }
    return between <= 1 + series->n / 20000;
}

bool fl_plain_suffices(const fl_series *series, const double *x, const fl_segmentation *plain)
{
    if (!outliers_are_lone(series, x, plain))
        return false;
    if (plain->sigma == 0)
        return true;
    residual_sums sums =
        sum_residuals(&(residuals){series, x, plain->sigma, plain->outlier_threshold, NULL});
    if (sums.squares == 0)
        return true;
    /* A staircase that was fitted to a trend hides most of its slope. */
    if (sums.jumps > 0 && slope_score(&sums) > SUSPICIOUS)
        return false;
    return dependence_score(&sums) < SIGNIFICANT && unevenness_score(&sums) < SIGNIFICANT &&
           sums.faintest >
               (CLEAR + SHORT * sums.segments / sums.count) * fl_plain_penalty(series->n);
}

static bool has_few_jumps(const fl_series *series, const fl_candidate *candidate)
{
    return fl_count_jumps(series, candidate->last) <= FEW_JUMPS + series->n / 1000;
}

static residual_sums sum_innovations(const fl_series *series, const fl_candidate *candidate)
{
    fl_series errors = {series->n, candidate->innovation, NULL, series->n_groups,
                        series->group_start};
    return sum_residuals(&(residuals){&errors, NULL, 1, 0, candidate->outlier});
}

bool fl_leaves_white(const fl_series *series, const fl_candidate *candidate)
{
    const fl_free_levels *levels = &candidate->model.levels;
    double size = fl_free_levels_jump(levels);
    bool far_apart = size * size > FAR_APART * fl_free_levels_value(levels, FL_JUMP_RATE);
    if (!has_few_jumps(series, candidate) && (!far_apart || fl_has(&candidate->model, FL_WAVE)))
        return false;
    residual_sums sums = sum_innovations(series, candidate);
    return dependence_score(&sums) < SUSPICIOUS;
}

bool fl_leaves_normal(const fl_series *series, const fl_candidate *candidate)
{
    residual_sums sums = sum_innovations(series, candidate);
    return !(unevenness_score(&sums) > SUSPICIOUS);
}

bool fl_may_switch(const fl_series *series, const fl_candidate *candidate)
{
    if (!has_few_jumps(series, candidate) || fl_has(&candidate->model, FL_UNEVEN | FL_MODES))
        return true;
    if (!fl_has(&candidate->model, FL_CORRELATIONS | FL_WALK))
        return false;
    double count = 0, squares = 0, fourths = 0;
    for (size_t i = 0; i < series->n; i++) {
        if (candidate->outlier[i])
            continue;
        double r = series->y[i] - candidate->level[i] - fl_candidate_baseline(candidate, i);
        double square = r * r * fl_series_weight(series, i);
        count++, squares += square, fourths += square * square;
    }
    double kurtosis = (fourths * count / (squares * squares) - 3) / sqrt(24 / count);
    /* Two levels make the residuals flatter than a normal distribution. */
    return kurtosis < -SUSPICIOUS || !fl_leaves_normal(series, candidate);
}

/* Whether sample i lies between its neighbours' levels, as a blurred step's does. */
static bool is_on_edge(const fl_series *series, const fl_candidate *candidate, size_t i)
{
    const double *level = candidate->level;
    return i + 1 < series->n && (level[i] > level[i - 1]) == (level[i + 1] > level[i]);
}

bool fl_sets_aside_too_many(const fl_series *series, const fl_candidate *candidate)
{
    const fl_free_levels *levels = &candidate->model.levels;
    bool modes = fl_has(&candidate->model, FL_MODES);
    size_t n = series->n, lone = 0;
    for (size_t g = 0; g < series->n_groups; g++)
        for (size_t i = fl_group_start(series, g) + 1; i < fl_group_start(series, g + 1); i++)
            lone +=
                (candidate->outlier[i] && !candidate->outlier[i - 1] && !modes) ||
                (candidate->last[i] && candidate->last[i - 1] && !is_on_edge(series, candidate, i));
    double unusual =
        fl_free_levels_value(levels, FL_JUMP_RATE) + fl_free_levels_value(levels, FL_OUTLIER_RATE);
    return (lone > FEWEST_LONE && (double)lone > MOST_LONE * (double)n &&
            !has_few_jumps(series, candidate)) ||
           (n >= FEWEST_SAMPLES && !modes && unusual > MOST_UNUSUAL);
}

/* The tallest jump between two segments of more than a few samples. */
static double tallest_jump(size_t n, const fl_candidate *candidate)
{
    double tallest = 0, before = NAN;
    for (size_t i = 0, start = 0; i < n; i++) {
        if (!candidate->last[i])
            continue;
        if (i - start >= 3) {
            tallest = fmax(tallest, fabs(candidate->level[i] - before));
            before = candidate->level[i];
        }
        start = i + 1;
    }
    return tallest;
}

fl_status fl_widen_noise(const fl_context *ctx, const fl_series *series,
                         const fl_candidate *candidate, double *variance)
{
    FL_SCRATCH(scratch, ctx);
    size_t n = series->n - 1;
    double *gaps = fl_scratch_take(&scratch, n, sizeof *gaps);
    if (!gaps)
        return FL_ENOMEM;
    for (size_t i = 0; i < n; i++)
        gaps[i] = fabs(series->y[i + 1] - series->y[i]);
    /* One difference of standard normals in ten is beyond 2.33. */
    double noise = fl_select(n, gaps, n - n / 10) / 2.33;
    double rate = fl_free_levels_value(&candidate->model.levels, FL_JUMP_RATE);
    /* If the wider noise would hide even the tallest jump, the outliers are better left as such. */
    if (rate * LEAST_DWELL > 1 || tallest_jump(series->n, candidate) > STANDS_OUT * noise)
        *variance = fmax(*variance, noise * noise);
    return FL_OK;
}

/* The coefficient of variation of the distance from each jump to the next but one. */
static double irregularity(size_t n, const bool *last)
{
    double count = 0, sum = 0, squares = 0;
    for (size_t i = 0, one = 0, two = 0; i + 1 < n; i++)
        if (last[i]) {
            double span = two > 0 ? (double)(i + 1 - two) : 0;
            count += two > 0, sum += span, squares += span * span;
            two = one, one = i + 1;
        }
    return sqrt(fmax(squares * count / (sum * sum) - 1, 0));
}

bool fl_steps_are_evident(const fl_series *series, const fl_candidate *candidate)
{
    residual_sums sums =
        sum_residuals(&(residuals){series, candidate->level, 1, 0, candidate->outlier});
    double jump = exp(sums.log_jumps / sums.jumps) / variance_of(&sums),
           dwell = sums.count / sums.segments;
    double fewest = dwell > 2 * LEAST_DWELL ? EVIDENT_JUMPS : 3 * EVIDENT_JUMPS;
    return sums.jumps >= fewest && dwell > LEAST_DWELL &&
           sums.count > INLIERS * (double)series->n && jump > SHARP &&
           dependence_score(&sums) < SIGNIFICANT &&
           (jump * dwell > FAR_APART || irregularity(series->n, candidate->last) < REGULAR);
}
