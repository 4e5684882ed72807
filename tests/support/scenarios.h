/* The signals on which the untuned segmentation is scored, and their targets. */
#ifndef TESTS_SCENARIOS_H
#define TESTS_SCENARIOS_H

#include "core/segment/segment.h"
#include "tests/support/traces.h"

typedef enum {
    SCENARIO_FAMILY,  /* one kind of data, at any length; scored by F1 */
    SCENARIO_MIXTURE, /* several kinds at once, or one at an awkward length; likewise */
    SCENARIO_EXACT,   /* scores 1 for just the true jumps, and otherwise 0 */
} scenario_kind;

typedef struct {
    const char *name;
    recipe how;
    size_t slack;        /* how far a jump may be from its place */
    double target;       /* for the mean score */
    fl_model_name model; /* the parts that the fit should name; the others may be anything */
    scenario_kind kind;
} scenario;

extern const scenario scenarios[];
extern const size_t scenario_count;

/* Aborts if there is none. */
const scenario *scenario_named(const char *name);

#endif
