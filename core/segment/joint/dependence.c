#include "core/segment/joint/dependence.h"

#include "core/segment/exact/tuning.h"
#include "core/segment/joint/haar.h"

/* In nats: of leaving white noise, beyond the logarithm of the number of channels that could; and
 * of each parameter. */
static const double DEPENDENCE_COST = 2, PARAMETER_COST = 1.5;
/* A part that is given but does not show gets this share of the variance at the longest length. */
static const double TRACE = 1e-3;
/* Variances that differ by less, as a factor, give much the same jumps. */
static const double ALIKE = 1.15;
/* A slope that lasts less, in samples or in memories of the wave, would pass for a walk. */
static const double BRIEFEST_SLOPE = 16;
/* A shorter memory shows in so many pairs that it needs a finer grid. */
static const double WELL_KNOWN = 6;

enum { AHEAD = 16, UNIT_FREEDOM = 2, MOST_PAIRS = 2048, FEW_PAIRS = 16, FIT_ROUNDS = 30 };
enum { WHITE, WAVE, WALK, SLOPE, TERMS };

/* For each length: how many contrasts, and the sums of weight * size^2, of weight * scale and of
 * the time between the blocks. */
typedef struct {
    size_t lengths;
    double count[FL_HAAR_LENGTHS], squares[FL_HAAR_LENGTHS], weight[FL_HAAR_LENGTHS],
        time[FL_HAAR_LENGTHS];
} spectrum;

/* What the wave adds to the variance of a mean of `length` samples. */
static double wave_in_mean(const fl_variances *noise, double length)
{
    double rho = noise->rho, spread = length * (1 - rho);
    return noise->wave * (length * (1 - rho * rho) - 2 * rho * (1 - pow(rho, length))) /
           (spread * spread);
}

double fl_variance_of_mean(const fl_channel *channel, const fl_variances *noise, size_t start,
                           size_t end)
{
    double wave = noise->wave > 0 ? wave_in_mean(noise, (double)(end - start)) : 0;
    return noise->white / fl_totals_of(channel, start, end).weight +
           fl_channel_scale(channel, (start + end) / 2) * wave;
}

double fl_dependence_in_contrast(const fl_variances *noise, double length)
{
    double variance = noise->walk * (2 * length + 1 / length) / 3;
    /* A slope lasts 2 slope / bend samples, and beyond that acts as a walk. */
    if (noise->slope > 0)
        variance +=
            noise->slope * length * length / (1 + 0.375 * length * noise->bend / noise->slope);
    if (noise->wave == 0)
        return variance;
    double overlap = (1 - pow(noise->rho, length)) / (length * (1 - noise->rho));
    return variance +
           2 * (wave_in_mean(noise, length) - noise->wave * noise->rho * overlap * overlap);
}

static spectrum measure(const fl_panel *panel, const fl_haar *haar, const fl_channel *channel)
{
    spectrum sums = {.lengths = haar->lengths};
    for (size_t j = 0; j < haar->lengths; j++) {
        double count = 0, squares = 0, weight = 0, time = 0;
        for (const fl_block_pair *pair = haar->pairs[j]; pair < haar->pairs[j] + haar->count[j];
             pair++) {
            if (pair + AHEAD < haar->pairs[j] + haar->count[j])
                __builtin_prefetch(channel->totals + pair[AHEAD].start),
                    __builtin_prefetch(channel->totals + pair[AHEAD].middle),
                    __builtin_prefetch(channel->totals + pair[AHEAD].end);
            fl_contrast contrast = fl_contrast_of(channel, pair->start, pair->middle, pair->end);
            if (contrast.weight == 0)
                continue;
            count++;
            squares += contrast.weight * contrast.size * contrast.size;
            weight += contrast.weight * fl_channel_scale(channel, pair->middle);
            time += panel->time ? panel->time[pair->end - 1] - panel->time[pair->start] + 1
                                : pair->end - pair->start;
        }
        sums.count[j] = count, sums.squares[j] = squares, sums.weight[j] = weight;
        sums.time[j] = time / 2;
    }
    return sums;
}

/* The mean of weight * size^2 that the variances predict at a length which has contrasts. */
static double predict(const spectrum *sums, size_t j, const fl_variances *noise)
{
    double length = fmax(sums->time[j] / sums->count[j], 1);
    return noise->white +
           sums->weight[j] / sums->count[j] * fl_dependence_in_contrast(noise, length);
}

static double log_likelihood(const spectrum *sums, const fl_variances *noise)
{
    double total = 0;
    for (size_t j = 0; j < sums->lengths; j++)
        if (sums->count[j] > 0) {
            double mean = predict(sums, j, noise);
            total -= (sums->count[j] * log(mean) + sums->squares[j] / mean) / 2;
        }
    return total;
}

/* How many samples the wave and the slope last. */
typedef struct {
    double wave, slope;
} memories;

