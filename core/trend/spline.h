/* The best fit with given knots and signs, for the ORDER k that the including file defines.
 *
 * The fit is a discrete spline: a polynomial on each piece, which agrees with the one before at the
 * k points before the piece. A piece from point a on is held in Newton's form,
 *
 *     sum z[j] phi[j](t),  phi[j](t) = (t - t[a-1]) ... (t - t[a-j]),
 *
 * so only z[k] jumps at a knot. The condition of the differences grows as the length of a piece to
 * the power 2k + 2. That of B-splines does not grow, so the system is solved in those, from each
 * piece's sums and in time linear in the number of pieces. */
#ifndef FL_TREND_SPLINE_H
#define FL_TREND_SPLINE_H

#include <math.h>
#include <stdint.h>

#include "core/trend/solver.h"

#define UNROLLED _Pragma("GCC unroll 4")

enum { TERMS = ORDER + 1 };

/* A list of pieces ends with one more, which starts at n and has the sign 0. */
typedef struct {
    uint32_t start;
    int8_t sign; /* of the knot at its start; 0 for the first */
    bool is_summed;
    double jump;               /* at that knot: 0 or of its sign */
    double gram[TERMS][TERMS]; /* sum w phi[i] phi[j], for j <= i */
    double moments[TERMS];     /* sum w y phi[j] */
} piece;

/* Row s is about piece s and the B-splines numbered s, which are the first of each degree that are
 * not zero on it. There are k more rows than pieces. */
typedef struct {
    double basis[TERMS][TERMS];  /* z of B-spline s + q */
    double before[ORDER][ORDER]; /* the integral, up to the piece, of B-spline s + q of degree r */
    double integral[ORDER];      /* the whole integral of B-spline s of degree r */
    double band[TERMS];          /* column s of L, from band[1] on */
    double coefficient;          /* before back substitution */
    double z[TERMS];
} spline_row;

static void sum_piece(const fl_trend_points *points, piece *p)
{
    const double *t = points->t, *anchors = t + p->start;
    double gram[TERMS][TERMS] = {0}, moments[TERMS] = {0};
    for (size_t i = p->start; i < p[1].start; i++) {
        double phi[TERMS] = {1};
        UNROLLED
        for (int j = 1; j < TERMS; j++)
            phi[j] = phi[j - 1] * (t[i] - anchors[-j]);
        UNROLLED
        for (int j = 0; j < TERMS; j++) {
            double weighted = points->w[i] * phi[j];
            moments[j] += weighted * points->y[i];
            UNROLLED
            for (int l = 0; l <= j; l++)
                gram[j][l] += weighted * phi[l];
        }
    }
    UNROLLED
    for (int j = 0; j < TERMS; j++) {
        p->moments[j] = moments[j];
        UNROLLED
        for (int l = 0; l <= j; l++)
            p->gram[j][l] = gram[j][l];
    }
    p->is_summed = true;
}

static inline double gram_at(const piece *p, int i, int j)
{
    return j <= i ? p->gram[i][j] : p->gram[j][i];
}

/* With the signs fixed, the penalty is linear in each piece's z[k], and so moves its last moment.
 */
static inline double penalised_moment(const piece *p, double lambda, int j)
{
    return j == ORDER ? p->moments[j] + lambda * (p[1].sign - p->sign) : p->moments[j];
}

/* shift[i][j] is term i of phi[j] in the form of the next piece. No term is negative. */
static inline void shift_across(const double *t, const piece *p, double shift[TERMS][TERMS])
{
    const double *first = t + p->start, *last = t + p[1].start;
    shift[0][0] = 1;
    UNROLLED
    for (int j = 0; j < ORDER; j++) {
        UNROLLED
        for (int i = 0; i <= j; i++) {
            double moved = (last[-1 - i] - first[-1 - j]) * shift[i][j];
            shift[i][j + 1] = i > 0 ? shift[i - 1][j] + moved : moved;
        }
        shift[j + 1][j + 1] = 1;
    }
}

/* B-splines of degree r span the divided differences of order k - r. Each one's integral, scaled to
 * rise from 0 to 1, less that of the next, is a B-spline of degree r + 1. */
