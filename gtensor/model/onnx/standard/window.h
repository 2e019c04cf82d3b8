/* The attributes that ONNX's convolutions and pools share. */
#pragma once

#include "gtensor/core/window.h"
#include "gtensor/model/step.h"

/* For GT_ATTRIBUTES(). Each operator adds kernel_shape, which only the pools require. */
#define GT_ONNX_WINDOW_ATTRIBUTES                                                                  \
  GT_OPTIONAL ("auto_pad", STRING), GT_OPTIONAL ("dilations", INTS), GT_OPTIONAL ("pads", INTS),   \
      GT_OPTIONAL ("strides", INTS)

/* Reads the window and fits it to @input, of which only the sizes matter. @weights are the sizes of
 * a convolution's weights, or GT_NO_INTS for a pool. @shape gets the result's sizes, with the first
 * of @weights as its channels; whether the weights match the input's channels is not checked. With
 * ceil_mode the last window may reach past the padding. */
gboolean gt_onnx_fit_window (const GtNode *node, const GtTensor *input, GtInts weights,
                             GtWindow *window, GtShape *shape, GError **error);

/* The same for a window that slides over the result, with output_padding and output_shape too.
 * @shape gets the input's channels. The padding after the result may be negative. */
gboolean gt_onnx_fit_transposed_window (const GtNode *node, const GtTensor *input, GtInts weights,
                                        GtWindow *window, GtShape *shape, GError **error);

/* Only reads the window, for @input and a @kernel of one size per dimension after the channels. */
gboolean gt_onnx_read_window (const GtNode *node, const GtTensor *input, GtInts kernel,
                              GtWindow *window, GError **error);

/* Refuses an unknown auto_pad at load. */
gboolean gt_onnx_prepare_window (GtNode *node, GError **error);
