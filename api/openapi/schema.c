#include "api/openapi/schema.h"

#include <stdio.h>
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
    if (param->choices && param->type == API_INTEGER)
        return either(number_schema(param), choice_schema(param->choices));
    if (param->choices)
        return choice_schema(param->choices);
    if (param->type == API_FLAG)
        return api_json_literal("{'type': 'boolean'}");
    if (param->type == API_WORD_LIST || param->type == API_TEXT)
        return api_json_literal("{'type': 'string'}");
    if (param->labels_ok)
        return api_json_literal("{'type': ['number', 'string', 'boolean', 'null']}");
    if (param->type == API_LABELS || param->time_ok)
        return api_json_literal("{'type': ['string', 'number']}");
    return number_schema(param);
}

static cJSON *value_schema(const api_param *param)
{
    if (!api_is_list(param) && !api_is_data(param))
        return item_schema(param);
    cJSON *array = array_of(item_schema(param));
    if (!param->empty_ok || param->type == API_MATRIX)
        add_number(array, "minItems", 1);
    if (api_is_list(param)) {
        add_number(array, "maxItems", (double)api_max_count(param));
        return either(array, item_schema(param));
    }
    if (param->batch_ok || param->image_ok)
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

static cJSON *reference_to(const char *name)
{
    char target[100];
    snprintf(target, sizeof target, "#/components/schemas/%s", name);
    cJSON *schema = cJSON_CreateObject();
    cJSON_AddStringToObject(schema, "$ref", target);
    return schema;
}

static cJSON *row_schema(const api_schemas *schemas, const api_member *table);

/* Of the member if it is no array, and else of one of its items. */
static cJSON *element_schema(const api_schemas *schemas, const api_member *member)
{
    switch (member->type) {
    case API_OUT_NUMBER:
    case API_OUT_NUMBERS:
    case API_OUT_MATRIX:
        return api_json_literal(member->nullable ? "{'type': ['number', 'null']}"
                                                 : "{'type': 'number'}");
    case API_OUT_INTEGER:
        return member->word ? either(api_json_literal("{'type': 'integer'}"),
                                     choice_schema((const char *[]){member->word, NULL}))
                            : api_json_literal("{'type': 'integer'}");
    case API_OUT_FLAG:
        return api_json_literal("{'type': 'boolean'}");
    case API_OUT_TEXT:
        return api_json_literal("{'type': 'string'}");
    case API_OUT_SIGNS:
        return api_json_literal("{'type': 'integer', 'enum': [-1, 0, 1]}");
    case API_OUT_INDICES:
        return api_json_literal(member->nullable ? "{'type': ['integer', 'null'], 'minimum': 0}"
                                                 : "{'type': 'integer', 'minimum': 0}");
    case API_OUT_LABELS:
    case API_OUT_POSITIONS:
        return api_json_literal("{'type': ['string', 'number']}");
    case API_OUT_OBJECT:
    case API_OUT_OBJECTS:
        return api_object_schema(schemas, member->members);
    case API_OUT_TABLE:
        if (!cJSON_HasObjectItem(schemas->named, member->row_name))
            api_json_add(schemas->named, member->row_name, row_schema(schemas, member));
        return reference_to(member->row_name);
    }
    return NULL;
}

static cJSON *member_schema(const api_schemas *schemas, const api_member *member)
{
    cJSON *element = element_schema(schemas, member);
    switch (member->type) {
    case API_OUT_NUMBER:
    case API_OUT_INTEGER:
    case API_OUT_FLAG:
    case API_OUT_TEXT:
    case API_OUT_OBJECT:
        return element;
    case API_OUT_MATRIX:
        return array_of(array_of(element));
    default:
        return array_of(element);
    }
}

static cJSON *object_of(const api_schemas *schemas, const api_member *const *members,
                        cJSON *(*describe)(const api_schemas *, const api_member *))
{
    cJSON *schema = api_json_literal("{'type': 'object', 'additionalProperties': false}");
    cJSON *properties = cJSON_AddObjectToObject(schema, "properties");
    for (; *members; members++) {
        if ((*members)->csv_only)
            continue;
        cJSON *property = describe(schemas, *members);
        if (api_member_is_in(schemas->per_channel, *members)) {
            api_member nullable = **members;
            nullable.nullable |= nullable.type != API_OUT_INDICES;
            property = either(property, array_of(describe(schemas, &nullable)));
        }
        api_json_add(properties, (*members)->name, property);
        cJSON_AddStringToObject(property, "description", (*members)->doc);
    }
    return schema;
}

static cJSON *row_schema(const api_schemas *schemas, const api_member *table)
{
    cJSON *schema = object_of(schemas, table->members, element_schema);
    cJSON *required = cJSON_AddArrayToObject(schema, "required");
    for (const api_member *const *column = table->members; *column; column++)
        if ((*column)->required)
            cJSON_AddItemToArray(required, cJSON_CreateString((*column)->name));
    return schema;
}

cJSON *api_object_schema(const api_schemas *schemas, const api_member *const *members)
{
    return object_of(schemas, members, member_schema);
}
