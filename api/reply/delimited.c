#include "api/reply/delimited.h"

#include <csv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "api/base/number.h"
#include "api/endpoints/fit.h"
#include "api/request/labels.h"
#include "api/table/table.h"

/* Every byte may be a doubled quote, inside two more and after an apostrophe. */
#define LABEL_ROOM(size) (2 * (size) + 4)
enum { NUMBERS_ROOM = (size_t)8 * API_NUMBER_ROOM + 2 * LABEL_ROOM(sizeof(api_short_text)) };

/* A spreadsheet runs a cell that starts with one of these, but shows it as text after an
 * apostrophe. A number such as -1 is safe. */
static bool could_be_formula(api_text label)
{
    size_t at = 0;
    while (at < label.size && (unsigned char)label.bytes[at] <= ' ')
        at++;
    return at < label.size && strchr("=+-@", label.bytes[at]) &&
           api_kind_of_cell(label) != API_CELL_NUMBER;
}

/* Also quotes what another locale or reader would take for a separator or a comment. */
static char *format_csv_label(char *out, api_text label)
{
    bool is_plain = true, is_formula = could_be_formula(label);
    for (size_t i = 0; i < label.size; i++) {
        char c = label.bytes[i];
        is_plain &= (unsigned char)c > ' ' && c != ',' && c != ';' && c != '"' && c != '#';
    }
    if (is_plain && !is_formula)
        return mempcpy(out, label.bytes, label.size);
    char *end = out + is_formula;
    end += csv_write(end, LABEL_ROOM(label.size), label.bytes, label.size);
    if (is_formula)
        out[0] = '"', out[1] = '\'';
    return end;
}

/* SEG has no quoting, so whatever could break a row is replaced. */
static char *format_seg_label(char *out, api_text label)
{
    if (label.size == 0 || label.bytes[0] == '#' || could_be_formula(label))
        *out++ = '\'';
    for (size_t i = 0; i < label.size; i++) {
        char c = label.bytes[i];
        *out++ = (char)((unsigned char)c < ' ' ? ' ' : c == '"' ? '\'' : c);
    }
    return out;
}

static inline char *format_cell(char *out, double number, char after)
{
    out = isfinite(number) ? api_format_number(out, number) : out;
    *out = after;
    return out + 1;
}

/* A timestamp starts with a digit or a letter and has no line break, but may have a comma. */
static inline char *format_position(char *out, const api_positions *positions, size_t k,
                                    double shift, char after)
{
    if (!positions->written.spans) {
        double value = positions->values[api_position_index(positions, k)];
        return format_cell(out, shift != 0 ? value + shift : value, after);
    }
    api_short_text room;
    api_text text = api_position_text(positions, k, &room);
    bool is_plain = true;
    for (size_t i = 0; i < text.size; i++)
        is_plain &= text.bytes[i] >= ' ' && text.bytes[i] != ',' && text.bytes[i] != ';' &&
                    text.bytes[i] != '"';
    out = is_plain ? mempcpy(out, text.bytes, text.size)
                   : (after == ',' ? format_csv_label : format_seg_label)(out, text);
    *out = after;
    return out + 1;
}

static const void *items_of(const api_object *object, const api_member *member)
{
    const api_value *value = api_get(object, member);
    return value ? value->items : NULL;
}

/* One signal of the call: what was sent, and its result. */
typedef struct {
    const api_object *result;
    api_text name;
    char own_name[API_NUMBER_ROOM], full_name[API_MAX_LABEL_BYTES + 1];
    size_t n;
    const double *y, *weights;
    api_coordinates coordinates;
    bool is_named;     /* in each row of a CSV */
    bool is_logarithm; /* by its column's name */
    const bool *is_outlier;
    bool lists_baseline;
    double start_shift; /* from the positions as sent to SEG's */
} signal_source;

static bool has_log(api_text name)
{
    for (size_t at = 0; at + 3 <= name.size; at++)
        if (strncasecmp(name.bytes + at, "log", 3) == 0)
            return true;
    return false;
}

static void name_after_request(const api_call *call, signal_source *signal)
{
    snprintf(signal->full_name, sizeof signal->full_name, call->is_batch ? "%s:%.*s" : "%s",
             call->request_name, (int)signal->name.size, signal->name.bytes);
    signal->name = (api_text){signal->full_name, api_utf8_prefix(api_text_of(signal->full_name))};
    signal->is_named = true;
}

