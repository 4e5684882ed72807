/* The plain model for channels (see joint.h): its penalty, its exact fit and its objective. */
#ifndef FL_JOINT_PLAIN_H
#define FL_JOINT_PLAIN_H

#include "core/segment/joint/panel.h"

/* Starts from a screened panel, and fits its noise too. *penalty is in the square of the data's
 * unit, or NAN if the fit has none there. */
fl_status fl_joint_fit_plain(fl_panel *panel, fl_boundaries *boundaries, double *penalty);

/* Gives each fit the penalty, and the objective of all the levels x. */
void fl_joint_price(const fl_panel *panel, const double *x, double penalty, fl_segmentation *fits);

#endif
