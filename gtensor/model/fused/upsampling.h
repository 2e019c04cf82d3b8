/* A transposed convolution of signals, with constant weights. Each phase of its stride is an
 * ordinary convolution, and with the channels innermost their results interleave by themselves. */
#pragma once

#include "gtensor/model/fused/layer.h"

/* Has the attributes of a ConvTranspose. Its state is a GtLayerState whose outputs are the phases'.
 */
extern const GtNodeOp gt_fused_upsampling;

/* @weight has sizes (channels, filters, taps), and @stride divides the taps. @bias may be NULL. */
GtLayerState *gt_upsampling_state_new (GtTensor *weight, GtTensor *bias, gint64 stride,
                                       GCancellable *cancellable, GError **error);