static void describe_signal(const api_call *call, size_t index, signal_source *signal)
{
    const api_arg *y = api_arg_of(call, &api_param_y);
    api_sent_signal sent = api_signal_as_sent(call, index);
    *signal = (signal_source){.result = &call->results[index],
                              .n = sent.n,
                              .y = sent.y,
                              .weights = sent.weights,
                              .coordinates = sent.coordinates,
                              .is_named = call->is_batch,
                              .start_shift = call->table && call->table->starts_from_zero};
    char *end = stpcpy(signal->own_name, "y");
    if (call->is_batch)
        end = stpcpy(api_format_index(stpcpy(end, "["), (uint32_t)index), "]");
    signal->name = (api_text){signal->own_name, (size_t)(end - signal->own_name)};
    const api_column *column =
        call->table ? &call->table->columns[y->columns[y->follows_batch ? 0 : index]] : NULL;
    if (column && (column->is_named || call->is_batch))
        signal->name = column->name;
    signal->is_logarithm = has_log(signal->name);
    if (column && y->follows_batch)
        signal->name = call->table->signal_names[index].text;
    if (call->request_name)
        name_after_request(call, signal);
}

/* The cells that repeat from row to row, formatted once. */
typedef struct {
    char text[LABEL_ROOM(API_MAX_LABEL_BYTES) + 1];
    size_t size;
} label_cell;

static void set_csv_label(label_cell *cell, api_text label)
{
    char *end = format_csv_label(cell->text, label);
    *end = ',';
    cell->size = (size_t)(end + 1 - cell->text);
}

static void write_samples(api_writer *writer, const void *source, size_t from, size_t to)
{
    const signal_source *signal = source;
    const api_coordinates *given = &signal->coordinates;
    const double *estimate = items_of(signal->result, &api_member_estimate);
    const double *baseline = items_of(signal->result, &api_member_baseline);
    const api_positions starts = api_starts_of(given, NULL), ends = api_ends_of(given, NULL);
    label_cell name, group;
    name.size = group.size = 0;
    if (signal->is_named)
        set_csv_label(&name, signal->name);
    char level[API_NUMBER_ROOM];
    size_t level_size = 0;
    for (size_t i = from; i < to; i++) {
        const api_labels *groups = given->groups;
        if (groups && (i == from || groups->ids[i] != groups->ids[i - 1]))
            set_csv_label(&group, api_label_at(groups, i)->text);
        if (i == from || !api_same_bits(estimate[i], estimate[i - 1]))
            level_size = (size_t)(format_cell(level, estimate[i], ',') - level);
        char *out = api_reserve(writer, name.size + group.size + NUMBERS_ROOM);
        if (!out)
            return;
        out = api_format_index(name.size ? mempcpy(out, name.text, name.size) : out, (uint32_t)i);
        *out++ = ',';
        out = groups ? mempcpy(out, group.text, group.size) : out;
        out = given->positions ? format_position(out, &starts, i, 0, ',') : out;
        out = given->end_positions ? format_position(out, &ends, i, 0, ',') : out;
        out = format_cell(out, signal->y[i], ',');
        out = signal->weights ? format_cell(out, signal->weights[i], ',') : out;
        out = (char *)memcpy(out, level, sizeof level) + level_size;
        out = signal->is_outlier ? mempcpy(out, signal->is_outlier[i] ? "1," : "0,", 2) : out;
        if (signal->lists_baseline)
            out = format_cell(out, baseline ? baseline[i] : isnan(estimate[i]) ? NAN : 0, ',');
        out[-1] = '\n';
        writer->at = out;
    }
}

/* The columns that only some replies have. In a batch, a flat baseline beside others is 0. */
typedef struct {
    const api_call *call;
    const api_member *outliers; /* or NULL */
    bool lists_baseline;
} csv_source;

static void write_csv_signals(api_writer *writer, const void *source, size_t from, size_t to)
{
    const csv_source *csv = source;
    const api_call *call = csv->call;
    const api_member *outliers = csv->outliers;
    for (size_t index = from; index < to && writer->status == FL_OK; index++) {
        signal_source signal;
        describe_signal(call, index, &signal);
        bool *is_outlier = outliers ? fl_alloc_zeroed(call->ctx, signal.n, sizeof(bool)) : NULL;
        if (outliers && !is_outlier) {
            api_writer_fail(writer, FL_ENOMEM);
            return;
        }
        const api_value *listed = api_get(signal.result, outliers);
        for (size_t k = 0; is_outlier && listed && k < listed->count; k++)
            is_outlier[((const uint32_t *)listed->items)[k]] = true;
        signal.is_outlier = is_outlier;
        signal.lists_baseline = csv->lists_baseline;
        api_write_items(writer, write_samples, &signal, signal.n, 50);
        fl_free(call->ctx, is_outlier);
    }
}

static void write_signals(api_writer *writer, api_item_writer *write, const void *source,
                          size_t sample_bytes)
{
    const api_call *call = writer->call;
    size_t samples = api_arg_of(call, &api_param_y)->array.count;
    api_write_items(writer, write, source, call->result_count,
                    samples / call->result_count * sample_bytes);
}

