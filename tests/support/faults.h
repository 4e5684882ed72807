#ifndef TESTS_FAULTS_H
#define TESTS_FAULTS_H

#include "core/base/context.h"

/* Does some work with the context, frees all that it got, and returns how it ended. */
typedef fl_status test_job(const fl_context *ctx, void *argument);

/* Runs the job with its first allocation refused, then its second, and so on, and then likewise
 * stopped at each poll. Asserts the matching status and no leak each time, and FL_OK with no
 * fault. */
void assert_survives_faults(test_job *job, void *argument);

#endif
