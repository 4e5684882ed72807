/* A nearly optimal flow for an image, from the chain solver. */
#ifndef FL_IMAGE_H
#define FL_IMAGE_H

#include "core/graph/network.h"

/* Sets the flow of an image's network, which has no edge cut, and cuts the edges that look like
 * jumps, as fl_decompose takes them. Scratch is at most 40 bytes a pixel. */
fl_status fl_image_start(const fl_context *ctx, const fl_network *network);

#endif