__attribute__((always_inline)) static inline void
raise_degree(const double *t, size_t count, const piece *pieces, spline_row *rows, int r)
{
    int term = ORDER - r - 1;
    double running[TERMS] = {0};
    for (size_t s = 0; s < count; s++) {
        double shift[TERMS][TERMS];
        shift_across(t, pieces + s, shift);
        if (r == 0)
            rows[s].basis[0][ORDER] = 1;
        UNROLLED
        for (int q = 0; q <= r; q++) {
            double total = rows[s].before[r][q] = running[q];
            UNROLLED
            for (int j = term + 1; j < TERMS; j++)
                total += shift[term][j] * rows[s].basis[q][j];
            *(q == 0 ? &rows[s].integral[r] : &running[q - 1]) = total;
        }
    }
    for (int q = 0; q < r; q++)
        rows[count + (size_t)q].integral[r] = running[q];

    for (spline_row *row = rows; row < rows + count; row++) {
        double previous[TERMS] = {0};
        previous[term] = 1;
        UNROLLED
        for (int q = 0; q <= r + 1; q++) {
            double scale = q <= r ? 1 / row[q].integral[r] : 0;
            UNROLLED
            for (int j = term; j < TERMS; j++) {
                double rise =
                    q > r ? 0 : scale * (j == term ? row->before[r][q] : row->basis[q][j]);
                row->basis[q][j] = previous[j] - rise;
                previous[j] = rise;
            }
        }
    }
}

/* Forms the banded normal equations, and factors them as it goes. */
static void factor_system(size_t count, const piece *pieces, double lambda, spline_row *rows)
{
    double band[TERMS][TERMS] = {0}, right[TERMS] = {0};
    for (size_t s = 0; s < count + ORDER; s++) {
        const piece *p = pieces + (s < count ? s : 0);
        spline_row *row = rows + s;
        if (s < count) {
            UNROLLED
            for (int q = 0; q < TERMS; q++) {
                UNROLLED
                for (int i = 0; i < TERMS; i++) {
                    double image = gram_at(p, i, 0) * row->basis[q][0];
                    UNROLLED
                    for (int j = 1; j < TERMS; j++)
                        image += gram_at(p, i, j) * row->basis[q][j];
                    right[q] += row->basis[q][i] * penalised_moment(p, lambda, i);
                    UNROLLED
                    for (int other = q; other < TERMS; other++)
                        band[q][other - q] += image * row->basis[other][i];
                }
            }
        }
        /* No later piece has B-spline s, so it is eliminated, as in L D L'. */
        double inverse = 1 / band[0][0];
        row->coefficient = right[0] * inverse;
        double first[TERMS], first_right = right[0];
        UNROLLED
        for (int q = 0; q < TERMS; q++)
            first[q] = band[0][q];
        UNROLLED
        for (int q = 1; q < TERMS; q++) {
            row->band[q] = first[q] * inverse;
            right[q - 1] = right[q] - row->band[q] * first_right;
            UNROLLED
            for (int d = 0; d < TERMS; d++)
                band[q - 1][d] = q + d < TERMS ? band[q][d] - row->band[q] * first[q + d] : 0;
        }
        right[ORDER] = band[ORDER][0] = 0;
    }
}

/* Fills the rows for `count` pieces. */
static void fit_spline(const fl_trend_points *points, size_t count, piece *pieces, double lambda,
                       spline_row *rows)
{
    for (size_t s = 0; s < count; s++)
        if (!pieces[s].is_summed)
            sum_piece(points, pieces + s);
    UNROLLED
    for (int r = 0; r < ORDER; r++)
        raise_degree(points->t, count, pieces, rows, r);
    factor_system(count, pieces, lambda, rows);

    double c[TERMS] = {0};
    for (size_t s = count + ORDER; s-- > 0;) {
        double value = rows[s].coefficient;
        UNROLLED
        for (int q = ORDER; q > 0; q--) {
            c[q] = c[q - 1];
            value -= rows[s].band[q] * c[q];
        }
        c[0] = value;
        if (s >= count)
            continue;
        /* B-splines sum to 1, so c[0] can be taken out before it rounds the higher terms. */
        UNROLLED
        for (int j = 0; j < TERMS; j++) {
            double z = 0;
            UNROLLED
            for (int q = 1; q < TERMS; q++)
                z += (c[q] - c[0]) * rows[s].basis[q][j];
            rows[s].z[j] = j == 0 ? z + c[0] : z;
        }
    }
}

/* `anchors` points to the position at which the piece starts. */
static inline double value_at(const spline_row *row, const double *anchors, double position)
{
    double value = row->z[ORDER];
    UNROLLED
    for (int j = ORDER; j > 0; j--)
        value = value * (position - anchors[-j]) + row->z[j - 1];
    return value;
}

#endif
