/* The forward and backward passes of a hidden Markov model (Rabiner 1989), a state in each lane. */

typedef float row __attribute__((vector_size(4 * LANES), aligned(4)));

/* A sample's density in each state, and the part of that in which it is no outlier. */
typedef struct {
    vec error, total, inlier;
} emission;

/* The precision of a sample in each state, its square root, and the width of an outlier. */
typedef struct {
    vec precision, peak, width;
} noise_terms;

INLINE noise_terms noise_at(const fl_view *view, const fl_markov *model, size_t i)
{
    vec precision = 1 / (load(model->variance) * fl_view_variance(view, i) + view->floor);
    vec peak = root_of(precision);
    return (noise_terms){precision, peak, FL_USUAL_OUTLIER_WIDTH / peak};
}

INLINE emission emission_of(const fl_markov *model, double y, noise_terms noise)
{
    vec error = y - load(model->mean);
    vec inlier = (1 - model->outlier_rate) * noise.peak * normal(error * error * noise.precision);
    vec wild = model->outlier_rate * cauchy(error, noise.width, noise.width * noise.width);
    return (emission){error, inlier + wild, inlier};
}

INLINE emission emit(const fl_view *view, const fl_markov *model, size_t i, noise_terms usual)
{
    return emission_of(model, view->series.y[i],
                       view->scale || view->series.w ? noise_at(view, model, i) : usual);
}

/* A running product of densities moves into the logarithm before it leaves the range of doubles. */
INLINE void multiply_likelihood(double density, double *product, double *log_likelihood)
{
    *product *= density;
    if (*product < FAR_FROM_UNDERFLOW || *product > 1 / FAR_FROM_UNDERFLOW) {
        *log_likelihood += log(*product);
        *product = 1;
    }
}

INLINE double sum_of(vec v)
{
    return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
}

/* The sum of the rows, each times its lane of v. */
INLINE vec combine(vec v, const vec *rows)
{
    return ((v[0] * rows[0] + v[1] * rows[1]) + (v[2] * rows[2] + v[3] * rows[3])) +
           ((v[4] * rows[4] + v[5] * rows[5]) + (v[6] * rows[6] + v[7] * rows[7]));
}

INLINE void summarise(const fl_markov *model, vec chance, vec inliers, size_t i,
                      const fl_posterior *out)
{
    if (out->state) {
        double of_level[LANES] = {0};
        uint8_t best = 0;
        for (size_t k = 0; k < model->count; k++) {
            uint8_t level = fl_first_twin(model, k);
            of_level[level] += chance[k];
            best = of_level[level] > of_level[best] ? level : best;
        }
        out->state[i] = best;
    }
    if (out->chances)
        ((row *)out->chances)[i] = __builtin_convertvector(chance, row);
    if (out->outlier)
        out->outlier[i] = sum_of(inliers) < 0.5;
    if (out->mean)
        out->mean[i] = sum_of(chance * load(model->mean));
    if (out->variance)
        out->variance[i] = sum_of(chance * load(model->variance));
}

INLINE void store_sums(vec samples, vec inliers, vec weight, vec deviation, vec squares,
                       fl_expectation *sums)
{
    sums->outliers = sum_of(samples - inliers);
    store(sums->samples, samples);
    store(sums->inliers, inliers);
    store(sums->weight, weight);
    store(sums->deviation, deviation);
    store(sums->squares, squares);
}

TARGET static fl_status expect(const fl_context *ctx, const fl_view *view, const fl_markov *model,
                               float (*forward)[FL_LANES], fl_expectation *sums,
                               const fl_posterior *out)
{
    vec from[LANES], to[LANES], pairs[LANES] = {0};
    for (int i = 0; i < LANES; i++)
        for (int j = 0; j < LANES; j++)
            from[i][j] = to[j][i] = model->transition[i][j];
    noise_terms noise = noise_at(view, model, 0);
    vec samples = {0}, inliers = {0}, weight = {0}, deviation = {0}, squares = {0};
    double log_likelihood = 0, product = 1;
    row *stored = (row *)forward;

    for (size_t g = 0; g < view->series.n_groups; g++) {
        size_t first = fl_group_start(&view->series, g), end = fl_group_start(&view->series, g + 1);
        vec ahead = load(model->share);
        for (size_t i = first; i < end; i++) {
            if (fl_should_stop_every(ctx, i, POLL))
                return FL_ESTOPPED;
            vec joint = ahead * emit(view, model, i, noise).total;
            double total = sum_of(joint), inverse = 1 / total;
            ahead = combine(joint, from) * inverse;
            /* Single precision would go subnormal, which is slow. */
            stored[i] = __builtin_convertvector(joint * inverse + 1e-30, row);
            multiply_likelihood(total, &product, &log_likelihood);
        }
        /* The density of the later samples, up to a factor, given the next state. */
        vec later = splat(0);
        for (size_t i = end; i-- > first;) {
            emission density = emit(view, model, i, noise);
            vec filtered = __builtin_convertvector(stored[i], vec);
            vec behind = i + 1 < end ? combine(later, to) : splat(1);
            double inverse = 1 / sum_of(filtered * behind);
            vec scaled = filtered * inverse, chance = scaled * behind;
            UNROLLED
            for (int k = 0; k < LANES; k++)
                pairs[k] += scaled[k] * later;
            later = density.total * behind * inverse;

            vec clean = chance * (density.inlier / density.total);
            vec weighed = clean * (1 / fl_view_variance(view, i));
            samples += chance;
            inliers += clean;
            weight += weighed;
            deviation += weighed * density.error;
            squares += weighed * density.error * density.error;
            if (out)
                summarise(model, chance, clean, i, out);
        }
    }
    sums->log_likelihood = log_likelihood + log(product);
    store_sums(samples, inliers, weight, deviation, squares, sums);
    for (int k = 0; k < LANES; k++)
        store(sums->transitions[k], pairs[k] * from[k]);
    return FL_OK;
}
