/* The dual of a fitted spline, and the gap that it proves.
 *
 * With the residuals r = w (y - x), let U[j] at point i be the sum of r phi[j] from there on, where
 * phi is that of a piece which starts at i. The dual u is U[k]. The fit is optimal iff |u| <=
 * lambda, as u is already lambda times the sign at each knot. From one point to the next,
 *
 *     U[j] -= (t[i] - t[i-j]) U[j-1],  U[0] -= r[i].
 *
 * These k + 1 running sums would lose all their digits over a long signal. So they start afresh on
 * each piece, from the normal equations of its B-splines. By how much u then misses its value at
 * the next knot shows the error of the fit and of the sums alike. */
#ifndef FL_TREND_DUAL_H
#define FL_TREND_DUAL_H

#include "core/trend/spline.h"

/* The dual on one piece. */
typedef struct {
    double excess[2]; /* the most by which -u and u pass lambda, or 0 */
    uint32_t peak[2]; /* where they do */
    double error;
    double squares;
} piece_dual;

/* products[q] is the sum from this piece on of the objective's descent along B-spline q. Turns
 * those into U at the piece's start, for j below k, by undoing the integrations of raise_degree. */
static inline void start_sums(const spline_row *row, const double products[TERMS],
                              double sums[TERMS])
{
    double level[TERMS];
    UNROLLED
    for (int q = 0; q < TERMS; q++)
        level[q] = products[q];
    UNROLLED
    for (int r = ORDER; r > 0; r--) {
        UNROLLED
        for (int q = r; q > 0; q--)
            level[q - 1] += level[q];
        double total = sums[ORDER - r] = level[0];
        UNROLLED
        for (int q = 0; q < r; q++)
            level[q] = row[q].integral[r - 1] * level[q + 1] - row->before[r - 1][q] * total;
    }
    sums[ORDER] = 0;
}

/* Moves the products on to the next piece. Over all pieces, each is 0. */
static inline void pass_piece(const piece *p, const spline_row *row, double lambda,
                              double products[TERMS])
{
    UNROLLED
    for (int q = 0; q < TERMS; q++)
        products[q] = q < ORDER ? products[q + 1] : 0;
    UNROLLED
    for (int i = 0; i < TERMS; i++) {
        double descent = penalised_moment(p, lambda, i);
        UNROLLED
        for (int j = 0; j < TERMS; j++)
            descent -= gram_at(p, i, j) * row->z[j];
        UNROLLED
        for (int q = 1; q < TERMS; q++)
            products[q - 1] -= descent * row->basis[q][i];
    }
}

/* Fills x and u on the piece. Call it on each piece in turn, with products that start as 0. Sums
 * count from u at the piece's start, which keeps their digits. */
static inline piece_dual trace_piece(const fl_trend_points *points, const piece *p,
                                     const spline_row *row, double lambda, double products[TERMS])
{
    const double *restrict t = points->t, *y = points->y, *w = points->w, *anchors = t + p->start;
    double *restrict x = points->x, *restrict u = points->u;
    double sums[TERMS], first = lambda * p->sign, lowest = 0, highest = 0;
    start_sums(row, products, sums);
    pass_piece(p, row, lambda, products);
    piece_dual found = {0};
    for (size_t i = p->start; i < p[1].start; i++) {
        u[i] = first + sums[ORDER];
        found.peak[0] = sums[ORDER] < lowest ? (uint32_t)i : found.peak[0];
        found.peak[1] = sums[ORDER] > highest ? (uint32_t)i : found.peak[1];
        lowest = sums[ORDER] < lowest ? sums[ORDER] : lowest;
        highest = sums[ORDER] > highest ? sums[ORDER] : highest;
        UNROLLED
        for (int j = ORDER; j > 0; j--)
            sums[j] -= (t[i] - (t + i)[-j]) * sums[j - 1];
        double value = value_at(row, anchors, t[i]), residual = y[i] - value;
        x[i] = value;
        sums[0] -= w[i] * residual;
        found.squares += w[i] * residual * residual;
    }
    found.excess[0] = -lowest - (lambda + first);
    found.excess[1] = highest - (lambda - first);
    found.error = fabs(sums[ORDER] - lambda * (p[1].sign - p->sign));
    return found;
}

/* The gap of u scaled down to lambda, if it passes lambda by at most `excess`. */
static double scaled_gap(const fl_trend_sums *sums, double lambda, double excess)
{
    double cut = excess / (lambda + excess);
    return cut * (cut * sums->squares / 2 + lambda * sums->variation);
}

/* The gap of u clipped to lambda, 1/2 sum (r - D'u)^2 / w. This is tighter than scaled_gap when
 * lambda is near the rounding of y. */
static double clipped_gap(const fl_trend_points *points, double lambda)
{
    const double *t = points->t, *u = points->u;
    double later[TERMS] = {0}, total = 0;
    for (size_t i = points->n; i-- > 0;) {
        double sum = i < TERMS ? 0 : u[i] > lambda ? lambda : u[i] < -lambda ? -lambda : u[i];
        for (int j = ORDER; j >= 0; j--) {
            double step = sum - later[j];
            later[j] = sum;
            sum = j == 0 ? step : i < (size_t)j ? 0 : step / (t[i] - (t + i)[-j]);
        }
        double miss = points->w[i] * (points->y[i] - points->x[i]) - sum;
        total += miss * miss / points->w[i];
    }
    return total / 2;
}

#endif
