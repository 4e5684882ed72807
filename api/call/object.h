/* A reply before it is encoded. A member is described once; `fields`, the encoders and the OpenAPI
 * document all follow from its description. Values are not copied, and must outlive the handler:
 * allocate them from the call's context. */
#ifndef API_OBJECT_H
#define API_OBJECT_H

#include "api/call/param.h"

typedef enum {
    API_OUT_NUMBER,
    API_OUT_INTEGER,
    API_OUT_FLAG,
    API_OUT_TEXT,      /* const char */
    API_OUT_NUMBERS,   /* double */
    API_OUT_SIGNS,     /* int8_t: -1, 0 or 1 */
    API_OUT_INDICES,   /* uint32_t */
    API_OUT_LABELS,    /* one api_labels */
    API_OUT_POSITIONS, /* one api_positions */
    API_OUT_MATRIX,    /* one api_matrix */
    API_OUT_OBJECT,
    API_OUT_OBJECTS,
    /* One object whose members are its columns: numbers, indices, labels or positions, with an item
     * for each row. JSON has an object for each row. */
    API_OUT_TABLE
} api_member_type;

#define API_NULL_INDEX UINT32_MAX

typedef struct api_member {
    const char *name;
    const char *doc;
    api_member_type type;
    /* A number that is not finite is written as null. Without this it makes the reply a 422. In a
     * column of indices, API_NULL_INDEX is null. */
    bool nullable;
    /* Of a table: it is wanted only when CSV lists it, and JSON and `fields` do not know it. It may
     * have the name of another member, which holds the same in another shape. */
    bool csv_only;
    const char *word;                        /* of an integer: stands for any below 0 */
    bool required;                           /* of a column: no reply leaves it out */
    const struct api_member *const *members; /* of an object or a table; ends with NULL */
    const char *row_name;                    /* of a table: what the OpenAPI document calls a row */
} api_member;

typedef struct {
    size_t rows, columns;
    const double *values; /* row by row */
} api_matrix;

/* Positions as sent. Item k is that of sample samples[k], or of sample k if that is NULL. */
typedef struct {
    const double *values;
    api_written written;
    const uint32_t *samples;
} api_positions;

static inline size_t api_position_index(const api_positions *positions, size_t k)
{
    return positions->samples ? positions->samples[k] : k;
}

/* The text of item k, if they are kept as written. It may be in `room`. */
api_text api_position_text(const api_positions *positions, size_t k, api_short_text *room);

enum { API_MAX_MEMBERS = 32, API_MAX_COLUMN_NAME = 28 };

/* Which members are wanted, as bits in their order, and which members of each of those. */
typedef struct {
    uint32_t members;
    uint32_t nested[API_MAX_MEMBERS];
    uint32_t columns; /* not 0 to keep `columns`, which the reply to a table has beside its own */
} api_selection;

typedef struct {
    union {
        double number;
        const void *items;
    };
    size_t count;
} api_value;

typedef struct {
    const api_member *const *members;
    api_value *values; /* in the order of members */
    uint32_t wanted, present;
    const uint32_t *nested; /* of the selection, in a top-level object */
} api_object;

/* `count` empty top-level objects, or NULL if refused. */
api_object *api_new_objects(const fl_context *ctx, const api_member *const *members,
                            const api_selection *selection, size_t count);

/* False if `fields` leaves the member out, or if the object has no such member. Ask before working
 * out a costly value; putting one that is not wanted does nothing. */
bool api_wants(const api_object *object, const api_member *member);

/* Likewise for a column of a table, or a member of a nested object. */
bool api_wants_column(const api_object *object, const api_member *table, const api_member *column);

/* A number, an integer or a flag. */
void api_put_number(api_object *object, const api_member *member, double number);
void api_put_text(api_object *object, const api_member *member, const char *text);
/* `count` items of the member's type. */
void api_put_items(api_object *object, const api_member *member, const void *items, size_t count);
/* Puts `count` empty objects (1 for API_OUT_OBJECT) and returns them, or NULL if refused. */
api_object *api_put_objects(const fl_context *ctx, api_object *object, const api_member *member,
                            size_t count);

/* Puts a table with no columns yet and returns it, or NULL if refused. Its block also has
 * `row_bytes` a row at *room, unless that is NULL, which spares a batch an allocation for each
 * signal. */
api_object *api_put_table(const fl_context *ctx, api_object *object, const api_member *member,
                          size_t rows, size_t row_bytes, void **room);
/* Adds a column, with an item for each row, to a table of the object, if that was put. */
void api_put_column(api_object *object, const api_member *table, const api_member *column,
                    const void *items);

/* NULL if it was not put. The count of a table is its rows. */
const api_value *api_get(const api_object *object, const api_member *member);
/* Its items, or NULL. */
const void *api_items_of(const api_object *object, const api_member *member);

/* The member's place in a list that ends with NULL, or API_MAX_MEMBERS. */
size_t api_member_place(const api_member *const *members, const api_member *member);
/* Whether it is in such a list, which may be NULL. */
bool api_member_is_in(const api_member *const *members, const api_member *member);
/* As api_member_place, by name, but the place of the NULL if there is none. */
size_t api_member_named(const api_member *const *members, const char *name);
/* The object's member of that name, or NULL, which is never wanted or present. */
const api_member *api_member_of(const api_object *object, const char *name);

#endif
