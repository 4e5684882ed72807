#include "api/table/restarts.h"

#include <math.h>

#include "api/table/options.h"
#include "api/table/roles.h"

/* The positions of one group so far, made to rise. */
typedef struct {
    size_t rows, last_row;
    double last, before_last;
    double overlap_from, start; /* the starts of the run before, and of this one */
} group_run;

/* For each row that starts its group again, sets since[row] to the number, from 1, of the group's
 * row before it. A swap of neighbours is no restart. Sorting does harm if some later position lies
 * among earlier ones, and *first is then the first restart. */
static fl_status find_restarts(const api_call *call, const api_table *table,
                               const double *positions, uint32_t **since, size_t *first)
{
    const api_labels *groups = &api_arg_named(call, "groups")->labels;
    const uint32_t *signals = api_arg_of(call, &api_param_batch)->labels.ids;
    size_t rises = 0, falls = 0, restart = 0;
    for (size_t i = 1; i < table->rows; i++) {
        rises += positions[i] > positions[i - 1];
        falls += positions[i] < positions[i - 1];
    }
    group_run *runs = fl_alloc_zeroed(call->ctx, groups->distinct_count + 1, sizeof *runs);
    for (size_t i = 0; runs && ((rises && falls) || groups->ids) && i < table->rows; i++) {
        group_run *run = &runs[groups->ids ? groups->ids[i] : 0];
        double at = falls > rises ? -positions[i] : positions[i];
        if (run->rows == 0 || (signals && signals[i] != signals[run->last_row]))
            *run = (group_run){0, i, at, at, INFINITY, at};
        if (at < run->last && (at < run->before_last || at <= run->start)) {
            *since = *since ? *since : fl_alloc_zeroed(call->ctx, table->rows, sizeof **since);
            if (!*since)
                return FL_ENOMEM;
            (*since)[i] = (uint32_t)run->last_row + 1;
            restart = restart ? restart : i;
            run->overlap_from = run->start;
            run->start = run->last = at;
        }
        *first = at > run->overlap_from ? restart : *first;
        *run = (group_run){1, i, at, run->last, run->overlap_from, run->start};
    }
    return runs ? FL_OK : FL_ENOMEM;
}

/* A column that has changed at every restart so far. */
typedef struct {
    size_t column, changes, last_change;
    uint64_t hash; /* of its last cell */
} candidate;

/* Keeps those that change at every restart, and in fewer than half of the rows. Until the last row,
 * a candidate may be GRACE changes ahead of that. */
static fl_status filter_candidates(const fl_context *ctx, const api_table *table,
                                   const uint32_t *since, candidate *candidates, size_t *count)
{
    enum { GRACE = 16, POLL_ROWS = 1 << 14 };
    api_rows rows = api_table_rows(ctx, table);
    for (size_t row = 0; *count > 0 && row < table->rows && api_next_sample(table, &rows); row++) {
        size_t kept = 0;
        for (candidate *at = candidates; at < candidates + *count; at++) {
            uint64_t hash = api_text_hash(api_cell_at(&rows.row, at->column), 0);
            if (row > 0 && hash != at->hash)
                *at = (candidate){at->column, at->changes + 1, row, hash};
            at->hash = hash;
            if (at->last_change >= since[row] &&
                2 * at->changes <= row + (row + 1 < table->rows ? GRACE : 0))
                candidates[kept++] = *at;
        }
        *count = kept;
        if (row % POLL_ROWS == POLL_ROWS - 1 && fl_should_stop(ctx))
            return FL_ESTOPPED;
    }
    return api_rows_close(&rows);
}

fl_status api_check_restarts(api_call *call, const api_table *table)
{
    const api_arg *positions = api_arg_named(call, "positions"),
                  *groups = api_arg_named(call, "groups");
    bool wants_one_group = groups->selector.bytes && groups->selector.size == 0;
    if (positions->column_count == 0 || wants_one_group || call->endpoint->describes_table)
        return FL_OK;
    uint32_t *since = NULL;
    size_t first = 0, count = 0;
    FL_TRY(find_restarts(call, table, positions->array.values, &since, &first));
    if (first == 0)
        return FL_OK;
    const bool *in_use = api_columns_in_use(call, table);
    candidate *candidates = fl_alloc(call->ctx, table->width, sizeof *candidates);
    if (!in_use || !candidates)
        return FL_ENOMEM;
    for (size_t i = 0; i < table->width; i++)
        if (!in_use[i])
            candidates[count++] = (candidate){.column = i};
    FL_TRY(filter_candidates(call->ctx, table, since, candidates, &count));
    fl_free(call->ctx, since);
    if (count == 0)
        return FL_OK;
    const candidate *best = candidates;
    for (const candidate *at = candidates; at < candidates + count; at++)
        best = at->changes < best->changes ? at : best;
    api_short_text name = api_show_text(table->columns[best->column].name);
    return api_refuse(call, groups->given ? api_param_batch.name : "groups",
                      "%s starts again where column %s changes, so sorting would mix its parts. "
                      "Add batch=%s to make a signal of each, or groups=%s to fit them as parts of "
                      "one. An empty groups= sorts them together.",
                      api_show_place(positions, first).text, name.text, name.text, name.text);
}
