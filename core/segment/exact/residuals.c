#include "core/segment/exact/residuals.h"

#include <math.h>

/* Correlation counts only this many standard errors from none. */
static const double SIGNIFICANT = 2;

/* Correlation is judged on residuals clipped at this share of the threshold, about 2 sigma, so that
 * a few small missed events do not pass for it. */
static const double CLIP = 0.4;

/* Waves are measured on blocks this many times shorter than a typical segment. On longer ones,
 * small steps that the fit missed would pass for waves. */
enum { BLOCKS_PER_SEGMENT = 12 };

/* Sums of squares of residuals, and of their differences between neighbours in one segment. */
typedef struct {
    double previous, squares, differences;
    size_t count, pairs;
    bool paired; /* whether the next sample has `previous` as a neighbour */
} spread;

typedef struct {
    spread plain, clipped;
    double threshold;
    size_t block_length, blocks, in_block;
    double block, block_squares;
} moments;

static inline void add_to_spread(spread *sums, double residual, bool last)
{
    double difference = sums->paired ? residual - sums->previous : 0;
    sums->squares += residual * residual;
    sums->differences += difference * difference;
    sums->previous = residual;
    sums->count++;
    sums->pairs += sums->paired;
    sums->paired = !last;
}

static moments add_samples(moments sums, const fl_series *series, fl_steps steps)
{
    double limit = CLIP * sums.threshold;
    for (size_t i = 0; i < series->n; i++) {
        double residual = series->y[i] - steps.x[i], size = fabs(residual);
        if (size > sums.threshold) {
            sums.plain.paired = sums.clipped.paired = false;
            continue;
        }
        double root = series->w ? sqrt(series->w[i]) : 1;
        add_to_spread(&sums.plain, root * residual, steps.last[i]);
        add_to_spread(&sums.clipped, root * copysign(size < limit ? size : limit, residual),
                      steps.last[i]);
        sums.block += root * residual;
        if (++sums.in_block == sums.block_length) {
            sums.block_squares += sums.block * sums.block;
            sums.blocks++;
            sums.block = 0;
            sums.in_block = 0;
        }
    }
    return sums;
}

/* The variance that neighbours show, which is all of it only if they are independent. */
static double local_variance(double differences, size_t pairs)
{
    return pairs > 0 ? differences / (2 * (double)pairs) : 0;
}

/* Each level takes a degree of freedom. Without that, short segments would hide correlation. */
static double freedom_of(const spread *sums, size_t segments)
{
    return fmax((double)sums->count - (double)segments, 1);
}

/* Autoregressive noise has variance v = local / (1 - rho) and long-run variance v (1 + rho) /
 * (1 - rho). No sum of n samples can exceed n v. */
static double from_neighbours(const moments *sums, size_t segments)
{
    double freedom = freedom_of(&sums->clipped, segments);
    double local = local_variance(sums->plain.differences, sums->plain.pairs);
    double rho = 1 - local_variance(sums->clipped.differences, sums->clipped.pairs) /
                         (sums->clipped.squares / freedom);
    if (!(rho > SIGNIFICANT / sqrt(freedom)))
        return local;
    return fmin(local * (1 + rho) / ((1 - rho) * (1 - rho)), sums->plain.squares);
}

/* Slow waves under white noise hardly correlate neighbours, but they show in the sums of blocks. */
static double from_blocks(const moments *sums, size_t segments)
{
    if (sums->block_length < 2 || sums->blocks == 0)
        return 0;
    double variance = sums->block_squares / (double)(sums->blocks * sums->block_length);
    double chance = 1 + SIGNIFICANT * sqrt(2 / (double)sums->blocks);
    return variance > chance * sums->plain.squares / freedom_of(&sums->plain, segments) ? variance
                                                                                        : 0;
}

/* The length of the segment that a sample is in, on average. */
static size_t typical_length(fl_steps steps)
{
    double total = 0;
    for (size_t start = 0, end; start < steps.n; start = end) {
        end = fl_steps_end(steps, start);
        total += (double)(end - start) * (double)(end - start);
    }
    return (size_t)(total / (double)steps.n);
}

double fl_long_run_variance(const fl_series *series, double threshold, fl_steps steps)
{
    moments sums = {.threshold = threshold,
                    .block_length = typical_length(steps) / BLOCKS_PER_SEGMENT};
    sums = add_samples(sums, series, steps);
    if (sums.clipped.pairs == 0)
        return 0;
    size_t segments = fl_steps_count(steps);
    return fmax(from_neighbours(&sums, segments), from_blocks(&sums, segments));
}
