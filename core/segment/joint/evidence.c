#include "core/segment/joint/evidence.h"

/* g for a channel that takes part by chance: about the z^2 that it needs by itself. */
static const double CLEAR = 32;
/* The faintest g for all channels, times the root of their number. It lifts the sum of their
 * squares by about four standard deviations. */
static const double FAINTEST = 6;
/* Nor is g less than this. With thousands of channels, any slight misfit would be a jump. */
static const double MISFIT = 0.3;
/* Between the prior's values of g, and between its shares of the channels. */
static const double SPACING = 4;
/* Evidence is never much below minus this, as a jump may always be in one channel and faint. */
static const double LEAST_EVIDENCE = 4;
/* With so many degrees of freedom, the z^2 that a jump needs is less than a nat off. */
static const double NEARLY_NORMAL = 300;
/* A climb's stride grows by one for so many places from its start. */
enum { FINE = 8 };
/* So many factors of at least 1 / FL_MAX_CHANNELS cannot underflow. */
enum { FACTORS = 64 };

fl_status fl_window_init(fl_scratch *scratch, const fl_panel *panel, size_t min_length,
                         fl_joint_window *window)
{
    *window = (fl_joint_window){.panel = panel, .pace.ctx = panel->ctx, .min_length = min_length};
    window->smoothed = fl_scratch_zeroed(scratch, panel->count, sizeof(fl_estimate *));
    if (!window->smoothed)
        return FL_ENOMEM;
    for (size_t c = 0; c < panel->count; c++) {
        if (fl_is_white(&panel->channels[c].noise))
            continue;
        if (!window->squares) {
            FL_TRY(fl_smoother_init(scratch, panel, &window->smoother));
            window->squares = fl_scratch_take(scratch, panel->n, sizeof *window->squares);
        }
        window->smoothed[c] = fl_scratch_take(scratch, panel->n, sizeof(fl_estimate));
        if (!window->squares || !window->smoothed[c])
            return FL_ENOMEM;
    }
    double count = (double)panel->count;
    for (size_t k = 0; k < FL_JUMP_VARIANCES; k++) {
        double g = fmax(FAINTEST / sqrt(count), MISFIT) * pow(SPACING, (double)k);
        window->shrinkage[k] = g / (1 + g) / 2;
        window->occam[k] = log1p(g) / 2;
    }
    for (size_t k = 0; k < FL_MOST_SHARES && pow(SPACING, (double)k) < count; k++)
        window->shares[window->n_shares++] = pow(SPACING, (double)k) / count;
    return FL_OK;
}

bool fl_window_open(fl_joint_window *window, size_t start, size_t end)
{
    if ((end - start) / 2 < window->min_length)
        return false;
    if (start == window->start && end == window->end)
        return true;
    const fl_panel *panel = window->panel;
    fl_panel_prefetch(panel, start), fl_panel_prefetch(panel, end);
    window->start = start, window->end = end;
    window->likeliest = window->first = start + window->min_length;
    window->last = end - window->min_length;
    if (!window->squares)
        return true;
    for (size_t i = start; i < end; i++)
        window->squares[i] = 0;
    for (size_t c = 0; c < panel->count; c++) {
        fl_estimate *jumps = window->smoothed[c];
        if (!jumps)
            continue;
        fl_smooth_jumps(&window->smoother, &panel->channels[c], start, end, jumps);
        for (size_t i = start + 1; i < end; i++)
            window->squares[i] += jumps[i].size * jumps[i].size * jumps[i].precision;
        fl_window_spend(window, end - start);
    }
    for (size_t i = window->first; i <= window->last; i++)
        window->likeliest =
            window->squares[i] > window->squares[window->likeliest] ? i : window->likeliest;
    return true;
}

static double log_mean_exp(size_t count, const double *logs)
{
    double top = logs[0], sum = 0;
    for (size_t k = 1; k < count; k++)
        top = logs[k] > top ? logs[k] : top;
    for (size_t k = 0; k < count; k++)
        sum += exp(logs[k] - top);
    return top + log(sum / (double)count);
}

/* The variances are estimates, so z is Student's. This is the z^2 of a normal score as rare. */
static double normal_square(fl_estimate jump, double freedom)
{
    double square = jump.size * jump.size * jump.precision;
    return freedom < NEARLY_NORMAL ? (freedom - 0.5) * log1p(square / freedom) : square;
}

/* The factors were taken out by regression, whose error adds so much to the variance of the other
 * channels' z. It is large where a factor moves more than it was seen to within segments. */
static double leverage(const fl_joint_window *window, size_t place)
{
    const fl_panel *panel = window->panel;
    double total = 0;
    for (size_t c = 0; panel->has_factors && c < panel->count; c++)
        if (panel->channels[c].factor_squares > 0) {
            fl_contrast move =
                fl_contrast_of(&panel->channels[c], window->start, place, window->end);
            total += move.weight * move.size * move.size / panel->channels[c].factor_squares;
        }
    return total;
}

