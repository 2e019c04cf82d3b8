/* The checks and shape arithmetic that convolution and pooling share. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/core/window.h"

/* The most that a kernel, stride, dilation or padding may be. oneDNN multiplies them as ints. */
#define GT_MAX_WINDOW_VALUE 32767

/* Each list has one value for all dimensions, or one for each. */
typedef struct
{
  GtInts kernel;
  GtInts stride;
  GtInts padding;
  GtInts dilation;
  /* If empty, the same as padding. */
  GtInts padding_after;
} GtWindowArgs;

/* Checks @args, and that @input has batch and channel dimensions and then @rank more. */
gboolean gt_window_init (GtWindow *window, int rank, const GtWindowArgs *args,
                         const GtTensor *input, GError **error);

/* The sizes of the result. With @ceil_mode a last, partial window counts too, and the padding
 * after the input grows to hold it. */
gboolean gt_window_fit (GtWindow *window, const GtTensor *input, gboolean ceil_mode, GtShape *shape,
                        GError **error);

/* The sizes of a transposed convolution's result: those that the window would take to the sizes of
 * @input. The padding after the result shrinks by @output_padding, and may become negative. */
gboolean gt_window_fit_transposed (GtWindow *window, const GtTensor *input, GtInts output_padding,
                                   GtShape *shape, GError **error);
