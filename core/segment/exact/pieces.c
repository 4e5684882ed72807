#include "core/segment/exact/pieces.h"

#include <math.h>
#include <stdbool.h>

/* Appends f plus the loss over the levels from low to high, in up to three pieces. */
__attribute__((always_inline)) static inline fl_piece *
append(fl_piece *out, fl_parabola f, size_t start, double low, double high, const fl_loss *loss)
{
    fl_parabola inlier = {.weight = loss->w, .mean = loss->y};
    if (low >= loss->low && high <= loss->high) {
        *out++ = (fl_piece){high, fl_parabola_sum(f, inlier), start};
        return out;
    }
    fl_parabola capped = f;
    capped.cost += loss->cap;
    if (high > loss->low && low < loss->high) {
        if (low < loss->low)
            *out++ = (fl_piece){loss->low, capped, start};
        *out++ =
            (fl_piece){high < loss->high ? high : loss->high, fl_parabola_sum(f, inlier), start};
        if (high <= loss->high)
            return out;
    }
    *out++ = (fl_piece){high, capped, start};
    return out;
}

/* Narrows the range to where f is below the cost, and says whether any is left. */
static inline bool clip(const fl_parabola *f, double cost, double *from, double *to)
{
    if (fl_parabola_greatest(f, *from, *to) < cost)
        return true;
    if (fl_parabola_least(f, *from, *to) >= cost)
        return false;
    double reach = sqrt((cost - f->cost) / f->weight);
    double left = f->mean - reach, right = fl_next_up(f->mean + reach);
    *from = left > *from ? left : *from;
    *to = right < *to ? right : *to;
    return *from < *to;
}

size_t fl_pieces_step(const fl_piece *pieces, size_t count, double low, const fl_pruning_step *step,
                      fl_piece *restrict out)
{
    const fl_loss loss = step->loss;
    const fl_parabola fresh = {.cost = step->entry}, never = {.cost = INFINITY};
    const fl_piece *piece = pieces, *end = pieces + count;
    fl_piece *next = out;

    /* The finite part begins with the new segment or with the first old piece that survives. */
    double high = end[-1].end, covered = step->low > low ? step->low : low, begins = low;
    covered = covered < high ? covered : high;
    for (; piece < end && begins < covered; begins = piece++->end) {
        double from = begins, to = piece->end;
        if (clip(&piece->f, fresh.cost, &from, &to)) {
            covered = from < covered ? from : covered;
            break;
        }
    }
    if (covered > low)
        *next++ = (fl_piece){covered, never, 0};

    for (; piece < end; begins = piece++->end) {
        double from = begins, to = piece->end;
        if (!clip(&piece->f, fresh.cost, &from, &to))
            continue;
        if (covered < from)
            next = append(next, fresh, step->index, covered, from, &loss);
        next = append(next, piece->f, piece->start, from, to, &loss);
        covered = to;
    }

    double wanted = step->high < high ? step->high : high;
    if (covered < wanted)
        next = append(next, fresh, step->index, covered, wanted, &loss);
    if (covered < high && wanted < high)
        *next++ = (fl_piece){high, never, 0};
    return (size_t)(next - out);
}

void fl_pieces_minimise(const fl_piece *pieces, size_t count, const fl_piece *extra, fl_piece *best)
{
    for (const fl_piece *piece = pieces; piece < pieces + count; piece++) {
        if (!extra) {
            if (piece->f.cost < best->f.cost)
                *best = *piece;
            continue;
        }
        for (;; extra++) {
            if (piece->f.cost + extra->f.cost < best->f.cost) {
                fl_parabola sum = fl_parabola_sum(piece->f, extra->f);
                if (sum.cost < best->f.cost)
                    *best = (fl_piece){.f = sum, .start = piece->start};
            }
            if (extra->end >= piece->end)
                break;
        }
    }
}