static fl_variances variances_of(const double *terms, memories lasts)
{
    return (fl_variances){.white = terms[WHITE],
                          .wave = terms[WAVE],
                          .rho = terms[WAVE] > 0 ? 1 - 1 / lasts.wave : 0,
                          .walk = terms[WALK],
                          .slope = terms[SLOPE],
                          .bend = 2 * terms[SLOPE] / lasts.slope};
}

/* Maximises the likelihood over the terms in the set; without WHITE, that is at the floor. Each
 * step multiplies a term by the ratio of what the contrasts show to what it predicts, over the
 * lengths where it matters. It starts from above: from below, one quiet long segment would hold it
 * near 0. */
static fl_variances fit_terms(const spectrum *sums, unsigned set, memories lasts, double floor)
{
    double basis[TERMS][FL_HAAR_LENGTHS] = {0}, terms[TERMS] = {floor};
    for (size_t term = 0; term < TERMS; term++) {
        double alone[TERMS] = {0}, shown = 0, count = 0;
        alone[term] = 1;
        fl_variances unit = variances_of(alone, lasts);
        for (size_t j = 0; (term == WHITE || set >> term & 1) && j < sums->lengths; j++)
            if (sums->count[j] > 0) {
                basis[term][j] = predict(sums, j, &unit);
                /* White noise shows at the first length, and the rest at the last few. */
                double share = term == WHITE ? count == 0 : 1 / fmax(sums->count[j], FEW_PAIRS);
                shown += share * sums->squares[j] / basis[term][j];
                count += share * sums->count[j];
            }
        if (set >> term & 1 && count > 0)
            terms[term] = fmax(shown / count, terms[term]);
    }
    for (int round = 0; round < FIT_ROUNDS; round++) {
        double shown[TERMS] = {0}, predicted[TERMS] = {0};
        for (size_t j = 0; j < sums->lengths; j++) {
            double mean = 0;
            for (size_t term = 0; term < TERMS; term++)
                mean += basis[term][j] * terms[term];
            double inverse = sums->count[j] > 0 ? 1 / mean : 0;
            for (size_t term = 0; term < TERMS; term++) {
                shown[term] += basis[term][j] * inverse * inverse * sums->squares[j];
                predicted[term] += basis[term][j] * inverse * sums->count[j];
            }
        }
        for (size_t term = 0; term < TERMS; term++)
            if (set >> term & 1 && predicted[term] > 0)
                terms[term] *= shown[term] / predicted[term];
        terms[WHITE] = fmax(terms[WHITE], floor);
    }
    return variances_of(terms, lasts);
}

/* Tries the set at each memory of its wave and its slope, and keeps what beats *top. */
static void try_terms(const fl_panel *panel, bool may_drift, const spectrum *sums, unsigned set,
                      double floor, double longest, double price, fl_variances *best, double *top)
{
    /* A wave that outlasts the blocks is a drift, unless none is allowed. */
    double longest_wave = may_drift ? fmax(longest, 2) : 8 * longest;
    for (memories lasts = {.wave = 1.2}; lasts.wave < longest_wave;
         lasts.wave *= lasts.wave < WELL_KNOWN ? 1.2 : 1.5) {
        lasts.slope = (double)panel->n / 2;
        do {
            fl_variances trial = fit_terms(sums, set, lasts, floor);
            double score = log_likelihood(sums, &trial) - price;
            if (score > *top)
                *top = score, *best = trial;
            lasts.slope /= 4;
        } while (set >> SLOPE & 1 && lasts.slope > BRIEFEST_SLOPE * lasts.wave);
        if (!(set >> WAVE & 1))
            break;
    }
}

/* The likeliest variances, after the cost of their parameters and of being other than white. */
static fl_variances fit_spectrum(const fl_panel *panel, bool may_drift, const spectrum *sums,
                                 double floor, double cost)
{
    double count = 0, squares = 0, saturated = 0, longest = 1;
    for (size_t j = 0; j < sums->lengths; j++)
        if (sums->count[j] > 0) {
            double mean = fmax(sums->squares[j] / sums->count[j], floor);
            count += sums->count[j], squares += sums->squares[j];
            saturated -= (sums->count[j] * log(mean) + sums->squares[j] / mean) / 2;
            longest = fmax(longest, sums->time[j] / sums->count[j]);
        }
    /* The channel's unit counts as a few more. */
    fl_variances best = {.white = fmax((squares + UNIT_FREEDOM) / (count + UNIT_FREEDOM), floor)};
    const fl_segment_options *options = panel->options;
    bool must_correlate = options->model.noise == FL_NOISE_CORRELATED,
         must_drift = options->model.baseline == FL_BASELINE_DRIFT;
    double top = log_likelihood(sums, &best) + (must_correlate || must_drift ? 0 : cost);
    unsigned allowed = 1U << WHITE | (fl_may_correlate(options) ? 1U << WAVE : 0) |
                       (may_drift ? 1U << WALK | 1U << SLOPE : 0);
    for (unsigned set = 1U << WAVE; set < 1U << TERMS; set++) {
        double price = PARAMETER_COST * (__builtin_popcount(set >> WAVE) + (int)(set >> WAVE & 1));
        if (!(set & ~allowed) && saturated - price > top)
            try_terms(panel, may_drift, sums, set, floor, longest, price, &best, &top);
    }
    if (must_correlate && best.wave == 0)
        best.wave = TRACE * best.white, best.rho = 0.5;
    if (must_drift && !fl_drifts(&best))
        best.walk = TRACE * best.white / (longest * longest);
    return best;
}

