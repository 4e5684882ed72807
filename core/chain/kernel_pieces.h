/* A piece is the samples between two knots, in one word: the first knot in its low half and the
 * last in its high half. A knot is 4 times the index of the sample after it, plus 1 plus its sign.
 */
#ifndef FL_KERNEL_PIECES_H
#define FL_KERNEL_PIECES_H

_Static_assert(FL_MAX_SAMPLES < 1 << 30, "a knot fits in half a word");

/* Pieces go through each stage this many at a time, so that their latencies overlap. */
enum { ROUND = 64 };

INLINE uint64_t knot_at(size_t k, int sign)
{
    return 4 * k + (uint64_t)(1 + sign);
}

/* Knots before the samples k, where y steps by `step`. */
INLINE words knots_at(words k, vec step)
{
    return (k << 2) | ((~(words)step >> 63) << 1);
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

INLINE vec lengths_between(words first, words last)
{
    return to_double(index_of(last) - index_of(first));
}

INLINE size_t start_of(uint64_t piece)
{
    return (uint32_t)piece >> 2;
}

INLINE size_t end_of(uint64_t piece)
{
    return piece >> 34;
}

/* Adds the chosen pieces to a list, but for lone samples, whose levels are known beforehand. */
INLINE size_t append_pieces(uint64_t *list_end, mask chosen, words first, words last)
{
    mask several = above(lengths_between(first, last), splat(1));
    return append(list_end, chosen & several, (vec)(first | last << 32));
}

#endif
