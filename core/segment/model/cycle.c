/* A cycle beneath the steps: harmonics of one period. They are first fitted to the differences of
 * neighbours, in which a step or a trend hardly shows, and then to what the other parts leave. Each
 * group, and each window of a long one, has its own coefficients, so a phase may wander. */
#include <complex.h>
#include <math.h>
#include <string.h>

#include "core/base/select.h"
#include "core/segment/model/parts.h"
#include "core/segment/model/spectrum.h"

/* A window has so many samples or turns, whichever is longer: enough that its coefficients' errors
 * are a small share of the noise. Each of the ROUNDS of its fit gains about a digit. */
enum { WINDOW = 4096, WINDOW_TURNS = 8, ROUNDS = 4, PROBES = 255 };
/* Residuals beyond this many times their median size, about 4 sigma, are jumps or outliers. */
static const double FAR = 6;
/* Where steps are many and small, leaving out only the larger half blurs a cycle more than leaving
 * all in. So the period is also sought with a bound this many times wider. */
static const double LOOSE = 3;

/* A window's samples, and the harmonics that are fitted to them. */
typedef struct {
    size_t n, harmonics;
    bool differenced, loose;
    const double *target;
    const bool *ends, *last; /* of free levels' segments, for the signal and the window; or NULL */
    double *time;            /* from the window's middle */
    double *residual, *cycle, *tangent, *cosine, *sine;
    double complex *turn, *phasor;
    double frequency;
    double frequencies, samples; /* sums over the windows so far, to average by length */
    double complex amplitude[FL_MOST_HARMONICS];
} window;

/* The median of the values, and how far from it one is no longer noise. */
static double reach_of(size_t n, const double *values, double *median)
{
    double probes[PROBES];
    size_t count = fl_probe(n, values, PROBES, probes);
    *median = fl_low_median(count, probes);
    for (size_t k = 0; k < count; k++)
        probes[k] = fabs(probes[k] - *median);
    /* The upper quartile stays positive where most samples tie. The median is 0.586 of it. */
    return FAR * 0.586 * fl_select(count, probes, 3 * count / 4);
}

/* Centres the values, and makes those that are no longer noise 0. */
static void mask(size_t n, double *values, bool loose)
{
    double median, reach = reach_of(n, values, &median) * (loose ? LOOSE : 1);
    double sum = 0, count = 1e-9;
    for (size_t i = 0; i < n; i++) {
        bool kept = fabs(values[i] - median) <= reach;
        sum += kept ? values[i] : 0;
        count += kept;
    }
    /* The mean of differences is far nearer their true centre than the median is. */
    for (size_t i = 0; i < n; i++)
        values[i] = fabs(values[i] - median) <= reach ? values[i] - sum / count : 0;
}

static void difference(size_t n, double *values)
{
    for (size_t i = n; i-- > 1;)
        values[i] -= values[i - 1];
    values[0] = 0;
}

/* Writes the cycle, and its derivative in the frequency. */
static void synthesise(window *w)
{
    double complex step = cexp(I * w->frequency);
    for (size_t i = 0; i < w->n; i++) {
        bool next = i > 0 && w->time[i] - w->time[i - 1] == 1;
        double complex turn = next ? w->turn[i - 1] * step : cexp(I * w->frequency * w->time[i]);
        double complex phasor = 1;
        double value = 0, rate = 0;
        for (size_t h = 0; h < w->harmonics; h++) {
            phasor *= turn;
            double complex term = w->amplitude[h] * phasor;
            value += creal(term);
            rate -= (double)(h + 1) * cimag(term);
        }
        w->turn[i] = turn;
        w->cycle[i] = value;
        w->tangent[i] = rate * w->time[i];
    }
}

/* Takes out of the values what the levels could do instead: the mean of each segment if those are
 * known, and otherwise all but the differences of neighbours. */
static void project(const window *w, double *values)
{
    if (w->differenced)
        difference(w->n, values);
    for (size_t start = 0, end; !w->differenced && w->last && start < w->n; start = end) {
        double sum = values[start];
        for (end = start + 1; end < w->n && !w->last[end - 1]; end++)
            sum += values[end];
        for (size_t i = start; i < end; i++)
            values[i] -= sum / (double)(end - start);
    }
}