static bool differ(const spectrum *sums, const fl_variances *a, const fl_variances *b)
{
    for (size_t j = 0; j < sums->lengths; j++)
        if (sums->count[j] > 0 && fabs(log(predict(sums, j, a) / predict(sums, j, b))) > log(ALIKE))
            return true;
    return false;
}

/* Noiseless and dead channels would only dilute the pool. */
static bool joins_pool(const fl_channel *channel, const spectrum *sums, const fl_variances *noise)
{
    return sums->lengths > 0 && !channel->known_white && fl_is_white(noise) &&
           noise->white > channel->floor;
}

/* By itself, a channel can take waves for jumps. So if others have waves or drift, none is known to
 * be white. */
static void compare_own_models(fl_panel *panel)
{
    bool any = false;
    for (size_t c = 0; c < panel->count; c++)
        any |= panel->channels[c].model.name.noise == FL_NOISE_CORRELATED ||
               panel->channels[c].model.name.baseline == FL_BASELINE_DRIFT;
    for (size_t c = 0; any && c < panel->count; c++)
        panel->channels[c].known_white &= !panel->channels[c].has_model;
}

fl_status fl_fit_dependence(fl_panel *panel, const fl_boundaries *boundaries, bool *changed)
{
    FL_SCRATCH(scratch, panel->ctx);
    fl_haar haar;
    FL_TRY(fl_haar_init(&scratch, boundaries, MOST_PAIRS, &haar));
    bool may_drift = fl_may_drift(panel->options);
    compare_own_models(panel);
    spectrum pool = {0};
    spectrum *all = fl_scratch_take(&scratch, panel->count, sizeof *all);
    fl_variances *fits = fl_scratch_take(&scratch, panel->count, sizeof *fits);
    if (!all || !fits)
        return FL_ENOMEM;
    for (size_t c = 0; c < panel->count; c++) {
        if (fl_should_stop(panel->ctx))
            return FL_ESTOPPED;
        fl_channel *channel = &panel->channels[c];
        FL_SCRATCH(own_memory, panel->ctx);
        fl_haar own;
        bool has_own = channel->own_states > 0 ||
                       (channel->may_have_stairs && channel->own.segments < boundaries->segments);
        if (has_own)
            FL_TRY(fl_haar_init(&own_memory, &channel->own, MOST_PAIRS, &own));
        channel->may_have_stairs = false;
        all[c] =
            channel->is_idealised ? (spectrum){0} : measure(panel, has_own ? &own : &haar, channel);
        fits[c] = fit_spectrum(panel, may_drift && !channel->known_flat, &all[c], channel->floor,
                               channel->known_white ? INFINITY
                                                    : DEPENDENCE_COST + log((double)panel->count));
        channel->needs_model |= !fl_is_white(&fits[c]);
        for (size_t j = 0; joins_pool(channel, &all[c], &fits[c]) && j < all[c].lengths; j++) {
            pool.lengths = j < pool.lengths ? pool.lengths : j + 1;
            pool.count[j] += all[c].count[j];
            pool.squares[j] += all[c].squares[j] / fits[c].white;
            pool.weight[j] += all[c].weight[j];
            pool.time[j] += all[c].time[j];
        }
    }
    fl_variances shared =
        fit_spectrum(panel, may_drift, &pool, TRACE, DEPENDENCE_COST + PARAMETER_COST);
    for (size_t c = 0; c < panel->count; c++) {
        fl_channel *channel = &panel->channels[c];
        double size = fits[c].white;
        if (channel->is_idealised)
            continue;
        if (joins_pool(channel, &all[c], &fits[c]) && !fl_is_white(&shared))
            fits[c] = (fl_variances){size * shared.white, size * shared.wave,  shared.rho,
                                     size * shared.walk,  size * shared.slope, size * shared.bend};
        *changed |= differ(&all[c], &channel->noise, &fits[c]);
        channel->noise = fits[c];
        if (all[c].lengths > 0)
            channel->freedom = fits[c].white > channel->floor ? UNIT_FREEDOM : INFINITY;
        for (size_t j = 0; j < all[c].lengths; j++)
            channel->freedom += all[c].count[j];
    }
    return FL_OK;
}
