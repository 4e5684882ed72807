#include "core/segment/joint/panel.h"

fl_status fl_panel_init(fl_scratch *scratch, const fl_series *series, size_t count,
                        const fl_segment_options *options, fl_panel *panel)
{
    size_t n = series->n;
    *panel = (fl_panel){scratch->ctx,     options,   n,         count,
                        series->n_groups, series->y, series->w, series->group_start,
                        .spacing = 1};
    bool *flags = fl_scratch_zeroed(scratch, n + 1, 2 * sizeof *flags);
    if (!flags)
        return FL_ENOMEM;
    for (size_t g = 0; g <= series->n_groups; g++)
        flags[fl_group_start(series, g)] = true;
    panel->starts_group = flags;
    panel->in_event = flags + n + 1;
    /* Time passes as it would for one signal that had all the samples. */
    if (options->positions && !fl_selects_plain(options)) {
        fl_series any = {n, options->positions, NULL, series->n_groups, series->group_start};
        fl_readings readings;
        FL_TRY(fl_readings_of_samples(scratch, &any, 1, options->positions, &readings));
        panel->time = readings.view.time;
        panel->spacing = readings.spacing;
    }
    return fl_panel_reserve(panel);
}

fl_status fl_panel_reserve(fl_panel *panel)
{
    panel->channels = fl_alloc_zeroed(panel->ctx, panel->count, sizeof *panel->channels);
    for (size_t c = 0; panel->channels && c < panel->count; c++)
        panel->channels[c].memory.ctx = panel->ctx;
    return panel->channels ? FL_OK : FL_ENOMEM;
}

void fl_panel_release(fl_panel *panel)
{
    for (size_t c = 0; panel->channels && c < panel->count; c++)
        fl_scratch_free(&panel->channels[c].memory);
    fl_free(panel->ctx, panel->channels);
    panel->channels = NULL;
}

const fl_channel *fl_most_states(const fl_panel *panel, const fl_panel *rotated)
{
    const fl_channel *best = panel->channels;
    for (size_t c = 0; c < panel->count; c++) {
        if (panel->channels[c].own_states > best->own_states)
            best = &panel->channels[c];
        if (rotated->channels && rotated->channels[c].own_states > best->own_states)
            best = &rotated->channels[c];
    }
    return best;
}

fl_status fl_observe(fl_scratch *scratch, fl_series row, fl_observed *observed)
{
    double gaps = 0;
#pragma omp simd reduction(+ : gaps)
    for (size_t i = 0; i < row.n; i++)
        gaps += isnan(row.y[i]) ? 1 : 0;
    size_t count = row.n - (size_t)gaps, groups = 0;
    *observed = (fl_observed){.series = row};
    if (count == row.n)
        return FL_OK;
    double *y = fl_scratch_take(scratch, count, (row.w ? 2 : 1) * sizeof *y);
    uint32_t *index = fl_scratch_take(scratch, count, sizeof *index);
    size_t *group_start = fl_scratch_zeroed(scratch, row.n_groups + 1, sizeof *group_start);
    if (!y || !index || !group_start)
        return FL_ENOMEM;
    double *w = row.w ? y + count : NULL;
    for (size_t g = 0, k = 0; g < row.n_groups; g++) {
        for (size_t i = fl_group_start(&row, g); i < fl_group_start(&row, g + 1); i++) {
            if (isnan(row.y[i]))
                continue;
            if (w)
                w[k] = row.w[i];
            y[k] = row.y[i];
            index[k++] = (uint32_t)i;
        }
        if (k > group_start[groups])
            group_start[++groups] = k;
    }
    *observed = (fl_observed){{count, y, w, groups, group_start}, index};
    return FL_OK;
}

/* Large blocks all start at one place in a page, so the channels' totals for a sample would compete
 * for one set of the cache. Each is shifted by a line more than the last. */
static fl_totals *reserve_totals(const fl_panel *panel, fl_channel *channel)
{
    enum { LINE = 64 / sizeof(fl_totals), SETS = 64 };
    size_t shift =
        panel->n > (size_t)LINE * SETS ? (size_t)(channel - panel->channels) % SETS * LINE : 0;
    fl_totals *block = fl_scratch_take(&channel->memory, shift + panel->n + 1, sizeof *block);
    return block ? block + shift : NULL;
}

fl_status fl_channel_fill(const fl_panel *panel, const fl_observed *observed, size_t outliers,
                          fl_channel *channel)
{
    fl_totals *totals = channel->totals ? channel->totals : reserve_totals(panel, channel);
    channel->totals = totals;
    channel->outliers = fl_scratch_take(&channel->memory, outliers, sizeof *channel->outliers);
    channel->n_outliers = 0;
    if (!totals || !channel->outliers)
        return FL_ENOMEM;
    const fl_series *series = &observed->series;
    fl_totals running = {0};
    double from = 0, to = 0, before = 0; /* a sample at `from` is summed as `to` */
    size_t i = 0;
    for (size_t k = 0; k < series->n; k++) {
        while (i <= fl_observed_index(observed, k))
            totals[i++] = running;
        double y = series->y[k], w = fl_series_weight(series, k);
        if (w < 0 || fabs(y - before) > FL_TALLEST_STEP) {
            double cut =
                to + (before - from) + fmax(-FL_TALLEST_STEP, fmin(y - before, FL_TALLEST_STEP));
            if (w < 0) {
                channel->outliers[channel->n_outliers++] = (fl_outlier){(uint32_t)i - 1, cut, -w};
                continue;
            }
            from = y, to = cut;
        }
        running.sum += w * (y - from + to);
        running.weight += w;
        before = y;
    }
    while (i <= panel->n)
        totals[i++] = running;
    return FL_OK;
}
