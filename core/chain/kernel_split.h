/* Fitting a window as quickhull finds a hull: a piece is split at its furthest point from its chord
 * until it is one segment. Only the search runs along a piece; all else has a piece in each lane,
 * and no branches. */
#ifndef FL_KERNEL_SPLIT_H
#define FL_KERNEL_SPLIT_H

/* Searches of each sample after which the splits count as lopsided, and the sweep takes over. */
enum { MOST_SEARCHES = 48 };

typedef struct {
    size_t count;
    uint64_t pieces[ROUND + LANES], skipped[ROUND + LANES];
    double bases[ROUND], slopes[ROUND];
    vec keys[ROUND + LANES];
} round_of_pieces;

typedef struct {
    size_t n_pieces; /* on the window's stack */
    segment_list segments, doubtful;
} split_state;

INLINE void draw_chords(const fl_window *window, bool weighted, round_of_pieces *r,
                        const uint64_t *from)
{
    double lambda = window->span.lambda;
    for (size_t j = 0; j < r->count; j += LANES) {
        /* Spare lanes repeat a real piece, to keep their indices in bounds. */
        words pieces = (words)keep_first(r->count - j, load(from + j), (vec)((words){0} + from[j]));
        words first = first_knots(pieces), last = last_knots(pieces);
        vec base =
            multiply_add(splat(lambda), sign_of(first), gather(window->sums, index_of(first)));
        vec top = multiply_add(splat(lambda), sign_of(last), gather(window->sums, index_of(last)));
        vec left = weighted ? gather(window->weights, index_of(first)) : splat(0);
        vec width = weighted ? gather(window->weights, index_of(last)) - left
                             : lengths_between(first, last);
        vec slope = (top - base) / width;
        store(r->pieces + j, (vec)pieces);
        store(r->slopes + j, slope);
        store(r->bases + j, weighted ? multiply_add(-slope, left, base) : base);
    }
}

/* Returns how many samples it searched. */
INLINE size_t search_chords(fl_window window, bool weighted, round_of_pieces *r)
{
    size_t searched = 0, count = r->count;
    for (size_t j = 0; j < count; j++) {
        chord c = {start_of(r->pieces[j]), end_of(r->pieces[j]), r->bases[j], r->slopes[j]};
        r->keys[j] = search_chord(&window, weighted, c, &r->skipped[j]);
        searched += c.end - c.start;
    }
    return searched;
}

INLINE void append_segments(segment_list *list, mask chosen, words pieces, vec slopes)
{
    append(list->slopes + list->count, chosen, slopes);
    list->count += append(list->pieces + list->count, chosen, (vec)pieces);
}

INLINE void split_pieces(const fl_window *window, const round_of_pieces *r, split_state *state)
{
    const double *y = window->span.y;
    vec outside = splat(window->span.lambda + window->error);
    vec inside = splat(window->span.lambda - window->error), faint = splat(window->faint);
    uint64_t *stack = window->pieces;
    size_t n_pieces = state->n_pieces;
    for (size_t j = 0; j < r->count; j += LANES) {
        mask real = first_lanes(r->count - j);
        words pieces = (words)load(r->pieces + j);
        words first = first_knots(pieces), last = last_knots(pieces);
        vec distance = fold(r->keys + j, FOLD_LARGEST);
        words place = ((words)distance & PLACE_BITS) + (words)load(r->skipped + j);
        words k = index_of(first) + 1 + (words)pick(real, (vec)place, splat(0));
        vec step = gather(y, k) - gather(y, k - 1);

        mask split = real & above(distance, outside) & above(size_of(step), faint);
        mask straight = real & above(inside, distance),
             doubtful = real & (mask) ~(split | straight);
        n_pieces += append_pieces(stack + n_pieces, split, first, knots_at(k, step));
        n_pieces += append_pieces(stack + n_pieces, split, knots_at(k, step), last);
        append_segments(&state->segments, straight, pieces, load(r->slopes + j));
        if (bits_of(doubtful))
            append_segments(&state->doubtful, doubtful, pieces, load(r->slopes + j));
    }
    state->n_pieces = n_pieces;
}

INLINE fl_status fit_window(const fl_window *window, bool weighted, fl_pace *pace)
{
    round_of_pieces r;
    split_state state;
    state.n_pieces = seed(window, weighted);
    state.segments.count = state.doubtful.count = 0;
    for (size_t spent = 0; state.n_pieces > 0 && spent < MOST_SEARCHES * window->span.n;) {
        r.count = at_most(state.n_pieces, ROUND);
        state.n_pieces -= r.count;
        draw_chords(window, weighted, &r, window->pieces + state.n_pieces);
        size_t searched = search_chords(*window, weighted, &r);
        split_pieces(window, &r, &state);
        if (state.segments.count >= ROUND)
            write_levels(window, weighted, &state.segments);
        if (state.doubtful.count >= ROUND)
            write_doubtful_levels(window, weighted, &state.doubtful);
        spent += searched;
        if (fl_pace_should_stop(pace, searched / 4))
            return FL_ESTOPPED;
    }
    write_levels(window, weighted, &state.segments);
    write_doubtful_levels(window, weighted, &state.doubtful);
    for (size_t j = 0; j < state.n_pieces; j++)
        leave_undecided(&window->span, window->pieces[j]);
    return FL_OK;
}

TARGET static fl_status fit(const fl_window *window, fl_pace *pace)
{
    return window->span.w ? fit_window(window, true, pace) : fit_window(window, false, pace);
}

#endif
