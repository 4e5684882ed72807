#include "api/openapi/schema.h"

#include <string.h>

#include "api/base/number.h"

cJSON *api_json_literal(const char *text)
{
    size_t size = strlen(text) + 1;
    char *json = cJSON_malloc(size);
    for (size_t i = 0; json && i < size; i++)
        json[i] = (char)(text[i] == '\'' ? '"' : text[i]);
    cJSON *parsed = cJSON_Parse(json);
    cJSON_free(json);
    return parsed;
}

cJSON *api_json_add(cJSON *object, const char *name, cJSON *value)
{
    cJSON_AddItemToObject(object, name, value);
    return value;
}

/* cJSON's own printer loses digits. */
static void add_number(cJSON *object, const char *name, double number)
{
    cJSON_AddRawToObject(object, name, api_show_number(number).text);
}

static cJSON *array_of(cJSON *items)
{
    cJSON *schema = api_json_literal("{'type': 'array'}");
    api_json_add(schema, "items", items);
    return schema;
}

static cJSON *either(cJSON *first, cJSON *second)
{
    cJSON *schema = cJSON_CreateObject();
    cJSON *options = cJSON_AddArrayToObject(schema, "anyOf");
    cJSON_AddItemToArray(options, first);
    cJSON_AddItemToArray(options, second);
    return schema;
}

static cJSON *choice_schema(const char *const *choices)
{
    cJSON *schema = api_json_literal("{'type': 'string'}");
    cJSON *names = cJSON_AddArrayToObject(schema, "enum");
    for (; *choices; choices++)
        cJSON_AddItemToArray(names, cJSON_CreateString(*choices));
    return schema;
}

static cJSON *number_schema(const api_param *param)
{
    bool whole = param->type == API_INTEGER;
    cJSON *schema = api_json_literal(whole ? "{'type': 'integer'}" : "{'type': 'number'}");
    if (whole) {
        add_number(schema, "minimum", param->min);
        add_number(schema, "maximum", param->max);
    } else if (param->sign != API_ANY_SIGN) {
        add_number(schema, param->sign == API_POSITIVE ? "exclusiveMinimum" : "minimum", 0);
    }
    if (param->missing_ok)
        return either(schema, api_json_literal("{'enum': [null, 'NA', 'NaN']}"));
    return param->word ? either(schema, choice_schema((const char *[]){param->word, NULL}))
                       : schema;
}

static cJSON *item_schema(const api_param *param)
{
    if (param->choices)
        return choice_schema(param->choices);
    if (param->type == API_FLAG)
        return api_json_literal("{'type': 'boolean'}");
    if (param->type == API_WORD_LIST)
        return api_json_literal("{'type': 'string'}");
    if (param->type == API_LABELS)
        return api_json_literal("{'type': ['string', 'number']}");
    return number_schema(param);
}

static cJSON *value_schema(const api_param *param)
{
    if (!api_is_list(param) && !api_is_data(param))
        return item_schema(param);
    cJSON *array = array_of(item_schema(param));
    add_number(array, "minItems", 1);
    if (api_is_list(param)) {
        add_number(array, "maxItems", (double)api_max_count(param));
        return either(array, item_schema(param));
    }
    if (param->batch_ok)
        return either(array, array_of(cJSON_Duplicate(array, true)));
    return param->type == API_MATRIX ? array_of(array) : array;
}

cJSON *api_param_schema(const api_param *param)
{
    cJSON *schema = value_schema(param);
    cJSON_AddStringToObject(schema, "description", param->doc);
    if (!param->has_default)
        return schema;
    if (param->type == API_FLAG)
        cJSON_AddBoolToObject(schema, "default", param->fallback != 0);
    else if (param->choices)
        cJSON_AddStringToObject(schema, "default", param->choices[(size_t)param->fallback]);
    else
        add_number(schema, "default", param->fallback);
    return schema;
}

static cJSON *member_schema(const api_member *member)
{
    const char *number = member->nullable ? "{'type': ['number', 'null']}" : "{'type': 'number'}";
    switch (member->type) {
    case API_OUT_NUMBER:
        return api_json_literal(number);
    case API_OUT_INTEGER:
        return api_json_literal("{'type': 'integer'}");
    case API_OUT_FLAG:
        return api_json_literal("{'type': 'boolean'}");
    case API_OUT_TEXT:
        return api_json_literal("{'type': 'string'}");
    case API_OUT_NUMBERS:
        return array_of(api_json_literal(number));
    case API_OUT_SIGNS:
        return array_of(api_json_literal("{'type': 'integer', 'enum': [-1, 0, 1]}"));
    case API_OUT_INDICES:
        return array_of(api_json_literal("{'type': 'integer', 'minimum': 0}"));
    case API_OUT_LABELS:
        return array_of(api_json_literal("{'type': ['string', 'number']}"));
    case API_OUT_MATRIX:
        return array_of(array_of(api_json_literal(number)));
    case API_OUT_SEGMENTS:
        return array_of(api_json_literal("{'$ref': '#/components/schemas/Segment'}"));
    case API_OUT_OBJECT:
        return api_object_schema(member->members);
    case API_OUT_OBJECTS:
        return array_of(api_object_schema(member->members));
    }
    return NULL;
}

cJSON *api_object_schema(const api_member *const *members)
{
    cJSON *schema = api_json_literal("{'type': 'object', 'additionalProperties': false}");
    cJSON *properties = cJSON_AddObjectToObject(schema, "properties");
    for (; *members; members++) {
        cJSON *property = api_json_add(properties, (*members)->name, member_schema(*members));
        cJSON_AddStringToObject(property, "description", (*members)->doc);
    }
    return schema;
}

cJSON *api_segment_schema(void)
{
    return api_json_literal(
        "{'type': 'object', 'additionalProperties': false, 'required': ['start', 'end', 'value'],"
        " 'properties': {"
        "  'start': {'type': 'integer', 'description': 'Its first sorted index, from 0.'},"
        "  'end': {'type': 'integer', 'description': 'The sorted index after its last.'},"
        "  'value': {'type': 'number', 'description': 'Its level.'},"
        "  'std_error': {'type': 'number', 'description': 'Of its level, from /v1/segment.'},"
        "  'group': {'type': ['string', 'number'], 'description': 'Its label in groups.'},"
        "  'start_position': {'type': 'number', 'description': 'Where its first sample starts.'},"
        "  'end_position': {'type': 'number', 'description': 'Where its last sample ends.'}}}");
}
