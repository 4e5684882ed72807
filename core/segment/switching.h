/* Telling fast switching between states from correlated noise. A fit misses the shortest dwells,
 * and what they leave in its residuals looks like correlation. */
#ifndef FL_SWITCHING_H
#define FL_SWITCHING_H

#include "core/segment/fit.h"

/* Whether most jumps turn back, as they do among a few states and not in a trend or a drift. */
bool fl_jumps_turn_back(const fl_series *series, fl_steps steps);

/* Twice the log of the odds for the `fine` steps in independent noise, against the `coarse` ones in
 * correlated noise. `fine` has more jumps. Each comes with its outlier threshold, and the outliers
 * of either count for neither. NAN if no residual is left. One pass, no allocation. */
double fl_switching_evidence(const fl_series *series, fl_steps fine, double fine_threshold,
                             fl_steps coarse, double coarse_threshold);

#endif
