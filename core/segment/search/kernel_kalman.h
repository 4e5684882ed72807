/* The Kalman filter of fl_dynamics. `wave` and `slope` are constants wherever this is inlined, so a
 * model pays only for the state that it has. */

/* The mean of (level, slope, wave), and their covariances by initials. */
typedef struct {
    vec level, slope, wave, ll, ls, lw, ss, sw, ww;
} belief;

/* A sample's error of prediction, its variance, and its covariance with the state. */
typedef struct {
    vec error, variance, level, slope, wave;
} innovation;

/* What holds for every candidate at one sample. */
typedef struct {
    double y, elapsed;
    vec white, walk, bend, rho, wave;
} sample_terms;

/* This share of jumps is Cauchy, so that one tall jump does not set the size of the others. */
static const double TALL_SHARE = 0.1;

/* Of jumps that have a direction, this share goes against it, as a motor slips back. */
static const double BACKWARDS = 0.1;

/* Edges differ in shape. So the part of a lagged jump that is still to come is uncertain, with this
 * coefficient of variation. */
static const double EDGE_SPREAD = 0.3;

INLINE sample_terms terms_at(const fl_view *view, const fl_dynamics *model, size_t i, bool first,
                             bool wave)
{
    double elapsed = first ? 0 : view->time ? view->time[i] - view->time[i - 1] : 1;
    double scale = fl_view_scale(view, i);
    vec walk = load(model->walk), bend = load(model->bend), time = splat(elapsed);
    /* The scale is that of the differences of neighbours, so it holds for the drift only as far as
     * the drift makes those. A price's moves grow with it, and a sensor's slow drift does not. */
    if (view->scale)
        time *= 1 + (scale - 1) * (walk + bend) /
                        (walk + bend + load(model->white) + load(model->wave));
    sample_terms now = {.y = view->series.y[i],
                        .elapsed = elapsed,
                        .white = load(model->white) * fl_view_variance(view, i) + view->floor,
                        .walk = walk * time,
                        .bend = bend * time,
                        .rho = load(model->rho),
                        .wave = load(model->wave) * scale};
    /* Across a gap the wave decays for the nearest power of two of samples. */
    for (double left = elapsed; wave && left > M_SQRT2 && now.rho[0] > 0.01; left /= 2) {
        now.wave *= 1 + now.rho * now.rho;
        now.rho *= now.rho;
    }
    return now;
}

INLINE void predict(belief *b, const sample_terms *now, bool wave, bool slope)
{
    b->ll += now->walk;
    if (slope) {
        vec ls = b->ls + now->elapsed * b->ss;
        b->level += now->elapsed * b->slope;
        b->ll += now->elapsed * (b->ls + ls);
        b->ls = ls;
        b->ss += now->bend;
    }
    if (wave && slope) {
        b->lw += now->elapsed * b->sw;
        b->sw *= now->rho;
    }
    if (wave) {
        b->wave *= now->rho;
        b->lw *= now->rho;
        b->ww = now->rho * now->rho * b->ww + now->wave;
    }
}

INLINE innovation innovate(const belief *b, const sample_terms *now, bool wave)
{
    if (!wave)
        return (innovation){now->y - b->level, b->ll + now->white, b->ll, b->ls, splat(0)};
    vec level = b->ll + b->lw, own = b->lw + b->ww;
    return (innovation){now->y - b->level - b->wave, level + own + now->white, level, b->ls + b->sw,
                        own};
}

/* `precision` is that of the innovation, times the probability that the sample is no outlier. */
INLINE void correct(belief *b, const innovation *in, vec precision, bool wave, bool slope)
{
    vec level = in->level * precision, rate = in->slope * precision, own = in->wave * precision;
    b->level += level * in->error;
    b->ll -= level * in->level;
    if (slope) {
        b->slope += rate * in->error;
        b->ls -= level * in->slope;
        b->ss -= rate * in->slope;
    }
    if (wave) {
        b->wave += own * in->error;
        b->lw -= level * in->wave;
        b->ww -= own * in->wave;
    }
    if (wave && slope)
        b->sw -= rate * in->wave;
}

