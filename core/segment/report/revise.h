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

/* Fills in the draft of its data and account, and revises the account. */
fl_status fl_revise(fl_scratch *scratch, const fl_traits *traits, const fl_rules *rules,
                    fl_draft *draft);

#endif
