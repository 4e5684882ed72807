/* The rows are cut into stretches at line ends. Each writes from the row at which it would start if
 * every line before it were a row, and the gaps are closed afterwards. */
#include "api/table/values.h"

#include <string.h>

#include "api/request/labels.h"
#include "api/table/doubts.h"
#include "api/table/roles.h"
#include "api/table/rows.h"

enum { STRETCH_BYTES = 1 << 18 };

typedef struct {
    api_plan plan;
    api_table *table;
    api_stretch *stretches;
    size_t stretch_count;
    size_t room;        /* rows */
    api_tally *tallies; /* of the watched columns, for each worker */
    size_t tally_stride, workers;
} reading;

static fl_status cut_stretches(reading *job)
{
    const api_table *table = job->table;
    size_t most = (size_t)(table->end - table->at) / STRETCH_BYTES + 1;
    job->stretches = fl_alloc(job->plan.call->ctx, most, sizeof *job->stretches);
    if (!job->stretches)
        return FL_ENOMEM;
    for (const char *at = table->at, *end; at < table->end; at = end) {
        end = table->end - at > STRETCH_BYTES ? api_next_line(at + STRETCH_BYTES) : table->end;
        job->stretches[job->stretch_count++] = (api_stretch){.begin = at, .end = end};
    }
    return FL_OK;
}

/* Also bounded by the bytes, so that blank lines in a wide table cannot claim much memory. */
static fl_status bound_rows(void *shared, size_t index, size_t worker)
{
    (void)worker;
    const reading *job = shared;
    api_stretch *stretch = &job->stretches[index];
    size_t by_lines = api_count_lines(stretch->begin, stretch->end);
    size_t by_bytes = (size_t)(stretch->end - stretch->begin) / job->table->needed_width + 1;
    stretch->first_row = by_lines < by_bytes ? by_lines : by_bytes;
    return FL_OK;
}

static fl_status place_stretches(reading *job)
{
    FL_TRY(fl_parallel_for(job->plan.call->ctx, job->stretch_count, bound_rows, job));
    for (api_stretch *stretch = job->stretches; stretch < job->stretches + job->stretch_count;
         stretch++) {
        size_t bound = stretch->first_row;
        stretch->first_row = job->room;
        job->room += bound;
    }
    return FL_OK;
}

static fl_status add_targets(reading *job, api_arg *arg, api_target *targets)
{
    api_call *call = job->plan.call;
    const char *name = arg->param->name;
    size_t count = job->room * arg->column_count;
    if (count > FL_MAX_SAMPLES)
        return api_refuse_as(call, 413, name, "%s has %zu cells, and the limit is %d.", name, count,
                             FL_MAX_SAMPLES);
    fl_free(call->ctx, arg->array.values);
    fl_free(call->ctx, arg->labels.ids);
    arg->array = (api_array){0};
    arg->labels = (api_labels){0};
    api_target target = {.arg = arg, .stride = 1};
    if (arg->param->type == API_LABELS)
        target.sizes = arg->labels.ids = fl_alloc(call->ctx, count, sizeof(uint32_t));
    else
        target.values = arg->array.values = fl_alloc(call->ctx, count, sizeof(double));
    if (!target.sizes && !target.values)
        return FL_ENOMEM;
    bool by_rows = arg->param->type == API_MATRIX;
    target.stride = by_rows ? arg->column_count : 1;
    for (size_t i = 0; i < arg->column_count; i++) {
        target.column = arg->columns[i];
        targets[job->plan.target_count++] = target;
        if (target.values)
            target.values += by_rows ? 1 : job->room;
    }
    return FL_OK;
}

static fl_status plan_targets(reading *job)
{
    api_call *call = job->plan.call;
    api_arg *end = call->args + call->arg_count;
    api_target *targets = fl_alloc(call->ctx, api_count_assigned(call), sizeof *targets);
    if (!targets)
        return FL_ENOMEM;
    job->plan.targets = targets;
    for (api_arg *arg = call->args; arg < end; arg++)
        if (arg->column_count > 0 && arg->param->type != API_LABELS)
            FL_TRY(add_targets(job, arg, targets));
    job->plan.number_count = job->plan.target_count;
    for (api_arg *arg = call->args; arg < end; arg++)
        if (arg->column_count > 0 && arg->param->type == API_LABELS)
            FL_TRY(add_targets(job, arg, targets));
    return FL_OK;
}

