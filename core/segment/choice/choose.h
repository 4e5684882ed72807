/* Choosing the model. Free levels and states each start bare and grow (stepwise.h), and the one
 * with more evidence wins. The evidence is the log-likelihood, summed over all placings of the
 * jumps, less the cost of the parameters, much as in BIC. */
#ifndef FL_CHOOSE_H
#define FL_CHOOSE_H

#include "core/segment/choice/stepwise.h"

typedef struct {
    fl_candidate candidate; /* decoded */
    fl_model_name runner_up;
    double margin; /* not finite if no model of another name was fitted */
    double floor;  /* to use in place of the data's; higher if no model knew the noise's shape */
    /* The best model that sees the same view and has more that wanders, if it is a near tie. Its
     * evidence is relative to the winner's. */
    fl_alternative alternative;
} fl_choice;

/* `fixed` and a `period` other than 0 narrow the choice. The candidate lasts as long as the
 * scratch.
 */
fl_status fl_choose(fl_scratch *scratch, const fl_view *data, fl_model_name fixed, double period,
                    fl_choice *choice);

#endif
