#include "api/request/query.h"

#include "api/request/bind.h"

static fl_status bind_text(api_call *call, api_arg *arg, api_text value)
{
    size_t count = value.size > 0;
    for (size_t i = 0; i < value.size; i++)
        count += value.bytes[i] == ',';
    FL_TRY(api_check_count(call, arg, count));
    api_token *tokens = fl_alloc(call->ctx, count, sizeof *tokens);
    if (!tokens)
        return FL_ENOMEM;
    for (size_t i = 0; i < count; i++)
        tokens[i] = (api_token){API_TOKEN_UNTYPED, 0, api_text_trim(api_text_split(&value, ','))};
    return api_bind_setting(call, arg, tokens, count);
}

fl_status api_decode_query(api_call *call, const api_request *request)
{
    for (size_t i = 0; i < request->query_count; i++) {
        const api_query_pair *pair = &request->query[i];
        if (pair->name_size == 0 && !pair->value)
            continue; /* as between the two of && */
        api_arg *arg;
        FL_TRY(api_claim(call, (api_text){pair->name, pair->name_size}, API_IN_QUERY, &arg));
        const char *name = arg->param->name;
        if (api_is_data(arg->param))
            return api_refuse(call, name, "%s is data, so it goes in the body.", name);
        FL_TRY(bind_text(call, arg, (api_text){pair->value, pair->value ? pair->value_size : 0}));
    }
    return FL_OK;
}
