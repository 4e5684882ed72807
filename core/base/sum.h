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

static inline double fl_sum_value(fl_sum sum)
{
    return sum.high + sum.low;
}

#endif
