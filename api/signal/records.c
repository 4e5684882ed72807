#include "api/signal/records.h"

#include <math.h>

/* So many random pairs have a sorted column once in 10,000 batches. */
enum { SORTED_PAIRS = 8 };
/* In 2001, in seconds. */
static const double early_unix_time = 1e9;

static bool is_rectangular(const api_array *y)
{
    for (size_t row = 1; row <= y->rows; row++)
        if (y->row_start[row] != row * y->row_start[1])
            return false;
    return true;
}

/* Either way, with ties, but not constant. */
static bool is_sorted(const api_array *y, size_t column)
{
    size_t width = y->row_start[1];
    bool rises = false, falls = false;
    for (size_t i = column + width; i < y->count && !(rises && falls); i += width) {
        rises |= !(y->values[i] <= y->values[i - width]);
        falls |= !(y->values[i] >= y->values[i - width]);
    }
    return rises != falls;
}

/* Large numbers beside far smaller or larger ones, as neighbouring samples would not be. */
static bool holds_unix_times(const api_array *y, size_t column)
{
    size_t width = y->row_start[1];
    for (size_t i = column; i < y->count; i += width) {
        double time = y->values[i], beside = y->values[column == 0 ? i + 1 : i - 1];
        if (!(time >= early_unix_time) || fabs(beside - time) < time / 2)
            return false;
    }
    return true;
}

static bool is_time(const api_array *y, size_t column)
{
    return is_sorted(y, column) &&
           ((y->row_start[1] == 2 && y->rows >= SORTED_PAIRS) || holds_unix_times(y, column));
}

/* A table names its signals, and an array with a value for each sample shows how long they are. */
static bool is_declared_batch(const api_call *call, size_t width)
{
    return call->table || api_arg_named(call, "positions")->array.count == width ||
           api_arg_named(call, "weights")->array.count == width ||
           api_arg_named(call, "groups")->labels.count == width;
}

fl_status api_check_not_records(api_call *call)
{
    const api_array *y = &api_arg_named(call, "y")->array;
    size_t width = y->rows > 0 ? y->row_start[1] : 0;
    if (width < 2 || is_declared_batch(call, width) || !is_rectangular(y))
        return FL_OK;
    if (!(width == 2 && call->endpoint->refuses_pairs) && !is_time(y, 0) && !is_time(y, width - 1))
        return FL_OK;
    return api_refuse(
        call, "y",
        "y looks like rows of a time and %s, but an array of arrays is a batch: each row would be "
        "a signal of %zu samples. Send the times apart, as {\"positions\": [t0, t1, ...], \"y\": "
        "[v0, v1, ...]}. If it is a batch, add positions for its %zu samples.",
        width == 2 ? "a value" : "values", width, width);
}
