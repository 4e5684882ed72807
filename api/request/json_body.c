#include "api/request/json_body.h"

#include "api/base/cjson.h"
#include "api/request/bind.h"
#include "api/request/items.h"

static api_token token_of(const cJSON *item)
{
    if (cJSON_IsNumber(item))
        return (api_token){API_TOKEN_NUMBER, item->valuedouble, api_text_of("")};
    if (cJSON_IsString(item))
        return (api_token){API_TOKEN_STRING, 0, api_text_of(item->valuestring)};
    if (cJSON_IsBool(item))
        return (api_token){API_TOKEN_FLAG, 0, api_text_of(cJSON_IsTrue(item) ? "true" : "false")};
    return (api_token){API_TOKEN_NULL, 0, api_text_of("null")};
}

static fl_status bind_member(api_call *call, const api_lifted *lifted, const cJSON *member)
{
    api_arg *arg;
    FL_TRY(api_claim(call, api_text_of(member->string), API_IN_BODY, &arg));
    const char *name = arg->param->name;
    if (cJSON_IsArray(member))
        return api_bind_array(call, lifted, &lifted->arrays[member->child->valueint], arg);
    if (api_is_data(arg->param))
        return api_refuse(call, name, "%s must be an array%s.", name,
                          arg->param->required ? "" : ", or be left out");
    if (cJSON_IsObject(member))
        return api_refuse(call, name, "%s cannot be an object. %s", name, arg->param->doc);
    api_token token = token_of(member);
    return api_bind_setting(call, arg, &token, 1);
}

static fl_status refuse_syntax(api_call *call, api_text body, size_t offset)
{
    if (offset >= body.size)
        return api_refuse(call, NULL, "The JSON ends too soon, at byte %zu. Close its last }.",
                          body.size);
    api_text rest = {body.bytes + offset, body.size - offset < 24 ? body.size - offset : 24};
    return api_refuse(call, NULL,
                      "The JSON is not valid near byte %zu (%s). Check its commas, and that names "
                      "are in double quotes.",
                      offset, api_show_text(rest).text);
}

static fl_status check_start(api_call *call, api_text body)
{
    const char *start = api_skip_json_space(api_skip_bom(body.bytes));
    if (*start == '{')
        return FL_OK;
    return api_refuse(call, NULL, "The body %s a JSON object, such as %s",
                      start == body.bytes + body.size ? "is empty. Send" : "must be",
                      call->endpoint->example);
}

fl_status api_decode_json(api_call *call, api_text body)
{
    FL_TRY(check_start(call, body));
    api_lifted lifted;
    FL_TRY(api_lift(call, body, &lifted));
    if (api_holds_nul((api_text){lifted.envelope, lifted.envelope_size}))
        return api_refuse(
            call, NULL,
            "The JSON holds a NUL character or a broken \\u escape. Send plain UTF-8 text.");

    const char *end = lifted.envelope;
    api_cjson_enter(call->ctx);
    const cJSON *root =
        cJSON_ParseWithLengthOpts(lifted.envelope, lifted.envelope_size + 1, &end, true);
    FL_TRY(api_cjson_leave());
    if (!root)
        return refuse_syntax(call, body,
                             api_lifted_body_offset(&lifted, (size_t)(end - lifted.envelope)));
    for (const cJSON *member = root->child; member; member = member->next)
        FL_TRY(bind_member(call, &lifted, member));
    return FL_OK;
}