/* A column that is read as numbers needs no tally: it is numeric or the table is refused. */
static fl_status plan_tallies(reading *job, bool tally)
{
    enum { CACHE_LINE_TALLIES = 8 };
    const fl_context *ctx = job->plan.call->ctx;
    api_column *columns = job->table->columns;
    size_t width = tally ? job->table->width : 0;
    uint32_t *watched = fl_alloc(ctx, width, sizeof *watched);
    if (!watched)
        return FL_ENOMEM;
    for (size_t i = 0; i < width; i++)
        columns[i].tally = (api_tally){0};
    for (size_t i = 0; tally && i < job->plan.number_count; i++)
        columns[job->plan.targets[i].column].tally.numbers = 1;
    for (uint32_t i = 0; i < width; i++)
        if (columns[i].tally.numbers == 0)
            watched[job->plan.watched_count++] = i;
    job->plan.watched = watched;
    job->workers =
        fl_max_threads(ctx) < job->stretch_count ? fl_max_threads(ctx) : job->stretch_count;
    job->tally_stride = job->plan.watched_count + CACHE_LINE_TALLIES;
    job->tallies = fl_alloc_zeroed(ctx, job->workers * job->tally_stride, sizeof *job->tallies);
    return job->tallies ? FL_OK : FL_ENOMEM;
}

static fl_status read_stretch(void *shared, size_t index, size_t worker)
{
    const reading *job = shared;
    return api_read_stretch(&job->plan, &job->stretches[index],
                            job->tallies + worker * job->tally_stride);
}

/* A cut through a quoted cell leaves a quote open in the stretch before it, which fails. So if none
 * fails every cut was sound, and otherwise one pass in order reads the table or words its fault. */
static fl_status read_stretches(reading *job)
{
    if (job->stretch_count > 1) {
        fl_status status =
            fl_parallel_for(job->plan.call->ctx, job->stretch_count, read_stretch, job);
        if (status != FL_EINVAL)
            return status;
    }
    memset(job->tallies, 0, job->workers * job->tally_stride * sizeof *job->tallies);
    job->stretch_count = 1;
    *job->stretches =
        (api_stretch){.begin = job->table->at, .end = job->table->end, .is_whole = true};
    return read_stretch(job, 0, 0);
}

/* Counts the table's rows, less blank ones at its end, and gives marks and sightings its lines. */
static fl_status number_rows(reading *job)
{
    api_table *table = job->table;
    size_t marks = 0, rows = 0, lines = job->stretches->is_whole ? 0 : table->line - 1;
    for (size_t k = 0; k < job->stretch_count; k++)
        marks += job->stretches[k].mark_count;
    table->marks = fl_alloc(job->plan.call->ctx, marks, sizeof *table->marks);
    if (!table->marks)
        return FL_ENOMEM;
    table->rows = table->mark_count = 0;
    for (api_stretch *part = job->stretches; part < job->stretches + job->stretch_count; part++) {
        for (size_t i = 0; i < part->mark_count; i++)
            table->marks[table->mark_count++] =
                (api_line_mark){rows + part->marks[i].row, lines + part->marks[i].line};
        fl_free(job->plan.call->ctx, part->marks);
        for (size_t i = 0; i < API_SIGHTINGS; i++)
            part->sightings[i].line += part->sightings[i].line ? lines : 0;
        if (part->filled_rows > 0)
            table->rows = rows + part->filled_rows;
        rows += part->rows;
        lines += part->lines;
    }
    return FL_OK;
}

/* Moves what the stretches wrote from `from` on, `size` bytes a row, together at `to`. */
static void close_gaps(const reading *job, void *to, const void *from, size_t size)
{
    size_t left = job->table->rows;
    for (const api_stretch *part = job->stretches; left > 0; part++) {
        size_t rows = part->rows < left ? part->rows : left;
        const char *source = (const char *)from + part->first_row * size;
        if (to != source)
            memmove(to, source, rows * size);
        to = (char *)to + rows * size;
        left -= rows;
    }
}