/* Regresses the residual on each harmonic in turn, and takes that off it. */
static void improve_amplitudes(window *w)
{
    double *c = w->cosine, *s = w->sine;
    for (size_t h = 0; h < w->harmonics; h++) {
        for (size_t i = 0; i < w->n; i++) {
            w->phasor[i] = h > 0 ? w->phasor[i] * w->turn[i] : w->turn[i];
            c[i] = creal(w->phasor[i]);
            s[i] = cimag(w->phasor[i]);
        }
        project(w, c);
        project(w, s);
        double cc = 1e-3 * pow(w->frequency, 2), ss = cc, cs = 0, cr = 0, sr = 0;
        for (size_t i = 0; i < w->n; i++) {
            cc += c[i] * c[i], ss += s[i] * s[i], cs += c[i] * s[i];
            cr += c[i] * w->residual[i], sr += s[i] * w->residual[i];
        }
        /* The ridge is for a harmonic at the Nyquist frequency, whose sine is not seen. */
        double ridge = 1e-3 * (cc + ss), det = (cc + ridge) * (ss + ridge) - cs * cs;
        double a = ((ss + ridge) * cr - cs * sr) / det, b = ((cc + ridge) * sr - cs * cr) / det;
        w->amplitude[h] += a - I * b;
        for (size_t i = 0; i < w->n; i++)
            w->residual[i] -= a * c[i] + b * s[i];
    }
}

/* A Gauss-Newton step, of at most a fraction of a turn over the window. */
static void improve_frequency(window *w)
{
    project(w, w->tangent);
    double squares = 1e-300, product = 0, limit = 0.5 / (w->time[w->n - 1] + 1);
    for (size_t i = 0; i < w->n; i++) {
        squares += w->tangent[i] * w->tangent[i];
        product += w->tangent[i] * w->residual[i];
    }
    w->frequency += fmax(-limit, fmin(product / squares, limit));
}

static size_t window_length(double period, size_t n)
{
    return (size_t)fmin(fmax(WINDOW, WINDOW_TURNS * period), (double)n);
}

static void fit_window(window *w)
{
    for (size_t h = 0; h < w->harmonics; h++)
        w->amplitude[h] = 0;
    synthesise(w);
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < w->n; i++)
            w->residual[i] = w->target[i] - w->cycle[i];
        if (w->differenced)
            difference(w->n, w->residual);
        mask(w->n, w->residual, w->loose);
        if (!w->differenced)
            project(w, w->residual);
        improve_amplitudes(w);
        improve_frequency(w);
        synthesise(w);
    }
}

/* Fits samples first to end - 1, a window at a time, and adds what the coefficients cost. */
static fl_status fit_group(const fl_context *ctx, const fl_view *data, const double *target,
                           size_t first, size_t end, double period, window *w, double *fitted,
                           double *cost)
{
    size_t length = window_length(period, end - first), count = (end - first + length - 1) / length;
    for (size_t k = 0; k < count; k++) {
        size_t start = first + (end - first) * k / count;
        if (fl_should_stop(ctx))
            return FL_ESTOPPED;
        w->n = first + (end - first) * (k + 1) / count - start;
        w->target = target + start;
        w->cycle = fitted + start;
        w->last = w->ends ? w->ends + start : NULL;
        w->frequency = 2 * M_PI / period;
        double from = fl_view_time(data, start), to = fl_view_time(data, start + w->n - 1);
        for (size_t i = 0; i < w->n; i++) {
            w->time[i] = fl_view_time(data, start + i) - floor((from + to) / 2);
            w->cycle[i] = 0;
        }
        /* With less than a turn, a cycle cannot be told from a level. */
        if (to - from < period || w->n < 4 * w->harmonics)
            continue;
        fit_window(w);
        w->frequencies += w->frequency * (double)w->n;
        w->samples += (double)w->n;
        *cost += ((double)w->harmonics + 1) * log((double)w->n);
    }
    return FL_OK;
}

