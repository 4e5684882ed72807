#include "api/openapi/document.h"

#include <stdio.h>
#include <string.h>

#include "api/base/arena.h"
#include "api/endpoints/registry.h"
#include "api/openapi/schema.h"
#include "api/reply/fields.h"
#include "api/reply/format.h"
#include "api/reply/rows.h"
#include "api/table/options.h"

static const char skeleton[] =
    "{'openapi': '3.1.0',"
    " 'info': {'title': 'fused-lasso', 'version': '" FL_VERSION "',"
    "  'description': 'Finds the steps in noisy signals. Indices count from 0, and ends are "
    "exclusive. Any parameter but the data may be given in the query instead of the body.'},"
    " 'servers': [{'url': '/'}],"
    " 'security': [],"
    " 'paths': {},"
    " 'components': {"
    "  'securitySchemes': {'token': {'type': 'http', 'scheme': 'bearer',"
    "   'description': 'Needed under /v1/ if the service runs with --token-file.'}},"
    "  'headers': {'Server-Timing': {'schema': {'type': 'string'},"
    "   'description': 'The milliseconds spent to parse, solve and encode.'}},"
    "  'responses': {'Problem': {"
    "   'description': '400 bad input, 401 no valid token, 403 foreign Origin or Host, 413 past a "
    "size limit, 414 URL too long, 415 unknown type, 422 not solvable in the time allowed or in "
    "doubles, 431 headers too large, 503 busy (see Retry-After).',"
    "   'content': {'application/problem+json': {"
    "    'schema': {'$ref': '#/components/schemas/Problem'}}}}},"
    "  'schemas': {'Problem': {'type': 'object', 'required': ['status', 'title', 'detail'],"
    "   'properties': {'status': {'type': 'integer'}, 'title': {'type': 'string'},"
    "    'detail': {'type': 'string', 'description': 'What to change.'},"
    "    'field': {'type': 'string', 'description': 'The parameter at fault.'},"
    "    'columns': {'type': 'array', 'items': {'type': 'string'},"
    "     'description': 'If a column must be chosen: those of the table, as many as fit.'}}}}}}";

static const char health_path[] =
    "{'get': {'operationId': 'healthz', 'summary': 'Check that the service takes requests',"
    " 'responses': {'200': {'description': 'It does.'},"
    "  '503': {'$ref': '#/components/responses/Problem'}}}}";

static const char metrics_path[] =
    "{'get': {'operationId': 'metrics', 'summary': 'Read the metrics',"
    " 'responses': {'200': {'description': 'In the text format of Prometheus.',"
    "  'content': {'text/plain': {'schema': {'type': 'string'}}}}}}}";

