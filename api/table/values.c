/* The rows are cut into chunks at line ends. Each writes from the row at which it would start if
 * every line before it were a row, and the gaps are closed afterwards. */
#include "api/table/values.h"

#include <string.h>

#include "api/request/labels.h"
#include "api/table/chunk.h"
#include "api/table/decimal_mark.h"
#include "api/table/roles.h"

enum { CHUNK_BYTES = 1 << 18 };

typedef struct {
    api_read_plan plan;
    api_table *table;
    api_chunk *chunks;
    size_t chunk_count;
    size_t room;        /* rows */
    api_tally *tallies; /* of the watched columns, for each worker */
    size_t tally_stride, workers;
} table_job;

static fl_status cut_chunks(table_job *job)
{
    const api_table *table = job->table;
    size_t most = (size_t)(table->end - table->at) / CHUNK_BYTES + 1;
    job->chunks = fl_alloc(job->plan.call->ctx, most, sizeof *job->chunks);
    if (!job->chunks)
        return FL_ENOMEM;
    for (const char *at = table->at, *end; at < table->end; at = end) {
        end = table->end - at > CHUNK_BYTES ? api_next_line(at + CHUNK_BYTES) : table->end;
        job->chunks[job->chunk_count++] = (api_chunk){.begin = at, .end = end};
    }
    return FL_OK;
}

/* Leaves in first_row the most rows that the chunk can have. Its bytes bound that too, so that
 * blank lines in a wide table cannot claim much memory. */
static fl_status bound_rows(void *shared, size_t index, size_t worker)
{
    (void)worker;
    const table_job *job = shared;
    api_chunk *chunk = &job->chunks[index];
    size_t by_lines = api_count_lines(chunk->begin, chunk->end);
    size_t by_bytes = (size_t)(chunk->end - chunk->begin) / job->table->needed_width + 1;
    chunk->first_row = by_lines < by_bytes ? by_lines : by_bytes;
    return FL_OK;
}

static fl_status place_chunks(table_job *job)
{
    FL_TRY(fl_parallel_for(job->plan.call->ctx, job->chunk_count, bound_rows, job));
    for (api_chunk *chunk = job->chunks; chunk < job->chunks + job->chunk_count; chunk++) {
        size_t bound = chunk->first_row;
        chunk->first_row = job->room;
        job->room += bound;
    }
    return FL_OK;
}

static bool holds_labels(const api_table *table, const api_arg *arg)
{
    return arg->param->type == API_LABELS ||
           (arg->param->labels_ok && table->columns[*arg->columns].content == API_HOLDS_TEXT);
}

static fl_status add_targets(table_job *job, api_arg *arg, api_target *targets)
{
    api_call *call = job->plan.call;
    const char *name = arg->param->name;
    size_t count = job->room * arg->column_count;
    if (count > FL_MAX_SAMPLES)
        return api_refuse_as(call, 413, name, "%s has %zu cells, and the limit is %d.", name, count,
                             FL_MAX_SAMPLES);
    fl_free(call->ctx, arg->array.values);
    fl_free(call->ctx, arg->labels.ids);
    fl_free(call->ctx, arg->written.spans);
    const api_column *column = &job->table->columns[*arg->columns];
    arg->written = (api_written){.text = job->table->at,
                                 .are_numbers = column->content <= API_HOLDS_TEXT,
                                 .are_joined = api_joins_next(job->table, *arg->columns)};
    arg->array = (api_array){0};
    arg->labels = (api_labels){0};
    api_target target = {.arg = arg, .stride = 1};
    if (holds_labels(job->table, arg))
        target.sizes = arg->labels.ids = fl_alloc(call->ctx, count, sizeof(uint32_t));
    else if (arg->param->time_ok && (column->has_long_epochs || !arg->written.are_numbers))
        target.spans = arg->written.spans = fl_alloc(call->ctx, count, sizeof(api_span));
    else
        target.values = arg->array.values = fl_alloc(call->ctx, count, sizeof(double));
    if (!target.sizes && !target.values && !target.spans)
        return FL_ENOMEM;
    bool by_rows = api_is_by_rows(arg->param);
    target.stride = by_rows ? arg->column_count : 1;
    for (size_t i = 0; i < arg->column_count; i++) {
        target.column = arg->columns[i];
        targets[job->plan.target_count++] = target;
        if (target.values)
            target.values += by_rows ? 1 : job->room;
    }
    return FL_OK;
}