static fl_status find_period(const fl_context *ctx, const fl_view *data, const double *target,
                             bool raw, bool insist, double *values, fl_cycle *cycle)
{
    fl_harmonics found = {0};
    for (int loose = 0; loose <= raw; loose++) {
        memcpy(values, target, data->series.n * sizeof *values);
        for (size_t g = 0; g < data->series.n_groups; g++)
            difference(fl_group(&data->series, g).n, values + fl_group_start(&data->series, g));
        mask(data->series.n, values, loose);
        fl_harmonics peak;
        FL_TRY(fl_spectrum_peak(ctx, data, values, cycle->period, &peak));
        /* Of two cycles the taller comes first, and of two views of one, the clearer. */
        bool other =
            fabs(peak.period - found.period) > 0.1 * peak.period && peak.gain > 0 && found.gain > 0;
        if (!loose || (other ? peak.height > found.height : peak.gain > found.gain))
            found = peak, cycle->amid_steps = loose;
    }
    if (insist || found.gain > 0)
        cycle->period = found.period, cycle->harmonics = found.harmonics;
    return FL_OK;
}

/* Fits one cycle to the target, refines its period unless that was given, and adds to the cost. */
static fl_status fit_cycle(const fl_context *ctx, const fl_view *data, fl_cycle *cycle, window w,
                           const double *target, double *fitted, double *cost)
{
    FL_SCRATCH(scratch, ctx);
    size_t room = window_length(cycle->period, data->series.n);
    w.turn = fl_scratch_take(&scratch, 2 * room, sizeof *w.turn);
    w.time = fl_scratch_take(&scratch, 5 * room, sizeof *w.time);
    if (!w.turn || !w.time)
        return FL_ENOMEM;
    w.phasor = w.turn + room;
    w.residual = w.time + room;
    w.tangent = w.residual + room;
    w.cosine = w.tangent + room;
    w.sine = w.cosine + room;
    w.harmonics = cycle->harmonics;
    for (size_t g = 0; g < data->series.n_groups; g++)
        FL_TRY(fit_group(ctx, data, target, fl_group_start(&data->series, g),
                         fl_group_start(&data->series, g + 1), cycle->period, &w, fitted, cost));
    if (!cycle->given && w.frequencies > 0)
        cycle->period = 2 * M_PI * w.samples / w.frequencies;
    return FL_OK;
}

fl_status fl_estimate_cycle(const fl_context *ctx, const fl_view *data, bool fresh,
                            fl_candidate *candidate)
{
    FL_SCRATCH(scratch, ctx);
    fl_model *model = &candidate->model;
    size_t n = data->series.n;
    double *target = fl_scratch_take(&scratch, 2 * n, sizeof *target);
    if (!target)
        return FL_ENOMEM;
    double *fitted = target + n;
    /* Levels and drift that were fitted without the cycle have followed it. */
    bool raw = fresh || !candidate->decoded;
    for (size_t i = 0; i < n; i++) {
        target[i] =
            data->series.y[i] - (raw ? 0 : candidate->level[i] + fl_candidate_drift(candidate, i));
        candidate->cycle[i] = 0;
    }
    double *cost = &model->costs[FL_PART_CYCLE];
    *cost = 0;
    for (size_t k = 0; k < FL_MOST_CYCLES; k++) {
        fl_cycle *cycle = &model->cycles[k];
        if (model->cycles_sought == k) {
            FL_TRY(find_period(ctx, data, target, raw, k == 0 && model->required & FL_CYCLE, fitted,
                               cycle));
            model->cycles_sought++;
        }
        if (cycle->harmonics == 0)
            break;
        window w = {.differenced = raw || fl_has(model, FL_WALK),
                    .ends = model->recurring ? NULL : candidate->last,
                    .loose = raw && cycle->amid_steps};
        FL_TRY(fit_cycle(ctx, data, cycle, w, target, fitted, cost));
        for (size_t i = 0; i < n; i++)
            target[i] -= fitted[i], candidate->cycle[i] += fitted[i];
    }
    if (model->cycles[0].harmonics == 0)
        *cost = INFINITY;
    return FL_OK;
}
