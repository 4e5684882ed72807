/* A parameter is described once. Decoding, validation, the default and the OpenAPI document all
 * follow from its description. */
#ifndef API_PARAM_H
#define API_PARAM_H

#include <stdint.h>

#include "api/base/text.h"
#include "core/signal/series.h"

typedef enum {
    /* Settings, which may be in the body or in the query. */
    API_NUMBER,
    API_INTEGER,
    API_FLAG,
    API_CHOICE,
    API_TEXT,
    API_NUMBER_LIST, /* in a list, one item may stand alone, and a query separates by commas */
    API_CHOICE_LIST,
    API_WORD_LIST,
    /* Data, which is in the body. */
    API_VECTOR,
    API_MATRIX, /* rows of equal length */
    API_LABELS  /* strings or numbers that are only compared */
} api_param_type;

typedef enum { API_ANY_SIGN, API_NON_NEGATIVE, API_POSITIVE } api_sign;

typedef struct {
    const char *name;
    const char *doc;
    api_param_type type;
    bool required;

    bool has_default;
    double fallback; /* a number, 0 or 1 for a flag, or the index of a choice */

    api_sign sign;              /* of a number, or of each in a list, vector or matrix */
    double min, max;            /* of an integer */
    const char *const *choices; /* ends with NULL; of an integer, words for 0, -1, and so on */
    const char *word;           /* may stand for a number, such as "auto" */
    size_t max_count;           /* of a list; 0 means API_MAX_LIST */

    bool missing_ok; /* a vector may hold missing values */
    bool batch_ok;   /* a vector may be an array of vectors */
    bool time_ok;    /* a vector may hold timestamps: positions, and right after them their ends */
    bool per_column; /* data has a value for each column of X, not for each sample */
    bool labels_ok;  /* a vector of text is read as labels, with API_NO_LABEL for a missing one */
    bool image_ok;   /* a vector may be rows of equal length, or several columns of a table */
    bool per_edge;   /* data has a value for each edge of a graph, and so comes only in JSON */
    bool empty_ok;   /* data may have no values */
} api_param;

enum { API_MAX_LIST = 10000, API_MAX_ROWS = 10000000 };

static inline bool api_is_data(const api_param *param)
{
    return param->type >= API_VECTOR;
}

/* Whether it has a value for each row of a table, and so comes from columns. */
static inline bool api_takes_columns(const api_param *param)
{
    return api_is_data(param) && !param->per_column && !param->per_edge;
}

/* Whether it may be several columns of a table, read row by row. */
static inline bool api_is_by_rows(const api_param *param)
{
    return param->type == API_MATRIX || param->image_ok;
}

static inline bool api_is_list(const api_param *param)
{
    return param->type >= API_NUMBER_LIST && !api_is_data(param);
}

static inline size_t api_max_count(const api_param *param)
{
    return param->max_count ? param->max_count : API_MAX_LIST;
}

/* A list, a vector, or rows laid end to end. Finite but for NaN where missing, and empty only if
 * its parameter allows that. */
typedef struct {
    double *values;
    size_t count;
    size_t rows;       /* 0 unless a matrix, an image or a batch */
    size_t *row_start; /* rows + 1 offsets */
    bool any_missing;
} api_array;

typedef struct {
    api_text text; /* UTF-8 */
    bool numeric;  /* sent as a number, and so returned as one */
} api_label;

#define API_NO_LABEL "NA"

typedef struct {
    uint32_t *ids; /* for each sample; labels are numbered by first appearance */
    size_t count;
    api_label *distinct;
    size_t distinct_count;
} api_labels;

static inline const api_label *api_label_at(const api_labels *labels, size_t index)
{
    return &labels->distinct[labels->ids[index]];
}

typedef struct {
    uint64_t offset : 56, size : 8;
} api_span;

/* Positions that a double would not give back as they came: timestamps, and epochs with many
 * digits. Their values count from `origin`, in seconds or in the epochs' own unit. */
typedef struct {
    api_span *spans; /* in `text`, for each sample; NULL for plain numbers */
    const char *text;
    double origin;
    bool are_numbers;
    bool are_joined; /* from a cell with the date and the next with the time */
} api_written;

/* Text that is too long for a span is too long for a timestamp, and stays so when cut. */
static inline api_span api_span_of(const api_written *written, api_text text)
{
    return (api_span){(uint64_t)(text.bytes - written->text) & (UINT64_MAX >> 8),
                      (uint8_t)(text.size < UINT8_MAX ? text.size : UINT8_MAX)};
}

static inline api_text api_span_text(const api_written *written, size_t index)
{
    return (api_text){written->text + written->spans[index].offset, written->spans[index].size};
}

typedef enum { API_NOT_GIVEN, API_IN_QUERY, API_IN_BODY } api_source;

/* A parameter's value in one request. Pointers are NULL and counts 0 if it was not given. */
typedef struct api_arg {
    const api_param *param;
    api_source given;
    /* Of a number, integer, flag or choice. NaN for its word, or if omitted with no default. */
    double number;
    api_array array;   /* vector, matrix, number list, or the indices of a choice list */
    api_labels labels; /* labels, or a vector that was read as labels */
    api_text *words;   /* text, or word list, with array.count items */
    api_written written;

    /* Of data from a table: how the query names its columns (no bytes if it does not), and which
     * they are, from 0. */
    api_text selector;
    const struct api_table *table;
    api_short_text (*show_place)(const struct api_arg *arg, size_t index); /* in the table */
    uint32_t *columns;
    size_t column_count;
    /* With a table's `batch`: it runs beside all of y, and each signal has its own part. */
    bool follows_batch;
    api_labels *signal_labels;
} api_arg;

#endif
