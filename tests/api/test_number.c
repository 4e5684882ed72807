#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/base/decimals.h"
#include "api/base/number.h"
#include "core/base/random.h"
#include "tests/support/requests.h"
#include "tests/support/suite.h"

static const struct {
    double value;
    const char *text;
} spellings[] = {
    {0, "0"},
    {-0.0, "-0.0"},
    {3, "3"},
    {-0.5, "-0.5"},
    {100000000, "100000000"},
    {123456.789, "123456.789"},
    {0.30000000000000004, "0.30000000000000004"},
    {0.00001, "0.00001"},
    {-0.000012345678901234568, "-0.000012345678901234568"},
    {9.9e-6, "9.9e-6"},
    {2251799813685248.5, "2251799813685248.5"},
    {9007199254740991, "9007199254740991"},
    {1e16, "1e16"},
    {9.9e37, "9.9e37"},
    {-DBL_MAX, "-1.7976931348623157e308"},
    {-DBL_MIN, "-2.2250738585072014e-308"},
    {DBL_TRUE_MIN, "5e-324"},
};

START_TEST(numbers_read_well)
{
    api_number_text shown = api_show_number(spellings[_i].value);
    ck_assert_str_eq(shown.text, spellings[_i].text);
}
END_TEST

static double draw_number(fl_random *random)
{
    uint64_t bits = fl_random_bits(random);
    double any;
    memcpy(&any, &bits, sizeof any);
    double scale = pow(10, (double)fl_random_below(random, 26) - 8);
    switch (fl_random_below(random, 4)) {
    case 0:
        return isfinite(any) ? any : 0;
    case 1:
        return fl_random_normal(random) * scale;
    case 2:
        return round(fl_random_normal(random) * scale);
    default:
        return round(fl_random_normal(random) * scale) / 10000;
    }
}

START_TEST(every_number_parses_back)
{
    fl_random random = {1};
    for (int i = 0; i < 400000; i++) {
        double value = draw_number(&random);
        api_number_text shown = api_show_number(value);
        char *end;
        double parsed = strtod(shown.text, &end);
        if (!api_same_bits(parsed, value) || *end || end - shown.text > API_NUMBER_LENGTH)
            ck_abort_msg("%.17g was written as %s", value, shown.text);
    }
}
END_TEST

/* Digits with a point and a sign anywhere, or now and then something else. */
static char *draw_item(fl_random *random, char *out)
{
    size_t length = 1 + fl_random_below(random, 34),
           zeros = fl_random_below(random, 3) * fl_random_below(random, 9);
    for (size_t k = 0; k < length; k++)
        out[k] = (char)('0' + (k < zeros ? 0 : fl_random_below(random, 10)));
    if (fl_random_below(random, 4))
        out[fl_random_below(random, length < 8 ? length : 8)] = '.';
    if (fl_random_below(random, 2))
        out[0] = '-';
    if (fl_random_below(random, 8) == 0)
        out[fl_random_below(random, length)] = "e.- /:\xb0"[fl_random_below(random, 7)];
    return stpcpy(out + length, fl_random_below(random, 2) ? "," : ", ");
}

/* Just above, on or just below the midpoint of two doubles, which takes 19 digits to tell. */
static char *draw_hard_item(fl_random *random, char *out)
{
    double low = fabs(fl_random_normal(random)) * pow(10, (double)fl_random_below(random, 20));
    long double middle = ((long double)low + nextafter(low, INFINITY)) / 2;
    return out + sprintf(out, "%.*Lf,", 22 - (int)log10(low + 1) - (int)fl_random_below(random, 6),
                         middle);
}

START_TEST(decimals_are_read_as_strtod_reads_them)
{
    enum { ITEMS = 100, MARGIN = 64 };
    fl_random random = fl_random_stream(2, 0);
    size_t taken = 0, trials = 4000;
    for (size_t trial = 0; trial < trials; trial++) {
        char text[2 * MARGIN + 40 * ITEMS] = "", *out = (char *)memset(text, '7', MARGIN) + MARGIN;
        for (size_t k = 0; k < ITEMS; k++)
            out = (trial % 2 ? draw_item : draw_hard_item)(&random, out);
        double values[ITEMS];
        const char *starts[API_STARTS_ROOM], *item = text + MARGIN;
        size_t count = api_read_decimals(text, item, ITEMS, values, starts);
        for (size_t k = 0; k < count; k++, item = strchr(item, ',') + 1) {
            char *end;
            double expected = strtod(item, &end);
            bool is_right = api_same_bits(values[k], expected) && *end == ',';
            if (starts[k] != item || !(is_right || isnan(values[k])))
                ck_abort_msg("%.40s", item);
            taken += is_right;
        }
    }
#ifdef __x86_64__
    ck_assert(taken > trials * ITEMS / 2 || !__builtin_cpu_supports("avx2"));
#endif
}
END_TEST

/* Long enough for several blocks of vectors, with items of every other kind among the decimals. */
START_TEST(unusual_items_keep_their_places)
{
    static const char *const items[] = {"null",   "-2.5",  " 1e-3",
                                        "\"NA\"", "\n 7 ", "9007199254740993"};
    static const double meant[] = {NAN, -2.5, 1e-3, NAN, 7, 9007199254740992};
    enum { ITEMS = 1000 };
    size_t kinds[ITEMS];
    char body[20 * ITEMS], *out = stpcpy(body, "{\"y\": [");
    fl_random random = fl_random_stream(3, (uint64_t)_i);
    for (size_t i = 0; i < ITEMS; i++) {
        kinds[i] =
            fl_random_below(&random, _i ? 10 : 1) ? 1 : fl_random_below(&random, COUNT(items));
        out = stpcpy(stpcpy(out, items[kinds[i]]), i + 1 < ITEMS ? "," : "]}");
    }
    cJSON *reply = post_json("/v1/table", body);
    const cJSON *value = member_of(reply, "y")->child;
    for (size_t i = 0; i < ITEMS; i++, value = value->next)
        ck_assert(isnan(meant[kinds[i]]) ? cJSON_IsNull(value)
                                         : value->valuedouble == meant[kinds[i]]);
    cJSON_Delete(reply);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, decimals_are_read_as_strtod_reads_them);
    tcase_add_loop_test(tests, numbers_read_well, 0, COUNT(spellings));
    tcase_add_loop_test(tests, unusual_items_keep_their_places, 0, 2);
    tcase_add_test(tests, every_number_parses_back);
}
