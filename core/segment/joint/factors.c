/* A factor is a principal component of the Haar coefficients of one length, as noise may be shared
 * at some lengths only. Each is moved into the channel that loads most on it, by a Householder
 * reflection, which changes the other channels little. */
#include "core/segment/joint/factors.h"

#include <string.h>

#include "core/base/random.h"
#include "core/segment/joint/channel.h"
#include "core/segment/joint/haar.h"
#include "core/segment/joint/stairs.h"

/* The largest singular value of m by p standard normals is near sqrt(m) + sqrt(p), and seldom
 * beyond that by this much. */
static const double BEYOND_NOISE = 1.2;
/* In standard deviations. No single coefficient makes a factor. */
static const double CLIPPED = 3.5;
/* In standard errors. A channel with a smaller loading is left as it is. */
static const double LOADS = 1.5, REMAINS = 4;
/* Where channels cancel, what is left is the error of filling their gaps. In their sigmas. */
static const double LEAST_SIGMA = 0.3;
/* A missing sample is filled in from so many on each side. */
enum { NEARBY = 8 };
enum {
    MOST_PAIRS = 512,
    FEWEST_PAIRS = 6,
    POWER_ROUNDS = 12,
    REGRESSIONS = 2,
    MOST_FACTORS = 64,
    SWEEPS = 3
};

typedef struct {
    const fl_panel *panel;
    fl_haar haar;
    double *coefficients[FL_HAAR_LENGTHS]; /* a row for each channel; 0 where it has none */
    double *standard, *scores, *sizes;     /* scratch for one length */
    double *work;                          /* three values a channel */
    bool *is_factor, *is_mixed;
    double *rows, *weights; /* the samples; the latter is NULL until they are needed */
} analysis;

typedef struct {
    double *loadings; /* of unit length, and positive at the pivot */
    size_t pivot;
} factor;

static double dot(size_t n, const double *a, const double *b)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add_multiple(size_t n, double times, const double *from, double *to)
{
#pragma omp simd
    for (size_t i = 0; i < n; i++)
        to[i] += times * from[i];
}

static void find_scores(analysis *a, size_t m, const double *loadings, const double *rows)
{
    memset(a->scores, 0, m * sizeof *a->scores);
    for (size_t c = 0; c < a->panel->count; c++)
        add_multiple(m, loadings[c], rows + c * m, a->scores);
}

/* Scales the rows to a mean square of 1, and returns how many are not 0. */
static size_t standardise(analysis *a, size_t j)
{
    size_t m = a->haar.count[j], live = 0;
    for (size_t c = 0; c < a->panel->count; c++) {
        const double *row = a->coefficients[j] + c * m;
        double *out = a->standard + c * m, size = sqrt(dot(m, row, row) / (double)m);
        bool counts = !a->is_factor[c] && size > LEAST_SIGMA / 2;
        for (size_t i = 0; i < m; i++)
            out[i] = !counts                         ? 0
                     : fabs(row[i]) < CLIPPED * size ? row[i] / size
                                                     : copysign(CLIPPED, row[i]);
        a->sizes[c] = size;
        live += counts;
    }
    return live;
}

/* Finds the first component by the power method, and returns how far it is beyond noise. */
static double first_component(analysis *a, size_t j, double *loadings)
{
    size_t m = a->haar.count[j], p = a->panel->count, live = standardise(a, j);
    if (m < FEWEST_PAIRS || live < 2)
        return 0;
    fl_random random = fl_random_stream(j, p);
    for (size_t c = 0; c < p; c++)
        loadings[c] = fl_random_normal(&random);
    double singular = 0;
    for (int round = 0; round < POWER_ROUNDS; round++) {
        find_scores(a, m, loadings, a->standard);
        double norm = sqrt(dot(m, a->scores, a->scores));
        for (size_t c = 0; c < p; c++)
            loadings[c] = norm > 0 ? dot(m, a->standard + c * m, a->scores) / norm : 0;
        singular = sqrt(dot(p, loadings, loadings));
    }
    for (size_t c = 0; c < p; c++)
        loadings[c] *= a->sizes[c];
    return singular - sqrt((double)m) - sqrt((double)live - 1);
}

