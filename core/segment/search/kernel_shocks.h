/* What a further jump would be at each place, from one pass of the filter and one of the smoother
 * (de Jong and Penzer 1998). Backwards, r and N are the gradient and curvature of the later
 * samples' log-likelihood in the state. A jump that enters it as g has the estimate g'r / g'Ng, of
 * precision g'Ng. */

INLINE fl_status filter_window(const fl_context *ctx, const fl_view *view, const fl_dynamics *model,
                               const fl_shocks *out, bool wave, bool slope)
{
    sample_terms now = terms_at(view, model, out->first, true, wave);
    belief b = first_belief(&now, splat(DIFFUSE), wave, slope);
    /* An earlier jump may still be settling. */
    b.ww *= model->lagged ? DIFFUSE : 1;
    bool jumped = true;
    for (size_t i = out->first; i < out->limit; i++) {
        if (fl_should_stop_every(ctx, i, POLL))
            return FL_ESTOPPED;
        now = terms_at(view, model, i, i == out->first, wave);
        predict(&b, &now, wave, slope);
        innovation in = innovate(&b, &now, wave);
        jumped = jumped || ((i <= out->start || i >= out->end) && out->last[i - 1]);
        jump taken = {0};
        if (!out->outlier[i] && jumped)
            taken = take_known_jump(&b, &in, reach_of(model), wave, slope), jumped = false;
        else if (!out->outlier[i])
            correct(&b, &in, taken.precision = 1 / in.variance, wave, slope);
        out->gains[i - out->first] = gain_of(&in, &taken);
        out->precision[i] = taken.precision[0];
    }
    return FL_OK;
}

INLINE void smooth_window(const fl_view *view, const fl_dynamics *model, const fl_shocks *out,
                          bool wave, bool slope)
{
    /* By initials, as in a belief. */
    double l = 0, s = 0, w = 0, ll = 0, ls = 0, lw = 0, ss = 0, sw = 0, ww = 0;
    double settling = model->lagged ? model->rho[0] : 0;
    for (size_t i = out->limit - 1; i > out->start; i--) {
        /* r += z (v / F - k'r) and N += z z' (1 / F + k'Nk) - z (Nk)' - (Nk) z', for z = (1, 0, 1).
         */
        fl_gain k = out->gains[i - out->first];
        double nl = ll * k.level + ls * k.slope + lw * k.wave;
        double ns = ls * k.level + ss * k.slope + sw * k.wave;
        double nw = lw * k.level + sw * k.slope + ww * k.wave;
        double smoothing_error = k.innovation - k.level * l - k.slope * s - k.wave * w;
        double curvature = out->precision[i] + k.level * nl + k.slope * ns + k.wave * nw;
        l += smoothing_error, ll += curvature - 2 * nl, ls -= ns;
        if (wave)
            w += smoothing_error, lw += curvature - nl - nw, sw -= ns, ww += curvature - 2 * nw;

        double precision = ll - settling * (2 * lw - settling * ww);
        out->precision[i] = precision > 0 ? precision : 0;
        out->size[i] = precision > 0 ? (l - settling * w) / precision : 0;

        sample_terms now = terms_at(view, model, i, false, wave);
        double rho = now.rho[0], elapsed = now.elapsed;
        if (slope) {
            s += elapsed * l;
            ss += elapsed * (2 * ls + elapsed * ll);
            ls += elapsed * ll;
            sw += elapsed * lw;
        }
        w *= rho, lw *= rho, sw *= rho, ww *= rho * rho;
    }
}

TARGET static fl_status shocks(const fl_context *ctx, const fl_view *view, const fl_dynamics *model,
                               const fl_shocks *out)
{
    FL_TRY(filter_window(ctx, view, model, out, model->has_wave, model->has_slope));
    smooth_window(view, model, out, model->has_wave, model->has_slope);
    return FL_OK;
}
