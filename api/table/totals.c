#include "api/table/totals.h"

#include <math.h>
#include <string.h>

#include "api/table/roles.h"

typedef struct {
    api_short_text first;     /* cell */
    api_short_text statistic; /* a cell that names one, or empty */
    bool is_total;            /* that word is hardly ever a sample's label */
} row_labels;

static row_labels labels_of(const api_row *row)
{
    static const char *const totals[] = {"total",   "totals", "grand total", "subtotal",
                                         "overall", "sum",    "average",     "avg",
                                         "mean",    "median", "stdev",       NULL};
    /* These need more evidence: SD is also a state, and N a direction. */
    static const char *const others[] = {"sd",  "std", "se",    "sem", "cv", "var",
                                         "min", "max", "count", "n",   NULL};
    row_labels labels = {.first = api_show_text(api_cell_at(row, 0))};
    for (size_t i = 0; i < row->filled && !labels.is_total; i++) {
        api_text cell = row->cells[i];
        cell.size -= cell.size > 0 && cell.bytes[cell.size - 1] == ':';
        labels.is_total = api_is_one_of(cell, totals) || api_text_is(cell, "All");
        if (labels.is_total || (i == 0 && api_is_one_of(cell, others)))
            labels.statistic = api_show_text(cell);
    }
    return labels;
}

/* Of up to `count` rows from `start` on, which may be NULL. */
static fl_status read_labels(const fl_context *ctx, const api_table *table, const char *start,
                             size_t count, row_labels *labels)
{
    api_rows rows = api_table_rows(ctx, table);
    rows.at = start ? start : table->end;
    for (size_t i = 0; i < count && api_next_sample(table, &rows); i++)
        labels[i] = labels_of(&rows.row);
    return api_rows_close(&rows);
}

/* Of the samples but the last. */
typedef struct {
    double count, sum, largest, deviation;
} moments;

static moments moments_before_last(const double *values, size_t rows)
{
    moments all = {0};
    for (size_t i = 0; i + 1 < rows; i++) {
        all.count += !isnan(values[i]);
        all.sum += isnan(values[i]) ? 0 : values[i];
        all.largest = fmax(all.largest, fabs(values[i]));
    }
    double squares = 0;
    for (size_t i = 0; i + 1 < rows; i++)
        squares += isnan(values[i]) ? 0 : pow(values[i] - all.sum / all.count, 2);
    all.deviation = sqrt(squares / (all.count - 1));
    return all;
}

/* Which statistic of the others the last sample is, to the few digits that a spreadsheet may have
 * shown, or NULL. A sample is often near the mean by chance, and so is a small sum, so those count
 * only under an odd label. */
static const char *statistic_in_last(const double *values, size_t rows, const row_labels *last,
                                     bool is_odd)
{
    enum { FEWEST_TERMS = 3 };
    const double digits = 1e-3, value = values[rows - 1];
    moments all = moments_before_last(values, rows);
    if (all.count < FEWEST_TERMS)
        return NULL;
    if (fabs(value - all.sum) < digits * fabs(all.sum) && (is_odd || fabs(all.sum) > all.largest))
        return "sum";
    double mean = all.sum / all.count;
    if (is_odd && all.deviation > 0 && fabs(value - mean) < digits * (fabs(mean) + all.deviation))
        return "mean";
    /* Its divisor may be the count, or one less. */
    return api_is_one_of(api_text_of(last->statistic.text),
                         (const char *const[]){"sd", "std", NULL}) &&
                   fabs(value - all.deviation) < (0.01 + 1 / all.count) * all.deviation
               ? "standard deviation"
               : NULL;
}

static bool are_alike(const row_labels *one, const row_labels *other)
{
    return strcmp(one->first.text, other->first.text) == 0 ||
           (api_is_serial_label(one->first.text) && api_is_serial_label(other->first.text));
}

/* Beside a row with the same word, it is a label like any other. */
static bool is_labelled_total(const row_labels *row, const row_labels *beside)
{
    return row->is_total && strcmp(row->statistic.text, beside->statistic.text) != 0;
}

/* Whether a total stands a few lines above the last row, as Mean does above SD and N. */
static fl_status follows_total(const fl_context *ctx, const api_table *table, bool *found)
{
    enum { LINES = 6 };
    api_table above = *table;
    above.end = table->last_rows[0];
    for (size_t i = 0; i < LINES; i++)
        above.end = api_last_line(&above).bytes;
    row_labels labels[LINES] = {0};
    FL_TRY(read_labels(ctx, table, above.end, LINES, labels));
    for (size_t i = 0; i < LINES; i++)
        *found |= labels[i].is_total;
    return FL_OK;
}

fl_status api_check_totals(api_call *call, const api_table *table)
{
    row_labels first[2] = {0}, last = {0}, before = {0};
    FL_TRY(read_labels(call->ctx, table, table->at, 2, first));
    FL_TRY(read_labels(call->ctx, table, table->last_rows[0], 1, &last));
    FL_TRY(read_labels(call->ctx, table, table->last_rows[1], 1, &before));
    const char *row = table->column_lines ? "column, number" : "row, at line";
    size_t last_line = api_line_of_row(table, table->rows - 1);
    bool is_last = is_labelled_total(&last, &before);
    if (last.statistic.text[0] && !last.is_total)
        FL_TRY(follows_total(call->ctx, table, &is_last));
    if (is_last || is_labelled_total(first, first + 1))
        return api_refuse(call, NULL,
                          "The %s %s %zu, is labelled \"%s\", so it is not a sample. Remove it, or "
                          "give it another label if it is one.",
                          is_last ? "last" : "first", row,
                          is_last ? last_line : api_line_of_row(table, 0),
                          (is_last ? &last : first)->statistic.text);

    const api_arg *samples = api_samples_role(call);
    api_cell_kind label = api_kind_in_table(table, api_text_of(last.first.text));
    if (!samples->array.values || api_is_image(samples) || are_alike(&last, &before) ||
        samples->columns[0] == 0 || (label != API_CELL_EMPTY && label != API_CELL_TEXT))
        return FL_OK;
    const char *statistic =
        statistic_in_last(samples->array.values, table->rows, &last,
                          label == API_CELL_EMPTY || are_alike(first, first + 1));
    return statistic ? api_refuse(call, NULL,
                                  "The last %s %zu, holds the %s of the others. Remove it, or "
                                  "label it like the row before if it is a sample.",
                                  row, last_line, statistic)
                     : FL_OK;
}
