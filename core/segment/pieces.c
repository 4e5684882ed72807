#include "core/segment/pieces.h"

#include <math.h>

/* Appends f plus the loss over the levels from low to high, in up to three pieces. */
static inline fl_piece *append(fl_piece *out, fl_parabola f, size_t start, double low, double high,
                               const fl_loss *loss)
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

size_t fl_pieces_step(const fl_piece *pieces, size_t count, double low, const fl_step *step,
                      fl_piece *restrict out)
{
    const fl_loss loss = step->loss;
    const fl_parabola fresh = {.cost = step->entry};
    fl_piece *next = out;
    double covered = low;
    for (const fl_piece *piece = pieces; piece < pieces + count; low = piece++->end) {
        double from = low, to = piece->end;
        if (!(fl_parabola_greatest(&piece->f, from, to) < fresh.cost)) {
            if (piece->f.cost >= fresh.cost)
                continue;
            double reach = sqrt((fresh.cost - piece->f.cost) / piece->f.weight);
            double left = piece->f.mean - reach, right = fl_next_up(piece->f.mean + reach);
            from = left > from ? left : from;
            to = right < to ? right : to;
            if (from >= to)
                continue;
        }
        if (covered < from)
            next = append(next, fresh, step->index, covered, from, &loss);
        next = append(next, piece->f, piece->start, from, to, &loss);
        covered = to;
    }
    if (covered < low)
        next = append(next, fresh, step->index, covered, low, &loss);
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
