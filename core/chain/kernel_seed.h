/* The first pieces of a window, and the levels of lone samples. */
#ifndef FL_KERNEL_SEED_H
#define FL_KERNEL_SEED_H

/* A sample between two knots has a level that needs no search, as y gives the knots' signs. Every
 * sample gets that level here, and longer segments overwrite it. The penalty moves a sample by at
 * most 2 lambda / w, so a step in y beyond the reach of both its samples is a knot. Lists those
 * before the `count` samples from i on, which are not at the window's ends, and returns how many.
 */
INLINE size_t seed_samples(const fl_span *span, bool weighted, size_t i, size_t count,
                           uint64_t *knots)
{
    vec y = load_first(span->y + i, count), lambda = splat(span->lambda);
    vec before = y - load_first(span->y + i - 1, count);
    vec after = load_first(span->y + i + 1, count) - y;
    vec pull = signed_as(lambda, after) - signed_as(lambda, before);
    mask sure = above(size_of(before), 4 * lambda);
    if (weighted) {
        vec w = load_first(span->w + i, count);
        vec ratio = w / load_first(span->w + i - 1, count);
        sure = above(size_of(before) * w, 2 * lambda * (1 + ratio));
        pull /= w;
    }
    store_first(span->x + i, count, y + pull);
    return append(knots, sure, (vec)knots_at(lane_numbers() + i, before));
}

INLINE void seed_end(const fl_span *span, size_t i)
{
    double pull = span->lambda * (fl_span_sign(span, i + 1) - fl_span_sign(span, i));
    span->x[i] = span->y[i] + (span->w ? pull / span->w[i] : pull);
}

/* For two samples or more. Returns how many pieces it has put on the stack. */
INLINE size_t seed(const fl_window *window, bool weighted)
{
    fl_span span = window->span;
    uint64_t *knots = window->pieces;
    size_t n_knots = 0, i = 1;
    knots[n_knots++] = knot_at(0, span.first_sign);
    for (; i + LANES < span.n; i += LANES)
        n_knots += seed_samples(&span, weighted, i, LANES, knots + n_knots);
    n_knots += seed_samples(&span, weighted, i, span.n - 1 - i, knots + n_knots);
    knots[n_knots] = knot_at(span.n, span.last_sign);
    seed_end(&span, 0);
    seed_end(&span, span.n - 1);

    size_t count = 0;
    for (size_t j = 0; j < n_knots; j += LANES)
        count += append_pieces(window->pieces + count, first_lanes(at_most(n_knots - j, LANES)),
                               (words)load(knots + j), (words)load(knots + j + 1));
    return count;
}

#endif
