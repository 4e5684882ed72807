#include "api/call/object.h"

#include <string.h>

size_t api_member_place(const api_member *const *members, const api_member *member)
{
    for (size_t place = 0; members[place]; place++)
        if (members[place] == member)
            return place;
    return API_MAX_MEMBERS;
}

bool api_member_is_in(const api_member *const *members, const api_member *member)
{
    return members && api_member_place(members, member) < API_MAX_MEMBERS;
}

size_t api_member_named(const api_member *const *members, const char *name)
{
    size_t place = 0;
    while (members[place] && (members[place]->csv_only || strcmp(members[place]->name, name) != 0))
        place++;
    return place;
}

const api_member *api_member_of(const api_object *object, const char *name)
{
    return object->members[api_member_named(object->members, name)];
}

static uint32_t bit_at(size_t place)
{
    return place < API_MAX_MEMBERS ? UINT32_C(1) << place : 0;
}

static size_t width_of(const api_member *const *members)
{
    size_t width = 0;
    while (members[width])
        width++;
    return width;
}

static api_object *new_objects(const fl_context *ctx, api_object model, size_t count)
{
    size_t width = width_of(model.members);
    api_object *objects = fl_alloc(ctx, count, sizeof(api_object) + width * sizeof(api_value));
    for (size_t i = 0; objects && i < count; i++) {
        objects[i] = model;
        objects[i].values = (api_value *)(objects + count) + i * width;
    }
    return objects;
}

api_object *api_new_objects(const fl_context *ctx, const api_member *const *members,
                            const api_selection *selection, size_t count)
{
    api_object model = {
        .members = members, .wanted = selection->members, .nested = selection->nested};
    return new_objects(ctx, model, count);
}

bool api_wants(const api_object *object, const api_member *member)
{
    return object->wanted & bit_at(api_member_place(object->members, member));
}

bool api_wants_column(const api_object *object, const api_member *table, const api_member *column)
{
    uint32_t bit = bit_at(api_member_place(table->members, column));
    return api_wants(object, table) &&
           (!object->nested || object->nested[api_member_place(object->members, table)] & bit);
}

static void put(api_object *object, const api_member *member, api_value value)
{
    size_t place = api_member_place(object->members, member);
    if (object->wanted & bit_at(place)) {
        object->values[place] = value;
        object->present |= bit_at(place);
    }
}

void api_put_number(api_object *object, const api_member *member, double number)
{
    put(object, member, (api_value){.number = number});
}

void api_put_text(api_object *object, const api_member *member, const char *text)
{
    api_put_items(object, member, text, strlen(text));
}

void api_put_items(api_object *object, const api_member *member, const void *items, size_t count)
{
    put(object, member, (api_value){.items = items, .count = count});
}

api_object *api_put_objects(const fl_context *ctx, api_object *object, const api_member *member,
                            size_t count)
{
    api_object model = {.members = member->members};
    if (api_wants(object, member))
        model.wanted =
            object->nested ? object->nested[api_member_place(object->members, member)] : UINT32_MAX;
    api_object *objects = new_objects(ctx, model, count);
    if (objects)
        api_put_items(object, member, objects, count);
    return objects;
}

api_object *api_put_table(const fl_context *ctx, api_object *object, const api_member *member,
                          size_t rows, size_t row_bytes, void **room)
{
    size_t width = width_of(member->members);
    api_object *table =
        fl_alloc(ctx, sizeof *table + width * sizeof(api_value) + rows * row_bytes, 1);
    if (!table)
        return NULL;
    *table = (api_object){member->members, (api_value *)(table + 1), .wanted = UINT32_MAX};
    if (room)
        *room = table->values + width;
    api_put_items(object, member, table, rows);
    return table;
}

void api_put_column(api_object *object, const api_member *table, const api_member *column,
                    const void *items)
{
    const api_value *rows = api_get(object, table);
    if (rows)
        api_put_items((api_object *)rows->items, column, items, rows->count);
}

const api_value *api_get(const api_object *object, const api_member *member)
{
    size_t place = api_member_place(object->members, member);
    return object->present & bit_at(place) ? &object->values[place] : NULL;
}

const void *api_items_of(const api_object *object, const api_member *member)
{
    const api_value *value = api_get(object, member);
    return value ? value->items : NULL;
}

api_text api_position_text(const api_positions *positions, size_t k, api_short_text *room)
{
    api_text text = api_span_text(&positions->written, api_position_index(positions, k));
    if (!positions->written.are_joined)
        return text;
    /* One space stands for what parts the two cells, which ends at the digits before a colon. */
    const char *clock = memchr(text.bytes, ':', text.size), *date_end;
    if (!clock)
        return text;
    while (clock > text.bytes && api_is_digit(clock[-1]))
        clock--;
    for (date_end = clock; date_end > text.bytes && !api_is_digit(date_end[-1]);)
        date_end--;
    char *out = stpcpy(mempcpy(room->text, text.bytes, (size_t)(date_end - text.bytes)), " ");
    out = mempcpy(out, clock, (size_t)(text.bytes + text.size - clock));
    return (api_text){room->text, (size_t)(out - room->text)};
}
