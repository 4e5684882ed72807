/* A tour visits the vertices so that those close in it are close in the graph, and is cut into
 * windows. Each window is a short series, whose noise is that of its vertices. */
#include "core/graph/noise.h"

#include "core/base/select.h"
#include "core/signal/noise.h"

enum { STRIP = 16, WINDOW = STRIP * STRIP };

/* Marks a vertex of a tour that does not continue from the one before. */
static const uint32_t FRESH = UINT32_C(1) << 31;

/* Depth first, which crosses no edge more than twice, and so has at most twice the jumps. */
static fl_status tour_depth_first(const fl_context *ctx, const fl_network *network, uint32_t *tour)
{
    FL_SCRATCH(scratch, ctx);
    fl_pace pace = {.ctx = ctx};
    uint32_t *path = fl_scratch_take(&scratch, network->n, sizeof *path); /* its arcs */
    bool *seen = fl_scratch_zeroed(&scratch, network->n, sizeof *seen);
    if (!path || !seen)
        return FL_ENOMEM;
    for (uint32_t seed = 0; seed < network->n; seed++) {
        if (seen[seed])
            continue;
        seen[seed] = true;
        *tour++ = seed | FRESH;
        for (uint32_t v = seed, a = network->first[v], depth = 0;;) {
            while (a < network->first[v + 1] && seen[network->arcs[a].head])
                a++;
            if (a < network->first[v + 1]) {
                path[depth++] = a;
                *tour++ = v = network->arcs[a].head;
                seen[v] = true;
                a = network->first[v];
                FL_TRY(fl_network_poll(network, v, &pace));
            } else if (depth > 0) {
                a = path[--depth];
                v = network->arcs[network->arcs[a].sister].head;
            } else {
                break;
            }
        }
    }
    return FL_OK;
}

/* Row by row along strips of an image, down one and up the next, so that a window is compact. */
static void tour_strips(const fl_network *network, uint32_t *tour)
{
    size_t width = network->columns, height = network->n / width;
    size_t strips = width < STRIP ? 1 : width / STRIP;
    for (size_t k = 0; k < strips; k++)
        for (size_t i = 0, left = k * width / strips; i < height; i++) {
            size_t row = k % 2 ? height - 1 - i : i;
            for (size_t column = left; column < (k + 1) * width / strips; column++)
                *tour++ = (uint32_t)(row * width + column) | (column == left ? FRESH : 0);
        }
}

/* The weight of the difference from pixel v to the one below it; 0 if either is absent. */
static double weight_downward(const fl_network *network, size_t v)
{
    size_t below = v + network->columns;
    if (below >= network->n)
        return 0;
    return 1 / (1 / fl_network_weight(network, v) + 1 / fl_network_weight(network, below));
}

/* A series that grows along a tour. Its groups are the unbroken runs of the tour. */
typedef struct {
    double y[2 * WINDOW], w[2 * WINDOW];
    size_t starts[2 * WINDOW + 1], n, groups;
    bool continues; /* the next sample is a neighbour of the last */
    double sigma;   /* of the last window that had enough samples */
} window;

static void add_sample(window *series, double y, double w)
{
    if (series->n == 2 * (size_t)WINDOW)
        return;
    /* A sample that has no neighbour in the series gives way to the next. */
    if (!series->continues && series->groups > 0 &&
        series->starts[series->groups - 1] == series->n - 1)
        series->n--;
    else if (!series->continues)
        series->starts[series->groups++] = series->n;
    series->y[series->n] = y;
    series->w[series->n++] = w;
    series->continues = true;
}

/* Estimates sigma, and empties the window. */
static fl_status close_window(const fl_context *ctx, window *series, bool is_first)
{
    fl_series samples = {series->n, series->y, series->w, series->groups, series->starts};
    series->starts[series->groups] = series->n;
    series->n = series->groups = 0;
    series->continues = false;
    bool has_enough = samples.n >= (is_first ? 1 : WINDOW / 4);
    return has_enough ? fl_noise_sigma(ctx, &samples, &series->sigma) : FL_OK;
}

/* Fills `plain` with the noise of the samples in each window. For an image, `detailed` is not NULL
 * and gets that of the differences from each pixel to the one below, in the very same windows.
 * Their own differences along a row are the diagonal details of the Haar wavelet, which cancel
 * slopes, stripes and most texture. */
static fl_status follow_tour(const fl_context *ctx, const fl_network *network, const uint32_t *tour,
                             double *plain, double *detailed)
{
    window samples = {0}, details = {0};
    fl_pace pace = {.ctx = ctx};
    const double *y = network->y;
    for (size_t k = 0, done = 0; k < network->n; k++) {
        size_t v = tour[k] & ~FRESH, left = network->n - 1 - k;
        double w = fl_network_weight(network, v), down = detailed ? weight_downward(network, v) : 0;
        samples.continues &= !(tour[k] & FRESH);
        details.continues &= !(tour[k] & FRESH) && down > 0;
        if (w > 0)
            add_sample(&samples, y[v], w);
        if (down > 0)
            add_sample(&details, y[v + network->columns] - y[v], down);
        if (left > 0 && ((detailed ? details.n : samples.n) < WINDOW || left < WINDOW))
            continue;
        FL_TRY(close_window(ctx, &samples, done == 0));
        FL_TRY(close_window(ctx, &details, done == 0));
        if (fl_pace_should_stop(&pace, 40 * (k - done)))
            return FL_ESTOPPED;
        for (; done <= k; done++) {
            plain[tour[done] & ~FRESH] = samples.sigma;
            if (detailed)
                detailed[tour[done] & ~FRESH] = details.sigma;
        }
    }
    return FL_OK;
}

