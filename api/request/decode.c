#include "api/request/decode.h"

#include <math.h>

#include "api/request/bind.h"
#include "api/request/json_body.h"
#include "api/request/query.h"
#include "api/table/slips.h"
#include "api/table/table.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "binary bodies are used as they lie");

/* The body itself becomes the endpoint's first vector. */
static fl_status decode_binary(api_call *call, const api_request *request)
{
    api_arg *arg = call->args;
    while (arg->param->type != API_VECTOR)
        arg++;
    const char *name = arg->param->name;
    if (request->body_size % sizeof(double) != 0)
        return api_refuse(call, name,
                          "The body has %zu bytes, which is not a whole number of float64 values. "
                          "Send 8 little-endian bytes a sample, with curl's --data-binary.",
                          request->body_size);
    const double *values = (double *)request->body;
    size_t count = request->body_size / sizeof(double);
    arg->given = API_IN_BODY;
    arg->array = (api_array){.values = (double *)request->body, .count = count};
    FL_TRY(api_check_shape(call, arg));
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i]))
            continue;
        if (isinf(values[i]))
            return api_refuse(call, name, "%s is infinite. Send NaN for a missing value.",
                              api_show_place(arg, i).text);
        arg->array.any_missing = true;
    }
    return FL_OK;
}

/* curl's -d sends JSON as a form, and a browser's fetch as plain text. */
static bool is_json(api_text type)
{
    return type.size == 0 || api_text_is_any_case(type, "application/json") ||
           api_text_is_any_case(type, "application/x-www-form-urlencoded") ||
           api_text_is_any_case(type, "text/plain");
}

fl_status api_decode(api_call *call, const api_request *request, bool *keeps_body)
{
    api_text header = api_text_of(request->content_type ? request->content_type : "");
    api_text type = api_text_trim(api_text_split(&header, ';'));
    *keeps_body = api_text_is_any_case(type, "application/octet-stream");
    if (api_text_is_any_case(type, "text/csv") ||
        api_text_is_any_case(type, "text/tab-separated-values")) {
        for (const api_param *const *param = api_table_params; *param; param++)
            api_declare(call, *param);
        FL_TRY(api_decode_query(call, request, true));
        FL_TRY(api_decode_table(call, request->body, request->body_size));
    } else if (*keeps_body) {
        FL_TRY(api_check_binary_body(call, (api_text){request->body, request->body_size}));
        FL_TRY(api_decode_query(call, request, false));
        FL_TRY(decode_binary(call, request));
    } else if (is_json(type)) {
        api_text body = {request->body, request->body_size};
        FL_TRY(api_check_untyped_body(call, body));
        FL_TRY(api_decode_query(call, request, false));
        FL_TRY(api_decode_json(call, body));
    } else {
        return api_refuse_type(call, type);
    }
    return api_check_args(call);
}
