#include "api/base/converters.h"

#include <dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>

[[gnu::flatten]] const char *api_parse_double(const char *begin, const char *end, double *value)
{
    return fast_float::from_chars(begin, end, *value).ptr;
}

[[gnu::flatten]] api_decimal api_shortest_decimal(double value)
{
    auto decimal = jkj::dragonbox::to_decimal(value, jkj::dragonbox::policy::sign::ignore);
    return {decimal.significand, decimal.exponent};
}
