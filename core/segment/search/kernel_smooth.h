/* The disturbance smoother (Durbin and Koopman 2012, section 4.5), for known jumps. */

/* Beside the noise, a variance so large that a prior has no say. */
static const double DIFFUSE = 1e6;

/* A jump that is known to be there may have any size. */
INLINE jump take_known_jump(belief *b, const innovation *in, vec reach, bool wave, bool slope)
{
    return take_jump(b, in, DIFFUSE * (in->variance + in->error * in->error), reach, wave, slope);
}

INLINE fl_gain gain_of(const innovation *in, const jump *taken)
{
    double precision = taken->precision[0];
    return (fl_gain){in->level[0] * precision + taken->level[0], in->slope[0] * precision,
                     in->wave[0] * precision + taken->wave[0], in->error[0] * precision};
}

/* One Kalman filter through a group. */
INLINE fl_status filter_known_jumps(const fl_context *ctx, const fl_view *view,
                                    const fl_dynamics *model, size_t first, size_t end,
                                    const bool *last, fl_gain *gains, const fl_track *track,
                                    bool wave, bool slope)
{
    vec outlier_rate = load(model->outlier_rate), reach = reach_of(model);
    sample_terms now = terms_at(view, model, first, true, wave);
    belief b = first_belief(&now, first_slope_variance(view, model, first, end), wave, slope);
    for (size_t i = first; i < end; i++) {
        if (fl_should_stop_every(ctx, i, POLL))
            return FL_ESTOPPED;
        now = terms_at(view, model, i, i == first, wave);
        if (i > first)
            predict(&b, &now, wave, slope);
        innovation in = innovate(&b, &now, wave);
        jump taken = {0};
        bool outlier = false;
        double error = 0;
        if (i == first || last[i - 1]) {
            taken = take_known_jump(&b, &in, i == first ? splat(1) : reach, wave, slope);
        } else {
            vec wild = outlier_density(model, &in);
            vec density =
                take_sample(&b, &in, 1 - outlier_rate, wild, &taken.precision, wave, slope);
            outlier = 2 * wild[0] > density[0];
            error = in.error[0];
        }
        track->outlier[i] = outlier;
        if (track->innovation)
            track->innovation[i] = error / sqrt(in.variance[0]);
        if (gains)
            gains[i] = gain_of(&in, &taken);
    }
    return FL_OK;
}

/* Backwards, r is the gradient of the later samples' log-likelihood in the state. A disturbance is
 * its variance times r. They are kept in the gains, and then summed forwards. */
INLINE void integrate_drift(const fl_view *view, const fl_dynamics *model, size_t first, size_t end,
                            fl_gain *gains, double *drift)
{
    double level = 0, slope = 0, wave = 0;
    for (size_t i = end; i-- > first;) {
        sample_terms now = terms_at(view, model, i, i == first, model->has_wave);
        fl_gain *gain = &gains[i];
        double smoothing_error =
            gain->innovation - gain->level * level - gain->slope * slope - gain->wave * wave;
        level += smoothing_error;
        wave = (wave + smoothing_error) * now.rho[0];
        gain->level = now.walk[0] * level;
        gain->slope =
            (i == first ? first_slope_variance(view, model, first, end)[0] : now.bend[0]) * slope;
        gain->innovation = now.elapsed;
        slope += now.elapsed * level;
    }
    level = slope = 0;
    for (size_t i = first; i < end; i++) {
        drift[i] = level += gains[i].innovation * slope + gains[i].level;
        slope += model->has_slope ? gains[i].slope : 0;
    }
}

TARGET static fl_status smooth(const fl_context *ctx, const fl_view *view, const fl_dynamics *model,
                               const bool *last, fl_gain *gains, const fl_track *track)
{
    for (size_t g = 0; g < view->series.n_groups; g++) {
        size_t first = fl_group_start(&view->series, g), end = fl_group_start(&view->series, g + 1);
        if (model->has_wave || model->has_slope)
            FL_TRY(filter_known_jumps(ctx, view, model, first, end, last, gains, track,
                                      model->has_wave, model->has_slope));
        else
            FL_TRY(
                filter_known_jumps(ctx, view, model, first, end, last, gains, track, false, false));
        if (track->drift)
            integrate_drift(view, model, first, end, gains, track->drift);
    }
    return FL_OK;
}