static fl_status finish_numbers(const reading *job, api_arg *arg)
{
    api_call *call = job->plan.call;
    api_array *array = &arg->array;
    size_t rows = job->table->rows, columns = arg->column_count;
    bool by_rows = arg->param->type == API_MATRIX;
    for (size_t i = 0; i < (by_rows ? 1 : columns); i++)
        close_gaps(job, array->values + i * rows, array->values + i * job->room,
                   (by_rows ? columns : 1) * sizeof(double));
    for (size_t k = 0; k < job->stretch_count; k++)
        array->any_missing |= job->stretches[k].any_missing[arg - call->args];
    array->count = rows * columns;
    array->rows = by_rows ? rows : columns > 1 ? columns : 0;
    if (array->rows == 0)
        return FL_OK;
    array->row_start = fl_alloc(call->ctx, array->rows + 1, sizeof *array->row_start);
    for (size_t i = 0; array->row_start && i <= array->rows; i++)
        array->row_start[i] = i * (by_rows ? columns : rows);
    return array->row_start ? FL_OK : FL_ENOMEM;
}

static fl_status finish_labels(const reading *job, api_arg *arg, size_t list)
{
    const fl_context *ctx = job->plan.call->ctx;
    api_label_index index = {.call = job->plan.call, .arg = arg};
    uint32_t id = 0, *ids = arg->labels.ids;
    size_t row = 0;
    for (const api_stretch *part = job->stretches; row < job->table->rows; part++) {
        const char *bytes = part->labels[list].bytes;
        for (size_t i = 0; i < part->rows; i++) {
            size_t size = ids[part->first_row + i];
            if (size > 0)
                FL_TRY(api_label_id(&index, (api_label){{bytes, size}, false}, row, &id));
            bytes += size;
            ids[row++] = id;
        }
        fl_free(ctx, part->labels[list].bytes);
        if (part > job->stretches && fl_should_stop(ctx))
            return FL_ESTOPPED;
    }
    arg->labels.count = job->table->rows;
    fl_free(ctx, index.buckets);
    return FL_OK;
}

static fl_status finish_args(const reading *job)
{
    api_call *call = job->plan.call;
    size_t lists = 0;
    for (api_arg *arg = call->args; arg < call->args + call->arg_count; arg++) {
        if (arg->column_count == 0)
            continue;
        arg->table = job->table;
        FL_TRY(arg->param->type == API_LABELS ? finish_labels(job, arg, lists++)
                                              : finish_numbers(job, arg));
    }
    return FL_OK;
}

static void add_tallies(const reading *job)
{
    for (size_t worker = 0; worker < job->workers; worker++) {
        for (size_t i = 0; i < job->plan.watched_count; i++) {
            api_tally *sum = &job->table->columns[job->plan.watched[i]].tally;
            sum->numbers += job->tallies[worker * job->tally_stride + i].numbers;
            sum->words += job->tallies[worker * job->tally_stride + i].words;
        }
    }
}

fl_status api_read_values(api_call *call, api_table *table, bool tally)
{
    reading job = {.plan = {.call = call, .table = table}, .table = table};
    table->rows = 0;
    FL_TRY(cut_stretches(&job));
    if (job.stretch_count > 0) {
        FL_TRY(place_stretches(&job));
        FL_TRY(plan_targets(&job));
        FL_TRY(plan_tallies(&job, tally));
        FL_TRY(read_stretches(&job));
        FL_TRY(number_rows(&job));
    }
    if (table->rows == 0)
        return api_refuse(call, NULL, "The table has no rows below its header. Send some data.");
    FL_TRY(api_check_decimal_mark(call, table, job.stretches, job.stretch_count));
    add_tallies(&job);
    FL_TRY(finish_args(&job));
    FL_TRY(api_check_last_row(call, table, job.stretches, job.stretch_count));
    fl_free(call->ctx, job.stretches);
    return FL_OK;
}