void api_write_csv(api_writer *writer)
{
    const api_call *call = writer->call;
    csv_source csv = {call, api_member_of(call->results, "outliers"), false};
    for (size_t index = 0; index < call->result_count && !csv.lists_baseline; index++)
        csv.lists_baseline = api_get(&call->results[index], &api_member_baseline);
    api_write(writer, call->is_batch || call->request_name ? "signal,index" : "index");
    api_write(writer, api_given(call, &api_param_groups) ? ",group" : "");
    api_write(writer, api_given(call, &api_param_positions) ? ",position" : "");
    api_write(writer, api_given(call, &api_param_end_positions) ? ",end_position" : "");
    api_write(writer, api_given(call, &api_param_weights) ? ",y,weight" : ",y");
    api_write(writer, csv.outliers ? ",estimate,outlier" : ",estimate");
    api_write(writer, csv.lists_baseline ? ",baseline\n" : "\n");
    write_signals(writer, write_csv_signals, &csv, 50);
}

static bool is_observed(const signal_source *signal, size_t i)
{
    return !isnan(signal->y[i]) && (!signal->weights || signal->weights[i] > 0);
}

static uint32_t count_observed(const signal_source *signal, const uint32_t *order, size_t start,
                               size_t end)
{
    uint32_t count = 0;
    for (size_t i = start; i < end; i++)
        count += is_observed(signal, order ? order[i] : i);
    return count;
}

static const api_value *segments_of(const api_object *result)
{
    return api_get(result, api_member_of(result, api_member_segments.name));
}

static void write_segments(api_writer *writer, const void *source, size_t from, size_t to)
{
    const signal_source *signal = source;
    const api_object *table = segments_of(signal->result)->items;
    const uint32_t *order = items_of(signal->result, &api_member_order);
    const uint32_t *starts = items_of(table, &api_segment_start),
                   *ends = items_of(table, &api_segment_end);
    const double *values = items_of(table, &api_segment_value);
    const api_positions *first = items_of(table, &api_segment_start_position),
                        *last = items_of(table, &api_segment_end_position);
    const api_labels *groups = items_of(table, &api_segment_group);
    for (size_t k = from; k < to; k++) {
        api_text group = groups ? api_label_at(groups, k)->text : api_text_of("1");
        char *out = api_reserve(writer, signal->name.size + group.size + NUMBERS_ROOM);
        if (!out)
            return;
        out = stpcpy(format_seg_label(out, signal->name), "\t");
        out = stpcpy(format_seg_label(out, group), "\t");
        out = first ? format_position(out, first, k, signal->start_shift, '\t')
                    : format_cell(out, starts[k] + 1, '\t');
        out = last ? format_position(out, last, k, 0, '\t') : format_cell(out, ends[k], '\t');
        out = format_cell(out, count_observed(signal, order, starts[k], ends[k]), '\t');
        writer->at = format_cell(out, values[k], '\n');
    }
}

static void write_seg_signals(api_writer *writer, const void *source, size_t from, size_t to)
{
    for (size_t index = from; index < to && writer->status == FL_OK; index++) {
        signal_source signal;
        describe_signal(source, index, &signal);
        api_write_items(writer, write_segments, &signal, segments_of(signal.result)->count, 50);
    }
}

/* In single precision, as IGV reads it. */
static bool has_negative_level(const api_call *call)
{
    for (size_t index = 0; index < call->result_count; index++) {
        const api_value *segments = segments_of(&call->results[index]);
        const double *values = items_of(segments->items, &api_segment_value);
        for (size_t k = 0; k < segments->count; k++)
            if (values[k] <= -FLT_TRUE_MIN)
                return true;
    }
    return false;
}

/* Counts of copies are never negative, and mostly 1 or more. */
static bool could_count_copies(const api_call *call)
{
    size_t observed = 0, low = 0;
    for (size_t index = 0; index < call->result_count; index++) {
        signal_source signal;
        describe_signal(call, index, &signal);
        if (signal.is_logarithm)
            return false;
        for (size_t i = 0; i < signal.n; i++) {
            if (!is_observed(&signal, i))
                continue;
            if (signal.y[i] < 0)
                return false;
            observed++;
            low += signal.y[i] < 1;
        }
    }
    return 2 * low < observed;
}

void api_write_seg(api_writer *writer)
{
    /* IGV takes a file with no negative level for counts of copies, and draws log2(level / 2). It
     * draws this type as it is, in the same colours. */
    if (!has_negative_level(writer->call) && !could_count_copies(writer->call))
        api_write(writer, "#type=GENE_EXPRESSION\n");
    api_write(writer, "ID\tchrom\tloc.start\tloc.end\tnum.mark\tseg.mean\n");
    write_signals(writer, write_seg_signals, writer->call, 5);
}
