#include "api/request/times.h"

#include <math.h>
#include <string.h>

#include "api/base/timestamp.h"
#include "core/base/sort.h"

const api_param api_param_dates = {
    .name = "dates",
    .type = API_CHOICE,
    .choices = (const char *const[]){"dmy", "mdy", "ymd", NULL},
    .doc = "For a table: the order of day, month and year in dates such as 03/04/25. Needed only "
           "if the table does not settle it."};

enum { TASK_ITEMS = 16384, HOUR = 3600, DAY = 24 * HOUR };

/* An argument's positions under one order of day and month. */
typedef struct {
    const api_arg *arg;
    api_date_order order;
    api_timestamp first; /* every other is of its kind, and counted from it */
    double *values;
    size_t good; /* how many were read before the first that could not be */
} reading;

static bool read_one(const reading *job, api_calendar *calendar, size_t i, api_timestamp *time)
{
    api_text text = api_span_text(&job->arg->written, i);
    return job->arg->written.are_numbers ? api_read_epoch(text, time)
                                         : api_read_timestamp(calendar, text, time);
}

/* Returns where it stopped. */
static size_t read_range(const reading *job, size_t from, size_t to)
{
    api_calendar calendar = {.order = job->order};
    const api_timestamp *first = &job->first;
    for (api_timestamp time; from < to; from++) {
        if (!read_one(job, &calendar, from, &time) || time.has_date != first->has_date ||
            (time.has_clock && first->has_clock &&
             (time.has_offset != first->has_offset ||
              memcmp(time.region, first->region, sizeof time.region) != 0)))
            break;
        job->values[from] = (double)(time.whole - first->whole) + time.fraction;
    }
    return from;
}

static fl_status read_task(void *shared, size_t task, size_t worker)
{
    (void)worker;
    const reading *job = shared;
    size_t count = job->arg->array.count, from = task * TASK_ITEMS;
    size_t to = count - from < TASK_ITEMS ? count : from + TASK_ITEMS;
    return read_range(job, from, to) == to ? FL_OK : FL_EINVAL;
}

static fl_status read_all(const fl_context *ctx, reading *job)
{
    size_t count = job->arg->array.count;
    job->values = fl_alloc(ctx, count, sizeof(double));
    if (!job->values)
        return FL_ENOMEM;
    fl_status status = fl_parallel_for(ctx, (count - 1) / TASK_ITEMS + 1, read_task, job);
    job->good = status == FL_EINVAL ? read_range(job, 0, count) : count;
    return status == FL_EINVAL ? FL_OK : status;
}

static bool was_asked(const api_call *call, const api_arg *arg)
{
    return !arg->table || arg->selector.bytes || api_given(call, &api_param_dates);
}

static fl_status refuse_unread(api_call *call, const reading *job)
{
    const api_arg *arg = job->arg;
    api_text text = api_span_text(&arg->written, job->good);
    api_timestamp time;
    const char *fault = "is not a date or a time. Write it as in 2025-03-04T12:00:00Z";
    if (arg->written.are_numbers)
        fault = "is not plain digits, as the epochs around it are. Write them all alike";
    else if (read_one(job, &(api_calendar){.order = job->order}, job->good, &time))
        fault = "differs from the first in having a date or an offset, or in its zone. Write them "
                "all alike";
    else if (api_is_timestamp(text, &time))
        fault = arg->table ? "has its day and month in another order than the dates before it, "
                             "or than dates says"
                           : "does not start with its year. Write it as in 2025-03-04T12:00:00Z";
    return api_refuse(call, arg->param->name, "%s is \"%s\", which %s.%s",
                      api_show_place(arg, job->good).text, api_show_text(text).text, fault,
                      was_asked(call, arg) ? ""
                                           : " An empty positions= keeps the rows in their order.");
}

/* The orders, as bits, in which the first date that needs one may be meant. Points come from
 * countries that put the day first, and a short year comes first only before dashes. */
static unsigned likely_orders(const api_call *call, const api_arg *arg)
{
    if (api_given(call, &api_param_dates))
        return 1U << api_integer(call, &api_param_dates);
    api_text text = api_span_text(&arg->written, 0);
    size_t digits = 0;
    while (digits < text.size && api_is_digit(text.bytes[digits]))
        digits++;
    api_timestamp time;
    if (!arg->table || digits == text.size ||
        api_read_timestamp(&(api_calendar){.order = API_NO_ORDER}, text, &time))
        return 1U << API_NO_ORDER;
    char mark = text.bytes[digits];
    return 1U << API_DMY | (unsigned)(mark != '.') << API_MDY | (unsigned)(mark == '-') << API_YMD;
}

/* Whether two readings sort alike, and the longest step in each. */
static fl_status compare(const fl_context *ctx, const reading *pair[2], bool *sort_alike,
                         double longest[2])
{
    size_t count = pair[0]->good;
    uint32_t *order = fl_alloc(ctx, count, sizeof *order);
    FL_TRY(order ? fl_sort_order(ctx, count, pair[0]->values, order) : FL_ENOMEM);
    *sort_alike = true;
    for (size_t i = 1; i < count; i++) {
        for (size_t k = 0; k < 2; k++) {
            double step = pair[k]->values[order[i]] - pair[k]->values[order[i - 1]];
            *sort_alike &= step >= 0;
            longest[k] = fmax(longest[k], step);
        }
    }
    fl_free(ctx, order);
    return FL_OK;
}