/* e^-x for x of at least 0, within 0.0003. Unlike exp, it is vectorised. */
static inline double decay(double x)
{
    double y = 1 - (x < 1024 ? x : 1024) / 1024;
    y *= y, y *= y, y *= y, y *= y, y *= y;
    y *= y, y *= y, y *= y, y *= y, y *= y;
    return y;
}

/* Adds the log of the product of 1 - share + share * factor, for each share. */
static void mix_by_chance(const fl_joint_window *window, size_t count, const double *squares,
                          double *logs)
{
    double out[FACTORS], in[FACTORS], taken = 0, occam = log1p(CLEAR) / 2;
    /* A factor above 1 is taken out first. */
#pragma omp simd reduction(+ : taken)
    for (size_t c = 0; c < count; c++) {
        double log_factor = squares[c] * (CLEAR / (1 + CLEAR) / 2) - occam;
        double small = decay(fabs(log_factor));
        out[c] = log_factor > 0 ? small : 1;
        in[c] = log_factor > 0 ? 1 : small;
        taken += log_factor > 0 ? log_factor : 0;
    }
    for (size_t k = 0; k < window->n_shares; k++) {
        double product = 1, share = window->shares[k];
#pragma omp simd reduction(* : product)
        for (size_t c = 0; c < count; c++)
            product *= out[c] + share * (in[c] - out[c]);
        logs[k] += taken + log(product);
    }
}

double fl_window_evidence(fl_joint_window *window, size_t place)
{
    const fl_panel *panel = window->panel;
    fl_panel_prefetch(panel, place);
    double total = 0, seen = 0, trust = 1 / (1 + leverage(window, place));
    double by_chance[FL_MOST_SHARES] = {0}, in_all[FL_JUMP_VARIANCES];
    for (size_t c = 0; c < panel->count;) {
        double squares[FACTORS];
        size_t count = 0;
        for (; c < panel->count && count < FACTORS; c++) {
            const fl_channel *channel = &panel->channels[c];
            fl_estimate jump = fl_window_jump(window, c, place);
            jump.precision *= channel->factor_squares > 0 ? 1 : trust;
            if (jump.precision > 0)
                total += squares[count++] = normal_square(jump, channel->freedom);
        }
        seen += (double)count;
        mix_by_chance(window, count, squares, by_chance);
    }
    fl_window_spend(window, panel->count + FINE);
    for (size_t k = 0; k < FL_JUMP_VARIANCES; k++)
        in_all[k] = total * window->shrinkage[k] - seen * window->occam[k];
    double halves[2] = {log_mean_exp(FL_JUMP_VARIANCES, in_all)};
    if (window->n_shares == 0)
        return halves[0];
    halves[1] = log_mean_exp(window->n_shares, by_chance);
    return log_mean_exp(2, halves);
}

static void take_better(fl_joint_window *window, size_t place, fl_peak *peak)
{
    double evidence = fl_window_evidence(window, place);
    if (evidence > peak->evidence)
        *peak = (fl_peak){place, evidence, 0};
}

static fl_peak climb(fl_joint_window *window, fl_peak peak)
{
    if (window->squares)
        take_better(window, window->likeliest, &peak);
    for (;;) {
        size_t centre = peak.place;
        double width = 1;
        for (int side = 0; side < 2; side++) {
            size_t room = side ? window->last - centre : centre - window->first;
            for (size_t distance = 1, stride; distance <= room; distance += stride) {
                size_t place = side ? centre + distance : centre - distance;
                double evidence = fl_window_evidence(window, place);
                stride = 1 + distance / FINE;
                if (evidence < peak.evidence - FL_NEGLIGIBLE)
                    break;
                if (evidence > peak.evidence) {
                    width *= exp(peak.evidence - evidence);
                    peak = (fl_peak){place, evidence, 0};
                }
                width += (double)stride * exp(evidence - peak.evidence);
            }
        }
        peak.log_width = log(width);
        if (peak.place + FINE > centre && peak.place < centre + FINE)
            return peak;
    }
}

fl_peak fl_window_climb(fl_joint_window *window, size_t place)
{
    return climb(window, (fl_peak){place, fl_window_evidence(window, place), 0});
}

fl_peak fl_window_best(fl_joint_window *window)
{
    size_t middle = (window->first + window->last) / 2;
    fl_peak peak = {middle, fl_window_evidence(window, middle), 0};
    /* The evidence changes faster near the ends. */
    for (size_t distance = 0; window->first + distance < middle; distance += 2 + distance / 2) {
        take_better(window, window->first + distance, &peak);
        take_better(window, window->last - distance, &peak);
    }
    if (window->squares)
        take_better(window, window->likeliest, &peak);
    return peak.evidence > 0 ? climb(window, peak) : peak;
}

double fl_pair_log_odds(fl_joint_window *window, size_t start, const fl_peak *left,
                        const fl_peak *right, size_t end, double log_rate)
{
    /* The left given the right, times the right by itself. */
    double most = fl_peak_mass(left) + 2 * log_rate + right->log_width;
    if (most - LEAST_EVIDENCE > FL_NEGLIGIBLE || !fl_window_open(window, start, end))
        return INFINITY;
    return most + fl_window_evidence(window, right->place);
}
