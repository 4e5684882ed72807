/* The cost of a segmentation, loss + penalty * jumps, is a line in the penalty, and the path is the
 * lower envelope of all such lines. If any line passes below two that are on the envelope, one does
 * so where they cross. So a fit at that penalty finds a new solution between them, or proves that
 * there is none.
 *
 * Groups are independent, so each gets its own envelope from fits of its own samples, and the
 * crossings are merged at the end. With G like groups, that is G times less work than CROPS on all.
 */
#include "core/segment/exact/crops.h"

#include <math.h>
#include <string.h>

#include "core/base/scratch.h"
#include "core/base/sort.h"
#include "core/base/sum.h"

enum { SAMPLES_PER_TASK = 1 << 14 };

/* Crossings this close, relative to their size, differ by the rounding of the losses alone. */
static const double TIE = 1e-13;
/* No loss of a scaled series is as large (units.c). */
static const double BEYOND_ANY_LOSS = 0x1p970;

/* A segmentation of one group, in a list that runs from the most segments to the fewest. */
typedef struct solution {
    struct solution *next; /* among those found so far */
    size_t group, count;
    double until; /* the penalty from which the next is better */
    uint32_t *ends;
    double losses[]; /* of each segment */
} solution;

typedef struct {
    size_t group;
    double penalty;
    solution *after; /* the penalty is where this crosses its next; NULL at an end of the range */
    solution *found;
} trial;

typedef struct {
    const fl_context *ctx;
    const fl_series *series;
    const fl_setting *setting;
    solution **firsts; /* of each group's list */
    trial *trials;
    size_t trial_count, task_count;
} search;

static solution *new_solution(const search *work, size_t g, fl_steps steps)
{
    size_t count = fl_steps_count(steps);
    solution *made =
        fl_alloc(work->ctx, sizeof *made + count * (sizeof(double) + sizeof(uint32_t)), 1);
    if (!made)
        return NULL;
    *made = (solution){.group = g, .count = count, .ends = (uint32_t *)(made->losses + count)};
    fl_series group = fl_group(work->series, g);
    double threshold = work->setting->threshold;
    for (size_t k = 0, i = 0; k < count; k++) {
        fl_sum loss = {0};
        for (size_t end = fl_steps_end(steps, i); i < end; i++) {
            double distance = fabs(group.y[i] - steps.x[i]);
            distance = distance < threshold ? distance : threshold;
            fl_sum_add(&loss, fl_series_weight(&group, i) * distance * distance);
        }
        made->losses[k] = fl_sum_value(loss);
        made->ends[k] = (uint32_t)(fl_group_start(work->series, g) + i);
    }
    return made;
}

static fl_status run_trial(const search *work, trial *job)
{
    FL_SCRATCH(scratch, work->ctx);
    fl_series group = fl_group(work->series, job->group);
    double *x = fl_scratch_take(&scratch, group.n, sizeof(double) + sizeof(bool));
    if (!x)
        return FL_ENOMEM;
    fl_steps steps = {group.n, x, (bool *)(x + group.n)};
    fl_setting setting = *work->setting;
    setting.penalty = job->penalty;
    setting.n_segments = job->penalty >= BEYOND_ANY_LOSS;
    FL_TRY(fl_fit_groups(work->ctx, &group, &setting, steps));
    size_t count = fl_steps_count(steps);
    if (job->after && (count >= job->after->count || count <= job->after->next->count))
        return FL_OK;
    job->found = new_solution(work, job->group, steps);
    return job->found ? FL_OK : FL_ENOMEM;
}

static fl_status run_share(void *shared, size_t task, size_t worker)
{
    (void)worker;
    const search *work = shared;
    for (size_t k = task; k < work->trial_count; k += work->task_count)
        FL_TRY(run_trial(work, &work->trials[k]));
    return FL_OK;
}

/* Runs the trials side by side. What they find joins the lists whatever the status, to be freed. */
static fl_status run_trials(search *work)
{
    size_t samples = 0;
    for (size_t k = 0; k < work->trial_count; k++)
        samples += fl_group(work->series, work->trials[k].group).n;
    size_t tasks = 1 + samples / SAMPLES_PER_TASK;
    work->task_count = tasks < work->trial_count ? tasks : work->trial_count;
    fl_status status = fl_parallel_for(work->ctx, work->task_count, run_share, work);
    for (const trial *job = work->trials; job < work->trials + work->trial_count; job++) {
        if (!job->found)
            continue;
        solution **link = job->after ? &job->after->next : &work->firsts[job->group];
        job->found->next = *link;
        *link = job->found;
    }
    return status;
}