/* With day and month swapped, consecutive days lie a month apart, so the reading with the shorter
 * longest step is the likelier. But the first 12 days of a month could also be the 12 months of a
 * year, which is refused where spacing matters. */
static fl_status choose_reading(api_call *call, reading *best, const reading *other)
{
    bool sort_alike;
    double longest[2] = {0, 0};
    FL_TRY(compare(call->ctx, (const reading *[]){best, other}, &sort_alike, longest));
    double shorter = fmin(longest[0], longest[1]);
    bool spacing_is_open = longest[0] != longest[1] && shorter >= DAY && shorter < 28 * DAY;
    if (!sort_alike || (spacing_is_open && call->endpoint->measures_positions))
        return api_refuse(call, api_param_dates.name,
                          "%s is \"%s\", and no date in its column tells the day from the month. "
                          "Add dates=%s or dates=%s to the query.",
                          api_show_place(best->arg, 0).text,
                          api_show_text(api_span_text(&best->arg->written, 0)).text,
                          api_param_dates.choices[best->order],
                          api_param_dates.choices[other->order]);
    if (longest[1] < longest[0])
        *best = *other;
    return FL_OK;
}

/* If no order reads every date, `best` is the one that got furthest. */
static fl_status find_reading(api_call *call, const api_arg *arg, reading *best)
{
    unsigned orders = likely_orders(call, arg);
    *best = (reading){.arg = arg, .order = (api_date_order)__builtin_ctz(orders)};
    for (api_date_order order = API_DMY; order <= API_NO_ORDER; order++) {
        reading next = {.arg = arg, .order = order};
        if (!(orders >> order & 1) ||
            !read_one(&next, &(api_calendar){.order = order}, 0, &next.first))
            continue;
        FL_TRY(read_all(call->ctx, &next));
        if (best->good == arg->array.count && next.good == best->good)
            FL_TRY(choose_reading(call, best, &next));
        else if (next.good > best->good)
            *best = next;
    }
    return FL_OK;
}

/* A clock with no date goes back a day at midnight, and one with no offset goes back an hour in
 * autumn. If nothing else is out of order, time went on. `sign` is -1 for the newest first. */
static void unwrap_clock(const reading *job, double sign)
{
    double *values = job->values, setback = job->first.has_date ? HOUR : DAY, last_step = 0;
    size_t wraps = 0;
    for (size_t i = 1; i < job->good; i++) {
        double step = sign * (values[i] - values[i - 1]);
        bool is_wrap =
            step + setback > 0 && step + setback <= (setback == DAY ? DAY / 2.0 : 2 * last_step);
        if (step < 0 && !is_wrap)
            return;
        wraps += step < 0;
        last_step = step;
    }
    /* Rows that are simply in the other order wrap at every step. */
    if (setback == HOUR ? wraps * 4 > job->good : wraps * 2 > job->good)
        return;
    for (size_t i = job->good - 1; wraps > 0; i--) {
        bool wrapped = sign * (values[i] - values[i - 1]) < 0;
        values[i] += sign * setback * (double)wraps;
        wraps -= wrapped;
    }
}

/* Ends are read as their starts were, and from the same origin. */
static fl_status read_ends(api_call *call, api_arg *ends, reading job)
{
    if (!ends->written.spans || ends->written.are_numbers != job.arg->written.are_numbers)
        return api_refuse(call, ends->param->name, "%s must be written as %s are.",
                          ends->param->name, job.arg->param->name);
    job.arg = ends;
    FL_TRY(read_all(call->ctx, &job));
    ends->array.values = job.values;
    ends->written.origin = (double)job.first.whole;
    return job.good == ends->array.count ? FL_OK : refuse_unread(call, &job);
}

/* Whether times that could not all be read would have left the rows in their order. */
static bool seems_to_rise(const reading *job)
{
    api_timestamp last;
    bool rises = job->good > 0;
    for (size_t i = 1; i < job->good; i++)
        rises &= job->values[i] >= job->values[i - 1];
    return rises && (!read_one(job, &(api_calendar){.order = job->order}, job->arg->array.count - 1,
                               &last) ||
                     last.whole >= job->first.whole);
}

fl_status api_read_times(api_call *call)
{
    api_arg *starts = call->args, *end = call->args + call->arg_count;
    while (starts < end && !starts->param->time_ok)
        starts++;
    if (starts == end)
        return FL_OK;
    api_arg *ends = starts + 1;
    if (!starts->written.spans)
        return !ends->written.spans ? FL_OK
                                    : api_refuse(call, ends->param->name,
                                                 "%s are times, so they need %s that are too.",
                                                 ends->param->name, starts->param->name);
    reading best;
    FL_TRY(find_reading(call, starts, &best));
    if (best.good < starts->array.count) {
        if (was_asked(call, starts) || ends->given || call->endpoint->measures_positions ||
            !seems_to_rise(&best))
            return refuse_unread(call, &best);
        *starts = (api_arg){.param = starts->param};
        return FL_OK;
    }
    starts->array.values = best.values;
    starts->written.origin = (double)best.first.whole;
    if (ends->given)
        return read_ends(call, ends, best);
    if (starts->table && best.first.has_clock && !best.first.has_offset) {
        unwrap_clock(&best, 1);
        unwrap_clock(&best, -1);
    }
    return FL_OK;
}