/* A jump's density, and how it enters the state. */
typedef struct {
    vec density, precision;
    vec level, wave; /* the gains that the jump adds */
} jump;

/* Moves the belief by the mean of a jump, forwards or backwards as the sample suggests, and returns
 * the share of jumps that go that way. */
INLINE vec expect_jump(belief *b, innovation *in, const fl_dynamics *model, vec reach, bool wave)
{
    vec mean = load(model->jump_mean);
    words backwards = (words)(in->error * mean < 0);
    mean = (vec)((words)mean ^ (backwards & (words)splat(-0.0)));
    in->error -= mean;
    b->level += mean * reach;
    if (wave)
        b->wave += mean * (1 - reach);
    return (vec)((backwards & (words)splat(BACKWARDS)) |
                 (~backwards & (words)splat(1 - BACKWARDS)));
}

/* Takes the sample as the first after a jump. `variance` is that of the jump's effect on this
 * sample, and `reach` its whole size over that effect. With g = (reach, 0, 1 - reach), this is
 * P += variance g g' and a correction, arranged so that a huge variance cancels nothing. */
INLINE jump take_jump(belief *b, const innovation *in, vec variance, vec reach, bool wave,
                      bool slope)
{
    vec total = in->variance + variance, width = root_of(total), inverse = 1 / total;
    vec squared = in->error * in->error, z2 = squared * inverse;
    vec density = (1 - TALL_SHARE) * width * inverse * normal(z2) +
                  TALL_SHARE * cauchy(in->error, width, total);
    /* From about 3 sigma on, the jump is a tall one, and as wide as it needs to be. */
    variance += squared * (1.0 / 81) * z2 * z2;
    vec precision = 1 / (in->variance + variance);

    vec share = variance * precision, level = share * reach, own = share - level;
    correct(b, in, precision, wave, slope);
    b->level += level * in->error;
    b->ll += level * (reach * in->variance - 2 * in->level);
    if (slope)
        b->ls -= level * in->slope;
    if (wave) {
        b->wave += own * in->error;
        b->lw += own * (reach * in->variance - in->level) - level * in->wave;
        b->ww += own * ((1 - reach) * in->variance - 2 * in->wave);
        vec spread = EDGE_SPREAD * own * in->error;
        b->ll += spread * spread;
        b->lw -= spread * spread;
        b->ww += spread * spread;
    }
    if (wave && slope)
        b->sw -= own * in->slope;
    return (jump){density, precision, level, own};
}

INLINE vec reach_of(const fl_dynamics *model)
{
    return model->lagged ? 1 / (1 - load(model->rho)) : splat(1);
}

/* The slope at the start of samples first to end - 1. It may be that of a line that has the data's
 * spread as its standard deviation, and as large as the bends would make it by the end. */
INLINE vec first_slope_variance(const fl_view *view, const fl_dynamics *model, size_t first,
                                size_t end)
{
    double span = fl_view_time(view, end - 1) - fl_view_time(view, first) + 1;
    return 12 * pow(view->spread / span, 2) + span * load(model->bend);
}

/* A group starts with a jump from 0. */
INLINE belief first_belief(const sample_terms *now, vec slope_variance, bool wave, bool slope)
{
    return (belief){.ss = slope ? slope_variance : splat(0),
                    .ww = wave ? now->wave / (1 - now->rho * now->rho) : splat(0)};
}

/* Takes the sample as an inlier, as far as it is likely to be one, and returns its density. */
INLINE vec take_sample(belief *b, const innovation *in, vec inlier_rate, vec outlier, vec *taken,
                       bool wave, bool slope)
{
    vec precision = 1 / in->variance;
    vec inlier =
        inlier_rate * root_of(in->variance) * precision * normal(in->error * in->error * precision);
    *taken = precision * inlier / (inlier + outlier);
    correct(b, in, *taken, wave, slope);
    return inlier + outlier;
}

INLINE vec outlier_density(const fl_dynamics *model, const innovation *in)
{
    vec width = load(model->outlier_width) * root_of(in->variance);
    vec error = in->error - load(model->outlier_mean);
    return load(model->outlier_rate) * cauchy(error, width, width * width);
}
