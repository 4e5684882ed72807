#include "api/endpoints/segment/model.h"

#include "api/base/number.h"
#include "api/endpoints/segment/plain.h"

/* In the order of fl_noise_kind and fl_baseline_kind. */
const api_param api_param_noise = {
    .name = "noise",
    .type = API_CHOICE,
    .choices = (const char *const[]){"auto", "independent", "correlated", "uneven", "counts", NULL},
    .has_default = true,
    .doc = "The noise: independent; correlated, as after a filter; uneven in size; or that of "
           "counts."};
const api_param api_param_baseline = {
    .name = "baseline",
    .type = API_CHOICE,
    .choices = (const char *const[]){"auto", "flat", "drift", "cycle", NULL},
    .has_default = true,
    .doc = "What moves beneath the steps: nothing, a drift or trend, or a cycle, which may drift "
           "too."};
const api_param api_param_states = {
    .name = "states",
    .type = API_INTEGER,
    .min = 2,
    .max = FL_STATES_LIMIT,
    .choices = (const char *const[]){"auto", "free", NULL},
    .has_default = true,
    .doc = "How many levels the signal switches between, or free if any level may follow any."};
const api_param api_param_period = {
    .name = "period",
    .type = API_NUMBER,
    .sign = API_POSITIVE,
    .doc =
        "The period of a cycle beneath the steps: in the unit of positions if they are given, and "
        "otherwise in samples. Found if omitted."};
/* In the order of the FL_CHANGE_ bits. */
const api_param api_param_changes = {
    .name = "changes",
    .type = API_CHOICE_LIST,
    .choices = (const char *const[]){"level", "noise", "slope", NULL},
    .has_default = true,
    .doc = "What starts a segment: a change of level, of the size of the noise, or of slope."};

enum { CHANGE_KINDS = 3 };

static const api_member changes_member = {
    .name = "changes", .type = API_OUT_LABELS, .doc = "What may start a segment."};
static const api_member noise_member = {
    .name = "noise",
    .type = API_OUT_TEXT,
    .doc = "independent, correlated, uneven or counts. Correlated noise may be uneven as well."};
static const api_member baseline_member = {.name = "baseline",
                                           .type = API_OUT_TEXT,
                                           .doc =
                                               "flat, drift or cycle. A cycle may drift as well."};
static const api_member states_member = {.name = "states",
                                         .type = API_OUT_INTEGER,
                                         .word = "free",
                                         .doc = "How many levels recur, or free."};
static const api_member correlation_member = {
    .name = "correlation",
    .type = API_OUT_NUMBER,
    .doc = "The correlation of the noise of neighbouring readings, if it is correlated."};
static const api_member period_member = {
    .name = "period",
    .type = API_OUT_NUMBER,
    .doc = "The period of the tallest cycle, in the unit of positions or else in samples."};
static const api_member rise_time_member = {
    .name = "rise_time",
    .type = API_OUT_NUMBER,
    .doc = "The samples that a step takes from 10% to 90% of its size, if steps are not sharp."};
static const api_member repeats_member = {
    .name = "repeats",
    .type = API_OUT_INTEGER,
    .doc = "How many times each reading was logged, if more than once. Each counts once."};
static const api_member margin_member = {
    .name = "margin",
    .type = API_OUT_NUMBER,
    .doc = "How far its evidence is below the chosen model's, in nats. Under 10 is a near tie, and "
           "states may lead by that much and still lose."};
static const api_member runner_up_member = {
    .name = "runner_up",
    .type = API_OUT_OBJECT,
    .members = (const api_member *const[]){&noise_member, &baseline_member, &states_member,
                                           &margin_member, NULL},
    .doc = "The best other model, if any was fitted. A hopeless fit is cut short, so a large "
           "margin is rough."};

const api_member api_member_model = {
    .name = "model",
    .type = API_OUT_OBJECT,
    .members =
        (const api_member *const[]){&noise_member, &baseline_member, &states_member,
                                    &changes_member, &correlation_member, &period_member,
                                    &rise_time_member, &repeats_member, &runner_up_member, NULL},
    .doc = "The model that was chosen or given, with its fitted values."};

static fl_status read_changes(api_call *call, fl_segment_options *options)
{
    const api_array *listed = &api_arg_of(call, &api_param_changes)->array;
    options->changes = listed->count > 0 ? 0 : FL_CHANGE_LEVEL;
    for (size_t k = 0; k < listed->count; k++)
        options->changes |= 1U << (unsigned)listed->values[k];
    if (options->changes == FL_CHANGE_LEVEL)
        return FL_OK;
    const char *other = options->changes & FL_CHANGE_NOISE ? "noise" : "slope";
    if (fl_selects_plain(options))
        return api_refuse(call, "changes",
                          API_PLAIN_PARAM_NAMES
                          " select a model in which only the level changes, but "
                          "changes has %s. Leave out one or the other.",
                          other);
    if (options->model.states > FL_STATES_AUTO)
        return api_refuse(
            call, "changes",
            "States differ only in level, but changes has %s. Leave out states or changes.", other);
    return FL_OK;
}