/* Regresses each channel on the factor's scores, at this length and the longer ones, and returns
 * the largest loading but the pivot's, in its standard errors. A shared drift is far larger at
 * those lengths, so what a small error left of it would pass for jumps. */
static double regress(analysis *a, size_t shortest, double least, const factor *f)
{
    size_t p = a->panel->count;
    double *v = f->loadings, *products = a->work, *squares = products + p, *own = squares + p,
           largest = 0;
    for (size_t c = 0; c < p; c++)
        products[c] = squares[c] = 0, own[c] = 1;
    for (size_t j = shortest; j < a->haar.lengths; j++) {
        size_t m = a->haar.count[j];
        find_scores(a, m, v, a->coefficients[j]);
        double size = dot(m, a->scores, a->scores);
        for (size_t c = 0; c < p; c++) {
            const double *row = a->coefficients[j] + c * m;
            double product = dot(m, row, a->scores);
            /* The channel's own variance at this length; with few pairs, much that of the last. */
            double rest = dot(m, row, row) - (size > 0 ? product * product / size : 0);
            own[c] = fmax((rest + 2 * own[c]) / (double)(m + 1), 1);
            products[c] += product / own[c];
            squares[c] += size / own[c];
        }
    }
    for (size_t c = 0; c < p; c++) {
        double z = squares[c] > 0 && !a->is_factor[c] ? fabs(products[c]) / sqrt(squares[c]) : 0;
        bool loads = z > (a->is_mixed[c] ? 0 : least);
        v[c] = loads || c == f->pivot ? products[c] / squares[c] : 0;
        largest = loads && c != f->pivot ? fmax(largest, z) : largest;
    }
    return largest;
}

/* Says whether the factor loads on any channel but its pivot. One that is not mixed yet needs
 * `least` standard errors. */
static bool refine(analysis *a, size_t shortest, double least, const factor *f)
{
    size_t p = a->panel->count;
    double largest = 0, *v = f->loadings;
    for (int round = 0;; round++) {
        double norm = copysign(sqrt(dot(p, v, v)), v[f->pivot]);
        if (!isnormal(norm))
            return false;
        for (size_t c = 0; c < p; c++)
            v[c] /= norm;
        if (round == REGRESSIONS)
            return largest > LOADS;
        largest = regress(a, shortest, least, f);
    }
}

/* The strongest at any length. */
static fl_status find_factor(analysis *a, factor *f, bool *found)
{
    size_t p = a->panel->count, length = 0;
    double strongest = BEYOND_NOISE, *v = f->loadings;
    for (size_t j = 0; j < a->haar.lengths; j++) {
        if (fl_should_stop(a->panel->ctx))
            return FL_ESTOPPED;
        double strength = first_component(a, j, a->work);
        if (strength > strongest) {
            strongest = strength, length = j;
            memcpy(v, a->work, p * sizeof *v);
        }
    }
    for (size_t c = f->pivot = 0; c < p; c++)
        f->pivot = fabs(v[c]) > fabs(v[f->pivot]) ? c : f->pivot;
    *found = strongest > BEYOND_NOISE && refine(a, length, LOADS, f);
    return FL_OK;
}

/* A factor is estimated better once the others are out of the way. This finds what is left of one.
 */
static bool find_remainder(analysis *a, size_t pivot, factor *f)
{
    if (!a->is_factor[pivot])
        return false;
    for (size_t c = 0; c < a->panel->count; c++)
        f->loadings[c] = c == pivot;
    f->pivot = pivot;
    return refine(a, 0, REMAINS, f);
}

/* With the factor's score s = v . y, the reflection takes v[c] (s + y[pivot]) / (1 + v[pivot]) from
 * each other channel. The pivot's row comes holding s + y[pivot]. */
static void reflect(const factor *f, size_t p, size_t n, double *rows)
{
    for (size_t c = 0; c < p; c++)
        if (c != f->pivot && f->loadings[c] != 0)
            add_multiple(n, -f->loadings[c] / (1 + f->loadings[f->pivot]), rows + f->pivot * n,
                         rows + c * n);
}

