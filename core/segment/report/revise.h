/* The order of the steps that revise a draft. */
#ifndef FL_REVISE_H
#define FL_REVISE_H

#include "core/segment/report/draft.h"
#include "core/segment/report/traits.h"

typedef struct {
    bool misfit;    /* no model knew the noise's shape */
    bool may_drift; /* the baseline is not fixed as flat */
    size_t min_length;
    const uint32_t *first_sample; /* as in fl_readings: lengths count samples, not readings */
} fl_rules;

/* Fills in the draft of its data and candidate, and revises the candidate. */
fl_status fl_revise(fl_scratch *scratch, const fl_traits *traits, const fl_rules *rules,
                    fl_draft *draft);

/* A segment in a state has the state's level. Any other has the mean of its inliers. */
void fl_settle_levels(fl_draft *draft);

/* The search puts a filtered step where it starts. It belongs where it is steepest, as far as the
 * segment after it has room. */
void fl_delay_jumps(fl_draft *draft, size_t delay, const fl_rules *rules);

#endif
