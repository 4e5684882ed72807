/* A sum carried in two doubles (Knuth's two-sum), good to about 32 digits. */
#ifndef FL_SUM_H
#define FL_SUM_H

typedef struct {
    double high;
    double low;
} fl_sum;

static inline void fl_sum_add(fl_sum *sum, double term)
{
    double high = sum->high + term;
    double absorbed = high - sum->high;
    sum->low += (sum->high - (high - absorbed)) + (term - absorbed);
    sum->high = high;
}

/* The sum moved by a term that is usually far smaller than it. `high` is then the nearest double to
 * the whole, and the error is a rounding of the term. */
static inline fl_sum fl_sum_moved(fl_sum sum, double term)
{
    double low = sum.low + term, high = sum.high + low;
    return (fl_sum){high, low - (high - sum.high)};
}

/* b - a, which keeps its digits when the two are close. */
static inline double fl_sum_difference(fl_sum a, fl_sum b)
{
    return (b.high - a.high) + (b.low - a.low);
}

static inline double fl_sum_value(fl_sum sum)
{
    return sum.high + sum.low;
}

#endif
