/* The passes of Baum and Welch for states beneath AR(1) noise (Hamilton 1989). A sample's error
 * depends on the state before it too, so each sample takes a row of densities for each such state:
 *
 *     error = (y[i] - mean[to]) - rho (y[i - 1] - mean[from]). */

/* The noise is not carried across a gap, nor into a group. */
INLINE double rho_at(const fl_view *view, const fl_markov *model, size_t i, size_t first)
{
    return i == first || fl_view_follows_gap(view, i) ? 0 : model->rho;
}

/* `noise` is that of an innovation. Where rho is 0, the sample has the noise's whole variance. */
INLINE emission emit_after(const fl_view *view, const fl_markov *model, size_t i, size_t from,
                           double rho, noise_terms noise)
{
    double root = rho > 0 ? 1 : sqrt(1 - model->rho * model->rho);
    if (view->scale || view->series.w)
        noise = noise_at(view, model, i);
    noise = (noise_terms){noise.precision * (root * root), noise.peak * root, noise.width / root};
    double carried = rho > 0 ? rho * (view->series.y[i - 1] - model->mean[from]) : 0;
    return emission_of(model, view->series.y[i] - carried, noise);
}

TARGET static fl_status expect_correlated(const fl_context *ctx, const fl_view *view,
                                          const fl_markov *model, float (*forward)[FL_LANES],
                                          fl_expectation *sums, const fl_posterior *out)
{
    noise_terms noise = noise_at(view, model, 0);
    vec pairs[LANES] = {0}, samples = {0}, inliers = {0}, weight = {0}, deviation = {0},
        squares = {0};
    row *stored = (row *)forward;
    *sums = (fl_expectation){0};
    for (size_t g = 0; g < view->series.n_groups; g++) {
        size_t first = fl_group_start(&view->series, g), end = fl_group_start(&view->series, g + 1);
        double product = 1;
        vec filtered = load(model->share);
        for (size_t i = first; i < end; i++) {
            if (fl_should_stop_every(ctx, i, POLL))
                return FL_ESTOPPED;
            double rho = rho_at(view, model, i, first);
            vec joint = splat(0);
            for (size_t from = 0; from < model->count; from++)
                joint += filtered[from] *
                         load(i == first ? model->share : model->transition[from]) *
                         emit_after(view, model, i, from, rho, noise).total;
            double total = sum_of(joint);
            filtered = joint / total;
            stored[i] = __builtin_convertvector(filtered + 1e-30, row);
            multiply_likelihood(total, &product, &sums->log_likelihood);
        }
        sums->log_likelihood += log(product);

        /* The density of the later samples, up to a factor, given the state at i. */
        vec later = splat(1);
        for (size_t i = end; i-- > first;) {
            double rho = rho_at(view, model, i, first), total = 0;
            vec before =
                i == first ? load(model->share) : __builtin_convertvector(stored[i - 1], vec);
            vec onward[LANES], earlier = splat(0), chance = splat(0), cleaned = splat(0);
            emission density[LANES];
            for (size_t from = 0; from < model->count; from++) {
                density[from] = emit_after(view, model, i, from, rho, noise);
                onward[from] = load(i == first ? model->share : model->transition[from]) * later;
                earlier[from] = sum_of(onward[from] * density[from].total);
                total += before[from] * earlier[from];
            }
            double precision =
                (rho > 0 ? 1 : 1 - model->rho * model->rho) / fl_view_variance(view, i);
            for (size_t from = 0; from < model->count; from++) {
                vec prior = onward[from] * (before[from] / total), error = density[from].error;
                vec pair = prior * density[from].total, clean = prior * density[from].inlier;
                vec weighed = clean * precision;
                pairs[from] += i > first ? pair : splat(0);
                chance += pair;
                cleaned += clean;
                /* The error falls by 1 with the mean of `to`, and rises by rho with that of `from`.
                 */
                double all = sum_of(weighed), pull = sum_of(weighed * error);
                vec own = (vec)((words)(lane_numbers() == from) & (words)splat(1));
                deviation += weighed * error - own * (rho * pull);
                weight += weighed + own * (rho * rho * all - 2 * rho * weighed);
                squares += weighed * error * error;
                double residual = rho > 0 ? view->series.y[i - 1] - model->mean[from] : 0;
                sums->lagged_products += pull * residual;
                sums->lagged_squares += all * residual * residual;
            }
            samples += chance;
            inliers += cleaned;
            later = earlier / total;
            if (out)
                summarise(model, chance, cleaned, i, out);
        }
    }
    store_sums(samples, inliers, weight, deviation, squares, sums);
    for (int k = 0; k < LANES; k++)
        store(sums->transitions[k], pairs[k]);
    return FL_OK;
}