fl_status api_read_model(api_call *call, fl_segment_options *options)
{
    options->model = (fl_model_name){(fl_noise_kind)api_integer(call, &api_param_noise),
                                     (fl_baseline_kind)api_integer(call, &api_param_baseline),
                                     (int)api_number(call, &api_param_states)};
    options->period = api_given(call, &api_param_period) ? api_number(call, &api_param_period) : 0;
    fl_model_name fixed = options->model;
    if (options->period > 0 && fixed.baseline != FL_BASELINE_AUTO &&
        fixed.baseline != FL_BASELINE_CYCLE)
        return api_refuse(call, "period",
                          "A period implies a cycle, but baseline is %s. Leave out one of them.",
                          api_param_baseline.choices[fixed.baseline]);
    FL_TRY(read_changes(call, options));
    if (!fl_selects_plain(options) || fl_allows_plain(options))
        return FL_OK;
    const char *field = fixed.noise > FL_NOISE_INDEPENDENT  ? "noise"
                        : fixed.baseline > FL_BASELINE_FLAT ? "baseline"
                        : fixed.states > FL_STATES_AUTO     ? "states"
                                                            : "period";
    return api_refuse(call, field,
                      API_PLAIN_PARAM_NAMES
                      " select flat, free levels in independent noise, and %s asks for another "
                      "model. Leave out one or the other.",
                      field);
}

/* Of each observed sample. Without positions, a missing sample still takes its time. */
static fl_status list_positions(const api_call *call, const api_signal *signal,
                                const double **listed)
{
    const fl_signal *samples = &signal->samples;
    const double *given = *listed = signal->coordinates.positions;
    if (!samples->sorted_index && !(given && samples->layout->order))
        return FL_OK;
    double *positions = fl_alloc(call->ctx, samples->series.n, sizeof *positions);
    for (size_t i = 0; positions && i < samples->series.n; i++)
        positions[i] = api_sorted_position(signal, fl_signal_sorted_index(samples, i));
    *listed = positions;
    return positions ? FL_OK : FL_ENOMEM;
}

fl_status api_model_signal(api_call *call, const api_signal *signal, fl_segment_options *options)
{
    const fl_series *series = &signal->samples.series;
    for (size_t i = 0; options->model.noise == FL_NOISE_COUNTS && i < series->n; i++)
        if (series->y[i] < 0)
            return api_refuse(
                call, "noise", "Counts cannot be negative, but sample %zu is %s. Leave out noise.",
                fl_signal_sent_index(&signal->samples, i), api_show_number(series->y[i]).text);
    if (fl_selects_plain(options) && !(options->wants & (FL_WANT_JUMPS | FL_WANT_KINETICS)))
        return FL_OK;
    FL_TRY(list_positions(call, signal, &options->positions));
    if (options->period == 0)
        return FL_OK;
    double longest = 0, samples = 0;
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t first = fl_group_start(series, g), last = fl_group_start(series, g + 1) - 1;
        double span = options->positions ? options->positions[last] - options->positions[first]
                                         : (double)(last - first);
        if (span > longest) {
            longest = span;
            samples = (double)(last - first);
        }
    }
    if (options->period > longest || options->period < 2 * (longest / samples) * (1 - 1e-9))
        return api_refuse(
            call, "period",
            "A cycle shows only if its period is from two samples to the whole signal, which "
            "spans %s, but period is %s. It is in %s.",
            api_show_number(longest).text, api_show_number(options->period).text,
            signal->coordinates.positions ? "the unit of positions" : "samples");
    return FL_OK;
}

fl_status api_refuse_unseen_cycle(api_call *call)
{
    return api_refuse_as(call, 422, "baseline",
                         "The signal is too short to show a cycle's period, which takes five "
                         "turns. Give period, or leave out baseline.");
}

static void put_name(fl_model_name name, api_object *object)
{
    api_put_text(object, &noise_member, api_param_noise.choices[name.noise]);
    api_put_text(object, &baseline_member, api_param_baseline.choices[name.baseline]);
    api_put_number(object, &states_member, name.states);
}

static fl_status put_changes(const fl_context *ctx, unsigned changes, api_object *object)
{
    struct {
        api_labels labels;
        api_label names[CHANGE_KINDS];
        uint32_t ids[CHANGE_KINDS];
    } *list = fl_alloc(ctx, 1, sizeof *list);
    if (!list)
        return FL_ENOMEM;
    list->labels = (api_labels){list->ids, 0, list->names, CHANGE_KINDS};
    for (uint32_t kind = 0; kind < CHANGE_KINDS; kind++) {
        list->names[kind] = (api_label){api_text_of(api_param_changes.choices[kind]), false};
        if (changes >> kind & 1)
            list->ids[list->labels.count++] = kind;
    }
    api_put_items(object, &changes_member, &list->labels, 1);
    return FL_OK;
}

fl_status api_put_model(const api_call *call, const fl_description *model, unsigned changes,
                        api_object *result)
{
    if (!api_wants(result, &api_member_model))
        return FL_OK;
    api_object *object = api_put_objects(call->ctx, result, &api_member_model, 1);
    if (!object)
        return FL_ENOMEM;
    put_name(model->name, object);
    FL_TRY(put_changes(call->ctx, changes, object));
    const api_member *members[] = {&correlation_member, &period_member, &rise_time_member,
                                   &repeats_member};
    double values[] = {model->correlation, model->period, model->rise_time, model->repeats};
    for (size_t k = 0; k < sizeof values / sizeof *values; k++)
        if (isfinite(values[k]))
            api_put_number(object, members[k], values[k]);
    if (isnan(model->margin) || !api_wants(object, &runner_up_member))
        return FL_OK;
    api_object *runner_up = api_put_objects(call->ctx, object, &runner_up_member, 1);
    if (!runner_up)
        return FL_ENOMEM;
    put_name(model->runner_up, runner_up);
    api_put_number(runner_up, &margin_member, model->margin);
    return FL_OK;
}
