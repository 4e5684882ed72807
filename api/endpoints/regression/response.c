#include "api/endpoints/regression/response.h"

#include <string.h>

#include "api/base/number.h"

const api_param api_param_response = {
    .name = "y",
    .type = API_VECTOR,
    .required = true,
    .missing_ok = true,
    .labels_ok = true,
    .doc =
        "The response, one for each row of X: numbers, or two labels for classes. A row where it "
        "is missing is predicted, but takes no part in the fit."};

static const char *const families[] = {
    [FL_GAUSSIAN] = "gaussian", [FL_BINOMIAL] = "binomial", [FL_POISSON] = "poisson", NULL};

const api_param api_param_family = {
    .name = "family",
    .type = API_CHOICE,
    .choices = families,
    .doc =
        "The distribution of y. binomial is logistic regression, of two classes or of proportions, "
        "and poisson is log-linear, of counts or rates. If omitted, it is binomial for labels and "
        "gaussian for numbers."};

const api_param api_param_positive = {
    .name = "positive",
    .type = API_TEXT,
    .doc =
        "The class that is coded 1, whose probability is predicted. If omitted, it is the larger "
        "number, or the label that sorts last by its bytes."};

const api_member api_member_family = {
    .name = "family", .type = API_OUT_TEXT, .doc = "The distribution of y, given or implied."};

const api_member api_member_classes = {
    .name = "classes",
    .type = API_OUT_LABELS,
    .doc = "If y is two classes: the one coded 0, and then the one coded 1, whose probability is "
           "predicted."};

const api_member api_member_observed = {.name = "observed",
                                        .type = API_OUT_NUMBERS,
                                        .nullable = true,
                                        .doc = "If y is two classes: each row's code, 0 or 1."};

typedef struct {
    api_labels labels;
    uint32_t ids[2];
    api_label pair[2]; /* in sorted order */
    api_number_text digits[2];
} class_pair;

static bool sorts_after(api_text a, api_text b)
{
    int order = memcmp(a.bytes, b.bytes, a.size < b.size ? a.size : b.size);
    return order > 0 || (order == 0 && a.size > b.size);
}

/* Writes each row's place in the sorted pair. */
static fl_status code_labels(api_call *call, const api_arg *y, class_pair *classes, double *codes)
{
    const api_label *found[2] = {NULL, NULL};
    for (size_t i = 0; i < y->labels.count; i++) {
        const api_label *label = api_label_at(&y->labels, i);
        codes[i] = NAN;
        if (api_text_is(label->text, API_NO_LABEL))
            continue;
        size_t place = found[0] && found[0] != label;
        if (found[place] && found[place] != label)
            return api_refuse(
                call, "y",
                "%s is \"%s\", a third label after \"%s\" and \"%s\". Send two classes "
                "and mark any other row as missing, or send plain numbers.",
                api_show_place(y, i).text, api_show_text(label->text).text,
                api_show_text(found[0]->text).text, api_show_text(found[1]->text).text);
        found[place] = label;
        codes[i] = (double)place;
    }
    if (!found[1])
        return api_refuse(call, "y",
                          "y has no label but \"%s\". Send two classes, or plain numbers.",
                          found[0] ? api_show_text(found[0]->text).text : API_NO_LABEL);
    bool is_reversed = sorts_after(found[0]->text, found[1]->text);
    for (size_t i = 0; is_reversed && i < y->labels.count; i++)
        codes[i] = 1 - codes[i];
    classes->pair[0] = *found[is_reversed];
    classes->pair[1] = *found[!is_reversed];
    return FL_OK;
}

/* Two numbers are classes, such as -1 and 1, unless one is a proportion. */
static bool code_numbers(const api_array *y, class_pair *classes, double *codes)
{
    double ends[2] = {INFINITY, -INFINITY};
    for (size_t i = 0; i < y->count; i++) {
        ends[0] = fmin(ends[0], y->values[i]);
        ends[1] = fmax(ends[1], y->values[i]);
    }
    for (size_t i = 0; i < y->count; i++) {
        double value = y->values[i];
        if ((value > ends[0] && value < ends[1]) || (value > 0 && value < 1))
            return false;
        codes[i] = isnan(value) ? value : (double)(value == ends[1]);
    }
    if (!(ends[0] < ends[1]))
        return false;
    for (size_t k = 0; k < 2; k++) {
        classes->digits[k] = api_show_number(ends[k] + 0.0);
        classes->pair[k] = (api_label){api_text_of(classes->digits[k].text), true};
    }
    return true;
}

static fl_status choose_positive(api_call *call, size_t n, class_pair *classes, double *codes)
{
    const api_text *positive = api_arg_of(call, &api_param_positive)->words;
    uint32_t is_first = positive && api_text_same(classes->pair[0].text, *positive);
    if (positive && !is_first && !api_text_same(classes->pair[1].text, *positive))
        return api_refuse(
            call, api_param_positive.name,
            "positive is \"%s\", but the classes are \"%s\" and \"%s\". Use one of them.",
            api_show_text(*positive).text, api_show_text(classes->pair[0].text).text,
            api_show_text(classes->pair[1].text).text);
    for (size_t i = 0; is_first && i < n; i++)
        codes[i] = 1 - codes[i];
    classes->ids[0] = is_first;
    classes->ids[1] = 1 - is_first;
    classes->labels = (api_labels){classes->ids, 2, classes->pair, 2};
    return FL_OK;
}

