#include "api/request/bind.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "api/base/converters.h"
#include "api/base/hint.h"
#include "api/base/number.h"

void api_declare(api_call *call, const api_param *param)
{
    assert(call->arg_count < API_MAX_PARAMS);
    call->args[call->arg_count++] =
        (api_arg){.param = param, .number = param->has_default ? param->fallback : NAN};
}

static fl_status refuse_unknown(api_call *call, api_text name)
{
    api_hint hint = {.given = name};
    for (size_t i = 0; i < call->arg_count; i++)
        api_hint_offer(&hint, call->args[i].param->name);
    api_short_text shown = api_show_text(name);
    const api_endpoint *other = api_endpoint_taking(call->others, name);
    if (other)
        return api_refuse(call, shown.text, "%s does not take %s, though %s does. %s",
                          call->endpoint->path, shown.text, other->path, api_hint_sentence(&hint));
    return api_refuse(call, shown.text, "%s has no parameter named \"%s\". %s",
                      call->endpoint->path, shown.text, api_hint_sentence(&hint));
}

fl_status api_claim(api_call *call, api_text name, api_source source, api_arg **arg)
{
    for (*arg = call->args; *arg < call->args + call->arg_count; ++*arg) {
        const char *known = (*arg)->param->name;
        if (!api_text_is(name, known))
            continue;
        if ((*arg)->given)
            return api_refuse(call, known, "%s is given %s. Give it once.", known,
                              (*arg)->given == source ? "twice" : "in both the query and the body");
        (*arg)->given = source;
        return FL_OK;
    }
    return refuse_unknown(call, name);
}

fl_status api_check_count(api_call *call, const api_arg *arg, size_t count)
{
    const api_param *param = arg->param;
    size_t most = api_max_count(param);
    if (count == 0)
        return api_refuse(call, param->name, "%s is empty. Give it a value, or leave it out.",
                          param->name);
    if (count > 1 && !api_is_list(param))
        return api_refuse(call, param->name, "%s takes one value, not %zu.", param->name, count);
    if (count > most)
        return api_refuse_as(call, 413, param->name, "%s has %zu values, and the limit is %zu.",
                             param->name, count, most);
    return FL_OK;
}

static bool has_sign(double number, api_sign sign)
{
    return sign == API_ANY_SIGN || number > 0 || (number == 0 && sign == API_NON_NEGATIVE);
}

static const char *sign_rule(api_sign sign)
{
    return sign == API_POSITIVE ? "above 0" : "0 or more";
}

static bool is_text(const api_token *token)
{
    return token->kind == API_TOKEN_STRING || token->kind == API_TOKEN_UNTYPED;
}

static fl_status refuse_token(api_call *call, const api_param *param, const api_token *token,
                              const char *expected)
{
    if (token->kind == API_TOKEN_NULL)
        return api_refuse(call, param->name,
                          "%s must be %s, not null. Leave it out if it has none.", param->name,
                          expected);
    const char *quote = is_text(token) ? "\"" : "";
    return api_refuse(call, param->name, "%s must be %s, not %s%s%s%s.", param->name, expected,
                      token->kind == API_TOKEN_STRING ? "the string " : "", quote,
                      token->kind == API_TOKEN_NUMBER ? api_show_number(token->number).text
                                                      : api_show_text(token->text).text,
                      quote);
}

/* NaN if the token is not a number. */
static double number_in(const api_token *token)
{
    double number = token->kind == API_TOKEN_NUMBER ? token->number : NAN;
    if (token->kind != API_TOKEN_UNTYPED)
        return number;
    /* R writes 100000 as 1e+05, and in a query a bare + is a space. */
    api_text text = token->text;
    char with_plus[32];
    const char *space = memchr(text.bytes, ' ', text.size);
    if (space && text.size <= sizeof with_plus) {
        memcpy(with_plus, text.bytes, text.size);
        with_plus[space - text.bytes] = '+';
        text.bytes = with_plus;
    }
    const char *end = text.bytes + text.size;
    return api_parse_double(text.bytes, end, &number) == end ? number : NAN;
}

static fl_status read_number(api_call *call, const api_param *param, const api_token *token,
                             double *number)
{
    *number = NAN;
    if (param->word && is_text(token) && api_text_is(token->text, param->word))
        return FL_OK;
    *number = number_in(token) + 0.0; /* -0 is 0 */
    if (!isfinite(*number)) {
        api_short_text expected;
        snprintf(expected.text, sizeof expected.text, "a finite number%s%s",
                 param->word ? " or the word " : "", param->word ? param->word : "");
        return refuse_token(call, param, token, expected.text);
    }
    if (param->type == API_INTEGER &&
        (*number != floor(*number) || *number < param->min || *number > param->max))
        return api_refuse(call, param->name, "%s must be a whole number from %.0f to %.0f, not %s.",
                          param->name, param->min, param->max, api_show_number(*number).text);
    if (!has_sign(*number, param->sign))
        return api_refuse(call, param->name, "%s must be %s, not %s.", param->name,
                          sign_rule(param->sign), api_show_number(*number).text);
    return FL_OK;
}

/* Python and R write True and TRUE into a query. */
static fl_status read_flag(api_call *call, const api_param *param, const api_token *token,
                           double *flag)
{
    *flag = api_text_is_any_case(token->text, "true");
    bool spelled = *flag == 1 || api_text_is_any_case(token->text, "false");
    if (spelled && token->kind != API_TOKEN_STRING)
        return FL_OK;
    return refuse_token(call, param, token, "true or false");
}