static fl_status plan_targets(table_job *job)
{
    api_call *call = job->plan.call;
    api_arg *end = call->args + call->arg_count;
    api_target *targets = fl_alloc(call->ctx, api_count_assigned(call), sizeof *targets);
    if (!targets)
        return FL_ENOMEM;
    job->plan.targets = targets;
    for (api_arg *arg = call->args; arg < end; arg++)
        if (arg->column_count > 0 && !holds_labels(job->table, arg))
            FL_TRY(add_targets(job, arg, targets));
    job->plan.number_count = job->plan.target_count;
    for (api_arg *arg = call->args; arg < end; arg++)
        if (arg->column_count > 0 && holds_labels(job->table, arg))
            FL_TRY(add_targets(job, arg, targets));
    return FL_OK;
}

/* A column that is read as numbers needs no tally: it is numeric or the table is refused. Nor
 * does one of times. */
static fl_status plan_tallies(table_job *job, bool tally)
{
    enum { CACHE_LINE_TALLIES = 8 };
    const fl_context *ctx = job->plan.call->ctx;
    api_column *columns = job->table->columns;
    size_t width = tally ? job->table->width : 0;
    uint32_t *watched = fl_alloc(ctx, width, sizeof *watched);
    if (!watched)
        return FL_ENOMEM;
    for (size_t i = 0; i < width; i++)
        columns[i].tally = (api_tally){.words = columns[i].content > API_HOLDS_TEXT};
    for (size_t i = 0; tally && i < job->plan.number_count; i++) {
        api_tally *own = &columns[job->plan.targets[i].column].tally;
        own->numbers = !own->words;
    }
    for (uint32_t i = 0; i < width; i++)
        if (columns[i].tally.numbers + columns[i].tally.words == 0)
            watched[job->plan.watched_count++] = i;
    job->plan.watched = watched;
    job->workers = fl_max_threads(ctx) < job->chunk_count ? fl_max_threads(ctx) : job->chunk_count;
    job->tally_stride = job->plan.watched_count + CACHE_LINE_TALLIES;
    job->tallies = fl_alloc_zeroed(ctx, job->workers * job->tally_stride, sizeof *job->tallies);
    return job->tallies ? FL_OK : FL_ENOMEM;
}

static fl_status read_chunk(void *shared, size_t index, size_t worker)
{
    const table_job *job = shared;
    return api_read_chunk(&job->plan, &job->chunks[index],
                          job->tallies + worker * job->tally_stride);
}

/* A cut through a quoted cell leaves a quote open in the chunk before it, which fails. So if none
 * fails every cut was right. Otherwise one pass in order reads the table, or reports its fault. */
static fl_status read_chunks(table_job *job)
{
    if (job->chunk_count > 1) {
        fl_status status = fl_parallel_for(job->plan.call->ctx, job->chunk_count, read_chunk, job);
        if (status != FL_EINVAL)
            return status;
    }
    memset(job->tallies, 0, job->workers * job->tally_stride * sizeof *job->tallies);
    job->chunk_count = 1;
    *job->chunks = (api_chunk){.begin = job->table->at, .end = job->table->end, .is_whole = true};
    return read_chunk(job, 0, 0);
}

/* Counts the rows, less blank ones at the end, and turns each chunk's line numbers into the
 * table's. */
static fl_status number_rows(table_job *job)
{
    api_table *table = job->table;
    size_t marks = 0, rows = 0, lines = job->chunks->is_whole ? 0 : table->line - 1;
    for (size_t k = 0; k < job->chunk_count; k++)
        marks += job->chunks[k].mark_count;
    table->marks = fl_alloc(job->plan.call->ctx, marks, sizeof *table->marks);
    if (!table->marks)
        return FL_ENOMEM;
    table->rows = table->mark_count = 0;
    table->last_rows[0] = NULL;
    for (api_chunk *part = job->chunks; part < job->chunks + job->chunk_count; part++) {
        for (size_t i = 0; i < part->mark_count; i++)
            table->marks[table->mark_count++] =
                (api_line_mark){rows + part->marks[i].row, lines + part->marks[i].line};
        fl_free(job->plan.call->ctx, part->marks);
        for (size_t i = 0; i < API_NOTED_KINDS; i++)
            part->noted[i].line += part->noted[i].line ? lines : 0;
        if (part->filled_rows > 0) {
            table->rows = rows + part->filled_rows;
            table->last_rows[1] = part->last_rows[1] ? part->last_rows[1] : table->last_rows[0];
            table->last_rows[0] = part->last_rows[0];
        }
        rows += part->rows;
        lines += part->lines;
    }
    return FL_OK;
}

/* Moves what the chunks wrote from `from` on, `size` bytes a row, together at `to`. */
static void close_gaps(const table_job *job, void *to, const void *from, size_t size)
{
    size_t left = job->table->rows;
    for (const api_chunk *part = job->chunks; left > 0; part++) {
        size_t rows = part->rows < left ? part->rows : left;
        const char *source = (const char *)from + part->first_row * size;
        if (to != source)
            memmove(to, source, rows * size);
        to = (char *)to + rows * size;
        left -= rows;
    }
}

