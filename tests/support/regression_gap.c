/* The dual point is the residual of the best fit with the given pattern, found by Gram-Schmidt.
 * A vector is in the penalty's dual ball iff its sum over each interval of columns is at most the
 * penalty of that interval's indicator, and every interval is tried. */
#include "tests/support/regression_gap.h"

#include <stdlib.h>
#include <string.h>
#include <tgmath.h>

typedef long double real;

/* The relative change in a column that the rounding of doubles may stand for. */
static const real blur = 3e-14L;

typedef struct {
    size_t n, p;
    real *columns; /* weighted, centred and scaled; the last is y */
    fl_penalty penalty;
    const double *beta;
} problem;

static real *reals(size_t count)
{
    real *block = calloc(count + 1, sizeof *block);
    if (!block)
        abort();
    return block;
}

static real dot(size_t n, const real *a, const real *b)
{
    real sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add(size_t n, real scale, const real *a, real *sum)
{
    for (size_t i = 0; i < n; i++)
        sum[i] += scale * a[i];
}

static bool varies_by_rounding(size_t n, const real *shares, const real *column, real origin)
{
    real widest = 0, fractions = 0;
    for (size_t i = 0; i < n; i++) {
        widest = fmax(widest, shares[i] > 0 ? fabs(column[i] - origin) : 0);
        fractions += fabs(fmod(column[i], 1));
    }
    return widest <= 0x1p-45L * fabs(origin) && (fractions > 0 || fabs(origin) > 0x1p53L);
}

static void prepare_column(const fl_regression *data, const real *shares, size_t j, real *column)
{
    size_t n = data->n, heaviest = 0;
    for (size_t i = 0; i < n; i++) {
        column[i] = shares[i] == 0 ? 0 : j < data->p ? data->x[i * data->p + j] : data->y[i];
        heaviest = shares[i] > shares[heaviest] ? i : heaviest;
    }
    real origin = column[heaviest], mean = 0, variance = 0;
    if (j < data->p && varies_by_rounding(n, shares, column, origin))
        for (size_t i = 0; i < n; i++)
            column[i] = origin;
    for (size_t i = 0; i < n; i++)
        mean += shares[i] * (column[i] - origin);
    for (size_t i = 0; i < n; i++)
        variance += shares[i] * (column[i] - origin - mean) * (column[i] - origin - mean);
    real scale = data->standardize && j < data->p && variance > 0 ? sqrt(variance) : 1;
    for (size_t i = 0; i < n; i++)
        column[i] =
            sqrt(shares[i]) * (data->intercept ? column[i] - origin - mean : column[i]) / scale;
}

static real *prepare(const fl_regression *data)
{
    real *shares = reals(data->n), *columns = reals(data->n * (data->p + 1)), total = 0;
    for (size_t i = 0; i < data->n; i++)
        total += shares[i] = isnan(data->y[i]) ? 0 : data->w ? data->w[i] : 1;
    for (size_t i = 0; i < data->n; i++)
        shares[i] /= total;
    for (size_t j = 0; j <= data->p; j++)
        prepare_column(data, shares, j, columns + j * data->n);
    free(shares);
    return columns;
}

static real length_of_column(const problem *in, size_t j)
{
    return sqrt(dot(in->n, in->columns + j * in->n, in->columns + j * in->n));
}

static int sign(double value)
{
    return (value > 0) - (value < 0);
}

/* The derivative of the penalty as the segment rises. */
static real penalty_slope(const problem *in, size_t start, size_t end)
{
    const double *beta = in->beta;
    int jumps = (start > 0 ? sign(beta[start] - beta[start - 1]) : 0) -
                (end < in->p ? sign(beta[end] - beta[start]) : 0);
    return (real)in->penalty.lambda1 * sign(beta[start]) * (real)(end - start) +
           (real)in->penalty.lambda2 * jumps;
}

/* The column of each free segment, scaled by the sum of its parts' lengths, and then its slope,
 * scaled alike: n + 1 values each. Returns how many. */
static size_t gather_segments(const problem *in, real *segments)
{
    size_t n = in->n, count = 0;
    for (size_t start = 0, end = 0; start < in->p; start = end) {
        real size = 0;
        for (; end < in->p && in->beta[end] == in->beta[start]; end++)
            size += length_of_column(in, end);
        if (in->beta[start] == 0 || size == 0)
            continue;
        real *segment = segments + count++ * (n + 1);
        for (size_t j = start; j < end; j++)
            add(n, 1 / size, in->columns + j * n, segment);
        segment[n] = penalty_slope(in, start, end) / size;
    }
    return count;
}

/* Moves theta until its product with each free segment's column is that segment's slope. Columns
 * are taken longest first, until all that are left are this close to those taken. */
static void fit_pattern(const problem *in, real closeness, real *theta)
{
    size_t n = in->n, stride = n + 1, rank = 0;
    real *left = reals(stride * in->p), *basis = reals(stride * in->p);
    for (real *end = left + stride * gather_segments(in, left); end > left; rank++) {
        real *longest = left, *q = basis + rank * stride;
        for (real *other = left; other < end; other += stride)
            longest = dot(n, other, other) > dot(n, longest, longest) ? other : longest;
        for (real *taken = basis; taken < q; taken += stride)
            add(stride, -dot(n, taken, longest), taken, longest);
        real length = sqrt(dot(n, longest, longest));
        if (length <= closeness)
            break;
        add(stride, 1 / length, longest, q);
        end -= stride;
        memmove(longest, end, stride * sizeof *end);
        for (real *other = left; other < end; other += stride)
            add(stride, -dot(n, q, other), q, other);
    }
    for (size_t k = 0; k < 3 * rank; k++) {
        const real *q = basis + k % rank * stride;
        add(n, q[n] - dot(n, q, theta), q, theta);
    }
    free(left);
    free(basis);
}

/* The largest multiple of theta, up to 1, whose correlations are in the dual ball. */
static real feasible_multiple(const problem *in, const real *correlations, real theta_length)
{
    real *doubts = reals(in->p), multiple = 1;
    for (size_t j = 0; j < in->p; j++)
        doubts[j] = blur * theta_length * length_of_column(in, j);
    for (size_t start = 0; start < in->p; start++) {
        real sum = 0, doubt = 0;
        for (size_t end = start + 1; end <= in->p; end++) {
            sum += correlations[end - 1];
            doubt += doubts[end - 1];
            real price = (real)in->penalty.lambda1 * (real)(end - start) +
                         (real)in->penalty.lambda2 * ((start > 0) + (end < in->p));
            if (multiple * (fabs(sum) - doubt) > price)
                multiple = price / (fabs(sum) - doubt);
        }
    }
    free(doubts);
    return multiple;
}

/* The objective less the dual's value, with the penalty left out. */
static real gap_without_penalty(const problem *in, real closeness, const real *residual)
{
    size_t n = in->n;
    real *theta = memcpy(reals(n), residual, n * sizeof *theta), *correlations = reals(in->p);
    fit_pattern(in, closeness, theta);
    for (size_t j = 0; j < in->p; j++)
        correlations[j] = dot(n, in->columns + j * n, theta);
    real length = sqrt(dot(n, theta, theta)), gap = 0;
    real multiple = feasible_multiple(in, correlations, length);
    for (size_t j = 0; j < in->p; j++)
        gap -= multiple * (in->beta[j] * correlations[j] +
                           blur * length * length_of_column(in, j) * fabs(in->beta[j]));
    for (size_t i = 0; i < n; i++)
        gap += (residual[i] - multiple * theta[i]) * (residual[i] - multiple * theta[i]) / 2;
    free(theta);
    free(correlations);
    return gap;
}

regression_verdict judge_regression(const fl_regression *data, fl_penalty penalty,
                                    const double *beta)
{
    size_t n = data->n, p = data->p;
    problem in = {n, p, prepare(data), penalty, beta};
    real *residual = memcpy(reals(n), in.columns + p * n, n * sizeof *residual);
    real value = 0, noise = blur * length_of_column(&in, p);
    for (size_t j = 0; j < p; j++) {
        add(n, -beta[j], in.columns + j * n, residual);
        noise += blur * fabs(beta[j]) * length_of_column(&in, j);
        value += (real)penalty.lambda1 * fabs(beta[j]);
        value += j > 0 ? penalty.lambda2 * fabs((real)beta[j] - beta[j - 1]) : 0;
    }
    real squares = dot(n, residual, residual), objective = squares / 2 + value;
    /* Any dual point gives a valid bound, and 0 gives the objective itself. */
    real gap = objective;
    for (int digits = 14; digits >= 6; digits -= 2)
        gap = fmin(gap, value + gap_without_penalty(&in, pow(10.0L, -digits), residual));
    gap -= noise * noise;
    free(in.columns);
    free(residual);
    return (regression_verdict){(double)objective, (double)(noise * (sqrt(squares) + noise)),
                                gap <= 0 ? 0 : (double)(gap / objective)};
}
