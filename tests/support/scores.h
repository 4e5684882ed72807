/* How right, and how steady, the untuned segmentation is on traces. */
#ifndef TESTS_SCORES_H
#define TESTS_SCORES_H

#include "tests/support/scenarios.h"

/* Writes the levels to drawn->x, and aborts on failure. The caller frees the result. */
fl_segmentation fit_trace(const fl_context *ctx, const trace *drawn, fl_segment_options options);

/* The F1 of the jumps in drawn->x. One is right if it has a true jump's sign and is within `slack`
 * of it. With no jump on either side, 1. */
double jump_f1(const trace *drawn, size_t slack);

/* Whether the name agrees with those of the parts that are not automatic. */
bool has_parts(fl_model_name name, fl_model_name parts);

typedef struct {
    double mean;  /* of the draws' scores */
    double named; /* the share of draws that name the scenario's model */
    size_t jumps; /* the true ones in all draws */
} scenario_score;

scenario_score score_scenario(const scenario *setup, size_t draws);

/* The most segments over the fewest, in fits that each lack another 1% of the samples. The series
 * has one group, and neither weights nor gaps. */
double spread_when_thinned(const trace *drawn, size_t fits);

typedef struct {
    size_t old, withdrawn;
} revisions;

/* Fits the first 50, 100, ... samples of such a series. Counts the jumps that were older than 200
 * samples in one fit, and those of them that the next fit has not within `slack`. */
void count_revisions(const trace *drawn, size_t slack, revisions *counts);

#endif