static cJSON *at(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static const char *column_doc(const api_param *param)
{
    if (param == &api_param_batch)
        return param->doc;
    if (param->per_column)
        return "For a table: a value for each column of X, with commas between.";
    if (api_is_by_rows(param))
        return "For a table: its columns, by name or by number from 1, as in a,b,c or first:last.";
    if (param->batch_ok)
        return "For a table: its column, by name or by number from 1. Several, as in a,b or "
               "first:last or first:, are a batch.";
    return "For a table: its column, by name or by number from 1, or empty for none.";
}

/* In the query, data stands for columns of a table. */
static void add_option(cJSON *query, const api_param *param)
{
    bool is_data = api_is_data(param);
    cJSON *option = api_json_literal("{'in': 'query', 'style': 'form', 'explode': false}");
    cJSON_AddStringToObject(option, "name", param->name);
    cJSON_AddStringToObject(option, "description", is_data ? column_doc(param) : param->doc);
    api_json_add(option, "schema",
                 is_data ? api_json_literal("{'type': 'string'}") : api_param_schema(param));
    cJSON_AddItemToArray(query, option);
}

/* A parameter is a property of the body and an option of the query. */
static void add_param(cJSON *body_schema, cJSON *query, const api_param *param)
{
    api_json_add(at(body_schema, "properties"), param->name, api_param_schema(param));
    if (api_is_data(param) && param->required)
        cJSON_AddItemToArray(at(body_schema, "required"), cJSON_CreateString(param->name));
    if (!param->per_edge)
        add_option(query, param);
}

static void add_format_param(cJSON *body_schema, cJSON *query, const api_endpoint *endpoint)
{
    const char *suited[API_FORMAT_COUNT + 1] = {0};
    for (size_t i = 0, count = 0; i < API_FORMAT_COUNT; i++)
        if (api_format_suits(&api_formats[i], endpoint))
            suited[count++] = api_param_format.choices[i];
    api_param format = api_param_format;
    format.choices = suited;
    add_param(body_schema, query, &format);
}

/* Generators of clients give a reply no type at all if one of its media types has none. */
static void add_file(cJSON *content, const char *media_type, const char *doc)
{
    bool is_text = strncmp(media_type, "text/", strlen("text/")) == 0;
    cJSON *schema =
        api_json_literal(is_text ? "{'type': 'string'}" : "{'type': 'string', 'format': 'binary'}");
    cJSON_AddStringToObject(schema, "description", doc);
    api_json_add(cJSON_AddObjectToObject(content, media_type), "schema", schema);
}

static void add_table_request(cJSON *content, cJSON *query, const api_endpoint *endpoint)
{
    static const char table[] =
        "A table, with or without a header, whose columns the query names. A CNVkit .cnr, "
        "a bedGraph and a table with one numeric column need no names.";
    add_file(content, "text/csv", table);
    add_file(content, "text/tab-separated-values", table);
    for (size_t i = 0; api_table_option(endpoint, i); i++)
        add_option(query, api_table_option(endpoint, i));
}

static void add_request(cJSON *operation, const api_endpoint *endpoint)
{
    cJSON *query = cJSON_AddArrayToObject(operation, "parameters");
    cJSON *body = api_json_add(operation, "requestBody", api_json_literal("{'required': true}"));
    cJSON *content = cJSON_AddObjectToObject(body, "content");
    cJSON *json = cJSON_AddObjectToObject(content, "application/json");
    cJSON *schema =
        api_json_add(json, "schema",
                     api_json_literal("{'type': 'object', 'additionalProperties': false,"
                                      " 'required': [], 'properties': {}}"));
    cJSON_AddRawToObject(json, "example", endpoint->example);

    size_t required_arrays = 0;
    for (const api_param *const *param = endpoint->params; *param; param++) {
        add_param(schema, query, *param);
        required_arrays += (*param)->required && api_is_data(*param);
    }
    add_param(schema, query, &api_param_fields);
    add_format_param(schema, query, endpoint);
    api_rows_param rows;
    if (api_describe_rows(endpoint, &rows))
        add_param(schema, query, &rows.param);
    if (api_has_rows(endpoint))
        add_param(schema, query, &api_param_id);
    add_table_request(content, query, endpoint);
    if (required_arrays == 1)
        add_file(content, "application/octet-stream",
                 "The samples as little-endian float64, with NaN where one is missing.");
}

static cJSON *named_schema(const api_schemas *schemas, const api_endpoint *endpoint)
{
    cJSON *schema = api_object_schema(schemas, endpoint->reply);
    api_json_add(at(schema, "properties"), "name",
                 api_json_literal("{'type': 'string', 'description': 'The id, or in a result its "
                                  "label in batch or its row in a transposed table.'}"));
    return schema;
}

static cJSON *reply_schema(cJSON *named, const api_endpoint *endpoint)
{
    const api_schemas whole = {named, endpoint->per_channel}, of_batch = {named, NULL};
    cJSON *schema = api_has_rows(endpoint) ? named_schema(&whole, endpoint)
                                           : api_object_schema(&whole, endpoint->reply);
    api_json_add(at(schema, "properties"), "columns",
                 api_json_literal("{'type': 'object', 'description': 'For a table: the column that "
                                  "took each role, or the columns of a matrix or a batch.',"
                                  " 'additionalProperties': {'type': ['string', 'array'],"
                                  "  'items': {'type': 'string'}}}"));
    for (const api_param *const *param = endpoint->params; *param; param++) {
        if (!(*param)->batch_ok)
            continue;
        cJSON *results = api_json_literal("{'type': 'array', 'description': 'For a batch, in place "
                                          "of the other members: a result for each signal.'}");
        api_json_add(results, "items", named_schema(&of_batch, endpoint));
        api_json_add(at(schema, "properties"), "results", results);
    }
    return schema;
}

static void add_responses(cJSON *operation, cJSON *named, const api_endpoint *endpoint)
{
    cJSON *responses = api_json_add(
        operation, "responses",
        api_json_literal("{'200': {'description': 'The result.', 'content': {}, 'headers': {"
                         "  'Server-Timing': {'$ref': '#/components/headers/Server-Timing'}}},"
                         " '4XX': {'$ref': '#/components/responses/Problem'},"
                         " '503': {'$ref': '#/components/responses/Problem'}}"));
    cJSON *content = at(at(responses, "200"), "content");
    for (const api_format *format = api_formats; format < api_formats + API_FORMAT_COUNT;
         format++) {
        api_short_text type = api_format_type(format);
        if (!format->select)
            api_json_add(cJSON_AddObjectToObject(content, type.text), "schema",
                         reply_schema(named, endpoint));
        else if (api_format_suits(format, endpoint))
            add_file(content, type.text, format->doc);
    }
}

static void add_endpoint(cJSON *document, const api_endpoint *endpoint,
                         const api_settings *settings)
{
    char id[64];
    snprintf(id, sizeof id, "%s", endpoint->path + strlen("/v1/"));
    for (char *slash; (slash = strchr(id, '/'));)
        *slash = '_';
    cJSON *operation = cJSON_AddObjectToObject(
        cJSON_AddObjectToObject(at(document, "paths"), endpoint->path), "post");
    cJSON_AddStringToObject(operation, "operationId", id);
    cJSON_AddStringToObject(operation, "summary", endpoint->summary);
    cJSON_AddStringToObject(operation, "description", endpoint->description);
    if (settings->needs_token)
        api_json_add(operation, "security", api_json_literal("[{'token': []}]"));
    add_request(operation, endpoint);
    add_responses(operation, at(at(document, "components"), "schemas"), endpoint);
}

char *api_openapi_print(const api_settings *settings)
{
    api_arena *arena = api_arena_new(NULL);
    if (!arena)
        return NULL;
    api_cjson_enter(api_arena_context(arena));
    cJSON *document = api_json_literal(skeleton), *paths = at(document, "paths");
    for (size_t i = 0; i < api_endpoint_count(); i++)
        add_endpoint(document, api_endpoint_at(i), settings);
    api_json_add(paths, "/healthz", api_json_literal(health_path));
    api_json_add(paths, "/metrics", api_json_literal(metrics_path));
    const char *text = cJSON_PrintUnformatted(document);
    char *copy = api_cjson_leave() == FL_OK && text ? strdup(text) : NULL;
    api_arena_free(arena);
    return copy;
}