static void remove_from_coefficients(analysis *a, const factor *f)
{
    size_t p = a->panel->count;
    for (size_t j = 0; j < a->haar.lengths; j++) {
        size_t m = a->haar.count[j];
        double *rows = a->coefficients[j], *pivot = rows + f->pivot * m;
        find_scores(a, m, f->loadings, rows);
        add_multiple(m, 1, a->scores, pivot);
        reflect(f, p, m, rows);
        memcpy(pivot, a->scores, m * sizeof *pivot);
    }
    a->is_factor[f->pivot] = true;
    for (size_t c = 0; c < p; c++)
        a->is_mixed[c] |= f->loadings[c] != 0;
}

/* The mean of the samples nearby in the same segment, or else the last such mean. */
static void local_means(const fl_boundaries *boundaries, const double *y, double *means)
{
    double mean = NAN;
    for (size_t k = 0; k < boundaries->segments; k++) {
        size_t start = boundaries->at[k], end = boundaries->at[k + 1], low = start, high = start;
        double sum = 0, count = 0;
        for (size_t i = start; i < end; i++) {
            for (; high < end && high <= i + NEARBY; high++)
                if (!isnan(y[high]))
                    sum += y[high], count++;
            for (; low + NEARBY < i; low++)
                if (!isnan(y[low]))
                    sum -= y[low], count--;
            means[i] = mean = count > 0 ? sum / count : mean;
        }
    }
    for (size_t i = boundaries->at[boundaries->segments]; i-- > 0;)
        means[i] = mean = !isnan(means[i]) ? means[i] : !isnan(mean) ? mean : 0;
}

/* A missing sample stands for its local mean, plus its share of what the others show of the factor.
 */
static fl_status remove_from_samples(const fl_panel *panel, const fl_boundaries *boundaries,
                                     const factor *f, double *rows, double *weights)
{
    FL_SCRATCH(scratch, panel->ctx);
    size_t n = panel->n;
    double *means = fl_scratch_zeroed(&scratch, n, 5 * sizeof *means);
    if (!means)
        return FL_ENOMEM;
    double *score = means + n, *seen = score + n, *coverage = seen + n, *variance = coverage + n;
    for (size_t c = 0; c < panel->count; c++) {
        double v = f->loadings[c], *y = rows + c * n;
        if (v == 0)
            continue;
        if (fl_should_stop(panel->ctx))
            return FL_ESTOPPED;
        local_means(boundaries, y, means);
        for (size_t i = 0; i < n; i++) {
            score[i] += v * means[i];
            if (isnan(y[i]))
                continue;
            seen[i] += v * (y[i] - means[i]);
            coverage[i] += v * v;
            variance[i] += v * v / weights[c * n + i];
        }
    }
    double *pivot = rows + f->pivot * n;
    local_means(boundaries, pivot, means);
    for (size_t i = 0; i < n; i++) {
        double shown = coverage[i] > 0 ? seen[i] / coverage[i] : NAN;
        score[i] += shown;
        pivot[i] =
            score[i] + (isnan(pivot[i]) ? means[i] + f->loadings[f->pivot] * shown : pivot[i]);
        weights[f->pivot * n + i] = coverage[i] * coverage[i] / variance[i];
    }
    reflect(f, panel->count, n, rows);
    for (size_t i = 0; i < n; i++)
        pivot[i] = score[i];
    return FL_OK;
}

static fl_status start_analysis(fl_scratch *scratch, const fl_boundaries *boundaries, analysis *a)
{
    size_t p = a->panel->count;
    FL_TRY(fl_haar_init(scratch, boundaries, MOST_PAIRS, &a->haar));
    size_t most = 0;
    for (size_t j = 0; j < a->haar.lengths; j++) {
        size_t m = a->haar.count[j];
        double *out = a->coefficients[j] = fl_scratch_take(scratch, p * m, sizeof *out);
        if (!out)
            return FL_ENOMEM;
        for (size_t c = 0; c < p; c++)
            for (const fl_block_pair *pair = a->haar.pairs[j]; pair < a->haar.pairs[j] + m;
                 pair++) {
                fl_contrast contrast =
                    fl_contrast_of(&a->panel->channels[c], pair->start, pair->middle, pair->end);
                *out++ = contrast.size * sqrt(contrast.weight);
            }
        most = m > most ? m : most;
    }
    a->standard = fl_scratch_take(scratch, p * most, sizeof *a->standard);
    a->scores = fl_scratch_take(scratch, most, sizeof *a->scores);
    a->sizes = fl_scratch_take(scratch, p, 4 * sizeof *a->sizes);
    a->work = a->sizes ? a->sizes + p : NULL;
    a->is_factor = fl_scratch_zeroed(scratch, p, sizeof *a->is_factor);
    a->is_mixed = fl_scratch_zeroed(scratch, p, sizeof *a->is_mixed);
    return a->standard && a->scores && a->sizes && a->is_factor && a->is_mixed ? FL_OK : FL_ENOMEM;
}

