/* The likelihood of a level that jumps at unknown places (Fearnhead and Liu 2007). One Kalman
 * filter is kept for each of a few candidates for the last jump. At each sample the likeliest
 * spawns a new one, and two neighbours merge. Lane 0 makes those choices for all, so the lanes'
 * likelihoods differ smoothly. */

/* Enough blocks to estimate the products of seven scores, and few enough logarithms. */
enum { FEWEST_BLOCKS = 128, LONGEST_BLOCK = 16 };

/* Oldest first. A slot holds the candidate's belief and weight. */
typedef struct {
    size_t count;
    uint32_t start[FL_MOST_CANDIDATES + 1], slot[FL_MOST_CANDIDATES + 1];
} candidates;

/* Merges the neighbours whose merging loses least: the lighter's weight, times a measure of how far
 * apart their ages are. So the ages stay spread, and a faint jump has time to show. */
INLINE void merge_two(candidates *alive, vec *weight, size_t now)
{
    size_t chosen = 0;
    double least = INFINITY;
    for (size_t k = 0; k + 1 < alive->count; k++) {
        double older = (double)(now + 1 - alive->start[k]);
        double younger = (double)(now + 1 - alive->start[k + 1]);
        double a = weight[alive->slot[k]][0], b = weight[alive->slot[k + 1]][0];
        double loss = (a < b ? a : b) * ((older - younger) * (older - younger) / (older * younger));
        chosen = loss < least ? k : chosen;
        least = loss < least ? loss : least;
    }
    uint32_t first = alive->slot[chosen], second = alive->slot[chosen + 1];
    size_t gone = chosen + (weight[first][0] >= weight[second][0]);
    uint32_t freed = alive->slot[gone];
    weight[first + second - freed] = weight[first] + weight[second];
    alive->count--;
    for (size_t k = 0; k < alive->count; k++) {
        alive->start[k] = alive->start[k + (k >= gone)];
        alive->slot[k] = alive->slot[k + (k >= gone)];
    }
    alive->slot[alive->count] = freed;
}

/* Takes the logarithms of a block's likelihoods. */
INLINE void add_block(fl_likelihood *sums, vec product)
{
    vec logs = log_of(product), score = logs - logs[0];
    store(sums->total, load(sums->total) + logs);
    UNROLLED
    for (int lane = 1; lane < LANES; lane++)
        store(sums->products[lane], load(sums->products[lane]) + score[lane] * score);
    sums->blocks++;
}

INLINE fl_status filter_group(const fl_context *ctx, const fl_view *view, const fl_dynamics *model,
                              size_t most, size_t g, fl_likelihood *sums, uint32_t *start,
                              bool wave, bool slope)
{
    size_t first = fl_group_start(&view->series, g), end = fl_group_start(&view->series, g + 1);
    size_t block = 1 + view->series.n / FEWEST_BLOCKS, in_block = 1, lead = 0;
    block = block < LONGEST_BLOCK ? block : LONGEST_BLOCK;
    belief beliefs[FL_MOST_CANDIDATES + 1];
    vec weight[FL_MOST_CANDIDATES + 1];
    candidates alive = {.count = 1, .start = {(uint32_t)first}};
    for (uint32_t k = 0; k <= most; k++)
        alive.slot[k] = k;
    vec rate = load(model->jump_rate), outlier_rate = load(model->outlier_rate);
    vec reach = reach_of(model);

    sample_terms now = terms_at(view, model, first, true, wave);
    beliefs[0] = first_belief(&now, first_slope_variance(view, model, first, end), wave, slope);
    innovation in = innovate(&beliefs[0], &now, wave);
    vec spread = splat(view->spread * view->spread);
    vec product = take_jump(&beliefs[0], &in, spread, splat(1), wave, slope).density;
    vec total = weight[0] = splat(1);
    if (start)
        start[first] = (uint32_t)first;

    for (size_t i = first + 1; i < end; i++) {
        if (fl_should_stop_every(ctx, i, POLL))
            return FL_ESTOPPED;
        now = terms_at(view, model, i, false, wave);
        vec stay = (1 - rate) / total;

        uint32_t born = alive.slot[alive.count];
        const belief *parent = &beliefs[lead];
        belief child = {.level = parent->level, .ll = parent->ll};
        if (slope || wave)
            child = *parent;
        predict(&child, &now, wave, slope);
        in = innovate(&child, &now, wave);
        vec outlier = outlier_density(model, &in);
        total = model->directed ? rate * expect_jump(&child, &in, model, reach, wave) : rate;
        total *= take_jump(&child, &in, load(model->jump_variance), reach, wave, slope).density;
        weight[born] = total;
        beliefs[born].level = child.level;
        beliefs[born].ll = child.ll;
        if (slope || wave)
            beliefs[born] = child;

        for (size_t k = 0; k < alive.count; k++) {
            uint32_t slot = alive.slot[k];
            predict(&beliefs[slot], &now, wave, slope);
            in = innovate(&beliefs[slot], &now, wave);
            vec taken;
            weight[slot] *= stay * take_sample(&beliefs[slot], &in, 1 - outlier_rate, outlier,
                                               &taken, wave, slope);
            total += weight[slot];
        }
        alive.start[alive.count++] = (uint32_t)i;
        if (alive.count > most)
            merge_two(&alive, weight, i);

        size_t best = 0;
        double heaviest = 0;
        for (size_t k = 0; k < alive.count; k++) {
            double w = weight[alive.slot[k]][0];
            best = w > heaviest ? k : best;
            heaviest = w > heaviest ? w : heaviest;
        }
        lead = alive.slot[best];
        if (start)
            start[i] = alive.start[best];

        if (in_block++ == block || product[0] < FAR_FROM_UNDERFLOW) {
            add_block(sums, product);
            product = splat(1);
            in_block = 1;
        }
        product *= total;
    }
    add_block(sums, product);
    return FL_OK;
}

TARGET static fl_status filter(const fl_context *ctx, const fl_view *view, const fl_dynamics *model,
                               size_t most, fl_likelihood *sums, uint32_t *start)
{
    *sums = (fl_likelihood){0};
    fl_status status = FL_OK;
    for (size_t g = 0; g < view->series.n_groups && status == FL_OK; g++) {
        if (model->has_wave && model->has_slope)
            status = filter_group(ctx, view, model, most, g, sums, start, true, true);
        else if (model->has_wave)
            status = filter_group(ctx, view, model, most, g, sums, start, true, false);
        else if (model->has_slope)
            status = filter_group(ctx, view, model, most, g, sums, start, false, true);
        else
            status = filter_group(ctx, view, model, most, g, sums, start, false, false);
    }
    return status;
}
