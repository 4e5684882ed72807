/* Looking ahead, to rule out a jump before the dynamic program pays for it. */
#ifndef FL_SCREEN_H
#define FL_SCREEN_H

#include "core/segment/exact/problem.h"

/* Given the best last segment of the samples before s: how far from its level, and to which side, a
 * segment that starts at s can lie in an optimal partition. 0 rules a jump out, as it does at most
 * samples of a noisy signal, and an infinite answer allows both sides.
 *
 * With r the residuals from that level, a jump of d > 0 at s is optimal only if moving it gains
 * nothing: d < 2 mean(r) over every run that begins at s, and d >= 2 mean(r) over every run that
 * ends there. A run may pass the new segment's end only if that is too early to repay the penalty.
 * So this holds only with a penalty and a minimum length of 1. */
double fl_screen_jump(const fl_problem *problem, double penalty, const fl_piece *best, size_t s);

#endif