static void unpack(const fl_panel *panel, double *rows, double *weights)
{
    for (size_t c = 0; c < panel->count; c++)
        for (size_t i = 0; i < panel->n; i++) {
            fl_totals sample = fl_totals_of(&panel->channels[c], i, i + 1);
            *rows++ = sample.weight > 0 ? sample.sum / sample.weight : NAN;
            *weights++ = sample.weight;
        }
}

static fl_status remove_factor(fl_scratch *scratch, const fl_boundaries *boundaries,
                               const factor *f, analysis *a)
{
    if (!a->weights) {
        if (!(a->weights = fl_scratch_take(scratch, a->panel->count * a->panel->n, sizeof(double))))
            return FL_ENOMEM;
        unpack(a->panel, a->rows, a->weights);
    }
    remove_from_coefficients(a, f);
    return remove_from_samples(a->panel, boundaries, f, a->rows, a->weights);
}

static fl_status pack(const fl_panel *rotated, const fl_series *row,
                      const fl_boundaries *boundaries, bool is_factor, fl_channel *channel)
{
    FL_SCRATCH(scratch, rotated->ctx);
    fl_observed observed;
    FL_TRY(fl_observe(&scratch, *row, &observed));
    FL_TRY(fl_channel_screen(rotated, &observed, LEAST_SIGMA, channel));
    /* What channels share may be a curve, or jumps that were too faint or fast for the search. */
    channel->may_have_stairs = fl_has_stairs(rotated, boundaries, channel);
    if (channel->may_have_stairs || is_factor)
        FL_TRY(fl_channel_find_jumps(rotated, &observed, channel));
    return fl_should_stop(rotated->ctx) ? FL_ESTOPPED : FL_OK;
}

fl_status fl_separate_factors(const fl_panel *panel, const fl_boundaries *boundaries, double *rows,
                              fl_panel *rotated)
{
    *rotated = *panel;
    rotated->channels = NULL;
    FL_SCRATCH(scratch, panel->ctx);
    size_t n = panel->n, p = panel->count;
    analysis a = {.panel = panel, .rows = rows};
    FL_TRY(start_analysis(&scratch, boundaries, &a));
    factor f = {fl_scratch_zeroed(&scratch, p, sizeof *f.loadings), 0};
    if (!f.loadings)
        return FL_ENOMEM;
    bool found = true;
    for (size_t k = 0; found && k < MOST_FACTORS; k++) {
        FL_TRY(find_factor(&a, &f, &found));
        if (found)
            FL_TRY(remove_factor(&scratch, boundaries, &f, &a));
    }
    if (!a.weights)
        return FL_OK;
    for (size_t k = 0; k < SWEEPS * p; k++)
        if (find_remainder(&a, k % p, &f))
            FL_TRY(remove_factor(&scratch, boundaries, &f, &a));
    rotated->has_factors = true;
    FL_TRY(fl_panel_reserve(rotated));
    for (size_t c = 0; c < p; c++) {
        fl_series row = {n, rows + c * n, a.weights + c * n, panel->n_groups, panel->group_start};
        fl_channel *channel = &rotated->channels[c];
        if (a.is_mixed[c]) {
            FL_TRY(pack(rotated, &row, boundaries, a.is_factor[c], channel));
            for (size_t j = 0; a.is_factor[c] && j < a.haar.lengths; j++) {
                const double *scores = a.coefficients[j] + c * a.haar.count[j];
                channel->factor_squares += dot(a.haar.count[j], scores, scores) /
                                           pow(channel->unit * channel->root_weight, 2);
            }
        } else {
            *channel = panel->channels[c];
            channel->memory = (fl_scratch){.ctx = panel->ctx};
        }
    }
    return FL_OK;
}