/* Whether it is an image, and neither too thin nor too sparse for its diagonal details. */
static bool has_details(const fl_network *network)
{
    size_t observed = 0, blocks = 0;
    for (size_t v = 0; network->columns && v < network->n; v++) {
        observed += fl_network_weight(network, v) > 0;
        blocks += (v + 1) % network->columns > 0 && weight_downward(network, v) > 0 &&
                  weight_downward(network, v + 1) > 0;
    }
    return 8 * blocks > observed;
}

/* In white noise, plain differences and diagonal details give the same sigma, within two standard
 * errors. Where the plain one is larger there is texture, which inflates the details too, so such
 * places take the median sigma of the white ones. Some texture passes for white noise. So a sigma
 * well above the median is believed only if three in four of such places are white. */
static void discount_texture(size_t n, const double *plain, double *sigma, double *scratch)
{
    const double within = 1 + 2 / sqrt(WINDOW);
    size_t white = 0, noisy = 0, loud = 0, loud_white = 0;
    for (size_t v = 0; v < n; v++) {
        noisy += plain[v] > 0;
        scratch[white] = sigma[v];
        white += sigma[v] > 0 && plain[v] <= within * sigma[v];
    }
    /* Where nearly all has slopes or stripes, the few white places are not typical. */
    size_t count = 4 * white < noisy ? 0 : white;
    for (size_t v = 0; 4 * white < noisy && v < n; v++) {
        scratch[count] = sigma[v];
        count += plain[v] > 0;
    }
    double median = noisy > 0 ? fl_low_median(count, scratch) : 0;
    for (size_t v = 0; v < n; v++) {
        loud += sigma[v] > within * median;
        loud_white += sigma[v] > within * median && plain[v] <= within * sigma[v];
    }
    bool varies = noisy > 0 && 4 * loud_white >= 3 * loud;
    for (size_t v = 0; v < n; v++)
        if (plain[v] > within * sigma[v] || (!varies && sigma[v] > within * median))
            sigma[v] = median;
}

fl_status fl_network_noise(const fl_context *ctx, const fl_network *network, double *sigma)
{
    FL_SCRATCH(scratch, ctx);
    uint32_t *tour = fl_scratch_take(&scratch, network->n, sizeof *tour);
    if (!tour)
        return FL_ENOMEM;
    if (!has_details(network)) {
        FL_TRY(tour_depth_first(ctx, network, tour));
        return follow_tour(ctx, network, tour, sigma, NULL);
    }
    double *plain = fl_scratch_take(&scratch, 2 * network->n, sizeof *plain);
    if (!plain)
        return FL_ENOMEM;
    tour_strips(network, tour);
    FL_TRY(follow_tour(ctx, network, tour, plain, sigma));
    discount_texture(network->n, plain, sigma, plain + network->n);
    return FL_OK;
}

/* The samples two steps from the tip of a peak are lower than those beside it. Those two steps from
 * a pixel of a diagonal line are higher, by a third of its height. So a spike must also pass this
 * many times the difference between the two means. */
static const double SURROUNDINGS = 3;

fl_status fl_network_despike(const fl_context *ctx, const fl_network *network, const double *sigma,
                             double *despiked)
{
    FL_SCRATCH(scratch, ctx);
    fl_pace pace = {.ctx = ctx};
    const double *y = network->y;
    /* For each vertex: its observed neighbours, and the sum of their heights over it. */
    uint32_t *degree = fl_scratch_zeroed(&scratch, network->n, sizeof *degree);
    double *rise = fl_scratch_zeroed(&scratch, network->n, sizeof *rise);
    if (!degree || !rise)
        return FL_ENOMEM;
    for (size_t v = 0; v < network->n; v++) {
        for (uint32_t a = network->first[v]; a < network->first[v + 1]; a++) {
            uint32_t u = network->arcs[a].head;
            bool observed = fl_network_weight(network, u) > 0;
            degree[v] += observed;
            rise[v] += observed ? y[u] - y[v] : 0;
        }
        FL_TRY(fl_network_poll(network, v, &pace));
    }
    for (size_t v = 0; v < network->n; v++) {
        despiked[v] = y[v];
        double low = INFINITY, high = -INFINITY, own = fl_network_weight(network, v), heaviest = 0;
        /* One neighbour cannot tell a spike from a jump. */
        if (own == 0 || degree[v] < 2)
            continue;
        double outward_rise = 0, outward_edges = 0;
        for (uint32_t a = network->first[v]; a < network->first[v + 1]; a++) {
            uint32_t u = network->arcs[a].head;
            double w = fl_network_weight(network, u), height = y[v] - y[u];
            if (w == 0)
                continue;
            low = height < low ? height : low;
            high = height > high ? height : high;
            heaviest = w > heaviest ? w : heaviest;
            outward_rise += rise[u] - height;
            outward_edges += degree[u] - 1;
        }
        double height = low > 0 ? low : high < 0 ? high : 0;
        /* Of the difference from the neighbours' mean. */
        double noise = sigma[v] * sqrt(1 / own + 1 / (heaviest * degree[v]));
        double slope = outward_edges > 0 ? fabs(outward_rise) / outward_edges : 0;
        if (fabs(height) > FL_SPIKE_HEIGHT * noise + SURROUNDINGS * slope)
            despiked[v] -= copysign(fmin(fabs(height), FL_SPIKE_CAP * noise), height);
        FL_TRY(fl_network_poll(network, v, &pace));
    }
    return FL_OK;
}
