#include "core/chain/windows.h"

#include <math.h>

#include "core/chain/sweep.h"

enum {
    SHORTEST_WINDOW = 8, /* for fewer samples, the sweep is faster than the kernel */
    USUAL_WINDOW = 4096, /* long enough to fill the rounds, short enough to stay in cache */
    LINE = 8             /* doubles in a cache line */
};

/* A window's three arrays, or four with edge weights, are in the memory of the sweep. */
_Static_assert(FL_SWEEP_BYTES >= 3 * sizeof(double) && FL_SWEEP_EDGE_BYTES >= 4 * sizeof(double),
               "a window fits in the sweep's scratch");

fl_status fl_windows_reserve(fl_windows *solver, size_t n)
{
    if (n <= solver->capacity)
        return FL_OK;
    fl_free(solver->pace.ctx, solver->scratch);
    solver->scratch = fl_alloc(solver->pace.ctx, n + FL_WINDOW_PADDING + LINE,
                               solver->has_edges ? FL_SWEEP_EDGE_BYTES : FL_SWEEP_BYTES);
    solver->capacity = solver->scratch ? n : 0;
    return solver->scratch ? FL_OK : FL_ENOMEM;
}

/* The kernel stores whole vectors from sums[1] and weights[1] on, so those start a cache line. */
static fl_window window_over(const fl_windows *solver, fl_span span)
{
    size_t stride = (span.n + FL_WINDOW_PADDING + LINE - 1) / LINE * LINE;
    double *sums = solver->scratch;
    sums += LINE - 1 - (uintptr_t)sums / sizeof(double) % LINE;
    return (fl_window){.span = span,
                       .sums = sums,
                       .weights = sums + stride,
                       .pieces = (uint64_t *)(sums + 2 * stride),
                       .radii = span.e ? sums + 3 * stride : NULL};
}

/* Whether y steps before sample k by more than the penalty can close. */
static bool steps_surely(const fl_window *window, size_t k)
{
    const fl_span *span = &window->span;
    double reach =
        fl_span_radius(span, k - 1) + 2 * fl_span_radius(span, k) + fl_span_radius(span, k + 1);
    return fabs(span->y[k] - span->y[k - 1]) > reach / window->lightest + window->tolerance;
}

/* Whether the answer surely jumps before sample k. steps_surely can tell even where x is NaN. */
static bool jumps_clearly(const fl_window *window, size_t k)
{
    return fabs(window->span.x[k] - window->span.x[k - 1]) > window->tolerance ||
           steps_surely(window, k);
}

/* The sign of a clear jump, or of an end of the window. */
static int clear_sign(const fl_window *window, size_t k)
{
    const fl_span *span = &window->span;
    if (!span->e || k == 0 || k == span->n || steps_surely(window, k))
        return fl_span_sign(span, k);
    return span->x[k] > span->x[k - 1] ? 1 : -1;
}

static fl_status fit_window(fl_windows *solver, const fl_window *window, bool has_sums);

/* Solves a part again. If a wild sample elsewhere made the window's sums coarse, the part's own
 * sums are far finer and the kernel can retry. Otherwise the sweep does it. */
static fl_status redo_part(fl_windows *solver, const fl_window *window, size_t start, size_t end)
{
    fl_window part = window_over(solver, fl_span_part(&window->span, start, end));
    part.span.first_sign = clear_sign(window, start);
    part.span.last_sign = clear_sign(window, end);
    bool sharper = end - start >= SHORTEST_WINDOW && solver->kernel->sum_window(&part) &&
                   part.tolerance < 0x1p-20 * window->tolerance;
    return fit_window(solver, &part, sharper);
}

/* A knot that the sums misplaced, and a tie, both show as a jump within the tolerance. The clear
 * jumps on either side are true knots, so what lies between them can be solved again alone. */
static fl_status redo_near_ties(fl_windows *solver, const fl_window *window)
{
    const double *x = window->span.x;
    size_t n = window->span.n, done = 0;
    for (size_t k; (k = solver->kernel->find_near_tie(window, done > 0 ? done : 1)) < n;) {
        bool left_is_final = k == done || (isnan(x[k]) && !isnan(x[k - 1]));
        size_t start = left_is_final ? k : k - 1, end = start + 1;
        while (start > done && !jumps_clearly(window, start))
            start--;
        while (end < n && !jumps_clearly(window, end))
            end++;
        FL_TRY(redo_part(solver, window, start, end));
        done = end;
    }
    return FL_OK;
}

static fl_status fit_window(fl_windows *solver, const fl_window *window, bool has_sums)
{
    if (!has_sums || window->span.n < SHORTEST_WINDOW)
        return fl_chain_sweep(&window->span, solver->scratch, &solver->pace);
    FL_TRY(solver->kernel->fit(window, &solver->pace));
    return redo_near_ties(solver, window);
}

/* Solves as much of the `length` samples from *start on as the rest of the span cannot change,
 * and moves *start past that. */
static fl_status advance(fl_windows *solver, const fl_span *span, size_t length, size_t *start)
{
    FL_TRY(fl_windows_reserve(solver, length));
    if (fl_pace_should_stop(&solver->pace, length))
        return FL_ESTOPPED;
    fl_window window = window_over(solver, fl_span_part(span, *start, *start + length));
    bool has_sums = solver->kernel->sum_window(&window);
    if (*start + length < span->n) {
        size_t cut = has_sums ? solver->kernel->find_cut(&window) : 0;
        if (cut == 0)
            return FL_OK;
        window.span = fl_span_part(&window.span, 0, cut);
    }
    *start += window.span.n;
    return fit_window(solver, &window, has_sums);
}

/* The samples after a cut are summed again in the next window. So windows grow until those are a
 * small part of them, and grow fastest when no cut was found. */
static size_t next_length(size_t length, size_t unsolved)
{
    if (unsolved > length / 4)
        return length * (unsolved == length ? 8 : 2);
    return unsolved < length / 32 && length > USUAL_WINDOW ? length / 2 : length;
}

fl_status fl_windows_solve(fl_windows *solver, const fl_span *span)
{
    if (span->n < SHORTEST_WINDOW) {
        FL_TRY(fl_windows_reserve(solver, span->n));
        return fl_chain_sweep(span, solver->scratch, &solver->pace);
    }
    fl_status status = FL_OK;
    for (size_t start = 0, length = USUAL_WINDOW; start < span->n && status == FL_OK;) {
        size_t end = span->n - start > length + length / 2 ? start + length : span->n;
        status = advance(solver, span, end - start, &start);
        length = next_length(length, end - start);
    }
    return status;
}

fl_status fl_windows_find_cut(fl_windows *solver, const fl_span *span, size_t *cut)
{
    *cut = 0;
    for (size_t length = 256; length <= span->n && *cut == 0; length *= 16) {
        FL_TRY(fl_windows_reserve(solver, length));
        fl_window window = window_over(solver, fl_span_part(span, 0, length));
        if (solver->kernel->sum_window(&window))
            *cut = solver->kernel->find_cut(&window);
    }
    return FL_OK;
}