static fl_status finish_numbers(const table_job *job, api_arg *arg)
{
    api_call *call = job->plan.call;
    api_array *array = &arg->array;
    size_t rows = job->table->rows, columns = arg->column_count;
    bool by_rows = arg->param->type == API_MATRIX || api_is_image(arg);
    if (arg->written.spans)
        close_gaps(job, arg->written.spans, arg->written.spans, sizeof(api_span));
    for (size_t i = 0; array->values && i < (by_rows ? 1 : columns); i++)
        close_gaps(job, array->values + i * rows, array->values + i * job->room,
                   (by_rows ? columns : 1) * sizeof(double));
    for (size_t k = 0; k < job->chunk_count; k++)
        array->any_missing |= job->chunks[k].any_missing[arg - call->args];
    array->count = rows * columns;
    bool is_batch =
        columns > 1 || (job->table->column_lines && arg->param->batch_ok && !arg->selector.bytes);
    array->rows = by_rows ? rows : is_batch ? columns : 0;
    if (array->rows == 0)
        return FL_OK;
    array->row_start = fl_alloc(call->ctx, array->rows + 1, sizeof *array->row_start);
    for (size_t i = 0; array->row_start && i <= array->rows; i++)
        array->row_start[i] = i * (by_rows ? columns : rows);
    return array->row_start ? FL_OK : FL_ENOMEM;
}

static fl_status finish_labels(const table_job *job, api_arg *arg, size_t list)
{
    const fl_context *ctx = job->plan.call->ctx;
    api_label_index index = {.call = job->plan.call, .arg = arg};
    uint32_t id = 0, *ids = arg->labels.ids;
    size_t row = 0;
    for (const api_chunk *part = job->chunks; row < job->table->rows; part++) {
        const char *bytes = part->labels[list].bytes;
        for (size_t i = 0; i < part->rows; i++) {
            size_t size = ids[part->first_row + i];
            if (size > 0)
                FL_TRY(api_label_id(&index, (api_label){{bytes, size}, false}, row, &id));
            bytes += size;
            ids[row++] = id;
        }
        fl_free(ctx, part->labels[list].bytes);
        if (part > job->chunks && fl_should_stop(ctx))
            return FL_ESTOPPED;
    }
    arg->array.count = arg->labels.count = job->table->rows;
    fl_free(ctx, index.buckets);
    return FL_OK;
}

static fl_status finish_args(const table_job *job)
{
    api_call *call = job->plan.call;
    size_t lists = 0;
    for (api_arg *arg = call->args; arg < call->args + call->arg_count; arg++) {
        if (arg->column_count == 0)
            continue;
        arg->table = job->table;
        arg->show_place = api_show_table_place;
        FL_TRY(holds_labels(job->table, arg) ? finish_labels(job, arg, lists++)
                                             : finish_numbers(job, arg));
    }
    return FL_OK;
}

static void add_tallies(const table_job *job)
{
    for (size_t worker = 0; worker < job->workers; worker++) {
        for (size_t i = 0; i < job->plan.watched_count; i++) {
            api_tally *sum = &job->table->columns[job->plan.watched[i]].tally;
            const api_tally *part = &job->tallies[worker * job->tally_stride + i];
            *sum = (api_tally){sum->numbers + part->numbers, sum->fractions + part->fractions,
                               sum->words + part->words, sum->missing + part->missing};
        }
    }
}

fl_status api_read_values(api_call *call, api_table *table, bool tally)
{
    table_job job = {.plan = {.call = call, .table = table}, .table = table};
    table->rows = 0;
    for (size_t i = 0; i < table->na_count; i++)
        job.plan.na_number_count +=
            api_read_cell(table->na[i], &job.plan.na_numbers[job.plan.na_number_count]) ==
            API_CELL_NUMBER;
    for (const api_arg *arg = call->args; arg < call->args + call->arg_count; arg++)
        for (size_t i = 0; i < arg->column_count; i++)
            if (arg->columns[i] >= table->needed_width && arg->columns[i] < table->listed_width)
                table->needed_width = arg->columns[i] + 1;
    FL_TRY(cut_chunks(&job));
    if (job.chunk_count > 0) {
        FL_TRY(place_chunks(&job));
        FL_TRY(plan_targets(&job));
        FL_TRY(plan_tallies(&job, tally));
        FL_TRY(read_chunks(&job));
        FL_TRY(number_rows(&job));
    }
    if (table->rows == 0)
        return api_refuse(call, NULL, "The table has no rows below its header. Send some data.");
    FL_TRY(api_check_decimal_mark(call, table, job.chunks, job.chunk_count));
    add_tallies(&job);
    FL_TRY(finish_args(&job));
    fl_free(call->ctx, job.chunks);
    return FL_OK;
}
