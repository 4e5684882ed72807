/* Pairs of neighbouring blocks that lie within segments, at lengths 1, 2, 4, ... Their contrasts
 * are Haar coefficients, which no jump at a boundary touches, and are independent in white noise.
 */
#ifndef FL_JOINT_HAAR_H
#define FL_JOINT_HAAR_H

#include "core/segment/joint/panel.h"

enum { FL_HAAR_LENGTHS = 27 };

typedef struct {
    uint32_t start, middle, end;
} fl_block_pair;

typedef struct {
    size_t lengths; /* how many have any pair */
    size_t count[FL_HAAR_LENGTHS];
    fl_block_pair *pairs[FL_HAAR_LENGTHS];
} fl_haar;

/* At most `most` of each length, evenly spread. */
fl_status fl_haar_init(fl_scratch *scratch, const fl_boundaries *boundaries, size_t most,
                       fl_haar *haar);

#endif
