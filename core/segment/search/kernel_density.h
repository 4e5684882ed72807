/* The densities that both searches use, so that their likelihoods can be compared. */

/* Samples between polls: about half a millisecond. */
enum { POLL = 1 << 13 };

INLINE vec root_of(vec v)
{
    vec root;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        root[lane] = sqrt(v[lane]);
    return root;
}

/* The normal density of z standard deviations, times one of them. (1 - z^2 / 256)^128 stands for
 * the exponential: it needs no division, and loses a nat in 10,000 samples. */
INLINE vec normal(vec z2)
{
    vec power = 1 - z2 * (1.0 / 256);
    power = (power + size_of(power)) * 0.5;
    UNROLLED
    for (int k = 0; k < 7; k++)
        power *= power;
    return 0.40011 * power;
}

/* The Cauchy density of an error, for a width and its square. */
INLINE vec cauchy(vec error, vec width, vec squared)
{
    return M_1_PI * width / (squared + error * error);
}

/* A product of densities above this can take one more. */
static const double FAR_FROM_UNDERFLOW = 1e-100;

/* log x = k log 2 + 2 atanh((m - 1) / (m + 1)), for x = m 2^k with m near 1. Good to 1e-11. */
INLINE vec log_of(vec x)
{
    words shifted = (words)x + ((words)splat(1) - (words)splat(M_SQRT1_2)),
          exponent = shifted >> 52;
    vec m = (vec)((words)x - ((exponent - 1023) << 52));
    vec z = (m - 1) / (m + 1), series = splat(0);
    UNROLLED
    for (int k = 11; k > 0; k -= 2)
        series = series * z * z + 2.0 / k;
    return (to_double(exponent) - 1023) * M_LN2 + z * series;
}