static fl_status read_classes(api_call *call, fl_regression *data, const api_labels **labels)
{
    const api_arg *y = api_arg_of(call, &api_param_response);
    class_pair *classes = fl_alloc(call->ctx, 1, sizeof *classes);
    double *codes = fl_alloc(call->ctx, data->n, sizeof *codes);
    if (!classes || !codes)
        return FL_ENOMEM;
    if (y->labels.ids)
        FL_TRY(code_labels(call, y, classes, codes));
    else if (!code_numbers(&y->array, classes, codes))
        return FL_OK;
    FL_TRY(choose_positive(call, data->n, classes, codes));
    data->y = codes;
    *labels = &classes->labels;
    api_put_items(call->results, &api_member_classes, *labels, 1);
    api_put_items(call->results, &api_member_observed, codes, data->n);
    return FL_OK;
}

static fl_status check_range(api_call *call, const fl_regression *data)
{
    bool is_binomial = data->family == FL_BINOMIAL;
    for (size_t i = 0; data->family != FL_GAUSSIAN && i < data->n; i++)
        if (fl_regression_uses_row(data, i) && (data->y[i] < 0 || (is_binomial && data->y[i] > 1)))
            return api_refuse(call, "y", "%s is %s, but the %s family needs %s.",
                              api_show_place(api_arg_of(call, &api_param_response), i).text,
                              api_show_number(data->y[i]).text, families[data->family],
                              is_binomial ? "two classes, or proportions from 0 to 1"
                                          : "counts or rates of 0 or more");
    return FL_OK;
}

/* The intercept is finite only if some y is above 0 and, for the binomial family, some y is
 * below 1. This counts up to 2 the folds that have such a row, for whichever kind is in fewer. */
static size_t count_informative_folds(const fl_regression *data, const size_t *fold_of)
{
    size_t counts[2] = {0, data->family == FL_BINOMIAL ? 0 : 2}, firsts[2] = {0, 0};
    if (data->family == FL_GAUSSIAN || !data->intercept)
        return 2;
    for (size_t i = 0; i < data->n; i++)
        for (size_t kind = 0; kind < 2 && fl_regression_uses_row(data, i); kind++) {
            size_t fold = fold_of ? fold_of[i] : 0;
            bool is_of_kind = kind == 0 ? data->y[i] > 0 : data->y[i] < 1;
            if (is_of_kind && (counts[kind] == 0 || (counts[kind] == 1 && fold != firsts[kind]))) {
                firsts[kind] = fold;
                counts[kind]++;
            }
        }
    return counts[0] < counts[1] ? counts[0] : counts[1];
}

fl_status api_check_training_sets(api_call *call, const fl_regression *data, const size_t *fold_of,
                                  const char *field)
{
    if (count_informative_folds(data, fold_of) > 1)
        return FL_OK;
    return api_refuse_as(call, 422, field,
                         "One fold has all the rows %s, so the others cannot predict it. "
                         "Cross-validation needs such rows in at least two folds. Otherwise use "
                         "select=bic, or give lambda1 and lambda2.",
                         data->family == FL_BINOMIAL ? "of one class" : "with a count above 0");
}

fl_status api_read_response(api_call *call, fl_regression *data, const api_labels **classes)
{
    const api_arg *y = api_arg_of(call, &api_param_response);
    data->y = y->array.values;
    data->family = y->labels.ids && !api_given(call, &api_param_family)
                       ? FL_BINOMIAL
                       : (fl_family)api_integer(call, &api_param_family);
    api_put_text(call->results, &api_member_family, families[data->family]);
    *classes = NULL;
    if (data->family == FL_BINOMIAL)
        FL_TRY(read_classes(call, data, classes));
    else if (y->labels.ids)
        return api_refuse(
            call, "y",
            "y holds text, but the %s family needs plain numbers. For two classes, use "
            "family=binomial.",
            families[data->family]);
    if (!*classes && api_given(call, &api_param_positive))
        return api_refuse(call, api_param_positive.name,
                          "positive needs family=binomial, and two classes in y. Leave it out.");
    if (fl_regression_rows_used(data) == 0)
        return api_refuse(call, "y", "Every value of y is missing%s. Send at least one.",
                          data->w ? " or has weight 0" : "");
    FL_TRY(check_range(call, data));
    if (count_informative_folds(data, NULL) > 0)
        return FL_OK;
    return api_refuse_as(call, 422, "y",
                         "Every row in use %s, so the intercept would be infinite. Send %s.",
                         data->family == FL_BINOMIAL ? "is of one class" : "has a count of 0",
                         data->family == FL_BINOMIAL ? "both classes" : "a count above 0");
}