/* The loss of b less that of a. The segments that they share are left out, so that a huge loss in
 * one of those, as of a sentinel, does not drown the difference. */
static double added_loss(const solution *a, const solution *b)
{
    fl_sum sum = {0};
    bool start_together = true;
    for (size_t i = 0, j = 0; i < a->count;) {
        bool ends_a = a->ends[i] <= b->ends[j], ends_b = b->ends[j] <= a->ends[i];
        if (!(start_together && ends_a && ends_b)) {
            fl_sum_add(&sum, ends_b ? b->losses[j] : 0);
            fl_sum_add(&sum, ends_a ? -a->losses[i] : 0);
        }
        start_together = ends_a && ends_b;
        i += ends_a;
        j += ends_b;
    }
    return fl_sum_value(sum);
}

static double crossing(const solution *a)
{
    return fmax(added_loss(a, a->next) / (double)(a->count - a->next->count), 0);
}

/* Fits each group at both ends of the range, and counts the segments that lie between them. */
static fl_status fit_ends(search *work, double high, bool wants_ends, fl_penalty_path *path)
{
    size_t groups = work->series->n_groups;
    work->trial_count = 2 * groups;
    for (size_t k = 0; k < 2 * groups; k++)
        work->trials[k] = (trial){.group = k / 2, .penalty = k % 2 ? work->setting->penalty : high};
    FL_TRY(run_trials(work));
    double samples = 0, ends = 0;
    for (size_t g = 0; g < groups; g++) {
        solution *first = work->firsts[g];
        size_t fewer = first->count > first->next->count ? first->count - first->next->count : 0;
        if (fewer == 0) {
            fl_free(work->ctx, first->next);
            first->next = NULL;
        }
        path->most_segments += first->count;
        path->fewest_segments += first->count - fewer;
        samples += (double)fewer * (double)fl_group(work->series, g).n;
        ends += (double)fewer * (double)(2 * first->count - fewer) / 2;
    }
    double most = (double)path->most_segments, fewest = (double)path->fewest_segments;
    if (wants_ends)
        ends = (most - fewest) * (most + fewest) / 2;
    return samples > FL_PATH_MOST_SAMPLES || ends > FL_PATH_MOST_ENDS ? FL_ETOOSLOW : FL_OK;
}

/* Plans a fit where a solution crosses its next, unless they differ by only one segment. */
static void plan_trial(search *work, solution *after)
{
    if (after->next && after->count > after->next->count + 1)
        work->trials[work->trial_count++] = (trial){after->group, crossing(after), after, NULL};
}

/* Each round tries every crossing that is new. `spare` has as much room as the trials. */
static fl_status fill_envelopes(search *work, trial *spare)
{
    work->trial_count = 0;
    for (size_t g = 0; g < work->series->n_groups; g++)
        plan_trial(work, work->firsts[g]);
    while (work->trial_count > 0) {
        FL_TRY(run_trials(work));
        trial *done = work->trials, *end = done + work->trial_count;
        work->trials = spare;
        work->trial_count = 0;
        for (spare = done; done < end; done++) {
            if (done->found) {
                plan_trial(work, done->after);
                plan_trial(work, done->found);
            }
        }
    }
    return FL_OK;
}

static bool is_clearly_below(double penalty, double other)
{
    return penalty < other * (1 - TIE);
}

/* Takes the groups' crossings in rising order. Between two that differ lies a solution, made of
 * each group's current one. The ends are written only if there is room for them. */
