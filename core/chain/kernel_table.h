/* Compiles the kernel on the including file's lanes, as KERNEL. Each part uses those before it. */
#include "core/chain/kernel_lanes.h"

#include "core/chain/kernel_survey.h"

#include "core/chain/kernel_search.h"

#include "core/chain/kernel_pieces.h"

#include "core/chain/kernel_levels.h"
#include "core/chain/kernel_seed.h"
#include "core/chain/kernel_split.h"

const fl_kernel KERNEL = {.name = KERNEL_NAME,
                          .is_supported = is_supported,
                          .survey = survey,
                          .find_cut = find_cut,
                          .fit = fit,
                          .find_faint = find_faint};
