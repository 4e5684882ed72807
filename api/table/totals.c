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

/* Which statistic of the other samples a value is, to the few digits that a spreadsheet may have
 * shown, or NULL. A sample is often near the mean by chance, and so is a small or short sum, so
 * those count only under an odd label. */
static const char *statistic_of(double value, const double *others, size_t size,
                                const row_labels *labels, bool is_odd)
{
    enum { FEWEST_TERMS = 3, MANY_TERMS = 6 };
    double count = 0, sum = 0, largest = 0, squares = 0;
    for (size_t i = 0; i < size; i++) {
        count += !isnan(others[i]);
        sum += isnan(others[i]) ? 0 : others[i];
        largest = fmax(largest, fabs(others[i]));
    }
    if (count < FEWEST_TERMS)
        return NULL;
    if (fabs(value - sum) < 1e-3 * fabs(sum) &&
        (is_odd || (fabs(sum) > largest && count >= MANY_TERMS)))
        return "sum";
    for (size_t i = 0; i < size; i++)
        squares += isnan(others[i]) ? 0 : pow(others[i] - sum / count, 2);
    double deviation = sqrt(squares / (count - 1));
    if (is_odd && fabs(value - sum / count) < 0.01 * deviation)
        return "mean";
    /* Its divisor may be the count, or one less. */
    bool is_deviation = fabs(value - deviation) < (0.01 + 1 / count) * deviation;
    const char *const names[] = {"sd", "std", NULL};
    return is_deviation && api_is_one_of(api_text_of(labels->statistic.text), names)
               ? "standard deviation"
               : NULL;
}

static bool are_alike(const row_labels *one, const row_labels *other)
{
    return strcmp(one->first.text, other->first.text) == 0 ||
           (api_is_serial_label(one->first.text) && api_is_serial_label(other->first.text));
}

/* Whether the last row's label in groups or batch is this word, and an earlier row has it too. */
static bool is_recurring_label(const api_call *call, const char *word)
{
    for (const api_arg *arg = call->args; arg < call->args + call->arg_count; arg++) {
        const api_labels *labels = &arg->labels;
        if (!labels->ids || !api_text_is(api_label_at(labels, labels->count - 1)->text, word))
            continue;
        for (size_t i = 0; i + 1 < labels->count; i++)
            if (labels->ids[i] == labels->ids[labels->count - 1])
                return true;
    }
    return false;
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
    size_t others = table->rows - 1, line = api_line_of_row(table, others);
    /* Below a row with the same word, it is a label like any other. */
    bool is_labelled = last.is_total && strcmp(last.statistic.text, before.statistic.text) != 0;
    if (last.statistic.text[0] && !last.is_total)
        FL_TRY(follows_total(call->ctx, table, &is_labelled));
    if (is_labelled && !is_recurring_label(call, last.statistic.text))
        return api_refuse(call, NULL,
                          "The last %s %zu, is labelled \"%s\", so it is not a sample. Remove it, "
                          "or give it another label if it is one.",
                          row, line, last.statistic.text);

    const api_arg *samples = api_samples_role(call);
    const double *values = samples->array.values;
    if (!values || api_is_image(samples) || samples->columns[0] == 0)
        return FL_OK;
    api_cell_kind label = api_kind_in_table(table, api_text_of(last.first.text));
    const char *end = "last", *statistic = NULL;
    if ((label == API_CELL_EMPTY || label == API_CELL_TEXT) && !are_alike(&last, &before))
        statistic = statistic_of(values[others], values, others, &last,
                                 label == API_CELL_EMPTY || are_alike(first, first + 1));
    if (!statistic && first->is_total && !first[1].is_total) {
        statistic = statistic_of(values[0], values + 1, others, first, true);
        end = "first";
        line = api_line_of_row(table, 0);
    }
    return statistic ? api_refuse(call, NULL,
                                  "The %s %s %zu, holds the %s of the others. Remove it, or label "
                                  "it like its neighbour if it is a sample.",
                                  end, row, line, statistic)
                     : FL_OK;
}