static void walk(const search *work, solution *const *with_next, const uint32_t *order,
                 size_t count, double high, solution **current, fl_penalty_path *path)
{
    size_t groups = work->series->n_groups, segments = path->most_segments;
    fl_sum loss = {0};
    for (size_t g = 0; g < groups; g++) {
        current[g] = work->firsts[g];
        for (size_t k = 0; k < current[g]->count; k++)
            fl_sum_add(&loss, current[g]->losses[k]);
    }
    uint32_t *ends = path->ends;
    path->count = 0;
    path->penalties[0] = work->setting->penalty;
    for (size_t k = 0; k <= count; k++) {
        const solution *leaving = k < count ? with_next[order[k]] : NULL;
        bool is_last = !leaving || !is_clearly_below(leaving->until, high);
        if (is_last || is_clearly_below(path->penalties[path->count], leaving->until)) {
            path->losses[path->count] = fl_sum_value(loss);
            path->segments[path->count++] = (uint32_t)segments;
            path->penalties[path->count] = is_last ? high : leaving->until;
            for (size_t g = 0; ends && g < groups; g++)
                ends = mempcpy(ends, current[g]->ends, current[g]->count * sizeof *ends);
        }
        if (is_last)
            return;
        fl_sum_add(&loss, added_loss(leaving, leaving->next));
        segments -= leaving->count - leaving->next->count;
        current[leaving->group] = leaving->next;
    }
}

static fl_status merge_groups(const search *work, double high, bool wants_ends,
                              fl_penalty_path *path)
{
    FL_SCRATCH(scratch, work->ctx);
    size_t groups = work->series->n_groups, count = 0;
    size_t room = path->most_segments - path->fewest_segments;
    solution **with_next = fl_scratch_take(&scratch, room + groups, sizeof(solution *));
    double *penalties = fl_scratch_take(&scratch, room, sizeof *penalties);
    uint32_t *order = fl_scratch_take(&scratch, room, sizeof *order);
    path->penalties = fl_alloc(work->ctx, room + 2, sizeof *path->penalties);
    path->losses = fl_alloc(work->ctx, room + 1, sizeof *path->losses);
    path->segments = fl_alloc(work->ctx, room + 1, sizeof *path->segments);
    if (!with_next || !penalties || !order || !path->penalties || !path->losses || !path->segments)
        return FL_ENOMEM;
    for (size_t g = 0; g < groups; g++) {
        /* Rounding must not put a group's crossings out of order. */
        double penalty = 0;
        for (solution *a = work->firsts[g]; a->next; a = a->next) {
            penalties[count] = a->until = penalty = fmax(crossing(a), penalty);
            with_next[count++] = a;
        }
    }
    if (count > 0)
        FL_TRY(fl_sort_order(work->ctx, count, penalties, order));
    walk(work, with_next, order, count, high, with_next + room, path);
    if (!wants_ends)
        return FL_OK;
    size_t ends = 0;
    for (size_t k = 0; k < path->count; k++)
        ends += path->segments[k];
    if (!(path->ends = fl_alloc(work->ctx, ends, sizeof *path->ends)))
        return FL_ENOMEM;
    walk(work, with_next, order, count, high, with_next + room, path);
    return FL_OK;
}

static fl_status find_path(search *work, double high, bool wants_ends, fl_penalty_path *path)
{
    FL_SCRATCH(scratch, work->ctx);
    if (!(work->trials = fl_scratch_take(&scratch, 2 * work->series->n_groups, sizeof(trial))))
        return FL_ENOMEM;
    FL_TRY(fit_ends(work, high, wants_ends, path));
    /* A trial needs a gap of two segments to itself. */
    size_t room = (path->most_segments - path->fewest_segments) / 2;
    if (!(work->trials = fl_scratch_take(&scratch, 2 * room, sizeof(trial))))
        return FL_ENOMEM;
    FL_TRY(fill_envelopes(work, work->trials + room));
    return merge_groups(work, high, wants_ends, path);
}

fl_status fl_crops(const fl_context *ctx, const fl_series *series, const fl_setting *setting,
                   double high, bool wants_ends, fl_penalty_path *path)
{
    *path = (fl_penalty_path){0};
    search work = {ctx, series, setting,
                   .firsts = fl_alloc_zeroed(ctx, series->n_groups, sizeof(solution *))};
    if (!work.firsts)
        return FL_ENOMEM;
    fl_status status = find_path(&work, high, wants_ends, path);
    for (size_t g = 0; g < series->n_groups; g++) {
        for (solution *a = work.firsts[g], *next; a; a = next) {
            next = a->next;
            fl_free(ctx, a);
        }
    }
    fl_free(ctx, work.firsts);
    return status;
}

void fl_penalty_path_free(const fl_context *ctx, fl_penalty_path *path)
{
    fl_free(ctx, path->penalties);
    fl_free(ctx, path->losses);
    fl_free(ctx, path->segments);
    fl_free(ctx, path->ends);
}
