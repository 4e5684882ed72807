/* Fitting a window as quickhull finds a hull: a piece is split at its furthest point from its chord
 * until it is one segment. Only the search runs along a piece; all else has a piece in each lane,
 * and no branches. */
#ifndef FL_KERNEL_SPLIT_H
#define FL_KERNEL_SPLIT_H

#include "core/chain/kernel_levels.h"
#include "core/chain/kernel_seed.h"

/* Searches of each sample after which the splits count as lopsided, and the sweep takes over. */
enum { MOST_SEARCHES = 32 };

typedef struct {
    size_t count;
    uint64_t pieces[ROUND + LANES], skipped[ROUND];
    double lengths[ROUND], bases[ROUND], slopes[ROUND];
    vec keys[ROUND];
} round_of_pieces;

typedef struct {
    size_t n_pieces; /* on the window's stack */
    size_t n_pairs;
    uint64_t pairs[ROUND + LANES];
    segment_list segments;
    segment_list borderline; /* their furthest points are within the sums' error of the tube */
} split_state;

/* Moves pieces from the top of the stack to the round or, if they are pairs or shorter, to their
 * own list. */
INLINE void start_round(const uint64_t *stack, split_state *state, round_of_pieces *r)
{
    size_t left = state->n_pieces, pairs = state->n_pairs, count = 0;
    while (left > 0 && count <= ROUND - LANES && pairs < ROUND) {
        size_t taken = at_most(left, LANES);
        left -= taken;
        words pieces = (words)load(stack + left);
        mask longer = above(lengths_between(first_knots(pieces), last_knots(pieces)), splat(2));
        count += append(r->pieces + count, first_lanes(taken) & longer, (vec)pieces);
        pairs += append(state->pairs + pairs, first_lanes(taken) & (mask)~longer, (vec)pieces);
    }
    state->n_pieces = left;
    state->n_pairs = pairs;
    r->count = count;
}

INLINE vec string_at(const fl_window *window, variant has, words knots)
{
    vec sums = gather(window->sums, index_of(knots));
    return multiply_add(radii_at(window, has, knots), sign_of(knots), sums);
}

INLINE void draw_chords(const fl_window *window, variant has, round_of_pieces *r)
{
    for (size_t j = 0; j < r->count; j += LANES) {
        words pieces = load_pieces(r->pieces + j, r->count - j);
        words first = first_knots(pieces), last = last_knots(pieces);
        vec base = string_at(window, has, first), top = string_at(window, has, last);
        vec left = has.weights ? gather(window->weights, index_of(first)) : splat(0);
        vec width = has.weights ? gather(window->weights, index_of(last)) - left
                                : lengths_between(first, last);
        vec slope = (top - base) / width;
        store(r->skipped + j, splat(0));
        store(r->lengths + j, lengths_between(first, last));
        store(r->slopes + j, slope);
        store(r->bases + j, has.weights ? multiply_add(-slope, left, base) : base);
    }
}

INLINE chord chord_of(const round_of_pieces *r, size_t j)
{
    return (chord){start_of(r->pieces[j]), end_of(r->pieces[j]), r->bases[j], r->slopes[j]};
}

/* Returns about how many samples it searched. */
INLINE size_t search_chords(fl_window window, variant has, round_of_pieces *r)
{
    size_t searched = 0;
    uint64_t all = r->count < ROUND ? (UINT64_C(1) << r->count) - 1 : UINT64_MAX;
    uint64_t rest = all & longer_than(r->lengths, r->count, LANES + 1);
    for (uint64_t set = all & ~rest; set;) {
        size_t j = take_first(&set);
        r->keys[j] = search_short(&window, has, chord_of(r, j));
    }
    UNROLLED
    for (size_t half = LANES; half < PLACES; half *= 2) {
        uint64_t set = rest;
        rest &= longer_than(r->lengths, r->count, 2 * half + 1);
        for (set &= ~rest; set; searched += 2 * half) {
            size_t j = take_first(&set);
            r->keys[j] = search_medium(&window, has, chord_of(r, j), half);
        }
    }
    while (rest) {
        size_t j = take_first(&rest);
        chord c = chord_of(r, j);
        r->keys[j] = search_long(&window, has, c, &r->skipped[j]);
        searched += c.end - c.start;
    }
    return searched;
}

INLINE void append_segments(segment_list *list, mask chosen, words pieces, vec slopes)
{
    append(list->slopes + list->count, chosen, slopes);
    list->count += append(list->pieces + list->count, chosen, (vec)pieces);
}

INLINE void split_pieces(const fl_window *window, variant has, const round_of_pieces *r,
                         split_state *state)
{
    vec outside = splat(key_at_boundary(window, has) + window->error);
    vec inside = splat(key_at_boundary(window, has) - window->error);
    uint64_t *stack = window->pieces;
    size_t n_pieces = state->n_pieces;
    for (size_t j = 0; j < r->count; j += LANES) {
        mask real = first_lanes(r->count - j);
        words pieces = (words)load(r->pieces + j);
        words first = first_knots(pieces), last = last_knots(pieces);
        vec key = fold(r->keys + j, FOLD_FURTHEST), distance = size_of(key);
        words place = ((words)key & PLACE_BITS) + (words)load(r->skipped + j);
        words knots = knots_against(index_of(first) + 1 + place, key);

        mask split = real & above(distance, outside);
        mask straight = real & above(inside, distance);
        mask borderline = real & (mask) ~(split | straight);
        n_pieces += append_pieces(stack + n_pieces, split, first, knots, has.edges);
        n_pieces += append_pieces(stack + n_pieces, split, knots, last, has.edges);
        append_segments(&state->segments, straight, pieces, load(r->slopes + j));
        if (bits_of(borderline))
            append_segments(&state->borderline, borderline, pieces, load(r->slopes + j));
    }
    state->n_pieces = n_pieces;
}

/* Writes the levels of each list that holds at least `least` pieces. */
INLINE void flush(const fl_window *window, variant has, split_state *state, size_t least)
{
    if (state->n_pairs >= least) {
        if (has.edges)
            level_short_pieces(*window, has, state->pairs, state->n_pairs);
        else
            level_pairs(window->span, has, state->pairs, state->n_pairs);
        state->n_pairs = 0;
    }
    if (state->segments.count >= least)
        write_levels(window, has, &state->segments);
    if (state->borderline.count >= least)
        write_borderline_levels(window, has, &state->borderline);
}

INLINE fl_status split_window(const fl_window *window, variant has, fl_pace *pace)
{
    round_of_pieces r;
    split_state state;
    state.n_pieces = seed(*window, has);
    state.n_pairs = state.segments.count = state.borderline.count = 0;
    size_t spent = 0;
    for (bool more = true; more;) {
        start_round(window->pieces, &state, &r);
        draw_chords(window, has, &r);
        size_t searched = search_chords(*window, has, &r);
        split_pieces(window, has, &r, &state);
        spent += searched;
        more = state.n_pieces > 0 && spent < MOST_SEARCHES * window->span.n;
        flush(window, has, &state, more ? ROUND : 1);
        if (fl_pace_should_stop(pace, searched / 4 + 8 * (size_t)ROUND))
            return FL_ESTOPPED;
    }
    for (size_t j = 0; j < state.n_pieces; j++)
        leave_undecided(&window->span, window->pieces[j]);
    return FL_OK;
}

TARGET static fl_status fit(const fl_window *window, fl_pace *pace)
{
    return BY_VARIANT(split_window, window, pace);
}

#endif
