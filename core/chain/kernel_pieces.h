/* A piece is the samples between two knots, in one word: the first knot in its low half and the
 * last in its high half. A knot is 4 times the index of the sample after it, plus 1 plus its sign.
 */
#ifndef FL_KERNEL_PIECES_H
#define FL_KERNEL_PIECES_H

#include "core/chain/kernel.h"
#include "core/chain/kernel_lanes.h"

_Static_assert(FL_MAX_SAMPLES < 1 << 30, "a knot fits in half a word");

/* Whether a window has sample weights and edge weights. Functions get this as a constant, so each
 * is compiled for all four cases. */
typedef struct {
    bool weights, edges;
} variant;

/* Calls function(window, variant, ...) with the window's variant. */
#define BY_VARIANT(function, window, ...)                                                            \
    ((window)->span.e   ? ((window)->span.w ? function(window, (variant){true, true}, __VA_ARGS__)   \
                                            : function(window, (variant){false, true}, __VA_ARGS__)) \
     : (window)->span.w ? function(window, (variant){true, false}, __VA_ARGS__)                      \
                        : function(window, (variant){false, false}, __VA_ARGS__))

/* Pieces go through each stage this many at a time, so that their latencies overlap. A set of
 * them is one word. */
enum { ROUND = 64 };

INLINE uint64_t knot_at(size_t k, int sign)
{
    return 4 * k + (uint64_t)(1 + sign);
}

/* Knots before the samples k, with the signs opposite to these. */
INLINE words knots_against(words k, vec signs)
{
    return (k << 2) | (((words)signs >> 63) << 1);
}

INLINE words first_knots(words pieces)
{
    return pieces & UINT32_MAX;
}

INLINE words last_knots(words pieces)
{
    return pieces >> 32;
}

INLINE words index_of(words knots)
{
    return knots >> 2;
}

INLINE vec sign_of(words knots)
{
    return to_double(knots & 3) - 1;
}

INLINE double radius_at(const fl_window *window, variant has, size_t k)
{
    return has.edges ? window->radii[k] : window->span.lambda;
}

INLINE vec radii_at(const fl_window *window, variant has, words knots)
{
    return has.edges ? gather(window->radii, index_of(knots)) : splat(window->span.lambda);
}

/* The height of the string above the running sum. */
INLINE vec offsets_at(const fl_window *window, variant has, words knots)
{
    return sign_of(knots) * radii_at(window, has, knots);
}

INLINE vec lengths_between(words first, words last)
{
    return to_double(index_of(last) - index_of(first));
}

/* Lanes beyond `count` repeat the first piece, to keep their indices in bounds. */
INLINE words load_pieces(const uint64_t *from, size_t count)
{
    return (words)keep_first(count, load(from), (vec)((words){0} + from[0]));
}

INLINE size_t start_of(uint64_t piece)
{
    return (uint32_t)piece >> 2;
}

INLINE size_t end_of(uint64_t piece)
{
    return piece >> 34;
}

/* Bit j is set if lengths[j], one of `count`, is above the limit. With these sets, pieces of like
 * length are searched together, which saves a mispredicted branch on each. */
INLINE uint64_t longer_than(const double *lengths, size_t count, size_t limit)
{
    uint64_t set = 0;
    for (size_t j = 0; j < count; j += LANES)
        set |= (uint64_t)bits_of(above(load(lengths + j), splat((double)limit))) << j;
    return set;
}

INLINE size_t take_first(uint64_t *set)
{
    size_t j = (size_t)__builtin_ctzll(*set);
    *set &= *set - 1;
    return j;
}

/* Adds the chosen pieces to a list. Those of one sample are left out unless `keep_lone`, as
 * level_singles has already written their levels. */
INLINE size_t append_pieces(uint64_t *list_end, mask chosen, words first, words last,
                            bool keep_lone)
{
    mask several = above(lengths_between(first, last), splat(1));
    return append(list_end, keep_lone ? chosen : chosen & several, (vec)(first | last << 32));
}

#endif
