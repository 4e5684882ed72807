#include "tests/support/penalties.h"

#include <check.h>
#include <math.h>

fl_penalty tuned_penalties(const fl_series *series, int criterion, double sigma, double lambda1,
                           double lambda2)
{
    fl_penalty penalties = {lambda1, lambda2};
    ck_assert_int_eq(
        fl_flsa_tune(NULL, series, NULL, (fl_flsa_criterion)criterion, sigma, &penalties), FL_OK);
    ck_assert(isfinite(penalties.lambda1) && isfinite(penalties.lambda2));
    return penalties;
}

void fit_flsa(const fl_series *series, fl_penalty penalties, double *x)
{
    if (fl_flsa_fit(NULL, series, NULL, penalties, false, x) != FL_OK)
        ck_abort();
}
