/* The table of a segmentation's jumps. */
#ifndef API_JUMPS_H
#define API_JUMPS_H

#include "api/signal/signal.h"
#include "core/segment/base/segmentation.h"

extern const api_member api_member_jumps, api_jump_size, api_jump_std_error;

/* Puts `jumps`, if wanted. Their indices are of observed samples, and their columns must
 * last as long as the call. */
fl_status api_put_jumps(const fl_context *ctx, const api_signal *signal, const fl_jumps *jumps,
                        api_object *result);

#endif
