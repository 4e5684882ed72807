/* The shared boundaries when the noise is not known. */
#ifndef FL_JOINT_BOUNDARIES_H
#define FL_JOINT_BOUNDARIES_H

#include "core/segment/joint/panel.h"

/* Starts from a screened panel, and fits its noise too. If the channels share noise, `rotated` gets
 * channels, and is the panel that was searched (see factors.h). `rows` is scratch for n values of
 * each channel. */
fl_status fl_joint_find_boundaries(fl_panel *panel, double *rows, fl_panel *rotated,
                                   fl_boundaries *boundaries);

#endif