static fl_status read_choice(api_call *call, const api_param *param, const api_token *token,
                             double *index)
{
    if (!is_text(token))
        return refuse_token(call, param, token, "a string");
    for (size_t i = 0; param->choices[i]; i++) {
        *index = (double)i;
        if (api_text_is(token->text, param->choices[i]))
            return FL_OK;
    }
    api_hint hint = {.given = token->text};
    for (size_t i = 0; param->choices[i]; i++)
        api_hint_offer(&hint, param->choices[i]);
    return api_refuse(call, param->name, "%s cannot be \"%s\". Use one of: %s.", param->name,
                      api_show_text(token->text).text, hint.names);
}

static fl_status read_count_or_word(api_call *call, const api_param *param, const api_token *token,
                                    double *value)
{
    if (!is_text(token) || !isnan(number_in(token)))
        return read_number(call, param, token, value);
    FL_TRY(read_choice(call, param, token, value));
    *value = 0 - *value;
    return FL_OK;
}

static fl_status read_item(api_call *call, const api_param *param, const api_token *token,
                           double *value)
{
    if (param->type == API_FLAG)
        return read_flag(call, param, token, value);
    if (param->type == API_INTEGER && param->choices)
        return read_count_or_word(call, param, token, value);
    return param->choices ? read_choice(call, param, token, value)
                          : read_number(call, param, token, value);
}

/* Copies each word, as the body that it points into is freed before the words are used. */
static fl_status bind_words(api_call *call, api_arg *arg, const api_token *tokens, size_t count)
{
    arg->words = fl_alloc(call->ctx, count, sizeof *arg->words);
    for (size_t i = 0; arg->words && i < count; i++) {
        if (!is_text(&tokens[i]))
            return refuse_token(call, arg->param, &tokens[i],
                                api_is_list(arg->param) ? "a list of names" : "a string");
        FL_TRY(api_text_copy(call->ctx, tokens[i].text, &arg->words[i]));
    }
    return arg->words ? FL_OK : FL_ENOMEM;
}

fl_status api_bind_setting(api_call *call, api_arg *arg, const api_token *tokens, size_t count)
{
    if (!api_is_list(arg->param) && arg->param->type != API_TEXT)
        return read_item(call, arg->param, tokens, &arg->number);
    arg->array.count = count;
    if (arg->param->type == API_WORD_LIST || arg->param->type == API_TEXT)
        return bind_words(call, arg, tokens, count);
    arg->array.values = fl_alloc(call->ctx, count, sizeof(double));
    if (!arg->array.values)
        return FL_ENOMEM;
    for (size_t i = 0; i < count; i++)
        FL_TRY(read_item(call, arg->param, &tokens[i], &arg->array.values[i]));
    return FL_OK;
}

fl_status api_check_shape(api_call *call, const api_arg *arg)
{
    const api_array *array = &arg->array;
    const char *name = arg->param->name;
    bool is_matrix = arg->param->type == API_MATRIX;
    if (array->count == 0 && array->rows == 0 && arg->param->empty_ok)
        return FL_OK;
    if (array->count == 0)
        return api_refuse(call, name, "%s is empty. Send at least one value.", name);
    if (array->count > FL_MAX_SAMPLES)
        return api_refuse_as(call, 413, name, "%s has %zu values, and the limit is %d.", name,
                             array->count, FL_MAX_SAMPLES);
    if (is_matrix && array->rows == 0)
        return api_refuse(call, name, "%s must be an array of rows, such as [[1, 2], [3, 4]].",
                          name);
    if (!api_is_by_rows(arg->param) && array->rows > 0 && !arg->param->batch_ok)
        return api_refuse(call, name, "%s must be a flat array here, not an array of arrays.",
                          name);
    for (size_t row = 0; row < array->rows; row++) {
        size_t length = array->row_start[row + 1] - array->row_start[row];
        if (length == 0)
            return api_refuse(call, name, "%s[%zu] is empty. Send at least one value.", name, row);
        if (api_is_by_rows(arg->param) && length != array->row_start[1])
            return api_refuse(call, name,
                              "%s[%zu] has length %zu, but %s[0] has %zu. Make all rows as long.",
                              name, row, length, name, array->row_start[1]);
    }
    return FL_OK;
}

static fl_status check_values(api_call *call, const api_arg *arg)
{
    const api_param *param = arg->param;
    if (param->sign == API_ANY_SIGN && (param->missing_ok || !arg->array.any_missing))
        return FL_OK;
    for (size_t i = 0; i < arg->array.count; i++) {
        double value = arg->array.values[i];
        if (isnan(value) && !param->missing_ok)
            return api_refuse(call, param->name, "%s is missing. Every value of %s is needed.",
                              api_show_place(arg, i).text, param->name);
        if (!isnan(value) && !has_sign(value, param->sign))
            return api_refuse(call, param->name, "%s must be %s, not %s.",
                              api_show_place(arg, i).text, sign_rule(param->sign),
                              api_show_number(value).text);
    }
    return FL_OK;
}

fl_status api_check_args(api_call *call)
{
    for (const api_arg *arg = call->args; arg < call->args + call->arg_count; arg++) {
        const api_param *param = arg->param;
        if (!arg->given && param->required)
            return api_refuse(call, param->name, "%s is required. %s", param->name, param->doc);
        if (api_is_data(param) && !arg->labels.ids)
            FL_TRY(check_values(call, arg));
    }
    return FL_OK;
}
