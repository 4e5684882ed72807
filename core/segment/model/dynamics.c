/* The parts that live in the state of the search for free levels: a wave (AR(1) noise), a lag
 * (jumps that settle as the wave does), a random walk and a slope. The likelihood has several
 * maxima, so each offers starts that span its range, and one pass picks among them. */
#include <math.h>

#include "core/segment/model/parts.h"

/* A wave's size and memory are seldom both well determined, so BIC overcharges it by about so
 * many nats. */
static const double WAVE_REFUND = 3;
/* A trend bends only a few times, however many samples it has. So the size of its bends is known
 * only roughly, and costs so many nats in place of BIC's price. */
static const double BEND_COST = 1;

/* Sets start k, from 0 to FL_LANES - 1. */
typedef void starter(size_t k, fl_free_levels *levels);

static fl_status pick_start(const fl_context *ctx, const fl_view *data, bool fresh, starter *set,
                            fl_candidate *candidate)
{
    fl_free_levels *levels = &candidate->model.levels, starts[FL_LANES];
    if (fresh) {
        /* Jumps may have stood in for the part, so they start rarer and taller. */
        double rare = log(2 / (double)data->series.n);
        levels->log[FL_JUMP_RATE] = (levels->log[FL_JUMP_RATE] + rare) / 2;
        levels->log[FL_JUMP_SIZE] = fmax(levels->log[FL_JUMP_SIZE], log(4));
    }
    for (size_t k = 0; k < FL_LANES; k++) {
        starts[k] = *levels;
        if (fresh || k > 0)
            set(k, &starts[k]);
    }
    return fl_pick_start(ctx, data, starts, candidate);
}

/* Gives a share of the variance of neighbours' differences, which is 2, to the parameter. */
static void share_noise(fl_free_levels *levels, fl_parameter parameter, double share)
{
    levels->log[parameter] = log(2 * share) / 2;
    if (share > 0.1)
        levels->log[FL_WHITE] = log1p(-share) / 2;
}

static void start_wave(size_t k, fl_free_levels *levels)
{
    static const struct {
        double memory, share;
    } starts[FL_LANES] = {{6, 0.15}, {2, 0.8},   {5, 0.9},    {20, 0.9},
                          {3, 0.15}, {10, 0.03}, {30, 0.005}, {15, 0.0002}};
    levels->log[FL_MEMORY] = log(starts[k].memory);
    share_noise(levels, FL_WAVE_SIZE, starts[k].share);
}

static void start_lag(size_t k, fl_free_levels *levels)
{
    static const struct {
        double memory, share;
    } starts[FL_LANES] = {{6, 0.15}, {2, 0.8},  {4, 0.9},   {10, 0.9},
                          {2, 1e-3}, {5, 1e-3}, {10, 1e-4}, {20, 1e-4}};
    /* The jumps so far were the pieces of each edge. */
    levels->log[FL_JUMP_SIZE] += starts[k].share < 0.01 ? log(starts[k].memory) : 0;
    levels->log[FL_MEMORY] = log(starts[k].memory);
    share_noise(levels, FL_WAVE_SIZE, starts[k].share);
}

/* Start k's place in a geometric series of sizes. Lane 0 steers the pass, so it gets the middle. */
static double rank_of(size_t k)
{
    return (double)((k + FL_LANES / 2 - 1) % FL_LANES);
}

static void start_walk(size_t k, fl_free_levels *levels)
{
    share_noise(levels, FL_WALK_SIZE, 0.9 * pow(0.42, rank_of(k)));
}

static void start_slope(size_t k, fl_free_levels *levels)
{
    share_noise(levels, FL_BEND, 0.05 * pow(0.03, rank_of(k)));
}

/* In a few dozen samples, a staircase and a slope are a near tie, which the steps should win. */
static double drift_margin(const fl_view *data)
{
    return 4 * pow(fmin(32 / (double)data->series.n, 1), 2);
}

fl_status fl_estimate_wave(const fl_context *ctx, const fl_view *data, bool fresh,
                           fl_candidate *candidate)
{
    candidate->model.costs[FL_PART_WAVE] = -WAVE_REFUND;
    return pick_start(ctx, data, fresh, start_wave, candidate);
}

fl_status fl_estimate_lag(const fl_context *ctx, const fl_view *data, bool fresh,
                          fl_candidate *candidate)
{
    return pick_start(ctx, data, fresh, start_lag, candidate);
}

fl_status fl_estimate_walk(const fl_context *ctx, const fl_view *data, bool fresh,
                           fl_candidate *candidate)
{
    candidate->model.costs[FL_PART_WALK] = drift_margin(data);
    return pick_start(ctx, data, fresh, start_walk, candidate);
}

fl_status fl_estimate_slope(const fl_context *ctx, const fl_view *data, bool fresh,
                            fl_candidate *candidate)
{
    double bic = 0.5 * log((double)data->series.n);
    candidate->model.costs[FL_PART_SLOPE] = drift_margin(data) + BEND_COST - bic;
    return pick_start(ctx, data, fresh, start_slope, candidate);
}
